//! Names that a file gives no address for. Each is looked up once; when the file comes again, its
//! hits go to where they went before, whatever DNS says by then.

use std::io;
use std::net::IpAddr;

use model::id::SourceId;
use model::{Problem, Timestamp};
use world::{HostName, KnownName, Layer, Load, Observation, Sorter};

use super::{Stage, scratch_failed};
use crate::lookups::{self, BATCH};
use crate::{Reporter, Survey, counted};

const BATCH_WITHOUT_LOOKUPS: usize = 4096;

#[derive(Default)]
pub(super) struct Unplaced {
    sorter: Sorter,
    count: u64,
}

impl Unplaced {
    pub fn push(&mut self, name: &HostName, seen: &Observation) -> io::Result<()> {
        self.count += 1;
        let (at, hits) = (seen.at.millis().to_be_bytes(), seen.hits.to_be_bytes());
        self.sorter.push(&[name.as_str().as_bytes(), b" ", &at, &hits])
    }
}

struct Sighting {
    name: HostName,
    hits: u32,
    at: Timestamp,
}

impl Sighting {
    fn decode(record: &[u8]) -> Option<Self> {
        let (rest, hits) = record.split_last_chunk()?;
        let (name, at) = rest.split_last_chunk()?;
        Some(Self {
            name: HostName::parse(str::from_utf8(name).ok()?.trim_end())?,
            hits: u32::from_be_bytes(*hits),
            at: Timestamp::from_millis(i64::from_be_bytes(*at)),
        })
    }

    fn has_name_of(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn placed_at(group: &[Sighting], address: Option<IpAddr>) -> Vec<Observation> {
    let observation = |one: &Sighting| Observation {
        name: Some(one.name.clone()),
        address,
        hits: one.hits,
        at: one.at,
    };
    group.iter().map(observation).collect()
}

pub(super) struct Placing {
    pub layer: Layer,
    pub source: SourceId,
    pub may_know_names: bool,
    pub resolve: bool,
}

impl Survey {
    /// Returns a note on how the look-ups went, if there were any.
    pub(super) async fn place_names(
        &self,
        placing: Placing,
        unplaced: Unplaced,
        reporter: &Reporter,
    ) -> Result<Option<String>, Problem> {
        let Placing { layer, source, may_know_names, mut resolve } = placing;
        let size = if resolve { BATCH } else { BATCH_WITHOUT_LOOKUPS };
        let mut batches =
            unplaced.sorter.into_batches(size, Sighting::decode, Sighting::has_name_of);
        let (mut done, mut found, mut docked) = (0, 0, 0);
        while let Some(batch) = batches.recv().await {
            let batch = batch.map_err(scratch_failed)?;
            let (mut seen, mut homeless, mut asked) = (Vec::new(), Vec::new(), Vec::new());
            let groups: Vec<_> = batch.chunk_by(Sighting::has_name_of).collect();
            for group in groups {
                let known = KnownName { layer, name: group[0].name.as_str().into(), source };
                let stored = if may_know_names {
                    self.world.addresses_of(&known).await?
                } else {
                    Vec::new()
                };
                match stored.first() {
                    Some(Some(address)) => seen.extend(placed_at(group, Some(*address))),
                    waits_in_dock => {
                        asked.extend(resolve.then(|| known.name.clone()));
                        homeless.push((group, known, waits_in_dock.is_some()));
                    }
                }
            }
            let answers = self.look_up(asked).await;
            resolve &= !lookups::is_silence(&answers);
            let mut answers = answers.into_iter();
            for (group, known, waits_in_dock) in homeless {
                let addresses = answers.next().flatten().unwrap_or_default();
                if waits_in_dock && !addresses.is_empty() {
                    let mut tx = self.db.begin().await?;
                    self.world.confirm(&mut tx, &known, &addresses).await?;
                    tx.commit().await?;
                }
                *if addresses.is_empty() { &mut docked } else { &mut found } += 1;
                seen.extend(placed_at(group, addresses.first().copied()));
                seen.extend(lookups::standing_at(&group[0].name, &addresses));
            }
            let mut load = Load::default();
            seen.iter().try_for_each(|seen| load.push(seen)).map_err(scratch_failed)?;
            self.world.load(layer, source.into(), load, drop).await?;
            done += batch.len() as u64;
            Stage::LOOKING_UP.report(reporter, done, unplaced.count);
        }
        let silence =
            if resolve == placing.resolve { "" } else { " The DNS server did not answer." };
        Ok(match (found, docked) {
            (0, 0) => None,
            (_, 0) => Some(format!("Looked up {}.", counted(found, "name"))),
            _ => Some(format!(
                "Put {} with no address in the dock.{silence}",
                counted(docked, "name")
            )),
        })
    }
}
