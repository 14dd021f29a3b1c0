//! Hosts that are looked up again and again, as watched ones are: they stand still, or they move.

use std::net::IpAddr;
use std::time::Duration;

use atlas::Place;
use model::Timestamp;
use model::id::AccountId;
use store::{Result, Tx, sql};

use super::{Edit, Scope, index_entries, record};
use crate::observation::{Entry, Lot, dock_name, exposure};
use crate::{HostName, Layer, Observation, Source, World, standing};

/// Many sites answer with a different few of their addresses each time. While an answer overlaps
/// what is stored, it is taken over only this often, so that polling writes next to nothing.
const SETTLED_FOR: Duration = Duration::from_secs(3600);
const MOST_ADDRESSES: usize = 32;
const FORMER_ADDRESSES_KEPT: usize = 8;

impl World {
    /// Records that `host` has these addresses now, and returns where it stands.
    /// With no addresses it stays where it was, or waits in the dock.
    pub async fn observe_host(
        &self,
        tx: &mut Tx,
        account: AccountId,
        source: Source,
        host: &str,
        addresses: &[IpAddr],
    ) -> Result<Place> {
        let (host, now) = (Host::new(Layer::Account(account), source, host), Timestamp::now());
        let stored = host.stored(tx).await?;
        let was_published = stored.iter().any(Entry::is_published);
        let seen = host.entries(addresses, now, was_published);
        let is_unresolved = addresses.is_empty() && host.literal.is_none();
        if let Some(old) = stored.first()
            && (is_unresolved || (now.since(old.at) < SETTLED_FOR && overlap(&stored, &seen)))
        {
            return Ok(old.lot.place(&host.text));
        }
        let place = seen.first().map_or(Lot::FIRST_IN_DOCK, |entry| entry.lot).place(&host.text);
        host.replace(tx, &stored, seen).await?;
        Ok(place)
    }

    /// Removes what `source` said about `host`.
    pub async fn forget_host(
        &self,
        tx: &mut Tx,
        account: AccountId,
        source: Source,
        host: &str,
    ) -> Result<()> {
        let host = Host::new(Layer::Account(account), source, host);
        let lots: Vec<_> = host.stored(tx).await?.iter().map(|entry| entry.lot).collect();
        Edit::Remove.apply(tx, host.scope(), &lots).await?;
        sql("DELETE FROM former_addresses WHERE layer = $1 AND name = $2")
            .bind(host.layer)
            .bind(host.name_text())
            .execute(tx)
            .await
            .map(drop)
    }
}

/// Whether two answers share an IPv4 address or, if neither has one, an IPv6 address.
pub(super) fn overlap(stored: &[Entry], seen: &[Entry]) -> bool {
    let has_lot = |entry: &Entry| entry.lot.address().is_some();
    let is_docked = !stored.iter().chain(seen).any(has_lot);
    (seen.iter().filter(|entry| is_docked || has_lot(entry)))
        .any(|entry| stored.iter().any(|known| known.has_key_of(entry)))
}

pub(super) struct Host {
    layer: Layer,
    source: Source,
    text: String,
    name: Option<HostName>,
    literal: Option<IpAddr>,
}

impl Host {
    pub fn new(layer: Layer, source: Source, host: &str) -> Self {
        let text = dock_name(host);
        let (name, literal) = (HostName::parse(&text), text.parse().ok());
        Self { layer, source, text, name, literal }
    }

    fn name_text(&self) -> &str {
        self.name.as_ref().map_or("", HostName::as_str)
    }

    fn scope(&self) -> Scope<'_> {
        Scope { layer: self.layer, source: Some(self.source), name: Some(self.name_text()) }
    }

    /// In order, so the first is where the host stands.
    pub fn entries(&self, addresses: &[IpAddr], at: Timestamp, publish: bool) -> Vec<Entry> {
        let addresses: Vec<_> = match addresses {
            _ if self.literal.is_some() => vec![self.literal],
            [] => vec![None],
            some => some.iter().copied().map(Some).collect(),
        };
        let observation = |address| Observation { name: self.name.clone(), address, hits: 0, at };
        let mut entries: Vec<_> =
            addresses.into_iter().filter_map(|ip| Entry::new(&observation(ip), publish)).collect();
        entries.sort_unstable();
        entries.truncate(MOST_ADDRESSES);
        entries
    }

    pub async fn stored(&self, tx: &mut Tx) -> Result<Vec<Entry>> {
        let literal_lot = self.literal.map(|ip| Lot::from(&standing(&self.text, &[ip])));
        let rows: Vec<(Lot, String, Timestamp, u64, u8)> =
            sql("SELECT lot, ipv6, last_seen, hits, exposure FROM observations
                 WHERE lot IN (SELECT lot FROM host_names WHERE layer = $1 AND name = $2
                               UNION ALL SELECT $4)
                 AND name = $2 AND layer = $1 AND source = $3 ORDER BY lot, ipv6")
            .bind(self.layer)
            .bind(self.name_text())
            .bind(self.source)
            .bind(literal_lot)
            .all(tx)
            .await?;
        let entry = |(lot, ipv6, at, hits, exposure)| Entry {
            lot,
            name: self.name_text().into(),
            ipv6,
            at,
            hits,
            exposure,
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    pub async fn replace(&self, tx: &mut Tx, stored: &[Entry], mut seen: Vec<Entry>) -> Result<()> {
        let is_seen = |known: &&Entry| seen.iter().any(|entry| entry.has_key_of(known));
        let left: Vec<_> = stored.iter().filter(|known| !is_seen(known)).collect();
        if !left.is_empty() {
            let lots: Vec<_> = left.iter().map(|entry| entry.lot).collect();
            Edit::Remove.apply(tx, self.scope(), &lots).await?;
            self.remember_leaving(tx, &left, &seen).await?;
        }
        // A place that was withdrawn stays so, even if the host is published at another.
        for entry in &mut seen {
            let is_withdrawn = |known: &Entry| known.has_key_of(entry) && !known.is_published();
            if stored.iter().any(is_withdrawn) {
                entry.exposure = entry.exposure.min(exposure::UNPUBLISHED);
            }
        }
        let entries = record(tx, self.layer, self.source, seen).await?;
        index_entries(tx, self.layer, &entries).await
    }

    async fn remember_leaving(&self, tx: &mut Tx, left: &[&Entry], seen: &[Entry]) -> Result<()> {
        let address =
            |entry: &Entry| entry.lot.address().map_or(entry.ipv6.clone(), |ip| ip.to_string());
        let (name, now) = (self.name_text(), Timestamp::now());
        let former = left.iter().map(|entry| address(entry)).filter(|text| !text.is_empty());
        sql("INSERT INTO former_addresses (layer, name, address, left_at) VALUES $rows
             ON CONFLICT (layer, name, address) DO UPDATE SET left_at = excluded.left_at")
        .rows(former.map(|address| (self.layer, name, address, now)))
        .execute(tx)
        .await?;
        sql("DELETE FROM former_addresses WHERE layer = $1 AND name = $2
             AND (address IN ($rows) OR address NOT IN (SELECT address FROM former_addresses
                 WHERE layer = $1 AND name = $2 ORDER BY left_at DESC LIMIT $3))")
        .bind(self.layer)
        .bind(name)
        .bind(FORMER_ADDRESSES_KEPT)
        .rows(seen.iter().map(|entry| (address(entry),)))
        .execute(tx)
        .await
        .map(drop)
    }
}
