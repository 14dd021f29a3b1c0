//! How the camera moves: nudges from a hand or a key, and flights from one view to another.

use atlas::Viewpoint;
use three_d::{InnerSpace, Zero, vec2};

use crate::{Camera, Point};

/// A change of view, as the user means it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nudge {
    /// The point on the screen that is held: the centre, if none.
    pub anchor: Option<Point>,
    /// How far the ground under the anchor moves on the screen.
    pub pan_px: Point,
    /// Each unit halves the distance.
    pub zoom: f64,
    pub turn_degrees: f64,
    pub tilt_degrees: f64,
}

impl Default for Nudge {
    fn default() -> Self {
        Self {
            anchor: None,
            pan_px: Point::zero(),
            zoom: 0.0,
            turn_degrees: 0.0,
            tilt_degrees: 0.0,
        }
    }
}

impl Nudge {
    /// How long an eased nudge takes to get about two thirds of the way.
    pub(crate) const EASE_MS: f64 = 110.0;

    pub(crate) fn apply(self, camera: &Camera) -> Camera {
        let view = camera.view;
        if view.is_on_foot() {
            // The picture follows the hand, as the ground does from the air.
            let looked = self.pan_px * (1.0 / camera.focal_px).to_degrees();
            let heading_degrees = view.heading_degrees + self.turn_degrees - looked.x;
            let tilt_degrees = view.tilt_degrees + self.tilt_degrees + looked.y;
            return Camera::new(Viewpoint { heading_degrees, tilt_degrees, ..view }, camera.size);
        }
        let turned = Viewpoint {
            distance: (view.distance / self.zoom.exp2()).max(*Viewpoint::DISTANCES.start()),
            heading_degrees: view.heading_degrees + self.turn_degrees,
            tilt_degrees: view.tilt_degrees + self.tilt_degrees,
            ..view
        };
        let turned = Camera::new(turned, camera.size);
        let shift = match self.anchor {
            Some(anchor) => camera.ground_at(anchor) - turned.ground_at(anchor + self.pan_px),
            None => {
                let centre = camera.size / 2.0;
                turned.ground_at(centre) - turned.ground_at(centre + self.pan_px)
            }
        };
        let moved = Viewpoint { x: view.x + shift.x, y: view.y + shift.y, ..turned.view };
        Camera::new(moved, camera.size)
    }

    /// This nudge and `share` of `other`, about the anchor of `other`.
    pub(crate) fn plus(self, other: Self, share: f64) -> Self {
        Self {
            anchor: other.anchor,
            pan_px: self.pan_px + other.pan_px * share,
            zoom: self.zoom + other.zoom * share,
            turn_degrees: self.turn_degrees + other.turn_degrees * share,
            tilt_degrees: self.tilt_degrees + other.tilt_degrees * share,
        }
    }

    pub(crate) fn is_slight(self) -> bool {
        self.pan_px.magnitude() < 1.0
            && self.zoom.abs() < 0.004
            && self.turn_degrees.abs() + self.tilt_degrees.abs() < 0.1
    }
}

/// A flight that climbs to cross far ground, on the path of van Wijk and Nuij's "Smooth and
/// efficient zooming and panning".
pub(crate) struct Flight {
    from: Viewpoint,
    pub to: Viewpoint,
    elapsed_ms: f64,
}

impl Flight {
    /// The square of the paper's ρ, which trades climbing against crossing.
    const CLIMB: f64 = 2.0;
    const LIFT: f64 = 2.0;

    pub(crate) fn new(from: Viewpoint, to: Viewpoint) -> Self {
        Self { from, to, elapsed_ms: 0.0 }
    }

    /// The view `step_ms` later, and whether it is the last.
    pub(crate) fn advance(&mut self, step_ms: f64) -> (Viewpoint, bool) {
        self.elapsed_ms += step_ms;
        // The path is logarithmic in distance, and would spend its time on the last inches of a landing.
        let lift = |view: Viewpoint| Viewpoint { distance: view.distance + Self::LIFT, ..view };
        let (from, to) = (lift(self.from), lift(self.to));
        // A flight with no ground to cross is the limit of one with very little.
        let ground = vec2(to.x - from.x, to.y - from.y).magnitude().max(1e-3);
        let reach = Self::CLIMB * ground;
        let widening = to.distance.powi(2) - from.distance.powi(2);
        let start = -((widening + reach * reach) / (2.0 * from.distance * reach)).asinh();
        let end = -((widening - reach * reach) / (2.0 * to.distance * reach)).asinh();

        let time = self.elapsed_ms / (450.0 + 170.0 * (end - start)).min(2600.0);
        if time >= 1.0 {
            return (self.to, true);
        }
        let eased = time * time * (3.0 - 2.0 * time);
        let along = (end - start) * eased;
        let crossed = from.distance / reach * along.sinh() / (start + along).cosh();
        let ground = between(from, to, crossed);
        let view = Viewpoint {
            x: ground.x,
            y: ground.y,
            distance: from.distance * start.cosh() / (start + along).cosh() - Self::LIFT,
            ..between(from, to, eased)
        };
        (view, false)
    }
}

/// `share` of the way from one view to another, turning the shorter way.
pub(crate) fn between(from: Viewpoint, to: Viewpoint, share: f64) -> Viewpoint {
    let turn = (to.heading_degrees - from.heading_degrees + 180.0).rem_euclid(360.0) - 180.0;
    let blend = |from: f64, to: f64| from + (to - from) * share;
    Viewpoint {
        x: blend(from.x, to.x),
        y: blend(from.y, to.y),
        distance: blend(from.distance, to.distance),
        heading_degrees: from.heading_degrees + turn * share,
        tilt_degrees: blend(from.tilt_degrees, to.tilt_degrees),
    }
}
