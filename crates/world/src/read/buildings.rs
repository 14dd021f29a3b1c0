//! Buildings in address order, for tables and exports.

use std::net::Ipv4Addr;

use model::Timestamp;
use store::{Result, sql_built};

use crate::{Viewer, World};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedBuilding {
    pub address: Ipv4Addr,
    pub names: Vec<String>,
    pub hits: u64,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
}

impl World {
    /// The first `limit` buildings from address `first` to address `last`.
    pub async fn buildings(
        &self,
        viewer: Viewer,
        (first, last): (u32, u32),
        limit: usize,
    ) -> Result<Vec<ListedBuilding>> {
        let (seen, [own, granted]) = (Viewer::SEES, viewer.numbers());
        let rows: Vec<(u32, String, u64, Timestamp, Timestamp)> = sql_built(format!(
            "SELECT lot, name, CAST(SUM(hits) AS BIGINT), MIN(first_seen), MAX(last_seen)
             FROM observations o WHERE {seen} AND lot BETWEEN $3 AND (SELECT MAX(lot) FROM (
                 SELECT DISTINCT lot FROM observations o WHERE lot BETWEEN $3 AND $4 AND {seen}
                 ORDER BY lot LIMIT $5) AS page)
             GROUP BY lot, name ORDER BY lot, name"
        ))
        .bind(own)
        .bind(granted)
        .bind(first)
        .bind(last)
        .bind(limit)
        .all(&self.db)
        .await?;
        let buildings = rows.chunk_by(|a, b| a.0 == b.0).map(|rows| ListedBuilding {
            address: rows[0].0.into(),
            names: rows.iter().map(|row| row.1.clone()).filter(|name| !name.is_empty()).collect(),
            hits: rows.iter().map(|row| row.2).sum(),
            first_seen: rows.iter().map(|row| row.3).fold(rows[0].3, Ord::min),
            last_seen: rows.iter().map(|row| row.4).fold(rows[0].4, Ord::max),
        });
        Ok(buildings.collect())
    }
}
