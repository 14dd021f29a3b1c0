//! What moves the camera: drags, eased nudges, flights and chases.

use atlas::{Selection, TileId, Viewpoint, hilbert};

use super::Scene;
use crate::{
    Camera, Layer, Nudge,
    motion::{self, Flight},
};

/// How long a chase takes to close about two thirds of a gap.
const CHASE_MS: f64 = 220.0;
/// On foot, a unit of zoom is a step of this many lots.
const LOTS_PER_ZOOM: f64 = 2.0;

impl Scene {
    /// Moves at once, as the ground must under a finger.
    pub fn drag(&mut self, nudge: Nudge) {
        (self.flight, self.easing, self.destination, self.chased) = (None, None, None, None);
        self.shift(nudge);
    }

    /// Moves over the next few frames.
    pub fn ease(&mut self, nudge: Nudge) {
        if self.reduced_motion {
            return self.drag(nudge);
        }
        (self.flight, self.destination, self.chased) = (None, None, None);
        self.easing = Some(self.easing.unwrap_or_default().plus(nudge, 1.0));
    }

    fn shift(&mut self, nudge: Nudge) {
        let mut camera = self.camera;
        // A landing that was cut short is finished.
        if camera.view.is_on_foot() {
            camera.view.distance = Viewpoint::ON_FOOT;
        }
        self.set_camera(nudge.apply(&camera));
        if self.is_on_foot() && nudge.zoom != 0.0 {
            self.step_ahead(nudge.zoom * LOTS_PER_ZOOM);
        }
    }

    /// Keeps up with a view that moves: another visitor's, or that of a recorded path.
    pub fn chase(&mut self, view: Viewpoint) {
        let (from, view) = (self.camera.view, Camera::new(view, self.camera.size).view);
        let reach = from.distance.min(view.distance) * 4.0 + 12.0;
        let is_far = (view.x - from.x).abs().max((view.y - from.y).abs()) > reach;
        match &mut self.flight {
            Some(flight) => flight.to = view,
            None if is_far || self.reduced_motion => self.fly(view),
            None => self.chased = Some(view),
        }
    }

    /// Lets the ground slide on after a flick.
    pub fn glide(&mut self, nudge: Nudge) {
        if !self.reduced_motion {
            self.ease(nudge);
        }
    }

    pub fn fly(&mut self, view: Viewpoint) {
        let target = Camera::new(view, self.camera.size);
        (self.easing, self.destination, self.chased, self.travel) = (None, None, None, None);
        // Before anything has been shown there is nowhere to fly from.
        if self.reduced_motion || self.tiles.get(Layer::Base, TileId::ROOT).is_none() {
            self.set_camera(target);
        } else {
            self.flight = Some(Flight::new(self.camera.view, target.view));
        }
    }

    pub fn fly_to(&mut self, subject: Selection) {
        let area = self.area_of(&subject).filter(|area| area.width < hilbert::SIDE);
        self.fly(area.map_or(self.camera.overview(), |area| self.camera.framing(area)));
        self.destination = Some(subject);
    }

    pub fn is_moving(&self) -> bool {
        let is_walking = self.is_on_foot() && (self.travel.is_some() || !self.stride.is_still());
        self.flight.is_some() || self.easing.is_some() || self.chased.is_some() || is_walking
    }

    pub fn is_flying(&self) -> bool {
        self.flight.is_some()
    }

    pub(super) fn move_camera(&mut self, step_ms: f64) {
        if let Some(flight) = &mut self.flight {
            let (view, landed) = flight.advance(step_ms);
            self.stale |= self.flight.take_if(|_| landed).is_some();
            self.set_camera(Camera::new(view, self.camera.size));
        }
        if let Some(rest) = self.easing {
            let share =
                if rest.is_slight() { 1.0 } else { 1.0 - (-step_ms / Nudge::EASE_MS).exp() };
            self.easing = (share < 1.0).then(|| rest.plus(rest, -share));
            self.shift(Nudge::default().plus(rest, share));
        }
        if let Some(goal) = self.chased {
            let next = motion::between(self.camera.view, goal, 1.0 - (-step_ms / CHASE_MS).exp());
            // As close as a link can tell.
            self.chased.take_if(|_| next.to_string() == goal.to_string());
            self.set_camera(Camera::new(self.chased.map_or(goal, |_| next), self.camera.size));
        }
        if self.is_on_foot() && self.flight.is_none() {
            self.advance_on_foot(step_ms);
        }
    }
}
