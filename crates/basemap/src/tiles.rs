//! Cuts base tiles from the table.

use std::{cmp::Reverse, collections::HashSet, net::Ipv4Addr};

use atlas::{
    BaseTile, Prefix, TileId,
    hilbert::{self, Lot},
    tile::{BaseCell, NetworkLabel},
};

use crate::{BaseMap, Range};

const WORLD_LABELS: usize = 64;
const TILE_LABELS: usize = 24;
/// A network counts for at most this many times its largest range: dust has nowhere to be named.
const SCATTER_LIMIT: u64 = 8;

impl BaseMap {
    pub fn tile(&self, id: TileId) -> BaseTile {
        let prefix = id.prefix();
        let mut shares = Vec::new();
        let cells = prefix.split(id.base_cell_length()).map(|cell| self.cell(cell, &mut shares));
        let landmarks = self.landmarks.iter().filter(|landmark| prefix.contains(landmark.address));
        BaseTile {
            id,
            cells: cells.collect(),
            labels: self
                .labels(prefix, if id == TileId::ROOT { WORLD_LABELS } else { TILE_LABELS }),
            landmarks: landmarks.cloned().collect(),
        }
    }

    /// `parts` is scratch space, shared between cells to spare an allocation for each.
    fn cell(&self, cell: Prefix, parts: &mut Vec<Range>) -> BaseCell {
        parts.clear();
        parts.extend(self.clipped(cell));
        parts.sort_unstable_by_key(|part| part.network);
        let size = |parts: &[Range]| parts.iter().map(|part| part.size()).sum::<u64>();
        let leader = parts.chunk_by(|a, b| a.network == b.network).max_by_key(|parts| size(parts));
        BaseCell {
            asn: leader.map_or(0, |parts| self.networks[parts[0].network as usize].asn),
            ranges: parts.len().try_into().unwrap_or(u8::MAX),
            routed_quarters: (size(parts) * 4 / cell.size()) as u8,
        }
    }

    /// One label for each name, on its largest range.
    fn labels(&self, prefix: Prefix, limit: usize) -> Vec<NetworkLabel> {
        let mut ranges: Vec<_> = self.clipped(prefix).collect();
        ranges.sort_unstable_by_key(|range| (range.network, Reverse(range.size()), range.first));
        let holdings = ranges.chunk_by(|a, b| a.network == b.network).map(|ranges| {
            let total: u64 = ranges.iter().map(|range| range.size()).sum();
            (ranges[0], total.min(ranges[0].size() * SCATTER_LIMIT))
        });
        let mut holdings: Vec<_> = holdings.collect();
        holdings.sort_by_key(|&(_, addresses)| Reverse(addresses));
        let mut named = HashSet::new();
        let labels = holdings.into_iter().filter_map(|(range, addresses)| {
            let network = self.network_at(range.network);
            let name = without_legal_form(network.name);
            let home =
                Prefix::spanning(range.first, range.last).min_by_key(|part| part.length())?;
            named.insert(name).then(|| NetworkLabel {
                asn: network.asn,
                name: name.to_owned(),
                anchor: middle(home),
                addresses: addresses.try_into().unwrap_or(u32::MAX),
            })
        });
        labels.take(limit).collect()
    }
}

fn middle(prefix: Prefix) -> Ipv4Addr {
    let area = hilbert::area_of(prefix);
    let (x, y) = (area.x + area.width / 2, area.y + area.height / 2);
    hilbert::address_at(Lot { x: x as u16, y: y as u16 })
}

/// "Amazon.com, Inc." as "Amazon.com": room on the map is scarce.
fn without_legal_form(name: &str) -> &str {
    const FORMS: [&str; 24] = [
        "ab",
        "ag",
        "bv",
        "co",
        "company",
        "corp",
        "corporation",
        "gmbh",
        "inc",
        "incorporated",
        "limited",
        "llc",
        "lp",
        "ltd",
        "ltda",
        "nv",
        "plc",
        "pte",
        "pty",
        "sa",
        "sas",
        "sau",
        "spa",
        "srl",
    ];
    let Some((rest, word)) = name.rsplit_once([' ', ',']) else { return name };
    let rest = rest.trim_end_matches([' ', ',', '&', '-']);
    let is_form = FORMS.contains(&word.replace('.', "").to_ascii_lowercase().as_str());
    if is_form && !rest.is_empty() { without_legal_form(rest) } else { name }
}
