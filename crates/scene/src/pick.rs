//! Finds what is under a point of the screen, by casting a ray on the CPU.

use std::{net::Ipv4Addr, rc::Rc};

use atlas::{
    Prefix, Selection,
    hilbert::{self, Lot, SIDE},
};
use three_d::vec3;

use crate::{
    Camera, Point, Position,
    patch::{Form, Patch},
};

/// Bare ground selects the smallest lot, block, district or region that looks this wide.
const LEAST_GROUND_PX: f64 = 9.0;

pub(crate) fn pick(camera: &Camera, patches: &[Rc<Patch>], point: Point) -> Option<Selection> {
    let ray = camera.ray(point);
    let mut nearest = (camera.sight(), None);
    for patch in patches {
        let stretch = if patch.form == Form::Relief { camera.relief() } else { 1.0 };
        for block in patch.blocks.iter().filter(|_| stretch > 0.0) {
            let (centre, half) = (patch.centre_of(block), f64::from(block.half_width));
            let low = vec3(centre.x - half, centre.y - half, 0.0);
            let high = vec3(centre.x + half, centre.y + half, f64::from(block.height) * stretch);
            if let Some(distance) = entry(camera.eye, ray, low, high).filter(|&d| d < nearest.0) {
                nearest = (distance, Some(&block.subject));
            }
        }
    }
    nearest.1.cloned().or_else(|| ground(camera, ray))
}

/// How far along the ray it enters the box.
fn entry(eye: Position, ray: Position, low: Position, high: Position) -> Option<f64> {
    let (mut enters, mut leaves) = (f64::NEG_INFINITY, f64::INFINITY);
    for axis in 0..3 {
        let (a, b) = ((low[axis] - eye[axis]) / ray[axis], (high[axis] - eye[axis]) / ray[axis]);
        (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
    }
    (0.0 < enters && enters <= leaves).then_some(enters)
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
