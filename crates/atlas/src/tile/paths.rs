//! Path tiles: how often each piece of street has been walked.

use super::{
    TileError, TileId,
    wire::{Reader, Writer},
};
use crate::streets::Spot;

const FORMAT: u8 = b'W';

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathTile {
    pub id: TileId,
    pub hits: Vec<(Spot, u64)>,
}

impl PathTile {
    /// Paths are seen only from close by, so they have tiles of this one length.
    pub const LENGTH: u8 = 22;

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        self.id.write(FORMAT, &mut out);
        out.list(&self.hits, |out, (spot, hits)| {
            self.id.write_address(spot.lot, out);
            out.number(spot.part());
            out.number(*hits);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, TileError> {
        let mut input = Reader::new(bytes);
        let id = TileId::read(FORMAT, &mut input)?;
        let hits = input.list(|input| {
            let spot = Spot::from_part(id.read_address(input)?, input.number()?);
            Ok((spot.ok_or(TileError::Damaged)?, input.number()?))
        })?;
        input.finish()?;
        Ok(Self { id, hits })
    }
}
