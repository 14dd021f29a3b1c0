//! Recording observations. Roll-ups and the index of names change in the same transaction.

mod edit;
mod hosts;
mod load;
mod moves;
mod roll_ups;
mod sorter;

use model::Timestamp;
use store::{Dialect, ROWS_PER_STATEMENT, Result, Tx, sql};

pub(crate) use self::edit::{Edit, Scope};
pub use self::load::{Load, LoadProgress};
pub use self::moves::KnownName;
pub(crate) use self::roll_ups::refresh;
pub use self::sorter::Sorter;
use crate::observation::{Entry, Lot, exposure};
use crate::{Layer, Observation, Source, World};

/// Hits are kept by day.
pub const DAY_MS: i64 = 86_400_000;

impl World {
    /// Adds observations to a layer; for more than some thousands, use a [`Load`].
    /// Private addresses offered to the commons are left out.
    pub async fn observe(
        &self,
        tx: &mut Tx,
        layer: Layer,
        source: Source,
        observations: &[Observation],
    ) -> Result<()> {
        let entries = observations.iter().filter_map(|seen| Entry::new(seen, false)).collect();
        let entries = record(tx, layer, source, entries).await?;
        index_entries(tx, layer, &entries).await
    }
}

/// Roll-ups are recomputed from what a transaction can see, so writers take turns, as on SQLite.
pub(crate) async fn take_turn(tx: &mut Tx) -> Result<()> {
    if tx.dialect() == Dialect::Postgres {
        // A plan kept from when the tables were small would scan them whole for every batch.
        sql("SELECT pg_advisory_xact_lock(hashtext('world')),
                 set_config('plan_cache_mode', 'force_custom_plan', true)")
        .execute(tx)
        .await?;
    }
    Ok(())
}

/// Stores entries and refreshes their cells. Returns those stored, whose names are not yet indexed.
async fn record(
    tx: &mut Tx,
    layer: Layer,
    source: Source,
    mut entries: Vec<Entry>,
) -> Result<Vec<Entry>> {
    take_turn(tx).await?;
    // An import that was undone while it ran must not come back.
    let Some(publishes) = source.publishes(tx).await? else { return Ok(Vec::new()) };
    for entry in &mut entries {
        if (publishes || layer == Layer::Commons) && entry.exposure == exposure::UNPUBLISHED {
            entry.exposure = exposure::PUBLISHED;
        }
    }
    entries.retain(|entry| layer != Layer::Commons || entry.is_published());
    entries.sort_unstable();
    if layer != Layer::Commons {
        keep_withdrawn(tx, layer, source, &mut entries).await?;
    }
    let published_lots = store_entries(tx, layer, source, &entries).await?;
    store_daily_hits(tx, layer, source, &entries).await?;
    refresh(tx, layer, entries.iter().map(|entry| entry.lot).collect(), false).await?;
    if layer != Layer::Commons {
        refresh(tx, Layer::Commons, published_lots, false).await?;
    }
    Ok(entries)
}

/// What was withdrawn stays so, however often its published source sees it again.
async fn keep_withdrawn(
    tx: &mut Tx,
    layer: Layer,
    source: Source,
    sorted: &mut [Entry],
) -> Result<()> {
    let mut lots: Vec<_> =
        sorted.iter().filter(|new| new.is_published()).map(|new| (new.lot,)).collect();
    lots.dedup();
    for chunk in lots.chunks(ROWS_PER_STATEMENT) {
        let withdrawn = sql("SELECT lot, name, ipv6 FROM observations
                             WHERE lot IN ($rows) AND layer = $1 AND source = $2 AND exposure = 1");
        let withdrawn = withdrawn.bind(layer).bind(source).rows(chunk.iter().copied());
        for key in withdrawn.all(&mut *tx).await? {
            with_key(sorted, &key).for_each(|new| new.exposure = exposure::UNPUBLISHED);
        }
    }
    Ok(())
}

fn with_key<'a>(
    sorted: &'a mut [Entry],
    (lot, name, ipv6): &'a (Lot, String, String),
) -> impl Iterator<Item = &'a mut Entry> {
    let order = move |new: &Entry| (new.lot, &new.name, &new.ipv6).cmp(&(*lot, name, ipv6));
    let first = sorted.partition_point(|new| order(new).is_lt());
    sorted[first..].iter_mut().take_while(move |new| order(new).is_eq())
}

/// Returns the lots at which the commons may have changed, counting rows published earlier.
async fn store_entries(
    tx: &mut Tx,
    layer: Layer,
    source: Source,
    sorted: &[Entry],
) -> Result<Vec<Lot>> {
    let groups: Vec<_> = sorted.chunk_by(Entry::has_key_of).collect();
    let mut published_lots = Vec::new();
    for chunk in groups.chunks(ROWS_PER_STATEMENT) {
        let rows = chunk.iter().map(|group| {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let hits: u64 = group.iter().map(|entry| entry.hits).sum();
            let Entry { lot, name, ipv6, exposure, at, .. } = first;
            (*lot, name, layer, source, ipv6, *exposure, hits, *at, last.at)
        });
        sql("INSERT INTO observations AS o
                 (lot, name, layer, source, ipv6, exposure, hits, first_seen, last_seen)
             VALUES $rows ON CONFLICT (lot, name, layer, source, ipv6) DO UPDATE SET
                 hits = o.hits + excluded.hits,
                 first_seen = CASE WHEN excluded.first_seen < o.first_seen
                     THEN excluded.first_seen ELSE o.first_seen END,
                 last_seen = CASE WHEN excluded.last_seen > o.last_seen
                     THEN excluded.last_seen ELSE o.last_seen END")
        .rows(rows)
        .execute(tx)
        .await?;
        if chunk.iter().all(|group| group[0].is_published()) {
            published_lots.extend(chunk.iter().map(|group| group[0].lot));
        } else {
            let lots = sql("SELECT DISTINCT lot FROM observations
                            WHERE lot IN ($rows) AND layer = $1 AND exposure = 2");
            let lots = lots.bind(layer).rows(chunk.iter().map(|group| (group[0].lot,)));
            published_lots.extend(lots.all::<Lot>(&mut *tx).await?);
        }
    }
    Ok(published_lots)
}

async fn store_daily_hits(
    tx: &mut Tx,
    layer: Layer,
    source: Source,
    sorted: &[Entry],
) -> Result<()> {
    let day = |at: Timestamp| at.millis() / DAY_MS;
    let days: Vec<_> = (sorted.chunk_by(|a, b| a.has_key_of(b) && day(a.at) == day(b.at)))
        .map(|group| (&group[0], group.iter().map(|entry| entry.hits).sum::<u64>()))
        .filter(|(_, hits)| *hits > 0)
        .map(|(entry, hits)| {
            (entry.lot, &entry.name, layer, source, &entry.ipv6, day(entry.at), hits)
        })
        .collect();
    for chunk in days.chunks(ROWS_PER_STATEMENT) {
        sql("INSERT INTO daily_hits AS d (lot, name, layer, source, ipv6, day, hits) VALUES $rows
             ON CONFLICT (lot, name, layer, source, ipv6, day)
             DO UPDATE SET hits = d.hits + excluded.hits")
        .rows(chunk.iter().copied())
        .execute(tx)
        .await?;
    }
    Ok(())
}

async fn index_entries(tx: &mut Tx, layer: Layer, entries: &[Entry]) -> Result<()> {
    let mut names = Vec::new();
    for entry in entries {
        names.extend(entry.search_keys().map(|key| (key, entry.lot, entry.is_published())));
    }
    // In order, each page of the table is visited once.
    names.sort_unstable();
    index_names(tx, layer, &names).await
}

/// Each of `names` is a name, its lot, and whether it is published.
pub(crate) async fn index_names(
    tx: &mut Tx,
    layer: Layer,
    names: &[(&str, Lot, bool)],
) -> Result<()> {
    let mut rows: Vec<_> = names.iter().map(|&(name, lot, _)| (layer, name, lot)).collect();
    if layer != Layer::Commons {
        let published = names.iter().filter(|(_, _, published)| *published);
        rows.extend(published.map(|&(name, lot, _)| (Layer::Commons, name, lot)));
    }
    for chunk in rows.chunks(ROWS_PER_STATEMENT) {
        sql("INSERT INTO host_names (layer, name, lot) VALUES $rows ON CONFLICT DO NOTHING")
            .rows(chunk.iter().copied())
            .execute(tx)
            .await?;
    }
    Ok(())
}
