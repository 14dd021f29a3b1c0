//! Finds what is under a point of the screen, by casting a ray on the CPU.

use std::{net::Ipv4Addr, rc::Rc};

use atlas::{Prefix, Selection, hilbert::SIDE};
use three_d::{InnerSpace, vec3};

use crate::{
    Camera, Point, Position,
    camera::corners_of,
    patch::{Form, Patch, ceiling_of},
};

/// Bare ground selects the smallest lot, block, district or region that looks this wide.
const LEAST_GROUND_PX: f64 = 9.0;

pub(crate) fn pick(camera: &Camera, patches: &[Rc<Patch>], point: Point) -> Option<Selection> {
    pick_box(camera, patches, point).or_else(|| ground(camera, camera.ray(point)))
}

pub(crate) fn pick_box(camera: &Camera, patches: &[Rc<Patch>], point: Point) -> Option<Selection> {
    let ray = camera.ray(point);
    let standing = patches.iter().filter(|patch| patch.form != Form::Paths);
    let hits = standing.flat_map(|patch| hits(camera, patch, ray));
    let nearest = hits.filter(|hit| hit.0 < camera.sight()).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, subject)| subject.clone())
}

/// Whether a building other than `own` stands between the eye and `at`.
pub(crate) fn is_hidden(
    camera: &Camera,
    patches: &[Rc<Patch>],
    at: Position,
    own: Option<&Selection>,
) -> bool {
    let (ray, reach) = ((at - camera.eye).normalize(), (at - camera.eye).magnitude());
    let buildings = patches.iter().filter(|patch| {
        patch.form == Form::Buildings
            && camera.distance_to(patch.area) < reach + ceiling_of(patch.area)
    });
    let mut hits = buildings.flat_map(|patch| hits(camera, patch, ray));
    hits.any(|(distance, subject)| distance < reach && Some(subject) != own)
}

/// The boxes of `patch` that a ray from the eye enters, each with its distance.
fn hits<'a>(
    camera: &Camera,
    patch: &'a Patch,
    ray: Position,
) -> impl Iterator<Item = (f64, &'a Selection)> {
    let eye = camera.eye;
    let stretch = if patch.form == Form::Relief { camera.relief() } else { 1.0 };
    let stretch = stretch * patch.restraint(camera);
    let (low, high) = corners_of(patch.area);
    let crossed = stretch > 0.0
        && entry(eye, ray, low.extend(0.0), high.extend(ceiling_of(patch.area))).is_some();
    patch.blocks.iter().take_while(move |_| crossed).filter_map(move |block| {
        let (centre, half) = (patch.centre_of(block), f64::from(block.half_width));
        // Most boxes lie beside the ray's track on the ground, which takes no division to tell.
        let beside = (centre.x - eye.x) * ray.y - (centre.y - eye.y) * ray.x;
        if beside.abs() > half * (ray.x.abs() + ray.y.abs()) {
            return None;
        }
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
    atlas::streets::lot_at(point.x, point.y)
}
