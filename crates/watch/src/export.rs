//! Writes an account's watches out, a part at a time, so that no export is held whole.

use std::collections::{BTreeMap, HashMap};

use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use model::channel::ChannelDraft;
use model::id::{AccountId, ChangeId, WatchId};
use model::watch::{WatchDraft, WatchFilter};
use model::{Caller, Paging, Problem};
use store::{Json, Named, Row, sql, sql_built};
use watchlists::{Snapshot, export};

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
        let items = pages.try_flatten().enumerate().flat_map(move |(index, read)| match read {
            Ok((id, draft, has_text)) => {
                let history = watches.clone().history(id, has_text.then_some(ChangeId(0)));
                let start = part(export::json_item_start(draft, index == 0));
                start.chain(history).chain(part(export::JSON_ITEM_END)).boxed()
            }
            Err(problem) => stream::iter([Err(problem)]).boxed(),
        });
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

    /// The versions from `first` on, a stretch between two whole texts at a time.
    fn history(self, watch: WatchId, first: Option<ChangeId>) -> Parts {
        let stretches = stream::try_unfold((self, first), move |(watches, first)| async move {
            let Some(first) = first else { return Ok(None) };
            let (written, next) = watches.stretch(watch, first).await?;
            Ok(Some((written, (watches, next))))
        });
        let mut is_first = true;
        let separated = stretches.map_ok(move |versions: Vec<String>| {
            let separator = |is_first| if is_first { "" } else { "," };
            versions
                .iter()
                .flat_map(|version| [separator(std::mem::take(&mut is_first)), version])
                .collect()
        });
        separated.boxed()
    }

    /// Oldest first, and where the next stretch starts.
    async fn stretch(
        &self,
        watch: WatchId,
        first: ChangeId,
    ) -> Result<(Vec<String>, Option<ChangeId>), Problem> {
        let Some(trail) = Trail::back_to(&self.db, watch, first, false).await? else {
            return Ok(Default::default());
        };
        let next = trail.next_stretch();
        let select = sql("SELECT id, at, kind, unread, offer FROM watch_versions
                          WHERE watch_id = $1 AND id >= $2 AND id < COALESCE($3, id + 1) ORDER BY id");
        let versions: Vec<(ChangeId, _, _, _, Option<Json<_>>)> =
            select.bind(watch).bind(first).bind(next).all(&self.db).await?;
        let write = move || {
            let mut texts = HashMap::new();
            trail.walk(|id, _, text| _ = texts.insert(id, text.to_owned()))?;
            let written =
                versions.into_iter().filter_map(|(id, at, Named(kind), unread, offer)| {
                    let (offer, text) = (offer.map(|offer| offer.0), texts.remove(&id)?);
                    Some(export::json_version(&Snapshot { at, kind, unread, offer, text }))
                });
            Ok((written.collect(), next))
        };
        self.extractor.compute(write).await?
    }
}
