//! Where people walk. Streets run along the edges of lots, and meet at their corners.

use std::net::Ipv4Addr;

use crate::hilbert::{Lot, SIDE, address_at};

/// From the middle of a street to the wall of a building.
pub const HALF_WIDTH: f64 = 0.19;

/// Each lot has the street on its north edge, the one on its west edge, and the corner between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    North,
    West,
    Intersection,
}

/// Of a street, as seen facing east or north. At an intersection, the turn that was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Left,
    Centre,
    Right,
}

/// The smallest piece of the streets on which hits are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub lot: Ipv4Addr,
    pub way: Way,
    pub side: Side,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Left, Self::Centre, Self::Right];

    /// `rightward` is a distance or a turn, and within `centre` of zero it counts as neither side.
    pub fn of(rightward: f64, centre: f64) -> Self {
        Self::ALL[usize::from(rightward >= -centre) + usize::from(rightward > centre)]
    }
}

impl Spot {
    /// What lies at a point, unless that is within a lot or off the map.
    /// A point cannot tell a turn, so an intersection is given as its centre.
    pub fn at(x: f64, y: f64) -> Option<Self> {
        let (east, south) = (x - x.round(), y - y.round());
        let third = HALF_WIDTH / 3.0;
        let (way, side, x, y) = match (east.abs() <= HALF_WIDTH, south.abs() <= HALF_WIDTH) {
            (true, true) => (Way::Intersection, Side::Centre, x.round(), y.round()),
            (true, false) => (Way::West, Side::of(east, third), x.round(), y),
            (false, true) => (Way::North, Side::of(south, third), x, y.round()),
            (false, false) => return None,
        };
        Some(Self { lot: lot_at(x, y)?, way, side })
    }

    /// The way and side as one number, from 0 to 8.
    pub fn part(self) -> u8 {
        self.way as u8 * 3 + self.side as u8
    }

    pub fn from_part(lot: Ipv4Addr, part: u8) -> Option<Self> {
        let way = *[Way::North, Way::West, Way::Intersection].get(usize::from(part / 3))?;
        Some(Self { lot, way, side: Side::ALL[usize::from(part % 3)] })
    }
}

/// The address of the lot at a point, if that is on the map.
pub fn lot_at(x: f64, y: f64) -> Option<Ipv4Addr> {
    let on_map = 0.0..f64::from(SIDE);
    (on_map.contains(&x) && on_map.contains(&y))
        .then(|| address_at(Lot { x: x as u16, y: y as u16 }))
}
