//! The orbiting camera, in `f64`. What reaches the GPU is relative to the eye, so `f32` is enough there.

use atlas::{
    Prefix, Viewpoint,
    hilbert::{self, Area, SIDE},
};
use three_d::{InnerSpace, Mat4, vec2, vec3};

use crate::{Point, Position, patch::ceiling_of};

/// The focal length, as a share of the window's height: 49° from top to bottom.
const FOCAL_SHARE: f64 = 1.1;
/// The camera looks at a point this high, so a building in the centre is framed by its middle.
const TARGET_HEIGHT: f64 = 0.9;
/// On foot, the view is wider and the eye about a storey up.
const FOCAL_SHARE_ON_FOOT: f64 = 0.72;
const EYE_HEIGHT: f64 = 0.22;
/// Fog hides everything this many camera distances away.
const SIGHT_DISTANCES: f64 = 6.0;
const LEAST_SIGHT_LOTS: f64 = 140.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    pub view: Viewpoint,
    pub size: Point,
    pub(crate) eye: Position,
    pub(crate) right: Position,
    pub(crate) up: Position,
    pub(crate) forward: Position,
    pub(crate) focal_px: f64,
}

impl Camera {
    /// Brings `view` within the limits of a [`Viewpoint`].
    pub fn new(view: Viewpoint, size: Point) -> Self {
        let within =
            |n: f64, range: std::ops::RangeInclusive<f64>| n.clamp(*range.start(), *range.end());
        // From 1 in the air to 0 on foot, so that a landing has no jump.
        let aloft = (view.distance / Viewpoint::DISTANCES.start()).min(1.0);
        let blend = |on_foot: f64, in_air: f64| on_foot + (in_air - on_foot) * aloft;
        let steepest = blend(*Viewpoint::TILTS_ON_FOOT.end(), *Viewpoint::TILTS.end()).floor();
        let view = Viewpoint {
            x: within(view.x, Viewpoint::POSITIONS),
            y: within(view.y, Viewpoint::POSITIONS),
            distance: within(view.distance, Viewpoint::ON_FOOT..=*Viewpoint::DISTANCES.end()),
            heading_degrees: view.heading_degrees.rem_euclid(360.0),
            tilt_degrees: within(view.tilt_degrees, 0.0..=steepest),
        };
        let size = vec2(size.x.max(1.0), size.y.max(1.0));
        let (east, north) = view.heading_degrees.to_radians().sin_cos();
        let (level, down) = view.tilt_degrees.to_radians().sin_cos();
        let forward = vec3(east * level, -north * level, -down);
        Self {
            view,
            size,
            eye: vec3(view.x, view.y, blend(EYE_HEIGHT, TARGET_HEIGHT)) - forward * view.distance,
            right: vec3(north, east, 0.0),
            up: vec3(east * down, -north * down, level),
            forward,
            focal_px: size.y * blend(FOCAL_SHARE_ON_FOOT, FOCAL_SHARE),
        }
    }

    /// The whole world. On a wide window it stands to the left, clear of the watch panel.
    pub fn overview(&self) -> Viewpoint {
        let side = f64::from(SIDE);
        let aspect = self.size.x / self.size.y;
        let (x, y, distance, heading_degrees, tilt_degrees) = if aspect > 1.2 {
            (0.64, 0.655, 1.1, 346.0, 49.0)
        } else {
            (0.49, 0.53, 1.27 / aspect, 354.0, 34.0)
        };
        Viewpoint {
            x: x * side,
            y: y * side,
            distance: distance * side,
            heading_degrees,
            tilt_degrees,
        }
    }

    /// A view of `area` with its surroundings, from the present heading.
    pub(crate) fn framing(&self, area: Area) -> Viewpoint {
        let side = f64::from(area.width.max(area.height));
        let centre = centre_of(area);
        let narrowness = (self.size.y / self.size.x * 0.7).max(1.0);
        Viewpoint {
            x: centre.x,
            y: centre.y,
            distance: side * 1.9 * narrowness + 14.0,
            heading_degrees: self.view.heading_degrees,
            tilt_degrees: if side < 64.0 { 66.0 } else { 56.0 },
        }
    }

    /// How far one can see, in lots.
    pub(crate) fn sight(&self) -> f64 {
        (self.view.distance * SIGHT_DISTANCES).max(LEAST_SIGHT_LOTS)
    }

    /// How much of its height the relief keeps. It sinks as the camera nears the streets.
    pub(crate) fn relief(&self) -> f64 {
        ((self.view.distance - 90.0) / 240.0).clamp(0.0, 1.0)
    }

    /// The size in lots of one pixel at `position`.
    pub(crate) fn lots_per_px(&self, position: Position) -> f64 {
        (position - self.eye).magnitude() / self.focal_px
    }

    /// Where `position` appears, unless it is behind the eye.
    pub fn project(&self, position: Position) -> Option<Point> {
        let offset = position - self.eye;
        let depth = offset.dot(self.forward);
        let across = vec2(offset.dot(self.right), -offset.dot(self.up));
        (depth > self.near()).then(|| self.size / 2.0 + across * (self.focal_px / depth))
    }

    /// The unit direction from the eye through `point`.
    pub(crate) fn ray(&self, point: Point) -> Position {
        let offset = (point - self.size / 2.0) / self.focal_px;
        (self.forward + self.right * offset.x - self.up * offset.y).normalize()
    }

    /// The ground under `point`. Towards and above the horizon, the furthest ground in sight.
    pub fn ground_at(&self, point: Point) -> Point {
        let ray = self.ray(point);
        let reach = self.eye.z / (-ray.z).max(self.eye.z / self.sight());
        (self.eye + ray * reach).truncate()
    }

    /// From the eye to the nearest ground of `area`, in lots.
    pub(crate) fn distance_to(&self, area: Area) -> f64 {
        let (low, high) = corners_of(area);
        let nearest = vec3(self.eye.x.clamp(low.x, high.x), self.eye.y.clamp(low.y, high.y), 0.0);
        (nearest - self.eye).magnitude()
    }

    /// How wide the nearest cell of `square` looks, if the square is needed.
    pub(crate) fn cell_px(&self, square: Prefix, cells_across: f64) -> Option<f64> {
        let area = hilbert::area_of(square);
        self.needs(area)
            .then(|| f64::from(area.width) / cells_across * self.focal_px / self.distance_to(area))
    }

    /// Whether what stands on `area` is in view, or so close that a walker could back into it.
    pub(crate) fn needs(&self, area: Area) -> bool {
        self.sees(area, ceiling_of(area)) || self.distance_to(area) < 2.0
    }

    /// Whether anything up to `height` on `area` may be in view.
    pub(crate) fn sees(&self, area: Area, height: f64) -> bool {
        let half = vec3(f64::from(area.width), f64::from(area.height), height) / 2.0;
        let offset = centre_of(area).extend(half.z) - self.eye;
        let spread = self.size / (2.0 * self.focal_px);
        let inward = [
            self.forward * spread.x + self.right,
            self.forward * spread.x - self.right,
            self.forward * spread.y + self.up,
            self.forward * spread.y - self.up,
        ];
        self.distance_to(area) < self.sight()
            && inward
                .iter()
                .all(|normal| offset.dot(*normal) + half.dot(normal.map(f64::abs)) > 0.0)
    }

    /// Takes world offsets from the eye to clip space. The far plane is at infinity.
    pub(crate) fn clip_from_offset(&self) -> Mat4 {
        let x = self.right * (2.0 * self.focal_px / self.size.x);
        let y = self.up * (2.0 * self.focal_px / self.size.y);
        let column = |i: usize| [x[i], y[i], self.forward[i], self.forward[i]].map(|n| n as f32);
        [column(0), column(1), column(2), [0.0, 0.0, (-2.0 * self.near()) as f32, 0.0]].into()
    }

    fn near(&self) -> f64 {
        (self.view.distance / 32.0).max(0.025)
    }
}

pub(crate) fn corners_of(area: Area) -> (Point, Point) {
    let low = vec2(f64::from(area.x), f64::from(area.y));
    (low, low + vec2(f64::from(area.width), f64::from(area.height)))
}

pub(crate) fn centre_of(area: Area) -> Point {
    let (low, high) = corners_of(area);
    (low + high) / 2.0
}
