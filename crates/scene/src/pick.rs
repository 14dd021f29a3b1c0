//! Finds what is under a point of the screen, by casting a ray on the CPU.

use std::{net::Ipv4Addr, rc::Rc};

use atlas::{
    Prefix, Selection,
    hilbert::{self, Lot, SIDE},
};
use three_d::{InnerSpace, vec3};

use crate::{
    Camera, Point, Position,
    camera::corners_of,
    patch::{Form, Patch, Sign, ceiling_of},
};

/// Bare ground selects the smallest lot, block, district or region that looks this wide.
const LEAST_GROUND_PX: f64 = 9.0;

pub(crate) fn pick(camera: &Camera, patches: &[Rc<Patch>], point: Point) -> Option<Selection> {
    let ray = camera.ray(point);
    let hits = patches.iter().flat_map(|patch| hits(camera, patch, ray));
    let nearest = hits.filter(|hit| hit.0 < camera.sight()).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, subject)| subject.clone()).or_else(|| ground(camera, ray))
}

/// Whether another building stands between the eye and `sign`.
pub(crate) fn is_hidden(camera: &Camera, patches: &[Rc<Patch>], sign: &Sign) -> bool {
    let (ray, reach) = ((sign.at - camera.eye).normalize(), (sign.at - camera.eye).magnitude());
    let buildings = patches.iter().filter(|patch| patch.form == Form::Buildings);
    let mut hits = buildings.flat_map(|patch| hits(camera, patch, ray));
    hits.any(|(distance, subject)| distance < reach && *subject != sign.subject)
}

/// The boxes of `patch` that a ray from the eye enters, each with its distance.
fn hits<'a>(
    camera: &Camera,
    patch: &'a Patch,
    ray: Position,
) -> impl Iterator<Item = (f64, &'a Selection)> {
    let eye = camera.eye;
    let stretch = if patch.form == Form::Relief { camera.relief() } else { 1.0 };
    let (low, high) = corners_of(patch.area);
    let crossed = stretch > 0.0
        && entry(eye, ray, low.extend(0.0), high.extend(ceiling_of(patch.area))).is_some();
    patch.blocks.iter().take_while(move |_| crossed).filter_map(move |block| {
        let (centre, half) = (patch.centre_of(block), f64::from(block.half_width));
        let low = vec3(centre.x - half, centre.y - half, 0.0);
        let high = vec3(centre.x + half, centre.y + half, f64::from(block.height) * stretch);
        Some((entry(eye, ray, low, high).filter(|&distance| distance > 0.0)?, &block.subject))
    })
}

/// How far along the ray it enters the box: negative from inside.
fn entry(eye: Position, ray: Position, low: Position, high: Position) -> Option<f64> {
    let (mut enters, mut leaves) = (f64::NEG_INFINITY, f64::INFINITY);
    for axis in 0..3 {
        let (a, b) = ((low[axis] - eye[axis]) / ray[axis], (high[axis] - eye[axis]) / ray[axis]);
        (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
    }
    (enters.max(0.0) <= leaves).then_some(enters)
}

fn ground(camera: &Camera, ray: Position) -> Option<Selection> {
    let reach =
        Some(camera.eye.z / -ray.z).filter(|reach| (0.0..camera.sight()).contains(reach))?;
    let spot = camera.eye + ray * reach;
    let address = address_at(spot.truncate())?;
    Some(match smallest_square(camera.lots_per_px(spot) * LEAST_GROUND_PX) {
        32 => address.into(),
        length => Selection::Prefix(Prefix::containing(address, length)),
    })
}

/// The length of the smallest lot, block, district or region at least `lots` wide, or 0.
pub(crate) fn smallest_square(lots: f64) -> u8 {
    [32, 24, 16, 8].into_iter().find(|length| f64::from(SIDE >> (length / 2)) >= lots).unwrap_or(0)
}

/// The address of the lot at `point`, if that is on the map.
pub(crate) fn address_at(point: Point) -> Option<Ipv4Addr> {
    let on_map = 0.0..f64::from(SIDE);
    (on_map.contains(&point.x) && on_map.contains(&point.y))
        .then(|| hilbert::address_at(Lot { x: point.x as u16, y: point.y as u16 }))
}
