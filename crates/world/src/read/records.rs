//! Names and addresses as plain records, for queries.

use std::net::Ipv4Addr;

use model::Timestamp;
use store::{ROWS_PER_STATEMENT, Result, sql_built};

use crate::observation::Lot;
use crate::{Viewer, World};

/// Which records are wanted. The first two are answered from an index.
pub enum Records {
    At(Vec<Ipv4Addr>),
    Named(Vec<String>),
    NameContaining(String),
    All,
}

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
            part.replace('!', "!!")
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
        let rows: Vec<(Lot, String, String, u64, Timestamp)> = match lots {
            Some(lots) => query.rows(lots.into_iter().map(|lot| (lot,))).all(&self.db).await?,
            None => query.all(&self.db).await?,
        };
        let record = |(lot, name, ipv6, hits, last_seen): (Lot, _, String, _, _)| {
            let address = lot
                .address()
                .filter(|_| ipv6.is_empty())
                .map_or(ipv6, |address| address.to_string());
            Record { address, name, hits, last_seen }
        };
        Ok(rows.into_iter().map(record).collect())
    }
}
