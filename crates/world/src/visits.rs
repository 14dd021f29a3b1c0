//! What visiting the map does to the world, and where it must leave no trace.

use std::net::Ipv4Addr;

use atlas::Prefix;
use model::Timestamp;
use model::id::AccountId;
use store::{Result, Tx, sql};

use crate::{HostName, Layer, Observation, Source, Viewer, World};

impl World {
    /// Whether the viewer has places in `range` that the commons does not show.
    pub async fn has_secrets_in(&self, viewer: Viewer, range: Prefix) -> Result<bool> {
        for layer in viewer.personal_layers() {
            let secret = sql("SELECT lot FROM observations o
                 WHERE lot BETWEEN $2 AND $3 AND layer = $1 AND NOT EXISTS (
                     SELECT 1 FROM observations c WHERE c.lot = o.lot AND c.exposure = 2) LIMIT 1");
            let secret = secret.bind(layer).bind(range.first()).bind(range.last());
            if secret.optional::<i64>(&self.db).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds hits to a building that the commons shows. They join an observation that is already
    /// there, so that a visit never keeps a building on the map once its publisher withdraws it.
    pub async fn record_visits(&self, tx: &mut Tx, address: Ipv4Addr, hits: u32) -> Result<()> {
        let published = sql("SELECT layer, source, name FROM observations
                             WHERE lot = $1 AND exposure = 2 AND layer >= 0 LIMIT 1");
        let row: Option<(i64, i64, String)> =
            published.bind(address.to_bits()).optional(&mut *tx).await?;
        let Some((layer, source, name)) = row else { return Ok(()) };
        let layer = if layer == 0 { Layer::Commons } else { Layer::Account(AccountId(layer)) };
        let (name, address) = (HostName::parse(&name), Some(address.into()));
        let visit = Observation { name, address, hits, at: Timestamp::now() };
        self.observe(tx, layer, Source(source), &[visit]).await
    }
}
