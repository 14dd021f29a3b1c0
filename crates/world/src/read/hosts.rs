//! The hosts of a range, one by one.

use std::net::Ipv4Addr;

use atlas::{Place, Prefix};
use store::{Result, sql_built};

use crate::{Viewer, World};

impl World {
    /// Where a name stands on this viewer's map, if it does. Nothing is looked up.
    pub async fn place_named(&self, viewer: Viewer, name: &str) -> Result<Option<Place>> {
        let first = self.lots_of(viewer, name).await?.into_iter().next();
        Ok(first.map(|lot| lot.address().map_or_else(|| Place::Dock(name.into()), Place::Lot)))
    }

    /// Each address with each of its names, in order. One with no name has an empty one.
    pub async fn pairs_in(
        &self,
        viewer: Viewer,
        range: Prefix,
        most: usize,
    ) -> Result<Vec<(Ipv4Addr, String)>> {
        let [own, granted] = viewer.numbers();
        let rows: Vec<(u32, String)> = sql_built(format!(
            "SELECT DISTINCT lot, name FROM observations o WHERE lot BETWEEN $3 AND $4 AND {}
             ORDER BY lot, name LIMIT $5",
            Viewer::SEES
        ))
        .bind(own)
        .bind(granted)
        .bind(range.first())
        .bind(range.last())
        .bind(most)
        .all(&self.db)
        .await?;
        Ok(rows.into_iter().map(|(lot, name)| (lot.into(), name)).collect())
    }
}
