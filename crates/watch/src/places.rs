//! Watches by where they stand on the map.

use atlas::Place;
use model::id::WatchId;
use model::watch::WatchSummary;
use model::{Caller, Problem};
use store::{Named, sql};

use crate::Watches;

const LISTED: usize = 8;
/// A range's changes are looked for among this many of the latest.
const CHANGES_TRIED: usize = 2000;

impl Watches {
    /// The caller's watches of pages at one place, the most lately active first.
    pub async fn at_place(
        &self,
        caller: &Caller,
        place: &Place,
    ) -> Result<Vec<WatchSummary>, Problem> {
        let here = sql("SELECT id FROM watches WHERE account_id = $1 AND place = $2
                        ORDER BY active_at DESC LIMIT $3");
        let ids =
            here.bind(caller.person()?.id).bind(Named(place)).bind(LISTED).all(&self.db).await?;
        self.summaries(caller, ids).await
    }

    /// The caller's watches that changed last, of those whose place is `wanted`.
    pub async fn lately_changed(
        &self,
        caller: &Caller,
        wanted: impl Fn(&Place) -> bool,
    ) -> Result<Vec<WatchSummary>, Problem> {
        let changed =
            sql("SELECT id, place FROM watches WHERE account_id = $1 AND changed_at IS NOT NULL
                           ORDER BY active_at DESC LIMIT $2");
        let rows: Vec<(WatchId, Named<Place>)> =
            changed.bind(caller.person()?.id).bind(CHANGES_TRIED).all(&self.db).await?;
        let ids = rows
            .into_iter()
            .filter(|(_, place)| wanted(&place.0))
            .map(|(id, _)| id)
            .take(LISTED)
            .collect();
        self.summaries(caller, ids).await
    }

    async fn summaries(
        &self,
        caller: &Caller,
        ids: Vec<WatchId>,
    ) -> Result<Vec<WatchSummary>, Problem> {
        let mut summaries = Vec::new();
        for id in ids {
            summaries.push(self.get(caller, id).await?.summary);
        }
        Ok(summaries)
    }
}
