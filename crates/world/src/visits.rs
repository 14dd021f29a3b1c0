//! What visiting the map does to the world, and where it must leave no trace.

use std::net::Ipv4Addr;

use atlas::Prefix;
use model::Timestamp;
use model::id::AccountId;
use store::{Result, Tx, sql};

use crate::write::take_turn;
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
        take_turn(tx).await?;
        let published = sql("SELECT layer, source, name, last_seen FROM observations
                             WHERE lot = $1 AND exposure = 2 AND layer >= 0 LIMIT 1");
        let row: Option<(i64, i64, String, Timestamp)> =
            published.bind(address.to_bits()).optional(&mut *tx).await?;
        let Some((layer, source, name, last_seen)) = row else { return Ok(()) };
        let layer = if layer == 0 { Layer::Commons } else { Layer::Account(AccountId(layer)) };
        let (host, at) = (HostName::parse(&name), Timestamp::now());
        let visit = Observation { name: host, address: Some(address.into()), hits, at };
        self.observe(tx, layer, Source(source), &[visit]).await?;
        // A visit to its building says nothing of whether the host is still there.
        sql("UPDATE observations SET visits = visits + $5, last_seen = $6
             WHERE lot = $1 AND name = $2 AND layer = $3 AND source = $4")
        .bind(address.to_bits())
        .bind(name)
        .bind(layer)
        .bind(source)
        .bind(hits)
        .bind(last_seen)
        .execute(tx)
        .await
        .map(drop)
    }
}
