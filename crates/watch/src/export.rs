//! Writes an account's watches out, a part at a time, so that no export is held whole.

use std::collections::{BTreeMap, HashMap};

use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use model::channel::ChannelDraft;
use model::id::{AccountId, ChangeId, WatchId};
use model::watch::{WatchDraft, WatchFilter};
use model::{Caller, Paging, Problem};
use store::{Json, Named, Row, sql, sql_built};
use watchlists::{Item, Snapshot, export};

use crate::versions::Trail;
use crate::{Watches, secrets, tags};

const WATCHES_AT_ONCE: usize = 500;

pub type Parts = BoxStream<'static, Result<String, Problem>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrets {
    Masked,
    /// Only for a caller who can read the database anyway.
    Included,
}

fn part(text: impl Into<String>) -> Parts {
    stream::iter([Ok(text.into())]).boxed()
}

impl Watches {
    /// Everything: settings, tags, `channels` and every version's text.
    pub async fn export(
        &self,
        caller: &Caller,
        channels: &[ChannelDraft],
        shown: Secrets,
    ) -> Result<Parts, Problem> {
        let account = caller.person()?.id;
        let mut tags = BTreeMap::from_iter(tags::all_lent(&self.db, account).await?);
        if shown == Secrets::Masked {
            tags.values_mut().for_each(|settings| secrets::mask(&mut settings.request));
        }
        let pages =
            stream::try_unfold((self.clone(), WatchId(0)), move |(watches, after)| async move {
                let drafts = watches.drafts_after(account, after, shown).await?;
                let last = drafts.last().map(|(id, ..)| *id);
                Ok::<_, Problem>(last.map(|last| {
                    (stream::iter(drafts.into_iter().map(Ok::<_, Problem>)), (watches, last))
                }))
            });
        let watches = self.clone();
        let items = pages
            .try_flatten()
            .enumerate()
            .then(move |(index, draft)| watches.clone().written(draft, index == 0));
        Ok(part(export::json_start(&tags, channels))
            .chain(items)
            .chain(part(export::JSON_END))
            .boxed())
    }

    /// A row for each watch, newest first, with its main settings and its state.
    pub fn export_csv(&self, caller: &Caller) -> Result<Parts, Problem> {
        caller.person()?;
        let start = (self.clone(), caller.clone(), Some(i64::MAX));
        let rows = stream::try_unfold(start, |(watches, caller, after)| async move {
            let Some(after) = after else { return Ok(None) };
            let page = watches
                .list(
                    &caller,
                    &WatchFilter::default(),
                    Paging { limit: Some(1000), after: Some(after) },
                )
                .await?;
            Ok(Some((
                page.items.iter().map(export::csv_row).collect(),
                (watches, caller, page.next),
            )))
        });
        Ok(part(export::CSV_START).chain(rows).boxed())
    }

    /// Each with whether it has any version.
    async fn drafts_after(
        &self,
        account: AccountId,
        after: WatchId,
        shown: Secrets,
    ) -> store::Result<Vec<(WatchId, WatchDraft, bool)>> {
        let select = sql_built(format!(
            "SELECT id, url, title, own_settings, next_check_at IS NULL AS paused, {},
                 EXISTS (SELECT 1 FROM watch_texts WHERE watch_id = watches.id) AS has_text
             FROM watches WHERE account_id = $1 AND id > $2 ORDER BY id LIMIT $3",
            tags::NAMES_COLUMN
        ));
        let read = |row: Row| {
            let (tags, Json(settings)) = (tags::names(&row)?, row.get("own_settings")?);
            let mut draft = WatchDraft {
                url: row.get("url")?,
                title: row.get("title")?,
                paused: row.get("paused")?,
                tags,
                settings,
            };
            if shown == Secrets::Masked {
                secrets::mask(&mut draft.settings.request);
            }
            Ok((row.get("id")?, draft, row.get("has_text")?))
        };
        select
            .bind(account)
            .bind(after)
            .bind(WATCHES_AT_ONCE)
            .all(&self.db)
            .await?
            .into_iter()
            .map(read)
            .collect()
    }

    async fn written(
        self,
        read: Result<(WatchId, WatchDraft, bool), Problem>,
        is_first: bool,
    ) -> Result<String, Problem> {
        let (id, draft, has_text) = read?;
        let mut item = Item { draft, history: Vec::new() };
        let trail =
            if has_text { Trail::back_to(&self.db, id, ChangeId(0), true).await? } else { None };
        let Some(trail) = trail else { return Ok(export::json_item(&item, is_first)) };
        let select = sql(
            "SELECT id, at, kind, unread, offer FROM watch_versions WHERE watch_id = $1 ORDER BY id",
        );
        let versions: Vec<(ChangeId, _, _, _, Option<Json<_>>)> =
            select.bind(id).all(&self.db).await?;
        let write = move || {
            let mut texts = HashMap::new();
            trail.walk(|id, _, text| _ = texts.insert(id, text.to_owned()))?;
            item.history.extend(versions.into_iter().filter_map(
                |(id, at, Named(kind), unread, offer)| {
                    Some(Snapshot {
                        at,
                        kind,
                        unread,
                        offer: offer.map(|offer| offer.0),
                        text: texts.remove(&id)?,
                    })
                },
            ));
            Ok(export::json_item(&item, is_first))
        };
        self.extractor.compute(write).await?
    }
}
