//! Finding places by name.

use atlas::Place;
use store::{Result, sql_built};

use crate::observation::{Lot, dock_name};
use crate::{Layer, Viewer, World};

const MOST_LOTS_OF_A_NAME: usize = 1000;
/// No index finds the middle of a name, so only this many of a layer's names are tried.
const SUBSTRING_CANDIDATES: usize = 10_000;

impl World {
    /// Where a name or IPv6 address stands in a layer: at its lowest IPv4 address, or in the dock.
    pub async fn place_of(&self, layer: Layer, host: &str) -> Result<Option<Place>> {
        let host = dock_name(host);
        let Some(lot) = self.lots_in(layer, &host).await?.into_iter().next() else {
            return Ok(None);
        };
        if lot.address().is_some() || lot == Lot::in_dock(&host) {
            return Ok(Some(lot.place(&host)));
        }
        // An IPv6 address stands wherever its name does.
        let name: Option<String> =
            store::sql("SELECT name FROM observations WHERE lot = $1 LIMIT 1")
                .bind(lot)
                .optional(&self.db)
                .await?;
        let Some(name) = name else { return Ok(None) };
        Ok(self.lots_in(layer, &name).await?.first().map(|lot| lot.place(&name)))
    }

    pub(crate) async fn find(&self, viewer: Viewer, host: &str) -> Result<Option<Place>> {
        for layer in viewer.layers() {
            if let Some(place) = self.place_of(layer, host).await? {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }

    /// In order, so addresses come before the dock.
    pub(super) async fn lots_of(&self, viewer: Viewer, key: &str) -> Result<Vec<Lot>> {
        let mut lots = Vec::new();
        for layer in viewer.layers() {
            lots.extend(self.lots_in(layer, key).await?);
        }
        lots.sort_unstable();
        lots.dedup();
        Ok(lots)
    }

    async fn lots_in(&self, layer: Layer, key: &str) -> Result<Vec<Lot>> {
        sql_built(format!(
            "SELECT lot FROM host_names n WHERE layer = $1 AND name = $2 AND {}
             ORDER BY lot LIMIT {MOST_LOTS_OF_A_NAME}",
            layer.backs_name()
        ))
        .bind(layer)
        .bind(key)
        .all(&self.db)
        .await
    }

    /// Names that start with `text`, then with `www.` and it, then that hold it anywhere.
    pub(crate) async fn names_like(
        &self,
        viewer: Viewer,
        text: &str,
        limit: usize,
    ) -> Result<Vec<(String, Lot)>> {
        const STARTING: &str = "host_names WHERE layer = $1 AND name >= $2 AND name < $2 || '~'";
        let holding = format!(
            "(SELECT name, lot FROM host_names WHERE layer = $1 ORDER BY name
              LIMIT {SUBSTRING_CANDIDATES}) AS candidates WHERE name LIKE $2 ESCAPE '!'"
        );
        let anywhere = format!("%{}%", store::like_literal(text));
        let mut found: Vec<(String, Lot)> = Vec::new();
        for (from, pattern) in
            [(STARTING, text), (STARTING, &format!("www.{text}")), (&holding, &anywhere)]
        {
            for layer in viewer.layers() {
                let backed = layer.backs_name();
                // A name has a row for each of its addresses, so read more rows than are wanted.
                let query = format!(
                    "SELECT name, lot FROM (SELECT name, lot FROM {from} ORDER BY name, lot LIMIT 64)
                     AS n WHERE {backed} ORDER BY name, lot"
                );
                let rows: Vec<(String, Lot)> =
                    sql_built(query).bind(layer).bind(pattern).all(&self.db).await?;
                for row in rows {
                    if found.iter().all(|(name, _)| *name != row.0) {
                        found.push(row);
                    }
                }
                if found.len() >= limit {
                    found.truncate(limit);
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }
}
