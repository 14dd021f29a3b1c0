//! The base map: which network routes each IPv4 range, and the landmarks. No I/O.
//!
//! The embedded table is CC BY 4.0 from RouteViews, the NRO and DB-IP (see `data/README.md`).

mod format;
mod pack;
mod tiles;

use std::{
    cmp::Reverse,
    collections::HashMap,
    net::Ipv4Addr,
    sync::{Arc, LazyLock},
};

use aho_corasick::AhoCorasick;
use atlas::{Prefix, Selection, tile::Landmark};
pub use pack::{PackError, pack, root_servers};

/// How many networks a [`Summary`] names.
const SUMMARY_NETWORKS: usize = 8;

/// Routed ranges in address order, none overlapping, and their networks in AS number order.
pub struct BaseMap {
    ranges: Vec<Range>,
    networks: Vec<Entry>,
    /// Every network's name, each followed by a line break. One allocation, and one pass to search.
    names: String,
    landmarks: Vec<Landmark>,
}

#[derive(Clone, Copy)]
struct Range {
    first: u32,
    last: u32,
    /// An index into `BaseMap::networks`.
    network: u32,
}

impl Range {
    fn size(self) -> u64 {
        u64::from(self.last - self.first) + 1
    }
}

struct Entry {
    asn: u32,
    name_start: u32,
    addresses: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Network<'a> {
    pub asn: u32,
    pub name: &'a str,
    /// How many addresses it routes in all.
    pub addresses: u64,
}

/// Consecutive addresses that one network routes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Route<'a> {
    pub first: Ipv4Addr,
    pub last: Ipv4Addr,
    pub network: Network<'a>,
}

impl Route<'_> {
    /// The fewest prefixes that make up the range.
    pub fn prefixes(&self) -> impl Iterator<Item = Prefix> + use<> {
        Prefix::spanning(self.first.to_bits(), self.last.to_bits())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Summary<'a> {
    pub routed_addresses: u64,
    pub ranges: usize,
    pub networks: usize,
    /// The networks that route most of the prefix, with how many of its addresses, largest first.
    pub largest: Vec<(Network<'a>, u64)>,
}

impl BaseMap {
    /// The table built into the program, unpacked on first use.
    pub fn embedded() -> &'static Arc<Self> {
        static EMBEDDED: LazyLock<Arc<BaseMap>> = LazyLock::new(|| {
            BaseMap::unpack(include_bytes!("../data/basemap.bin"))
                .map(Arc::new)
                .expect("the embedded base map is checked by this crate's tests")
        });
        &EMBEDDED
    }

    pub fn route_of(&self, address: Ipv4Addr) -> Option<Route<'_>> {
        self.touching(address.into()).first().map(|range| self.route(range))
    }

    pub fn network(&self, asn: u32) -> Option<Network<'_>> {
        self.index_of(asn).map(|index| self.network_at(index))
    }

    /// A network's ranges, in address order.
    pub fn routes_of(&self, asn: u32) -> impl Iterator<Item = Route<'_>> {
        let index = self.index_of(asn);
        let ranges = self.ranges.iter().filter(move |range| Some(range.network) == index);
        ranges.map(|range| self.route(range))
    }

    /// The largest prefix that a network routes whole: where to look for it on the map.
    pub fn home_of(&self, asn: u32) -> Option<Prefix> {
        self.routes_of(asn).flat_map(|route| route.prefixes()).min_by_key(|prefix| prefix.length())
    }

    /// The network with that number (`AS13335` or `13335`), then those whose names hold the text,
    /// ignoring ASCII case. Matches at the start of a word come first, and then larger networks.
    pub fn search(&self, query: &str, limit: usize) -> Vec<Network<'_>> {
        let query = query.trim();
        let numbered = match query.parse() {
            Ok(Selection::Network(asn)) => self.index_of(asn),
            _ => query.parse().ok().and_then(|asn| self.index_of(asn)),
        };
        let named = self.named(query).into_iter().filter(|&index| Some(index) != numbered);
        numbered.into_iter().chain(named).take(limit).map(|index| self.network_at(index)).collect()
    }

    pub fn summary(&self, prefix: Prefix) -> Summary<'_> {
        let mut shares = HashMap::<u32, u64>::new();
        for range in self.clipped(prefix) {
            *shares.entry(range.network).or_default() += range.size();
        }
        let mut shares: Vec<_> = shares.into_iter().collect();
        shares.sort_unstable_by_key(|&(index, share)| (Reverse(share), index));
        let largest = shares.iter().take(SUMMARY_NETWORKS);
        Summary {
            routed_addresses: shares.iter().map(|(_, share)| share).sum(),
            ranges: self.touching(prefix).len(),
            networks: shares.len(),
            largest: largest.map(|&(index, share)| (self.network_at(index), share)).collect(),
        }
    }

    /// The DNS root servers.
    pub fn landmarks(&self) -> &[Landmark] {
        &self.landmarks
    }

    fn named(&self, text: &str) -> Vec<u32> {
        if text.is_empty() || text.contains('\n') {
            return Vec::new();
        }
        let Ok(finder) = AhoCorasick::builder().ascii_case_insensitive(true).build([text]) else {
            return Vec::new();
        };
        let mut matches: Vec<_> = (finder.find_iter(&self.names).map(|found| found.start()))
            .map(|at| {
                let after = self.networks.partition_point(|entry| entry.name_start as usize <= at);
                (after - 1, self.names[..at].ends_with(char::is_alphanumeric))
            })
            .collect();
        matches.sort_unstable();
        matches.dedup_by_key(|(index, _)| *index);
        matches
            .sort_by_key(|&(index, mid_word)| (mid_word, Reverse(self.networks[index].addresses)));
        matches.into_iter().map(|(index, _)| index as u32).collect()
    }

    fn touching(&self, prefix: Prefix) -> &[Range] {
        let rest = &self.ranges[self.ranges.partition_point(|range| range.last < prefix.first())..];
        &rest[..rest.partition_point(|range| range.first <= prefix.last())]
    }

    /// The parts of ranges that lie inside `prefix`.
    fn clipped(&self, prefix: Prefix) -> impl Iterator<Item = Range> {
        self.touching(prefix).iter().map(move |range| Range {
            first: range.first.max(prefix.first()),
            last: range.last.min(prefix.last()),
            network: range.network,
        })
    }

    fn index_of(&self, asn: u32) -> Option<u32> {
        self.networks.binary_search_by_key(&asn, |entry| entry.asn).ok().map(|index| index as u32)
    }

    fn network_at(&self, index: u32) -> Network<'_> {
        let entry = &self.networks[index as usize];
        let name = self.names[entry.name_start as usize..].lines().next().unwrap_or_default();
        Network { asn: entry.asn, name, addresses: entry.addresses }
    }

    fn route(&self, range: &Range) -> Route<'_> {
        let network = self.network_at(range.network);
        Route { first: range.first.into(), last: range.last.into(), network }
    }
}
