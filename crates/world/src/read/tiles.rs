//! Place tiles. Each reads at most 1,024 cells, however large the world is.

use std::cmp::Reverse;
use std::net::Ipv4Addr;

use atlas::tile::{DockedHost, PlaceCell, PlaceLabel};
use atlas::{PlaceTile, Prefix, TileId};
use model::{Caller, Problem, Timestamp};
use store::{Result, sql, sql_built};

use crate::observation::Lot;
use crate::write::DAY_MS;
use crate::{Layer, Viewer, World};

const STALE_AFTER_DAYS: i64 = 90;
/// One address can carry a million names; its label is the busiest of this many.
const LABEL_CANDIDATES: usize = 128;
/// Likewise, the dock shows the busiest of this many hosts.
const DOCK_CANDIDATES: usize = 1024;

pub(super) struct Cell {
    pub totals: PlaceCell,
    pub busiest: i64,
}

impl Cell {
    pub fn from_row(
        (lot, hosts, names, hits, busiest, seen_day): (u32, u64, u64, u64, i64, i64),
    ) -> Self {
        let is_stale = Timestamp::now().millis() / DAY_MS - seen_day > STALE_AFTER_DAYS;
        let [hosts, names] = [hosts, names].map(|count| u32::try_from(count).unwrap_or(u32::MAX));
        Self { totals: PlaceCell { address: lot.into(), hosts, names, hits, is_stale }, busiest }
    }

    pub fn busiest_address(&self) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.busiest as u32)
    }
}

impl World {
    pub async fn commons_tile(&self, id: TileId) -> Result<PlaceTile, Problem> {
        Ok(self.layer_tile(Layer::Commons, id).await?)
    }

    pub async fn own_tile(&self, caller: &Caller, id: TileId) -> Result<PlaceTile, Problem> {
        Ok(self.layer_tile(Layer::Account(caller.person()?.id), id).await?)
    }

    /// What the viewer's grant shows: nothing, if they hold none.
    pub async fn granted_tile(&self, viewer: Viewer, id: TileId) -> Result<PlaceTile, Problem> {
        let Some(grant) = viewer.grant else { return Ok(PlaceTile::empty(id)) };
        Ok(self.layer_tile(Layer::Grant(grant), id).await?)
    }

    async fn layer_tile(&self, layer: Layer, id: TileId) -> Result<PlaceTile> {
        let cells = self.cells(layer, id.prefix(), id.place_cell_length()).await?;
        let mut notable: Vec<_> = cells.iter().filter(|cell| cell.totals.names > 0).collect();
        notable.sort_unstable_by_key(|cell| Reverse(cell.busiest));
        notable.truncate(PlaceTile::LABEL_LIMIT);
        let addresses: Vec<_> = notable.iter().map(|cell| cell.busiest_address()).collect();
        Ok(PlaceTile {
            id,
            labels: self.labels(layer, &addresses).await?,
            docked: if id == TileId::ROOT { self.dock(layer).await? } else { Vec::new() },
            cells: cells.into_iter().map(|cell| cell.totals).collect(),
        })
    }

    pub(super) async fn cells(
        &self,
        layer: Layer,
        within: Prefix,
        length: u8,
    ) -> Result<Vec<Cell>> {
        let rows = sql("SELECT lot, hosts, names, hits, busiest, seen_day FROM cells
             WHERE layer = $1 AND length = $2 AND parent BETWEEN $3 AND $5 AND lot BETWEEN $4 AND $5
             ORDER BY parent, lot")
        .bind(layer)
        .bind(length)
        .bind(Lot::from(within.address()).parent(length))
        .bind(within.first())
        .bind(within.last())
        .all(&self.db)
        .await?;
        Ok(rows.into_iter().map(Cell::from_row).collect())
    }

    /// The best name of each address that has one, in the order given.
    pub(super) async fn labels(
        &self,
        layer: Layer,
        addresses: &[Ipv4Addr],
    ) -> Result<Vec<PlaceLabel>> {
        let rows: Vec<(u32, Option<String>)> = sql_built(format!(
            "SELECT wanted.column1, (SELECT name FROM (SELECT name, hits FROM observations o
                     WHERE o.lot = wanted.column1 AND name > '' AND {}
                     ORDER BY name LIMIT {LABEL_CANDIDATES}) AS candidates
                 ORDER BY hits DESC, length(name), name LIMIT 1)
             FROM (VALUES $rows) AS wanted",
            layer.shows()
        ))
        .bind(layer)
        .rows(addresses.iter().map(|address| (address.to_bits(),)))
        .all(&self.db)
        .await?;
        let label =
            |(lot, name): (u32, Option<_>)| Some(PlaceLabel { address: lot.into(), name: name? });
        Ok(rows.into_iter().filter_map(label).collect())
    }

    /// Hosts with no IPv4 address in this layer, by name.
    async fn dock(&self, layer: Layer) -> Result<Vec<DockedHost>> {
        let mut rows: Vec<(String, u64)> = sql_built(format!(
            "SELECT host, hits FROM (
                 SELECT hits, (SELECT COALESCE(NULLIF(name, ''), ipv6) FROM observations o
                               WHERE o.lot = cells.lot LIMIT 1) AS host
                 FROM cells WHERE layer = $1 AND length = 32 AND parent >= $2
                 ORDER BY parent LIMIT {DOCK_CANDIDATES}) AS candidates
             WHERE NOT EXISTS (SELECT 1 FROM host_names WHERE layer = $1 AND name = host AND lot < $2)
             ORDER BY hits DESC, host LIMIT $3"
        ))
        .bind(layer)
        .bind(Lot::FIRST_IN_DOCK)
        .bind(PlaceTile::DOCK_LIMIT)
        .all(&self.db)
        .await?;
        rows.sort_unstable();
        Ok(rows.into_iter().map(|(name, hits)| DockedHost { name, hits }).collect())
    }
}
