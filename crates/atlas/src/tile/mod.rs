//! Tiles: one square prefix cut into cells, as compact bytes. Decoding never panics, and its memory
//! is bounded by the input and the tile's cell count. `docs/tiles.md` gives the layouts.

mod base;
mod paths;
mod places;
pub mod wire;

use std::{fmt, net::Ipv4Addr};

pub use base::{BaseCell, BaseTile, Landmark, NetworkLabel};
pub use paths::PathTile;
pub use places::{DockedHost, PlaceCell, PlaceLabel, PlaceTile, ROLL_UP_LENGTHS};

use crate::{Prefix, PrefixError};

/// The smallest tile is a block.
pub const MAX_TILE_LENGTH: u8 = 24;

/// A prefix that is a tile: its length is even and at most [`MAX_TILE_LENGTH`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TileId(Prefix);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TileError {
    #[error("A tile's length is an even number from 0 to {MAX_TILE_LENGTH}.")]
    NoSuchLength,
    #[error(transparent)]
    Prefix(#[from] PrefixError),
    #[error("The map data is damaged, or comes from another version of Cyberscape.")]
    Damaged,
}

impl TileId {
    pub const ROOT: Self = Self(Prefix::ALL);

    pub fn new(address: Ipv4Addr, length: u8) -> Result<Self, TileError> {
        if !length.is_multiple_of(2) || length > MAX_TILE_LENGTH {
            return Err(TileError::NoSuchLength);
        }
        Ok(Self(Prefix::new(address, length)?))
    }

    /// The smallest tile no longer than `length` that holds `address`.
    pub fn containing(address: Ipv4Addr, length: u8) -> Self {
        Self(Prefix::containing(address, length.min(MAX_TILE_LENGTH) & !1))
    }

    pub fn prefix(self) -> Prefix {
        self.0
    }

    /// The length of a base tile's cells: 256 × 256 of them for the world, and at most 64 × 64 below.
    pub fn base_cell_length(self) -> u8 {
        if self == Self::ROOT { 16 } else { (self.0.length() + 12).min(32) }
    }

    /// The length of a place tile's cells: one of [`ROLL_UP_LENGTHS`], or 32 for single addresses.
    /// A tile has at most 1,024 of them, which bounds the rows read for it.
    pub fn place_cell_length(self) -> u8 {
        (self.0.length() + 10) & !3
    }

    fn write(self, format: u8, out: &mut wire::Writer) {
        out.number(format);
        out.number(self.0.first());
        out.number(self.0.length());
    }

    fn read(format: u8, input: &mut wire::Reader) -> Result<Self, TileError> {
        if input.number::<u8>()? != format {
            return Err(TileError::Damaged);
        }
        Self::new(input.number::<u32>()?.into(), input.number()?)
    }

    fn write_address(self, address: Ipv4Addr, out: &mut wire::Writer) {
        out.number(address.to_bits().wrapping_sub(self.0.first()));
    }

    fn read_address(self, input: &mut wire::Reader) -> Result<Ipv4Addr, TileError> {
        self.address_at(input.number()?)
    }

    fn address_at(self, offset: u64) -> Result<Ipv4Addr, TileError> {
        if offset >= self.0.size() {
            return Err(TileError::Damaged);
        }
        Ok((self.0.first() + offset as u32).into())
    }
}

impl fmt::Display for TileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
