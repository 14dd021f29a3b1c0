//! Place tiles: the occupied cells of the commons, or of one account's layer.

use std::net::Ipv4Addr;

use super::{
    TileError, TileId,
    wire::{Reader, Writer},
};

const FORMAT: u8 = b'P';

/// The prefix lengths for which a layer keeps totals. The smallest tiles list single addresses.
pub const ROLL_UP_LENGTHS: [u8; 6] = [8, 12, 16, 20, 24, 28];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlaceTile {
    pub id: TileId,
    /// The occupied cells of [`TileId::place_cell_length`], in address order, each once.
    pub cells: Vec<PlaceCell>,
    /// Names for the notable cells: at most [`PlaceTile::LABEL_LIMIT`].
    pub labels: Vec<PlaceLabel>,
    /// Hosts with no IPv4 address: only in the root tile, at most [`PlaceTile::DOCK_LIMIT`].
    pub docked: Vec<DockedHost>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlaceCell {
    /// The cell's first address.
    pub address: Ipv4Addr,
    /// Known addresses in the cell.
    pub hosts: u32,
    pub names: u32,
    pub hits: u64,
    /// Nothing in it has been seen for months.
    pub is_stale: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlaceLabel {
    /// Any address in the cell: best, the one that carries the name.
    pub address: Ipv4Addr,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DockedHost {
    pub name: String,
    pub hits: u64,
}

impl PlaceTile {
    pub const LABEL_LIMIT: usize = 24;
    pub const DOCK_LIMIT: usize = 256;

    pub fn empty(id: TileId) -> Self {
        Self { id, cells: Vec::new(), labels: Vec::new(), docked: Vec::new() }
    }

    /// Cells out of order, or outside the tile, give bytes that [`Self::decode`] refuses.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        self.id.write(FORMAT, &mut out);
        let host_bits = 32 - self.id.place_cell_length();
        let mut next_index = 0;
        out.list(&self.cells, |out, cell| {
            let index = cell.address.to_bits().wrapping_sub(self.id.prefix().first()) >> host_bits;
            out.number(index.wrapping_sub(next_index));
            next_index = index.wrapping_add(1);
            out.number(u64::from(cell.hosts) << 1 | u64::from(cell.is_stale));
            out.number(cell.names);
            out.number(cell.hits);
        });
        out.list(&self.labels, |out, label| {
            self.id.write_address(label.address, out);
            out.text(&label.name);
        });
        out.list(&self.docked, |out, host| {
            out.text(&host.name);
            out.number(host.hits);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, TileError> {
        let mut input = Reader::new(bytes);
        let id = TileId::read(FORMAT, &mut input)?;
        let host_bits = 32 - id.place_cell_length();
        let mut next_index = 0;
        let cells = input.list(|input| {
            let index = next_index + u64::from(input.number::<u32>()?);
            next_index = index + 1;
            let hosts: u64 = input.number()?;
            Ok(PlaceCell {
                address: id.address_at(index << host_bits)?,
                hosts: (hosts >> 1) as u32,
                is_stale: hosts & 1 == 1,
                names: input.number()?,
                hits: input.number()?,
            })
        })?;
        let labels = input.list(|input| {
            Ok(PlaceLabel { address: id.read_address(input)?, name: input.text()?.to_owned() })
        })?;
        let docked = input.list(|input| {
            Ok(DockedHost { name: input.text()?.to_owned(), hits: input.number()? })
        })?;
        input.finish()?;
        Ok(Self { id, cells, labels, docked })
    }
}
