//! Links to a view: the query string of `/`.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use crate::{Prefix, Selection, hilbert::SIDE, streets::lot_at};

const GRANT_LIMIT_BYTES: usize = 128;

/// Where the camera looks from. As text: `x,y,distance,heading,tilt`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Viewpoint {
    /// The point on the ground at the centre of the view, in lots east of the north-west corner.
    pub x: f64,
    /// Likewise, in lots south.
    pub y: f64,
    /// From the eye to that point, in lots.
    pub distance: f64,
    /// Clockwise from north.
    pub heading_degrees: f64,
    /// Zero looks straight down.
    pub tilt_degrees: f64,
}

impl Viewpoint {
    /// The map, and a margin that holds the dock.
    pub const POSITIONS: RangeInclusive<f64> = -4096.0..=69632.0;
    pub const DISTANCES: RangeInclusive<f64> = 3.0..=400_000.0;
    pub const TILTS: RangeInclusive<f64> = 0.0..=80.0;
    /// The distance of someone who walks: their eye is at the point itself.
    pub const ON_FOOT: f64 = 0.01;
    /// On foot one can look up, too.
    pub const TILTS_ON_FOOT: RangeInclusive<f64> = 0.0..=160.0;

    pub fn is_on_foot(self) -> bool {
        self.distance < *Self::DISTANCES.start()
    }

    /// The one to four squares that hold the ground around the centre of the view.
    pub fn ranges(self) -> Vec<Prefix> {
        let side = (self.distance.clamp(16.0, SIDE.into()) as u32).next_power_of_two();
        let (reach, length) = (f64::from(side) / 2.0, 32 - 2 * side.ilog2() as u8);
        let within = |n: f64| n.clamp(0.0, f64::from(SIDE - 1));
        let corners = [(-reach, -reach), (reach, -reach), (-reach, reach), (reach, reach)];
        let lots =
            corners.iter().filter_map(|(x, y)| lot_at(within(self.x + x), within(self.y + y)));
        let mut ranges: Vec<_> = lots.map(|lot| Prefix::containing(lot, length)).collect();
        ranges.sort_unstable();
        ranges.dedup();
        ranges
    }
}

crate::serde_as_text!(Viewpoint);

impl FromStr for Viewpoint {
    type Err = LinkError;

    fn from_str(text: &str) -> Result<Self, LinkError> {
        let mut parts = text.split(',');
        let mut next = |allowed: RangeInclusive<f64>| {
            let number = parts.next().and_then(|part| part.parse().ok());
            number.filter(|number| allowed.contains(number)).ok_or(LinkError::Camera)
        };
        let viewpoint = Self {
            x: next(Self::POSITIONS)?,
            y: next(Self::POSITIONS)?,
            distance: next(Self::ON_FOOT..=*Self::DISTANCES.end())?,
            heading_degrees: next(0.0..=360.0)?,
            tilt_degrees: next(Self::TILTS_ON_FOOT)?,
        };
        let is_possible = viewpoint.distance == Self::ON_FOOT
            || !viewpoint.is_on_foot() && Self::TILTS.contains(&viewpoint.tilt_degrees);
        if is_possible && parts.next().is_none() { Ok(viewpoint) } else { Err(LinkError::Camera) }
    }
}

impl fmt::Display for Viewpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rounded to about a pixel, which keeps links short.
        let scale = if self.distance < 1000.0 { 100.0 } else { 1.0 };
        let distance = if self.is_on_foot() { Self::ON_FOOT } else { self.distance };
        let [x, y, distance] = [self.x, self.y, distance].map(|n| (n * scale).round() / scale);
        let [heading, tilt] = [self.heading_degrees.rem_euclid(360.0), self.tilt_degrees]
            .map(|degrees| (degrees * 10.0).round() / 10.0);
        write!(f, "{x},{y},{distance},{heading},{tilt}")
    }
}

/// A view as it is shared. With a selection and no camera, the map frames the selection.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MapLink {
    pub camera: Option<Viewpoint>,
    pub selection: Option<Selection>,
    /// A token (letters, digits, `-` and `_`) that shows the sender's own places.
    pub grant: Option<String>,
    /// The token of a tour to play.
    pub tour: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum LinkError {
    #[error("This link's camera position is damaged.")]
    Camera,
    #[error("This link's selection is damaged.")]
    Selection,
    #[error("This link's sharing token is damaged.")]
    Grant,
    #[error("This link's tour is damaged.")]
    Tour,
}

impl MapLink {
    /// Reads a query string, with or without its `?`. Parameters that others add are ignored.
    pub fn from_query(query: &str) -> Result<Self, LinkError> {
        let mut link = Self::default();
        for pair in query.trim_start_matches('?').split('&') {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy();
            match key {
                "at" => link.camera = Some(value.parse()?),
                "sel" => link.selection = Some(value.parse().map_err(|_| LinkError::Selection)?),
                "grant" if is_token(&value) => link.grant = Some(value.into_owned()),
                "grant" => return Err(LinkError::Grant),
                "tour" if is_token(&value) => link.tour = Some(value.into_owned()),
                "tour" => return Err(LinkError::Tour),
                _ => {}
            }
        }
        Ok(link)
    }

    /// The path and query, such as `/?at=100,200,50,0,45&sel=192.0.2.1`.
    pub fn to_path(&self) -> String {
        const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC
            .remove(b'.')
            .remove(b',')
            .remove(b'-')
            .remove(b'_')
            .remove(b':')
            .remove(b'/');
        let parameters = [
            ("at=", self.camera.map(|camera| camera.to_string())),
            ("sel=", self.selection.as_ref().map(Selection::to_string)),
            ("grant=", self.grant.clone()),
            ("tour=", self.tour.clone()),
        ];
        let mut path = String::from("/");
        for (key, value) in parameters {
            let Some(value) = value else { continue };
            path.push(if path.len() == 1 { '?' } else { '&' });
            path.push_str(key);
            path.extend(percent_encoding::utf8_percent_encode(&value, ESCAPED));
        }
        path
    }
}

fn is_token(text: &str) -> bool {
    (1..=GRANT_LIMIT_BYTES).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
