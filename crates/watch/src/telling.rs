//! What notifications need to know of a watch whose event they have read. These calls are for the
//! server's own work, and check no permission.

use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::settings::Settings;
use store::{Json, Row, sql_built};

use crate::{Watches, tags};

impl Watches {
    /// The channels that it picks, and its tags. `None` if it is muted or gone.
    pub async fn channels_and_tags(
        &self,
        id: WatchId,
    ) -> store::Result<Option<(Vec<String>, Vec<String>)>> {
        let select = sql_built(format!(
            "SELECT settings, {} FROM watches WHERE id = $1",
            tags::NAMES_COLUMN
        ));
        let Some(row) = select.bind(id).optional::<Row>(&self.db).await? else { return Ok(None) };
        let Json::<Settings>(settings) = row.get("settings")?;
        Ok((!settings.muted).then_some((settings.channels, tags::names(&row)?)))
    }

    /// `None` if the version is no longer kept.
    pub async fn whole_diff(&self, id: WatchId, change: ChangeId) -> Option<Diff> {
        let (old, new) = self.texts_around(id, change).await.ok()?;
        self.extractor.compute(move || page::diff(&old, &new)).await.ok()
    }
}
