//! The Hilbert curve that lays 2^32 addresses on 65,536 × 65,536 lots.
//!
//! `x` runs east and `y` south. The curve starts in the north-west corner and ends in the north-east
//! one. An even prefix is a square, and an odd one two squares side by side.

use std::net::Ipv4Addr;

use crate::Prefix;

/// Lots along each edge of the map.
pub const SIDE: u32 = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lot {
    pub x: u16,
    pub y: u16,
}

/// A rectangle of lots, from its north-west corner.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

/// The quadrants (east, south) in the order that the curve visits them, before any mirroring.
const QUADRANTS: [(u16, u16); 4] = [(0, 0), (0, 1), (1, 1), (1, 0)];

/// How the curve is mirrored inside the current square. Both mirrors undo themselves and commute.
#[derive(Default, Clone, Copy)]
struct Mirror {
    transposed: bool,
    rotated: bool,
}

impl Mirror {
    fn apply(self, (east, south): (u16, u16)) -> (u16, u16) {
        let half_turn = u16::from(self.rotated);
        let (east, south) = if self.transposed { (south, east) } else { (east, south) };
        (east ^ half_turn, south ^ half_turn)
    }

    fn enter(&mut self, quadrant: u32) {
        self.transposed ^= quadrant == 0 || quadrant == 3;
        self.rotated ^= quadrant == 3;
    }
}

pub fn lot_of(address: Ipv4Addr) -> Lot {
    let (mut lot, mut mirror) = (Lot { x: 0, y: 0 }, Mirror::default());
    for level in (0..16).rev() {
        let quadrant = address.to_bits() >> (2 * level) & 3;
        let (east, south) = mirror.apply(QUADRANTS[quadrant as usize]);
        lot.x |= east << level;
        lot.y |= south << level;
        mirror.enter(quadrant);
    }
    lot
}

pub fn address_at(lot: Lot) -> Ipv4Addr {
    let (mut bits, mut mirror) = (0, Mirror::default());
    for level in (0..16).rev() {
        let (east, south) = mirror.apply((lot.x >> level & 1, lot.y >> level & 1));
        let quadrant = u32::from((3 * east) ^ south);
        bits = bits << 2 | quadrant;
        mirror.enter(quadrant);
    }
    Ipv4Addr::from_bits(bits)
}

pub fn area_of(prefix: Prefix) -> Area {
    let side = SIDE >> prefix.length().div_ceil(2);
    let corner = |address: u32| {
        let lot = lot_of(address.into());
        (u32::from(lot.x) & !(side - 1), u32::from(lot.y) & !(side - 1))
    };
    let (start, end) = (corner(prefix.first()), corner(prefix.last()));
    Area {
        x: start.0.min(end.0),
        y: start.1.min(end.1),
        width: start.0.abs_diff(end.0) + side,
        height: start.1.abs_diff(end.1) + side,
    }
}
