//! Names and addresses as plain records, for queries.

use std::net::Ipv4Addr;

use model::Timestamp;
use model::id::AccountId;
use store::{ROWS_PER_STATEMENT, Result, sql, sql_built};

use crate::observation::Lot;
use crate::{Viewer, World};

/// Which records are wanted. The first two are answered from an index.
pub enum Records {
    At(Vec<Ipv4Addr>),
    Named(Vec<String>),
    NameContaining(String),
    All,
}

#[derive(serde::Serialize)]
pub struct Record {
    /// IPv4, or else IPv6, or empty.
    pub address: String,
    pub name: String,
    pub hits: u64,
    pub last_seen: Timestamp,
}

impl World {
    /// One for each name at each address, in the order of the addresses. At most `limit`.
    pub async fn records(
        &self,
        viewer: Viewer,
        wanted: &Records,
        limit: usize,
    ) -> Result<Vec<Record>> {
        let lots = match wanted {
            Records::At(addresses) => Some(addresses.iter().copied().map(Lot::from).collect()),
            Records::Named(names) => {
                let mut lots = Vec::new();
                for name in names {
                    lots.extend(self.lots_of(viewer, name).await?);
                }
                Some(lots)
            }
            Records::NameContaining(_) | Records::All => None,
        };
        let lots: Option<Vec<Lot>> =
            lots.filter(|lots: &Vec<_>| lots.len() <= 16 * ROWS_PER_STATEMENT);
        let part = if let Records::NameContaining(part) = wanted {
            store::like_literal(part)
        } else {
            String::new()
        };
        let [account, grant] = viewer.numbers();
        let query = sql_built(format!(
            "SELECT lot, name, ipv6, CAST(SUM(hits) AS BIGINT), MAX(last_seen) FROM observations o
             WHERE {} AND name LIKE $3 ESCAPE '!' {} GROUP BY lot, name, ipv6 ORDER BY lot, name, ipv6 LIMIT $4",
            Viewer::SEES,
            if lots.is_some() { "AND lot IN ($rows)" } else { "" }
        ));
        let query = query.bind(account).bind(grant).bind(format!("%{part}%")).bind(limit);
        let rows: Vec<Summed> = match lots {
            Some(lots) => query.rows(lots.into_iter().map(|lot| (lot,))).all(&self.db).await?,
            None => query.all(&self.db).await?,
        };
        Ok(rows.into_iter().map(Record::from).collect())
    }

    /// Those of one account's own layer, a part at a time. `after` starts at -1, and is moved on.
    pub async fn own_records(&self, account: AccountId, after: &mut i64) -> Result<Vec<Record>> {
        let last =
            sql("SELECT MAX(lot) FROM (SELECT lot FROM observations WHERE lot > $2 AND layer = $1
                        ORDER BY lot LIMIT 10000) AS part");
        let last: Option<i64> = last.bind(account).bind(*after).one(&self.db).await?;
        let part = sql("SELECT lot, name, ipv6, CAST(SUM(hits) AS BIGINT), MAX(last_seen) FROM observations
             WHERE lot > $2 AND lot <= $3 AND layer = $1 GROUP BY lot, name, ipv6 ORDER BY lot, name, ipv6");
        let rows: Vec<Summed> = part.bind(account).bind(*after).bind(last).all(&self.db).await?;
        *after = last.unwrap_or(*after);
        Ok(rows.into_iter().map(Record::from).collect())
    }
}

type Summed = (Lot, String, String, u64, Timestamp);

impl From<Summed> for Record {
    fn from((lot, name, ipv6, hits, last_seen): Summed) -> Self {
        let address =
            lot.address().filter(|_| ipv6.is_empty()).map_or(ipv6, |address| address.to_string());
        Self { address, name, hits, last_seen }
    }
}
