//! Walking: strides, travel to a clicked spot, walls that stop the walker, and street signs.

use atlas::{Prefix, Selection, Viewpoint, hilbert};
use three_d::{InnerSpace, vec2};

use super::Scene;
use crate::{
    Camera, LabelKind, Point,
    camera::{centre_of, corners_of},
    patch::{Form, Sign},
    pick,
};

const LOTS_PER_SECOND: f64 = 1.5;
const RUNNING_GAIN: f64 = 3.5;
const DEGREES_PER_SECOND: f64 = 100.0;
const BODY_RADIUS: f64 = 0.06;
/// Shorter than any building is wide, so that no step passes through one.
const STEP_LOTS: f64 = 0.1;
const LONGEST_TRAVEL_LOTS: f64 = 48.0;
/// A frame that took longer moves the walker no further.
const LONGEST_STRIDE_MS: f64 = 250.0;
const BLOCK_LOTS: f64 = 16.0;

/// What the walker is doing for as long as keys are held. Each runs from -1 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Stride {
    pub ahead: f64,
    pub rightward: f64,
    pub turn: f64,
    pub look_up: f64,
    pub running: bool,
}

impl Stride {
    pub(super) fn is_still(self) -> bool {
        Self { running: false, ..self } == Self::default()
    }
}

/// The unit vector along a heading.
fn facing(heading_degrees: f64) -> Point {
    let (east, north) = heading_degrees.to_radians().sin_cos();
    vec2(east, -north)
}

impl Scene {
    pub fn is_on_foot(&self) -> bool {
        self.camera.view.is_on_foot()
    }

    /// Lands at the corner before the selected lot, or the centre of the view, facing down a street.
    pub fn start_walking(&mut self) {
        let heading_degrees = (self.camera.view.heading_degrees / 90.0).round() * 90.0;
        let lot = self.selected_area().filter(|area| area.width == 1).map(centre_of);
        let near = lot.filter(|lot| (lot - self.position()).magnitude() < BLOCK_LOTS);
        let at = near.map_or(self.position(), |lot| lot - facing(heading_degrees) * 2.4);
        let (x, y, distance) = (at.x.round(), at.y.round(), Viewpoint::ON_FOOT);
        self.fly(Viewpoint { x, y, distance, heading_degrees, tilt_degrees: 98.0 });
    }

    /// Rises from the street, to look straight down on it or to fly on.
    pub fn rise(&mut self, overhead: bool) {
        let tilt_degrees = if overhead { 0.0 } else { 62.0 };
        self.fly(Viewpoint { distance: 22.0, tilt_degrees, ..self.camera.view });
    }

    /// Shares another visitor's view or, if they are on foot, looks over their shoulder.
    pub fn follow(&mut self, view: Viewpoint) {
        let behind =
            Viewpoint { distance: *Viewpoint::DISTANCES.start(), tilt_degrees: 78.0, ..view };
        self.chase(if view.is_on_foot() { behind } else { view });
    }

    pub fn set_stride(&mut self, stride: Stride) {
        self.stride = stride;
        if !stride.is_still() {
            (self.travel, self.chased) = (None, None);
        }
    }

    /// Walks to the ground under `point`, unless a building is in the way of the click.
    pub fn travel_to(&mut self, point: Point) -> bool {
        let is_ground = pick::pick_box(&self.camera, &self.patches, point).is_none()
            && self.label_at(point).is_none();
        if is_ground {
            let way = self.camera.ground_at(point) - self.position();
            self.travel_by(way * (LONGEST_TRAVEL_LOTS / way.magnitude()).min(1.0));
        }
        is_ground
    }

    /// The building that the walker has just walked into.
    pub fn take_entered(&mut self) -> Option<Selection> {
        self.entered.take()
    }

    pub(super) fn step_ahead(&mut self, lots: f64) {
        let pending = self.travel.map_or(vec2(0.0, 0.0), |goal| goal - self.position());
        self.travel_by(pending + facing(self.camera.view.heading_degrees) * lots);
    }

    fn travel_by(&mut self, way: Point) {
        self.chased = None;
        if self.reduced_motion {
            self.walk(way);
        } else {
            self.travel = Some(self.position() + way);
        }
    }

    pub(super) fn advance_on_foot(&mut self, step_ms: f64) {
        let seconds = step_ms.min(LONGEST_STRIDE_MS) / 1000.0;
        if !self.stride.is_still() {
            let Stride { ahead, rightward, turn, look_up, running } = self.stride;
            let mut view = self.camera.view;
            view.heading_degrees += turn * DEGREES_PER_SECOND * seconds;
            view.tilt_degrees += look_up * DEGREES_PER_SECOND * seconds;
            self.set_camera(Camera::new(view, self.camera.size));
            let forward = facing(view.heading_degrees);
            let way = forward * ahead + vec2(-forward.y, forward.x) * rightward;
            let lots = LOTS_PER_SECOND * seconds * if running { RUNNING_GAIN } else { 1.0 };
            let start = self.position();
            let wall = self.walk(way * lots / way.magnitude().max(1.0));
            // Brushing along a wall is not entering.
            if ahead > 0.0 && (self.position() - start).magnitude() < lots * 0.5 {
                self.entered = wall.filter(|wall| self.selection.as_ref() != Some(wall));
            }
        }
        if let Some(goal) = self.travel {
            let (start, way) = (self.position(), goal - self.position());
            let pace = (way.magnitude() * 1.5).clamp(LOTS_PER_SECOND, 10.0);
            let lots = (pace * seconds).min(way.magnitude());
            self.walk(way * lots / way.magnitude().max(1e-9));
            let is_stopped = (self.position() - start).magnitude() < lots * 0.2;
            self.travel.take_if(|_| is_stopped || lots >= way.magnitude());
        }
    }

    fn position(&self) -> Point {
        vec2(self.camera.view.x, self.camera.view.y)
    }

    /// Slides along what is in the way, and returns the last such building.
    fn walk(&mut self, way: Point) -> Option<Selection> {
        let (mut at, mut wall) = (self.position(), None);
        let steps = (way.magnitude() / STEP_LOTS).ceil();
        for _ in 0..steps as u32 {
            for part in [vec2(way.x / steps, 0.0), vec2(0.0, way.y / steps)] {
                // A building that went up around the walker lets them out.
                match self.building_at(at + part).filter(|_| self.building_at(at).is_none()) {
                    Some(building) => wall = Some(building.clone()),
                    None => at += part,
                }
            }
        }
        let view = Viewpoint { x: at.x, y: at.y, ..self.camera.view };
        self.set_camera(Camera::new(view, self.camera.size));
        wall
    }

    fn building_at(&self, point: Point) -> Option<&Selection> {
        let mut here = self.patches.iter().filter(|p| p.form == Form::Buildings && p.holds(point));
        here.find_map(|patch| {
            let block = patch.blocks.iter().find(|block| {
                let apart = patch.centre_of(block) - point;
                apart.x.abs().max(apart.y.abs()) < f64::from(block.half_width) + BODY_RADIUS
            });
            block.map(|block| &block.subject)
        })
    }

    /// The prefix of each block near by, at the ends of the walker's street, and nearby doors' addresses.
    pub(super) fn street_signs(&self) -> Vec<Sign> {
        let here = self.position();
        let mut signs = Vec::new();
        for (east, south) in (0..9).map(|index| (index % 3 - 1, index / 3 - 1)) {
            let within = here + vec2(f64::from(east), f64::from(south)) * BLOCK_LOTS;
            let Some(address) = pick::address_at(within) else { continue };
            let block = Prefix::containing(address, 24);
            let (low, high) = corners_of(hilbert::area_of(block));
            let gate = |n: f64, low: f64, high: f64| n.round().clamp(low, high);
            let at = vec2(gate(here.x, low.x, high.x), gate(here.y, low.y, high.y)).extend(0.7);
            let (kind, subject) = (LabelKind::Street, Selection::Prefix(block));
            if (east, south) != (0, 0) {
                signs.push(Sign { kind, text: block.to_string(), at, extent: 2.0, subject });
            }
        }
        let buildings = self.patches.iter().filter(|patch| patch.form == Form::Buildings);
        for patch in buildings.filter(|patch| self.camera.distance_to(patch.area) < 3.0) {
            for block in patch.blocks.chunk_by(|a, b| a.subject == b.subject).map(|all| &all[0]) {
                let at = patch.centre_of(block);
                if (at - here).magnitude() < 3.0 {
                    let (kind, subject) = (LabelKind::Door, block.subject.clone());
                    let (text, at) = (subject.to_string(), at.extend(0.3));
                    signs.push(Sign { kind, text, at, extent: 0.6, subject });
                }
            }
        }
        signs
    }
}
