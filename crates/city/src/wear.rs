//! Worn paths: from steps to hits, limited for each walker, and stored as bare counts.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use atlas::streets::{Side, Spot, Way};
use atlas::{PathTile, TileId, Viewpoint};
use model::Problem;
use model::id::AccountId;
use store::{ROWS_PER_STATEMENT, sql};
use tokio::time::{Instant, sleep};

use crate::City;

/// In this time a walker counts once on each spot or building, and on only so many in all.
const WINDOW: Duration = Duration::from_secs(60);
const MOST_HITS_IN_WINDOW: usize = 300;
/// Further than this between two reports is a jump, not a walk.
const LONGEST_STEP_LOTS: f64 = 6.0;
const SAMPLES_PER_LOT: f64 = 10.0;
const LEAST_TURN_DEGREES: f64 = 40.0;
const STORE_EVERY: Duration = Duration::from_secs(1);
/// A building's new hits make every open map fetch its tiles again, so they are stored this seldom.
const BUILDING_GAP: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Walker {
    Member(AccountId),
    Guest(IpAddr),
}

impl Walker {
    /// One household has a whole IPv6 /64.
    pub fn guest(address: IpAddr) -> Self {
        Self::Guest(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Street(Spot),
    Building(Ipv4Addr),
}

/// Follows one walk.
#[derive(Default)]
pub(crate) struct Tracker {
    last: Option<(f64, f64)>,
    /// What the walker is on, and their course on coming to it.
    on: Option<(Spot, f64)>,
}

impl Tracker {
    /// The spots passed on the way to `to`. An intersection counts on leaving, when the turn is known.
    pub fn advance(&mut self, to: Option<Viewpoint>) -> Vec<Spot> {
        let to = to.map(|to| (to.x, to.y));
        let step = std::mem::replace(&mut self.last, to).zip(to);
        let step = step.map(|((x, y), (to_x, to_y))| (x, y, to_x - x, to_y - y));
        let Some((x, y, east, south)) =
            step.filter(|step| step.2.hypot(step.3) <= LONGEST_STEP_LOTS)
        else {
            self.on = None;
            return Vec::new();
        };
        let (course, samples) =
            (east.atan2(-south).to_degrees(), (east.hypot(south) * SAMPLES_PER_LOT).ceil());
        let mut passed = Vec::new();
        for share in (1..=samples as u32).map(|sample| f64::from(sample) / samples) {
            let spot = Spot::at(x + east * share, y + south * share);
            if spot == self.on.map(|(on, _)| on) {
                continue;
            }
            if let Some((left, came)) = self.on.filter(|(on, _)| on.way == Way::Intersection) {
                let turn = (course - came + 180.0).rem_euclid(360.0) - 180.0;
                passed.push(Spot { side: Side::of(turn, LEAST_TURN_DEGREES), ..left });
            }
            passed.extend(spot.filter(|spot| spot.way != Way::Intersection));
            self.on = spot.map(|spot| (spot, course));
        }
        passed
    }
}

/// Hits that are not yet stored. Who made them is known only here, and only for one window.
#[derive(Default)]
pub(crate) struct Tally(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    counted: HashMap<Walker, HashSet<Target>>,
    streets: BTreeMap<Spot, u32>,
    buildings: BTreeMap<Ipv4Addr, u32>,
}

impl Tally {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, walker: Walker, targets: impl Iterator<Item = Target>) {
        for target in targets {
            let mut counts = self.counts();
            let counted = counts.counted.entry(walker).or_default();
            if counted.len() < MOST_HITS_IN_WINDOW && counted.insert(target) {
                *match target {
                    Target::Street(spot) => counts.streets.entry(spot).or_default(),
                    Target::Building(address) => counts.buildings.entry(address).or_default(),
                } += 1;
            }
        }
    }
}

/// A street or an intersection, with its hits on the left, in the centre and on the right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WornWay {
    pub lot: Ipv4Addr,
    pub way: Way,
    pub hits: [u64; 3],
}

impl City {
    pub async fn path_tile(&self, id: TileId) -> Result<PathTile, Problem> {
        let range = id.prefix();
        if range.length() != PathTile::LENGTH {
            return Err(Problem::NotFound(format!("A path tile has length {}.", PathTile::LENGTH)));
        }
        Ok(PathTile { id, hits: self.worn_spots((range.first(), range.last()), 1024).await? })
    }

    /// The ways of the first `lots` lots that have any, from address `span.0` to address `span.1`.
    pub async fn worn_ways(&self, span: (u32, u32), lots: usize) -> Result<Vec<WornWay>, Problem> {
        let spots = self.worn_spots(span, lots).await?;
        let ways = spots.chunk_by(|(a, _), (b, _)| (a.lot, a.way) == (b.lot, b.way)).map(|sides| {
            let hits_on =
                |side| sides.iter().find(|(spot, _)| spot.side == side).map_or(0, |on| on.1);
            WornWay { lot: sides[0].0.lot, way: sides[0].0.way, hits: Side::ALL.map(hits_on) }
        });
        Ok(ways.collect())
    }

    async fn worn_spots(
        &self,
        (first, last): (u32, u32),
        lots: usize,
    ) -> store::Result<Vec<(Spot, u64)>> {
        let rows: Vec<(u32, u8, u64)> = sql("SELECT lot, part, hits FROM worn_paths
             WHERE lot IN (SELECT DISTINCT lot FROM worn_paths WHERE lot BETWEEN $1 AND $2
                           ORDER BY lot LIMIT $3) ORDER BY lot, part")
        .bind(first)
        .bind(last)
        .bind(lots)
        .all(&self.db)
        .await?;
        let spot =
            |(lot, part, hits): (u32, _, _)| Some((Spot::from_part(lot.into(), part)?, hits));
        Ok(rows.into_iter().filter_map(spot).collect())
    }

    pub(crate) async fn keep_storing_hits(&self) {
        let (mut window_ends_at, mut buildings_due_at) = (Instant::now() + WINDOW, Instant::now());
        loop {
            sleep(STORE_EVERY).await;
            let now = Instant::now();
            if now >= window_ends_at {
                (self.tally.counts().counted, window_ends_at) = (HashMap::new(), now + WINDOW);
            }
            let with_buildings =
                now >= buildings_due_at && !self.tally.counts().buildings.is_empty();
            if with_buildings {
                buildings_due_at = now + BUILDING_GAP;
            }
            if let Err(error) = self.store_hits(with_buildings).await {
                tracing::warn!(%error, "some visitors' hits were not stored");
            }
        }
    }

    /// Stores the hits on streets that have been counted so far, and perhaps those on buildings.
    pub async fn store_hits(&self, with_buildings: bool) -> store::Result<()> {
        let streets = Vec::from_iter(std::mem::take(&mut self.tally.counts().streets));
        let buildings = with_buildings.then(|| std::mem::take(&mut self.tally.counts().buildings));
        let buildings = buildings.unwrap_or_default();
        if streets.is_empty() && buildings.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        for chunk in streets.chunks(ROWS_PER_STATEMENT) {
            sql("INSERT INTO worn_paths (lot, part, hits) VALUES $rows
                 ON CONFLICT (lot, part) DO UPDATE SET hits = worn_paths.hits + excluded.hits")
            .rows(chunk.iter().map(|(spot, hits)| (spot.lot.to_bits(), spot.part(), *hits)))
            .execute(&mut tx)
            .await?;
        }
        for (address, hits) in buildings {
            self.world.record_visits(&mut tx, address, hits).await?;
        }
        tx.commit().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walker_makes_300_hits_in_a_window() {
        for count in [300, 301] {
            let (tally, walker) = (Tally::default(), Walker::Guest(Ipv4Addr::LOCALHOST.into()));
            tally.add(walker, (0..count).map(|n| Target::Building(Ipv4Addr::from_bits(n))));
            assert_eq!(tally.counts().buildings.len(), 300);
        }
    }
}
