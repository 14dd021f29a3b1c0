//! Turns a routing table and the root hints into the packed file.

use std::{cmp::Reverse, collections::BTreeMap, net::Ipv4Addr};

use atlas::tile::Landmark;

use crate::{Range, format};

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error("The routing table cannot be read: {0}")]
    Table(#[from] csv::Error),
    #[error(
        "Row {0} of the routing table is not a first address, a last address, an AS number and a name."
    )]
    Row(usize),
    #[error("Row {0} of the routing table ends before it starts.")]
    Backwards(usize),
    #[error("The routing table has no routed range.")]
    Empty,
    #[error("The root hints give {0} an address that is not IPv4.")]
    Hints(String),
    #[error("The base map could not be compressed: {0}")]
    Compress(#[from] std::io::Error),
}

/// Packs a table for [`crate::BaseMap::unpack`].
///
/// A row of `table`, with commas or tabs, holds the first and last address (dotted or as integers)
/// and the AS number, and ends with the name. AS 0 means unrouted. A header and IPv6 rows are passed
/// over. Where ranges overlap, the one that starts later wins, and then the shorter one.
pub fn pack(table: &[u8], landmarks: &[Landmark]) -> Result<Vec<u8>, PackError> {
    let (mut rows, mut names) = (Vec::new(), BTreeMap::new());
    let has_tabs = table.iter().find(|byte| b",\t".contains(byte)) == Some(&b'\t');
    let mut format = csv::ReaderBuilder::new();
    format.has_headers(false).flexible(true).quoting(!has_tabs).delimiter(if has_tabs {
        b'\t'
    } else {
        b','
    });
    for (index, row) in format.from_reader(table).byte_records().enumerate() {
        let row = csv::StringRecord::from_byte_record_lossy(row?);
        let (first, last, asn, name) = match read_row(&row) {
            Some(fields) => fields,
            None if index == 0 || row[0].contains(':') || row.as_slice().trim().is_empty() => {
                continue;
            }
            None => return Err(PackError::Row(index + 1)),
        };
        if last < first {
            return Err(PackError::Backwards(index + 1));
        }
        if asn != 0 {
            rows.push((first, last, asn));
            names
                .entry(asn)
                .or_insert_with(|| name.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
    if rows.is_empty() {
        return Err(PackError::Empty);
    }
    let index_of: BTreeMap<u32, u32> = names.keys().copied().zip(0..).collect();
    let ranges =
        rows.into_iter().map(|(first, last, asn)| Range { first, last, network: index_of[&asn] });
    Ok(format::write(&without_overlaps(ranges.collect()), &names, landmarks)?)
}

fn read_row(row: &csv::StringRecord) -> Option<(u32, u32, u32, &str)> {
    let field = |index| row.get(index).map(str::trim);
    let address =
        |text: &str| text.parse().ok().or_else(|| text.parse().ok().map(Ipv4Addr::to_bits));
    let name = field(row.len().max(4) - 1)?;
    Some((address(field(0)?)?, address(field(1)?)?, field(2)?.parse().ok()?, name))
}

fn without_overlaps(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_by_key(|range| (range.first, Reverse(range.last)));
    let mut apart = Vec::with_capacity(ranges.len());
    // The ranges that have begun, with the winner on top. `next` is the first undecided address.
    let (mut open, mut next) = (Vec::<Range>::new(), 0);
    for coming in ranges.into_iter().map(Some).chain([None]) {
        let limit = coming.map_or(1 << 32, |range| u64::from(range.first));
        while let Some(&top) = open.last().filter(|_| next < limit) {
            let end = limit.min(u64::from(top.last) + 1);
            if next < end {
                apart.push(Range { first: next as u32, last: (end - 1) as u32, ..top });
                next = end;
            } else {
                open.pop();
            }
        }
        next = limit;
        open.extend(coming);
    }
    apart
}

/// The landmarks in InterNIC's `named.root`.
pub fn root_servers(hints: &str) -> Result<Vec<Landmark>, PackError> {
    let mut servers = Vec::new();
    for line in hints.lines().filter(|line| !line.starts_with(';')) {
        if let [name, .., "A", address] = line.split_whitespace().collect::<Vec<_>>()[..] {
            let name = name.trim_end_matches('.').to_ascii_lowercase();
            let address = address.parse().map_err(|_| PackError::Hints(name.clone()))?;
            servers.push(Landmark { name, address });
        }
    }
    Ok(servers)
}
