//! Loading millions of observations in flat memory and short transactions.
//!
//! Written as they come, each would dirty its own page of every table. So they are sorted on disk
//! and written in address order, and then their names are sorted and written in name order.

use std::io;

use model::{Problem, Timestamp};
use store::{Dialect, Tx, sql};

use super::sorter::Sorter;
use super::{index_names, record, take_turn};
use crate::observation::{Entry, Lot};
use crate::{Layer, Observation, Source, World};

/// Few enough that other writers do not wait long.
const ROWS_PER_TRANSACTION: usize = 8 * store::ROWS_PER_STATEMENT;

/// Observations gathered for [`World::load`].
#[derive(Default)]
pub struct Load {
    sorter: Sorter,
    count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadProgress {
    /// Buildings are rising.
    Placing { done: u64, of: u64 },
    /// All are on the map; their names are becoming searchable.
    Indexing { done: u64, of: u64 },
}

impl Load {
    /// Sometimes writes a temporary file, so call it where blocking is allowed.
    pub fn push(&mut self, observation: &Observation) -> io::Result<()> {
        let Some(entry) = Entry::new(observation, false) else { return Ok(()) };
        self.count += 1;
        let [lot, at] = [entry.lot.0, entry.at.millis()].map(i64::to_be_bytes);
        let (name, ipv6, hits) =
            (entry.name.as_bytes(), entry.ipv6.as_bytes(), entry.hits.to_be_bytes());
        self.sorter.push(&[&lot, name, b" ", ipv6, &at, &hits, &[entry.exposure]])
    }
}

fn decode_entry(record: &[u8]) -> Option<Entry> {
    let (lot, rest) = record.split_first_chunk()?;
    let (&exposure, rest) = rest.split_last()?;
    let (rest, hits) = rest.split_last_chunk()?;
    let (text, at) = rest.split_last_chunk()?;
    let (name, ipv6) = str::from_utf8(text).ok()?.split_once(' ')?;
    Some(Entry {
        lot: Lot(i64::from_be_bytes(*lot)),
        name: name.into(),
        ipv6: ipv6.into(),
        at: Timestamp::from_millis(i64::from_be_bytes(*at)),
        hits: u64::from_be_bytes(*hits),
        exposure,
    })
}

fn decode_name(record: &[u8]) -> Option<(String, Lot, bool)> {
    let (&published, rest) = record.split_last()?;
    let (name, lot) = rest.split_last_chunk()?;
    let name = str::from_utf8(name).ok()?.trim_end().into();
    Some((name, Lot(i64::from_be_bytes(*lot)), published != 0))
}

impl World {
    /// Commits as it goes. Hits are the source's totals rather than additions to them, so a load
    /// that was interrupted, or whose input has grown, can be repeated and counts nothing twice.
    pub async fn load(
        &self,
        layer: Layer,
        source: Source,
        load: Load,
        mut report: impl FnMut(LoadProgress),
    ) -> Result<(), Problem> {
        let (mut names, mut name_count, mut done) = (Sorter::default(), 0, 0);
        let mut batches =
            load.sorter.into_batches(ROWS_PER_TRANSACTION, decode_entry, Entry::has_key_of);
        while let Some(batch) = batches.recv().await {
            let mut batch = batch.map_err(scratch_failed)?;
            done += batch.len() as u64;
            // Records sort by their bytes, in which a time can stand where another has more text.
            batch.sort_unstable();
            let mut tx = self.db.begin().await?;
            discount_known(&mut tx, source, &mut batch).await?;
            let mut entries = record(&mut tx, layer, source, batch).await?;
            analyze_on_doubling(&mut tx, "ANALYZE observations, cells", done).await?;
            tx.commit().await?;
            report(LoadProgress::Placing { done, of: load.count });
            entries.dedup_by(|a, b| a.has_key_of(b));
            name_count += entries.iter().flat_map(Entry::search_keys).count() as u64;
            let sorting = tokio::task::spawn_blocking(move || push_names(names, &entries));
            names = sorting.await.map_err(io::Error::from).flatten().map_err(scratch_failed)?;
        }
        let (mut batches, mut done) =
            (names.into_batches(ROWS_PER_TRANSACTION, decode_name, |_, _| false), 0);
        while let Some(batch) = batches.recv().await {
            let batch = batch.map_err(scratch_failed)?;
            let rows: Vec<_> =
                batch.iter().map(|(name, lot, shown)| (&**name, *lot, *shown)).collect();
            let mut tx = self.db.begin().await?;
            index_names(&mut tx, layer, &rows).await?;
            done += rows.len() as u64;
            analyze_on_doubling(&mut tx, "ANALYZE host_names", done).await?;
            tx.commit().await?;
            report(LoadProgress::Indexing { done, of: name_count });
        }
        Ok(())
    }
}

/// A load outruns autovacuum, and without statistics PostgreSQL reads a whole layer for each batch.
async fn analyze_on_doubling(tx: &mut Tx, statement: &'static str, done: u64) -> store::Result<()> {
    let is_due = (done / ROWS_PER_TRANSACTION as u64).is_power_of_two();
    if is_due && tx.dialect() == Dialect::Postgres {
        sql(statement).execute(tx).await?;
    }
    Ok(())
}

fn push_names(mut names: Sorter, entries: &[Entry]) -> io::Result<Sorter> {
    for entry in entries {
        let (lot, published) = (entry.lot.0.to_be_bytes(), [entry.is_published().into()]);
        for key in entry.search_keys() {
            names.push(&[key.as_bytes(), b" ", &lot, &published])?;
        }
    }
    Ok(names)
}

/// Takes the hits that `source` already holds for each key off its earliest entries, which leaves
/// those that are new.
async fn discount_known(tx: &mut Tx, source: Source, sorted: &mut [Entry]) -> store::Result<()> {
    let mut lots: Vec<_> = sorted.iter().filter(|new| new.hits > 0).map(|new| (new.lot,)).collect();
    lots.dedup();
    take_turn(tx).await?;
    for chunk in lots.chunks(store::ROWS_PER_STATEMENT) {
        let known = sql("SELECT lot, name, ipv6, hits - visits FROM observations
                         WHERE lot IN ($rows) AND source = $1 AND hits > 0");
        let known: Vec<(Lot, String, String, u64)> =
            known.bind(source).rows(chunk.iter().copied()).all(&mut *tx).await?;
        for (lot, name, ipv6, mut hits) in known {
            for new in super::with_key(sorted, &(lot, name, ipv6)) {
                let counted = hits.min(new.hits);
                (hits, new.hits) = (hits - counted, new.hits - counted);
            }
        }
    }
    Ok(())
}

fn scratch_failed(error: io::Error) -> Problem {
    Problem::Internal(format!("The temporary folder could not hold this import: {error}."))
}
