//! Keeps `cells` true. A touched cell is recomputed from the 16 below it rather than adjusted,
//! so adding, undoing and withdrawing are one operation, and totals cannot drift.

use atlas::tile::ROLL_UP_LENGTHS;
use store::{ROWS_PER_STATEMENT, Result, Tx, sql, sql_built};

use super::DAY_MS;
use crate::Layer;
use crate::observation::{Lot, parent_size};

const UPSERT: &str =
    "ON CONFLICT (layer, length, parent, lot) DO UPDATE SET hosts = excluded.hosts,
    names = excluded.names, hits = excluded.hits, busiest = excluded.busiest,
    seen_day = excluded.seen_day
    WHERE (cells.hosts, cells.names, cells.hits, cells.busiest, cells.seen_day)
        <> (excluded.hosts, excluded.names, excluded.hits, excluded.busiest, excluded.seen_day)";

/// Brings the cells over `lots` up to date, and announces it if the layer looks different.
/// `shrank` says that observations may have left it.
pub(crate) async fn refresh(
    tx: &mut Tx,
    layer: Layer,
    mut lots: Vec<Lot>,
    shrank: bool,
) -> Result<()> {
    lots.sort_unstable();
    lots.dedup();
    let mut changed = shrank && !lots.is_empty();
    for chunk in lots.chunks(ROWS_PER_STATEMENT) {
        changed |= total_lots(tx, layer, chunk).await? > 0;
    }
    if !changed {
        return Ok(());
    }
    layer.announce_change(tx);
    for length in [32].into_iter().chain(ROLL_UP_LENGTHS.into_iter().rev()) {
        if length < 32 {
            lots.retain(|lot| *lot < Lot::FIRST_IN_DOCK);
            for chunk in lots.chunks(ROWS_PER_STATEMENT) {
                total_cells(tx, layer, length, chunk).await?;
            }
        }
        lots.iter_mut().for_each(|lot| *lot = lot.parent(length));
        lots.dedup();
        if shrank {
            for parents in lots.chunks(ROWS_PER_STATEMENT) {
                drop_empty(tx, layer, length, parents).await?;
            }
        }
    }
    Ok(())
}

/// The rank in `busiest` is twice the hits, capped to fit, plus one for having a name.
async fn total_lots(tx: &mut Tx, layer: Layer, lots: &[Lot]) -> Result<u64> {
    sql_built(format!(
        "INSERT INTO cells (layer, length, parent, lot, hosts, names, hits, busiest, seen_day)
         SELECT $1, 32, lot - lot % 16, lot, 1, COUNT(DISTINCT NULLIF(name, '')), SUM(hits),
             (CASE WHEN SUM(hits) < 1000000000 THEN SUM(hits) ELSE 1000000000 END * 2
                 + MAX(CASE WHEN name = '' THEN 0 ELSE 1 END)) * 4294967296 + lot % 4294967296,
             MAX(last_seen) / {DAY_MS}
         FROM observations o WHERE lot IN ($rows) AND {} GROUP BY lot {UPSERT}",
        layer.shows()
    ))
    .bind(layer)
    .rows(lots.iter().map(|lot| (*lot,)))
    .execute(tx)
    .await
}

async fn total_cells(tx: &mut Tx, layer: Layer, length: u8, starts: &[Lot]) -> Result<u64> {
    sql_built(format!(
        "INSERT INTO cells (layer, length, parent, lot, hosts, names, hits, busiest, seen_day)
         SELECT $1, $2, parent - parent % $3, parent, SUM(hosts), SUM(names), SUM(hits), MAX(busiest),
             MAX(seen_day)
         FROM cells below WHERE layer = $1 AND length = $2 + 4 AND parent IN ($rows)
         GROUP BY parent {UPSERT}"
    ))
    .bind(layer)
    .bind(length)
    .bind(parent_size(length))
    .rows(starts.iter().map(|start| (*start,)))
    .execute(tx)
    .await
}

async fn drop_empty(tx: &mut Tx, layer: Layer, length: u8, parents: &[Lot]) -> Result<u64> {
    let query = if length == 32 {
        sql_built(format!(
            "DELETE FROM cells WHERE layer = $1 AND length = $2 AND parent IN ($rows)
             AND NOT EXISTS (SELECT 1 FROM observations o WHERE o.lot = cells.lot AND {})",
            layer.shows()
        ))
    } else {
        sql("DELETE FROM cells WHERE layer = $1 AND length = $2 AND parent IN ($rows)
             AND NOT EXISTS (SELECT 1 FROM cells below
                 WHERE below.layer = $1 AND below.length = $2 + 4 AND below.parent = cells.lot)")
    };
    query.bind(layer).bind(length).rows(parents.iter().map(|parent| (*parent,))).execute(tx).await
}
