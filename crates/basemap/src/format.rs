//! The packed file: Zstandard around a column for each field.

use std::collections::BTreeMap;

use atlas::{
    TileError,
    tile::{
        Landmark,
        wire::{Reader, Writer},
    },
};

use crate::{BaseMap, Entry, Range};

const FORMAT: &str = "cyberscape base map 1";
/// Ten times today's table.
const UNPACKED_LIMIT_BYTES: usize = 48 << 20;
const COMPRESSION_LEVEL: i32 = 19;

/// `ranges` are in order and apart, and their `network` counts along `names`.
pub(crate) fn write(
    ranges: &[Range],
    names: &BTreeMap<u32, String>,
    landmarks: &[Landmark],
) -> std::io::Result<Vec<u8>> {
    let mut out = Writer::default();
    out.text(FORMAT);
    out.text(&names.values().flat_map(|name| [name, "\n"]).collect::<String>());
    let mut previous_asn = 0;
    for &asn in names.keys() {
        out.number(asn - std::mem::replace(&mut previous_asn, asn));
    }
    let mut next = 0;
    out.list(ranges, |out, range| {
        write_span(out, u64::from(range.first) - next);
        write_span(out, range.size());
        next = u64::from(range.last) + 1;
    });
    ranges.iter().for_each(|range| out.number(range.network));
    out.list(landmarks, |out, landmark| {
        out.text(&landmark.name);
        out.number(landmark.address.to_bits());
    });
    zstd::bulk::compress(&out.finish(), COMPRESSION_LEVEL)
}

impl BaseMap {
    /// Reads what [`crate::pack`] wrote.
    pub fn unpack(packed: &[u8]) -> Result<Self, TileError> {
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
        let size = size.filter(|&size| size <= UNPACKED_LIMIT_BYTES as u64);
        let bytes = size.and_then(|size| zstd::bulk::decompress(packed, size as usize).ok());
        let bytes = bytes.ok_or(TileError::Damaged)?;
        let mut input = Reader::new(&bytes);
        if input.text()? != FORMAT {
            return Err(TileError::Damaged);
        }
        let names = input.text()?.to_owned();
        let mut networks = read_networks(&names, &mut input)?;
        let mut ranges = read_spans(&mut input)?;
        for range in &mut ranges {
            range.network = input.number()?;
            let entry = networks.get_mut(range.network as usize).ok_or(TileError::Damaged)?;
            entry.addresses += range.size();
        }
        let landmarks = input.list(|input| {
            Ok(Landmark { name: input.text()?.to_owned(), address: input.number::<u32>()?.into() })
        })?;
        input.finish()?;
        Ok(Self { ranges, networks, names, landmarks })
    }
}

fn read_networks(names: &str, input: &mut Reader) -> Result<Vec<Entry>, TileError> {
    let (mut asn, mut name_start) = (0u32, 0);
    let entries = names.split_inclusive('\n').map(|name| {
        asn = asn.checked_add(input.number()?).ok_or(TileError::Damaged)?;
        let entry = Entry { asn, name_start, addresses: 0 };
        name_start += name.len() as u32;
        Ok(entry)
    });
    entries.collect()
}

fn read_spans(input: &mut Reader) -> Result<Vec<Range>, TileError> {
    let mut next = 0;
    input.list(|input| {
        let first = next + read_span(input)?;
        next = first + read_span(input)?;
        if next == first || next > 1 << 32 {
            return Err(TileError::Damaged);
        }
        Ok(Range { first: first as u32, last: (next - 1) as u32, network: 0 })
    })
}

/// Nearly every gap and range is whole /24s, so the low bit says which unit follows.
fn write_span(out: &mut Writer, addresses: u64) {
    out.number(if addresses.is_multiple_of(256) { addresses >> 7 } else { addresses << 1 | 1 });
}

fn read_span(input: &mut Reader) -> Result<u64, TileError> {
    match input.number::<u64>()? {
        number if number > 1 << 33 => Err(TileError::Damaged),
        number if number.is_multiple_of(2) => Ok(number << 7),
        number => Ok(number >> 1),
    }
}
