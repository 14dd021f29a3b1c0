//! Keeps one watch for each subscribed page, behind the requests so that they never wait for it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use model::id::WatchId;
use model::watch::{BulkAction, Chosen, WatchDraft};
use model::{Caller, Problem};
use store::{Named, settings, sql};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, timeout_at};

use crate::Callbacks;
use crate::subscription::Page;

const TAG: &str = "subscribed";
const INTERVAL_SETTING: &str = "callbacks_interval_seconds";
const VERSIONS_KEPT: u32 = 10;
const PAGES_AT_ONCE: usize = 128;
/// How soon a watch that the owner removed is made again.
const AUDIT_EVERY: Duration = Duration::from_secs(5);

pub(crate) struct Pages {
    pub callbacks: Callbacks,
    pub interval_seconds: u32,
    pub wanted: HashSet<Page>,
}

/// What is known to be in the database.
#[derive(Default)]
struct Known {
    watches: HashMap<Page, WatchId>,
    /// Pages that are wanted and have no watch, or the other way round.
    unsettled: HashSet<Page>,
}

pub(crate) async fn page_of(db: &store::Db, watch: WatchId) -> store::Result<Option<Page>> {
    let row = sql("SELECT url, confinement FROM callback_pages WHERE watch_id = $1")
        .bind(watch)
        .optional(db)
        .await?;
    Ok(row.map(|(url, confinement)| page(url, confinement)))
}

fn page(url: String, confinement: Option<Named<watch::Confinement>>) -> Page {
    Page { url: Arc::from(url), confinement: confinement.map(|Named(confinement)| confinement) }
}

impl Pages {
    /// `demand` says when a page gains its first subscriber or loses its last.
    pub async fn run(mut self, mut demand: mpsc::UnboundedReceiver<(Page, bool)>) {
        while self.follow(&mut demand).await.is_err() {
            sleep(Duration::from_secs(1)).await;
        }
    }

    async fn follow(
        &mut self,
        demand: &mut mpsc::UnboundedReceiver<(Page, bool)>,
    ) -> Result<(), Problem> {
        let owner = Caller::Account(self.callbacks.accounts.owner().await?);
        let mut known = self.load(&owner).await?;
        let mut audit_at = Instant::now() + AUDIT_EVERY;
        loop {
            let mut changes = Vec::new();
            if known.unsettled.is_empty() || !demand.is_empty() {
                _ = timeout_at(audit_at, demand.recv_many(&mut changes, usize::MAX)).await;
            }
            for (page, is_wanted) in changes {
                _ = if is_wanted {
                    self.wanted.insert(page.clone())
                } else {
                    self.wanted.remove(&page)
                };
                known.unsettled.insert(page);
            }
            let some = Vec::from_iter(known.unsettled.extract_if(|_| true).take(PAGES_AT_ONCE));
            self.settle(&owner, some, &mut known.watches).await?;
            if known.unsettled.is_empty() && audit_at <= Instant::now() {
                let stored: usize =
                    sql("SELECT COUNT(*) FROM callback_pages").one(&self.callbacks.db).await?;
                if stored != self.wanted.len() {
                    known = self.load(&owner).await?;
                }
                audit_at = Instant::now() + AUDIT_EVERY;
            }
        }
    }

    async fn load(&self, owner: &Caller) -> Result<Known, Problem> {
        let Callbacks { db, watches, .. } = &self.callbacks;
        let rows = sql("SELECT watch_id, url, confinement FROM callback_pages").all(db).await?;
        let stored: HashMap<Page, WatchId> =
            rows.into_iter().map(|(id, url, confinement)| (page(url, confinement), id)).collect();
        if settings::get(db, INTERVAL_SETTING).await? != Some(self.interval_seconds) {
            let all = Chosen::Ids(stored.values().copied().collect());
            watches
                .apply(owner, all, BulkAction::SetIntervalSeconds(self.interval_seconds))
                .await?;
            let mut tx = db.begin().await?;
            settings::set(&mut tx, INTERVAL_SETTING, self.interval_seconds).await?;
            tx.commit().await?;
        }
        let is_unsettled = |page: &&Page| self.wanted.contains(*page) != stored.contains_key(*page);
        let unsettled =
            self.wanted.iter().chain(stored.keys()).filter(is_unsettled).cloned().collect();
        Ok(Known { watches: stored, unsettled })
    }

    async fn settle(
        &self,
        owner: &Caller,
        pages: Vec<Page>,
        known: &mut HashMap<Page, WatchId>,
    ) -> Result<(), Problem> {
        let Callbacks { db, watches, .. } = &self.callbacks;
        let (mut wanted, unwanted): (Vec<_>, Vec<_>) =
            pages.into_iter().partition(|page| self.wanted.contains(page));
        let unwanted = Vec::from_iter(unwanted.iter().filter_map(|page| known.remove(page)));
        if !unwanted.is_empty() {
            watches.apply(owner, Chosen::Ids(unwanted), BulkAction::Remove).await?;
        }
        wanted.retain(|page| !known.contains_key(page));
        let prepare = |page: Page| async move {
            let prepared = watches.prepare_new(owner, self.draft(&page), page.confinement).await;
            (page, prepared)
        };
        let prepared: Vec<_> = futures::stream::iter(wanted)
            .map(prepare)
            .buffer_unordered(PAGES_AT_ONCE)
            .collect()
            .await;
        if prepared.is_empty() {
            return Ok(());
        }
        let mut tx = db.begin().await?;
        for (page, prepared) in prepared {
            // The guard refuses it just now. The next audit tries again.
            let Ok(prepared) = prepared else { continue };
            let id = watches.store_new(&mut tx, &prepared).await?;
            let insert =
                sql("INSERT INTO callback_pages (watch_id, url, confinement) VALUES $rows");
            insert.rows([(id, &*page.url, page.confinement.map(Named))]).execute(&mut tx).await?;
            known.insert(page, id);
        }
        Ok(tx.commit().await?)
    }

    fn draft(&self, page: &Page) -> WatchDraft {
        let mut draft = WatchDraft {
            url: page.url.to_string(),
            tags: vec![TAG.into()],
            ..WatchDraft::default()
        };
        let settings = &mut draft.settings;
        (settings.exact_bytes, settings.muted) = (true, true);
        (settings.interval_seconds, settings.keep_versions) =
            (Some(self.interval_seconds), Some(VERSIONS_KEPT));
        draft
    }
}
