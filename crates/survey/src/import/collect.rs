//! Takes what a parser sees: checks it, adds up repeats, and works out which file this is.

use std::collections::HashMap;
use std::io;
use std::net::IpAddr;

use formats::{Sighting, Sink};
use model::Timestamp;
use world::{HostName, Load, Observation};

use super::Census;
use super::placing::Unplaced;

const SKIPS_REPORTED: u64 = 20;
/// A log repeats itself, so hits are added up in a table of this size before they are sorted.
const MOST_IN_MEMORY: usize = 200_000;

#[derive(Default)]
pub(super) struct Contents {
    /// The same for the same records however they were saved, and for a log that has grown.
    pub identity: String,
    pub placed: Load,
    pub unplaced: Unplaced,
    pub has_pairs: bool,
    pub census: Census,
    pub skipped: u64,
    pub notes: Vec<String>,
    pub is_cut_off: bool,
}

struct Hits {
    count: u64,
    first: Timestamp,
    last: Timestamp,
}

#[derive(Default)]
pub(super) struct Collector {
    contents: Contents,
    now: Timestamp,
    records: blake3::Hasher,
    daily: HashMap<(Option<HostName>, Option<IpAddr>, i64), Hits>,
    /// In a log, a request served from a cache has no address, but an earlier one had.
    last_address: HashMap<HostName, IpAddr>,
    /// Set if the scratch files failed, which is no fault of the file being read.
    pub scratch_error: Option<io::Error>,
}

impl Collector {
    pub fn new() -> Self {
        Self { now: Timestamp::now(), ..Self::default() }
    }

    pub fn finish(mut self) -> io::Result<Contents> {
        self.flush()?;
        let mut contents = self.contents;
        if contents.identity.is_empty() {
            contents.identity = format!("file:{}", self.records.finalize());
        }
        if contents.skipped > SKIPS_REPORTED {
            contents
                .notes
                .push(format!("Only the first {SKIPS_REPORTED} skipped records are listed."));
        }
        Ok(contents)
    }

    fn flush(&mut self) -> io::Result<()> {
        for ((name, address, _), Hits { count, first, last }) in self.daily.drain() {
            let hits = u32::try_from(count).unwrap_or(u32::MAX);
            let seen = Observation { name, address, hits, at: last };
            self.contents.add(&seen)?;
            if first < last {
                self.contents.add(&Observation { hits: 0, at: first, ..seen })?;
            }
        }
        Ok(())
    }

    fn take(&mut self, line: u64, seen: Sighting<'_>) -> io::Result<()> {
        let name = seen.name.and_then(HostName::parse);
        match (seen.name, &name) {
            // A wildcard is a name of the file, but not of a host.
            (Some(text), None) if text.starts_with("*.") => {
                self.contents.census.add_name(&text.to_lowercase())?
            }
            (Some(text), None) => {
                let kept =
                    if seen.address.is_some() { ", so only its address was taken" } else { "" };
                self.skip(
                    line,
                    &format!("“{}” is not a host name{kept}", format!("{text:.80}").escape_debug()),
                );
            }
            _ => {}
        }
        let mut address = seen.address.map(|address| address.to_canonical());
        if self.contents.identity.is_empty() {
            self.records.update(name.as_ref().map_or("", HostName::as_str).as_bytes());
            match address {
                Some(IpAddr::V4(address)) => self.records.update(&address.octets()),
                Some(IpAddr::V6(address)) => self.records.update(&address.octets()),
                None => self.records.update(b"\n"),
            };
        } else if let Some(name) = name.as_ref().filter(|_| seen.hits > 0) {
            address = address.or_else(|| self.last_address.get(name).copied());
            if let Some(address) = address.filter(|_| self.last_address.len() < MOST_IN_MEMORY) {
                self.last_address.insert(name.clone(), address);
            }
        }
        let at = seen.at_ms.map_or(self.now, Timestamp::from_millis).min(self.now);
        if seen.hits == 0 {
            return self.contents.add(&Observation { name, address, hits: 0, at });
        }
        let day = self.daily.entry((name, address, at.millis() / world::DAY_MS));
        let hits = day.or_insert(Hits { count: 0, first: at, last: at });
        *hits = Hits {
            count: hits.count.saturating_add(seen.hits),
            first: hits.first.min(at),
            last: hits.last.max(at),
        };
        if self.daily.len() >= MOST_IN_MEMORY { self.flush() } else { Ok(()) }
    }
}

impl Contents {
    fn add(&mut self, seen: &Observation) -> io::Result<()> {
        if let Some(IpAddr::V4(address)) = seen.address {
            self.census.add_address(address)?;
        }
        let Some(name) = &seen.name else { return self.placed.push(seen) };
        self.census.add_name(name.as_str())?;
        self.has_pairs |= seen.address.is_some();
        match seen.address {
            Some(_) => self.placed.push(seen),
            None => self.unplaced.push(name, seen),
        }
    }
}

impl Sink for Collector {
    fn see(&mut self, line: u64, seen: Sighting<'_>) -> io::Result<()> {
        self.take(line, seen).map_err(|error| self.scratch_error.insert(error).kind().into())
    }

    fn skip(&mut self, line: u64, why: &str) {
        self.contents.skipped += 1;
        if self.contents.skipped <= SKIPS_REPORTED {
            self.note(format!("Line {line}: {why}."));
        }
    }

    fn note(&mut self, text: String) {
        self.contents.notes.push(text);
    }

    fn grows_from(&mut self, record: &str) {
        if self.contents.identity.is_empty() {
            self.contents.identity = format!("log:{}", blake3::hash(record.as_bytes()));
        }
    }

    fn cut_off(&mut self) {
        self.contents.is_cut_off = true;
    }
}
