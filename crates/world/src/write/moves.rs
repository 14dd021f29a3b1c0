//! Checking stored names again: one that has moved takes its hits and their history with it.

use std::net::IpAddr;

use model::Timestamp;
use model::id::{AccountId, SourceId};
use store::{Result, Tx, sql};

use super::hosts::{Host, overlap};
use super::{DAY_MS, record, take_turn};
use crate::observation::{Entry, Lot};
use crate::{Layer, Source, World};

/// A name as one source of one layer has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownName {
    pub layer: Layer,
    pub name: String,
    pub source: SourceId,
}

impl World {
    /// The names of imports and the like, `except` those of some sources, in a fixed order.
    pub async fn names_after(
        &self,
        after: Option<&KnownName>,
        except: &[SourceId],
        most: usize,
    ) -> Result<Vec<KnownName>> {
        let rows = sql("SELECT DISTINCT n.layer, n.name, o.source FROM host_names n
                 JOIN observations o ON o.lot = n.lot AND o.name = n.name AND o.layer = n.layer
             WHERE (n.layer, n.name) >= ($1, $2) AND (n.layer, n.name, o.source) > ($1, $2, $3)
                 AND o.source > 0 AND o.source NOT IN ($rows)
             ORDER BY n.layer, n.name, o.source LIMIT $4")
        .bind(after.map_or(Layer::Commons, |after| after.layer))
        .bind(after.map_or("", |after| &after.name))
        .bind(after.map_or(SourceId(0), |after| after.source))
        .bind(most)
        .rows(except.iter().chain([&SourceId(0)]).map(|source| (*source,)))
        .all(&self.db)
        .await?;
        let layer =
            |number| if number == 0 { Layer::Commons } else { Layer::Account(AccountId(number)) };
        let known = |(number, name, source)| KnownName { layer: layer(number), name, source };
        Ok(rows.into_iter().map(known).collect())
    }

    /// Where a source has put a name, the address with its hits first. `None` is the dock.
    pub async fn addresses_of(&self, known: &KnownName) -> Result<Vec<Option<IpAddr>>> {
        let rows: Vec<(Lot, String)> = sql("SELECT lot, ipv6 FROM observations
             WHERE lot IN (SELECT lot FROM host_names WHERE layer = $1 AND name = $2)
             AND name = $2 AND layer = $1 AND source = $3 ORDER BY hits DESC, lot")
        .bind(known.layer)
        .bind(&known.name)
        .bind(known.source)
        .all(&self.db)
        .await?;
        let address =
            |(lot, ipv6): (Lot, String)| lot.address().map(IpAddr::V4).or(ipv6.parse().ok());
        Ok(rows.into_iter().map(address).collect())
    }

    /// Records what DNS says of a name now, and returns whether it moved. It stays while any stored
    /// address is among `addresses`, and also if there are none, since a name can be down for a day.
    pub async fn confirm(
        &self,
        tx: &mut Tx,
        known: &KnownName,
        addresses: &[IpAddr],
    ) -> Result<bool> {
        let (layer, source) = (known.layer, Source::from(known.source));
        take_turn(tx).await?;
        let host = Host::new(layer, source, &known.name);
        let stored = host.stored(tx).await?;
        if stored.is_empty() || addresses.is_empty() {
            return Ok(false);
        }
        let mut seen =
            host.entries(addresses, Timestamp::now(), stored.iter().any(Entry::is_published));
        if overlap(&stored, &seen) {
            seen = host.entries(addresses, Timestamp::now(), false);
            seen.retain(|entry| stored.iter().any(|old| old.has_key_of(entry)));
            return record(tx, layer, source, seen).await.map(|_| false);
        }
        let Some(home) = seen.first().cloned() else { return Ok(false) };
        let left = stored.iter().filter(|old| !seen.iter().any(|entry| entry.has_key_of(old)));
        let days: Vec<(i64, u64)> = sql("SELECT day, hits FROM daily_hits
             WHERE lot IN ($rows) AND name = $1 AND layer = $2 AND source = $3")
        .bind(&known.name)
        .bind(layer)
        .bind(source)
        .rows(left.map(|old| (old.lot,)).take(store::ROWS_PER_STATEMENT))
        .all(&mut *tx)
        .await?;
        let carried =
            |(day, hits)| Entry { at: Timestamp::from_millis(day * DAY_MS), hits, ..home.clone() };
        seen.extend(days.into_iter().map(carried));
        host.replace(tx, &stored, seen).await.map(|()| true)
    }
}
