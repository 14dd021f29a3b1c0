//! Base tiles: who routes each cell.

use std::net::Ipv4Addr;

use super::{
    TileError, TileId,
    wire::{Reader, Writer},
};

const FORMAT: u8 = b'B';

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BaseTile {
    pub id: TileId,
    /// Every cell of [`TileId::base_cell_length`], in address order.
    pub cells: Vec<BaseCell>,
    /// The largest networks here, largest first.
    pub labels: Vec<NetworkLabel>,
    pub landmarks: Vec<Landmark>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BaseCell {
    /// The network that routes most of the cell, or 0 if none of it is routed.
    pub asn: u32,
    /// How many routed ranges touch it, up to 255.
    pub ranges: u8,
    /// How much of it is routed, in quarters rounded down. Only a wholly routed cell has 4.
    pub routed_quarters: u8,
}

impl BaseCell {
    /// Whether smaller cells would show nothing more.
    pub fn is_uniform(self) -> bool {
        self.ranges == 0 || (self.ranges == 1 && self.routed_quarters == 4)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NetworkLabel {
    pub asn: u32,
    pub name: String,
    /// An address in the middle of the network's largest holding in the tile.
    pub anchor: Ipv4Addr,
    /// How many addresses the label stands for, which ranks it against others.
    pub addresses: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Landmark {
    pub name: String,
    pub address: Ipv4Addr,
}

impl BaseTile {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        self.id.write(FORMAT, &mut out);
        // Runs of equal cells, a field at a time: like values side by side compress better.
        let runs: Vec<_> = self.cells.chunk_by(|a, b| a == b).collect();
        out.list(&runs, |out, run| out.number(run.len() as u64));
        runs.iter().for_each(|run| out.number(run[0].asn));
        for run in &runs {
            out.number(u16::from(run[0].ranges) * 5 + u16::from(run[0].routed_quarters));
        }
        out.list(&self.labels, |out, label| {
            out.number(label.asn);
            out.text(&label.name);
            self.id.write_address(label.anchor, out);
            out.number(label.addresses);
        });
        out.list(&self.landmarks, |out, landmark| {
            out.text(&landmark.name);
            self.id.write_address(landmark.address, out);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, TileError> {
        let mut input = Reader::new(bytes);
        let id = TileId::read(FORMAT, &mut input)?;
        let cells = read_cells(id, &mut input)?;
        let labels = input.list(|input| {
            Ok(NetworkLabel {
                asn: input.number()?,
                name: input.text()?.to_owned(),
                anchor: id.read_address(input)?,
                addresses: input.number()?,
            })
        })?;
        let landmarks = input.list(|input| {
            Ok(Landmark { name: input.text()?.to_owned(), address: id.read_address(input)? })
        })?;
        input.finish()?;
        Ok(Self { id, cells, labels, landmarks })
    }
}

fn read_cells(id: TileId, input: &mut Reader) -> Result<Vec<BaseCell>, TileError> {
    let count = 1 << (id.base_cell_length() - id.prefix().length());
    let lengths: Vec<u32> = input.list(Reader::number)?;
    if lengths.iter().copied().map(u64::from).sum::<u64>() != count {
        return Err(TileError::Damaged);
    }
    let networks = lengths.iter().map(|_| input.number()).collect::<Result<Vec<u32>, _>>()?;
    let mut cells = Vec::with_capacity(count as usize);
    for (length, asn) in lengths.into_iter().zip(networks) {
        let relief: u16 = input.number()?;
        let ranges = u8::try_from(relief / 5).map_err(|_| TileError::Damaged)?;
        let cell = BaseCell { asn, ranges, routed_quarters: (relief % 5) as u8 };
        cells.extend(std::iter::repeat_n(cell, length as usize));
    }
    Ok(cells)
}
