//! Turns a routing table and the root hints into the packed file.

use std::{cmp::Reverse, collections::BTreeMap};

use atlas::tile::Landmark;

use crate::{Range, format};

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    #[error(
        "The routing table is not rows of first address, last address, AS number and name: {0}"
    )]
    Table(#[from] csv::Error),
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
/// `table` is CSV with no header: first and last address as integers, AS number, name. AS 0 means
/// unrouted. Where ranges overlap, the one that starts later wins, and then the shorter one.
/// `root_hints` is InterNIC's `named.root`.
pub fn pack(table: &[u8], root_hints: &str) -> Result<Vec<u8>, PackError> {
    let (mut rows, mut names) = (Vec::new(), BTreeMap::new());
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(table);
    for (index, row) in reader.deserialize().enumerate() {
        let (first, last, asn, name): (u32, u32, u32, String) = row?;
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
    Ok(format::write(&without_overlaps(ranges.collect()), &names, &root_servers(root_hints)?)?)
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

fn root_servers(hints: &str) -> Result<Vec<Landmark>, PackError> {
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
