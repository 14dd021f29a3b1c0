//! Adds watched pages and their changes to the full-text index. It is done when their owner
//! searches, so that those who never do pay nothing for it.

use model::Problem;
use model::id::{AccountId, ChangeId, WatchId};
use store::text_index::{self, Entry, Prepared};
use store::{Packed, Row, sql, unpack};

use crate::versions::Summary;
use crate::{Watches, address};

const VERSIONS_AT_ONCE: usize = 32;

fn entries(row: &Row, account: AccountId) -> store::Result<Vec<Prepared>> {
    let (version, watch, url): (ChangeId, WatchId, String) =
        (row.get("id")?, row.get("watch_id")?, row.get("url")?);
    let base = Entry {
        account: Some(account),
        version: Some(version),
        title: address::title(row.get("title")?, row.get("page_title")?, &url),
        url,
        place: row.get("place")?,
        ..Entry::default()
    };
    let change = row.get::<Option<Packed<Summary>>>("summary")?.map(|Packed(summary)| Entry {
        kind: "change",
        key: version.to_string(),
        link: format!("/watches/{watch}?version={version}"),
        text: summary.lines,
        ..base.clone()
    });
    let latest =
        row.get::<Option<Vec<u8>>>("packed")?.map(|packed| unpack(&packed, "")).transpose()?;
    let page = latest.map(|text| Entry {
        kind: "watched",
        key: watch.to_string(),
        link: format!("/watches/{watch}"),
        text,
        ..base
    });
    change.into_iter().chain(page).map(Entry::prepare).collect()
}

impl Watches {
    /// Indexes some of the account's versions, newest first. Returns false if there were none left.
    pub async fn index_some(&self, account: AccountId) -> Result<bool, Problem> {
        let rows: Vec<Row> = sql("SELECT version.id, version.watch_id, summary, packed, url, title, page_title, place
             FROM watch_versions AS version JOIN watches ON watches.id = version.watch_id
             LEFT JOIN watch_texts ON watch_texts.watch_id = version.watch_id AND version_id = version.id
             WHERE version.account_id = $1 AND NOT indexed ORDER BY version.id DESC LIMIT $2")
        .bind(account)
        .bind(VERSIONS_AT_ONCE)
        .all(&self.db)
        .await?;
        if rows.is_empty() {
            return Ok(false);
        }
        let prepare = move || {
            rows.iter()
                .map(|row| Ok((row.get::<ChangeId>("id")?, entries(row, account)?)))
                .collect::<store::Result<Vec<_>>>()
        };
        let prepared = self.extractor.compute(prepare).await??;
        let mut tx = self.db.begin().await?;
        // A version that was removed or indexed meanwhile is not returned.
        let mark = sql(
            "UPDATE watch_versions SET indexed = TRUE WHERE NOT indexed AND id IN ($rows) RETURNING id",
        );
        let marked: Vec<ChangeId> =
            mark.rows(prepared.iter().map(|(id, _)| (*id,))).all(&mut tx).await?;
        let wanted = prepared
            .into_iter()
            .filter(|(id, _)| marked.contains(id))
            .flat_map(|(_, entries)| entries);
        text_index::put(&mut tx, &wanted.collect::<Vec<_>>()).await?;
        tx.commit().await?;
        Ok(true)
    }
}
