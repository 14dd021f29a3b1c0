//! Reading what was recorded: the inbox, versions, their texts and the diffs between them.

use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::settings::Settings;
use model::watch::{Change, ChangeFilter, Version};
use model::{Caller, Event, Listing, Paging, Problem, Timestamp};
use store::{Json, Named, Packed, Row, sql, sql_built};

use crate::versions::{self, Summary, Trail};
use crate::{Watches, address, no_such_watch};

/// Summaries are stored compressed, so search reads them in rounds.
const CHANGES_SEARCHED_AT_ONCE: usize = 500;

fn no_such_version() -> Problem {
    Problem::not_found("version")
}

/// `None` unless its changed lines hold `search`, which is in lower case.
fn read_change(row: &Row, search: &str) -> store::Result<Option<Change>> {
    /// Passing over the excerpt spares most of the parsing of a change that does not match.
    #[derive(serde::Deserialize)]
    struct Lines {
        lines: String,
    }
    if !search.is_empty()
        && !row.get::<Packed<Lines>>("summary")?.0.lines.to_lowercase().contains(search)
    {
        return Ok(None);
    }
    let Packed(Summary { excerpt, .. }) = row.get("summary")?;
    let url: String = row.get("url")?;
    Ok(Some(Change {
        id: row.get("id")?,
        watch_id: row.get("watch_id")?,
        title: address::title(row.get("title")?, row.get("page_title")?, &url),
        url,
        place: row.get::<Named<_>>("place")?.0,
        at: row.get("at")?,
        unread: row.get("unread")?,
        excerpt,
    }))
}

impl Watches {
    /// Newest first, of one watch or of all. A baseline is not a change.
    pub async fn changes(
        &self,
        caller: &Caller,
        watch: Option<WatchId>,
        filter: &ChangeFilter,
        paging: Paging,
    ) -> Result<Listing<Change>, Problem> {
        let (whose, id) = match watch {
            Some(watch) => ("watch_id", self.own(caller, watch).await?.0),
            None => ("version.account_id", caller.person()?.id.0),
        };
        let unread = if filter.unread { "AND version.unread" } else { "" };
        let search = filter.search.as_deref().unwrap_or_default().trim().to_lowercase();
        let wanted = paging.rows_to_read() as usize;
        let at_once = if search.is_empty() { wanted } else { CHANGES_SEARCHED_AT_ONCE };
        let (mut changes, mut below) = (Vec::new(), Some(paging.below()));
        while let Some(start) = below.filter(|_| changes.len() < wanted) {
            let rows: Vec<Row> = sql_built(format!(
                "SELECT version.id, watch_id, at, version.unread, summary, url, place, title, page_title
                 FROM watch_versions AS version JOIN watches ON watches.id = watch_id
                 WHERE {whose} = $1 AND kind = 'change' AND version.id < $2 {unread}
                 ORDER BY version.id DESC LIMIT $3"
            ))
            .bind(id)
            .bind(start)
            .bind(at_once)
            .all(&self.db)
            .await?;
            below = rows.get(at_once - 1).map(|last| last.get("id")).transpose()?;
            for row in &rows {
                changes.extend(read_change(row, &search)?);
            }
        }
        Ok(paging.listing(changes, |change| change.id.0))
    }

    /// Newest first, baselines included.
    pub async fn versions(
        &self,
        caller: &Caller,
        watch: WatchId,
        paging: Paging,
    ) -> Result<Listing<Version>, Problem> {
        let rows: Vec<(_, _, _, Option<Json<_>>, _)> =
            sql("SELECT id, at, kind, offer, EXISTS (SELECT 1 FROM watch_screenshots WHERE version_id = id)
                 FROM watch_versions WHERE watch_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3")
            .bind(self.own(caller, watch).await?)
            .bind(paging.below())
            .bind(paging.rows_to_read())
            .all(&self.db)
            .await?;
        let versions = rows.into_iter().map(|(id, at, Named(kind), offer, has_screenshot)| {
            Version { id, at, kind, has_screenshot, offer: offer.map(|Json(offer)| offer) }
        });
        Ok(paging.listing(versions.collect(), |version| version.id.0))
    }

    /// The compared text of a version, or of the latest.
    pub async fn text(
        &self,
        caller: &Caller,
        watch: WatchId,
        version: Option<ChangeId>,
    ) -> Result<String, Problem> {
        self.own(caller, watch).await?;
        if let Some(version) = version {
            return Ok(self.texts_around(watch, version).await?.1);
        }
        let none_yet =
            || Problem::NotFound("This watch has no text yet: no check has succeeded.".into());
        Ok(versions::latest(&self.db, watch).await?.ok_or_else(none_yet)?.unpack()?.text)
    }

    /// A JPEG, for a version that was read in the browser.
    pub async fn screenshot(&self, caller: &Caller, version: ChangeId) -> Result<Vec<u8>, Problem> {
        let select =
            sql("SELECT jpeg FROM watch_screenshots JOIN watch_versions ON id = version_id
                          WHERE id = $1 AND account_id = $2");
        let jpeg = select.bind(version).bind(caller.person()?.id).optional(&self.db).await?;
        jpeg.ok_or_else(|| Problem::not_found("screenshot"))
    }

    /// The caller's versions that have a screenshot.
    pub async fn screenshots(&self, caller: &Caller) -> Result<Vec<(WatchId, ChangeId)>, Problem> {
        let select =
            sql("SELECT watch_id, id FROM watch_screenshots JOIN watch_versions ON id = version_id
                          WHERE account_id = $1 ORDER BY id");
        Ok(select.bind(caller.person()?.id).all(&self.db).await?)
    }

    /// From one version to another, or without `from`, what `to` changed.
    pub async fn diff(
        &self,
        caller: &Caller,
        watch: WatchId,
        from: Option<ChangeId>,
        to: ChangeId,
    ) -> Result<Diff, Problem> {
        self.own(caller, watch).await?;
        let (mut old, new) = self.texts_around(watch, to).await?;
        if let Some(from) = from {
            old = self.texts_around(watch, from).await?.1;
        }
        self.extractor.compute(move || page::diff(&old, &new)).await
    }

    pub async fn set_unread(
        &self,
        caller: &Caller,
        change: ChangeId,
        unread: bool,
    ) -> Result<(), Problem> {
        let account = caller.person()?.id;
        let find = sql(
            "SELECT watch_id FROM watch_versions WHERE id = $1 AND account_id = $2 AND kind = 'change'",
        );
        let watch: WatchId = find
            .bind(change)
            .bind(account)
            .optional(&self.db)
            .await?
            .ok_or_else(no_such_version)?;
        let mut tx = self.db.begin().await?;
        // The watch first, in the order in which checks take their locks.
        let count = sql("UPDATE watches SET unread = unread + $2 WHERE id = $1");
        count.bind(watch).bind(if unread { 1 } else { -1 }).execute(&mut tx).await?;
        let mark = sql("UPDATE watch_versions SET unread = $2 WHERE id = $1 AND unread <> $2");
        if mark.bind(change).bind(unread).execute(&mut tx).await? > 0 {
            tx.emit(account, Event::WatchUpdated { watch_id: Some(watch) });
            tx.commit().await?;
        }
        Ok(())
    }

    /// Versions also grow old while their page does not change.
    pub(crate) async fn expire_versions(&self) -> store::Result<()> {
        let limited =
            sql(r#"SELECT id, settings FROM watches WHERE settings LIKE '%"keep_days"%'"#);
        for chunk in limited.all::<(WatchId, Json<Settings>)>(&self.db).await?.chunks(64) {
            let mut tx = self.db.begin().await?;
            for (watch, Json(settings)) in chunk {
                versions::expire(&mut tx, *watch, settings, Timestamp::now()).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }

    pub(crate) async fn own(&self, caller: &Caller, watch: WatchId) -> Result<WatchId, Problem> {
        let find = sql("SELECT id FROM watches WHERE id = $1 AND account_id = $2");
        find.bind(watch)
            .bind(caller.person()?.id)
            .optional(&self.db)
            .await?
            .ok_or_else(no_such_watch)
    }

    /// The text before a version, and its own.
    pub(crate) async fn texts_around(
        &self,
        watch: WatchId,
        version: ChangeId,
    ) -> Result<(String, String), Problem> {
        let trail =
            Trail::back_to(&self.db, watch, version, false).await?.ok_or_else(no_such_version)?;
        let find = move || {
            let mut found = None;
            trail.walk(|id, before, text| {
                found = (id == version).then(|| (before.to_owned(), text.to_owned()))
            })?;
            found.ok_or_else(no_such_version)
        };
        self.extractor.compute(find).await?
    }
}
