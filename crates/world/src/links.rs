//! Links between sites. They tell what someone reads, so only the account that found them sees them.

use std::collections::BTreeSet;

use model::Timestamp;
use model::id::AccountId;
use model::world::{LinkedSite, PlaceDetails};
use store::{Result, Tx, sql};

use crate::observation::dock_name;
use crate::{Viewer, World};

/// A host keeps this many links, the latest seen.
const LINKS_KEPT: usize = 256;
const LINKS_SHOWN: usize = 24;
/// One address can carry a thousand names; links are read for its busiest.
const NAMES_TRIED: usize = 16;

impl World {
    /// Adds to the hosts that `from_host` is known to link to. Nothing is looked up in DNS.
    /// Repeats and links to itself are ignored, so pass the host of every link on a page.
    pub async fn link_hosts(
        &self,
        tx: &mut Tx,
        account: AccountId,
        from_host: &str,
        to_hosts: &[impl AsRef<str> + Sync],
    ) -> Result<()> {
        let (from, now) = (dock_name(from_host), Timestamp::now());
        let to: BTreeSet<_> = to_hosts.iter().map(|host| dock_name(host.as_ref())).collect();
        let to = to.iter().filter(|to| **to != from && (1..=253).contains(&to.len()));
        let rows: Vec<_> =
            to.take(LINKS_KEPT).map(|to| (account, from.as_str(), to.as_str(), now)).collect();
        let upsert = sql("INSERT INTO host_links (account_id, from_host, to_host, seen_at)
             VALUES $rows ON CONFLICT (account_id, from_host, to_host)
             DO UPDATE SET seen_at = excluded.seen_at");
        if upsert.rows(rows).execute(tx).await? == 0 {
            return Ok(());
        }
        sql("DELETE FROM host_links WHERE account_id = $1 AND from_host = $2 AND to_host NOT IN (
                 SELECT to_host FROM host_links WHERE account_id = $1 AND from_host = $2
                 ORDER BY seen_at DESC LIMIT $3)")
        .bind(account)
        .bind(&from)
        .bind(LINKS_KEPT)
        .execute(tx)
        .await
        .map(drop)
    }

    /// The sites linked with a place: those that link both ways first, then those on the map.
    pub(crate) async fn linked_sites(
        &self,
        viewer: Viewer,
        details: &PlaceDetails,
    ) -> Result<Vec<LinkedSite>> {
        let Some(account) = viewer.account else { return Ok(Vec::new()) };
        let names = details.names.iter().take(NAMES_TRIED).cloned();
        let hosts: Vec<_> = names.chain(details.ip.map(|ip| ip.to_string())).collect();
        let rows: Vec<(String, i64, i64)> = sql("WITH here (host) AS (VALUES $rows)
             SELECT other, CAST(MAX(outgoing) AS BIGINT), CAST(MAX(1 - outgoing) AS BIGINT) FROM (
                 SELECT to_host AS other, 1 AS outgoing FROM host_links
                 WHERE account_id = $1 AND from_host IN (SELECT host FROM here)
                 UNION ALL SELECT from_host, 0 FROM host_links
                 WHERE account_id = $1 AND to_host IN (SELECT host FROM here)) AS links
             WHERE other NOT IN (SELECT host FROM here) GROUP BY other
             ORDER BY MAX(outgoing) + MAX(1 - outgoing) DESC,
                 EXISTS (SELECT 1 FROM host_names WHERE layer IN (0, $1) AND name = other) DESC, other
             LIMIT $2")
        .bind(account)
        .bind(LINKS_SHOWN)
        .rows(hosts.iter().map(|host| (host,)))
        .all(&self.db)
        .await?;
        let mut sites = Vec::new();
        for (host, to, from) in rows {
            let place = match host.parse() {
                Ok(address) => Some(atlas::Place::Lot(address)),
                Err(_) => self.find(viewer, &host).await?,
            };
            sites.push(LinkedSite { host, place, links_to: to > 0, links_from: from > 0 });
        }
        Ok(sites)
    }
}
