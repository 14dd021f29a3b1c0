//! Stores a list of watches in short transactions, without looking any name up.
//!
//! A watch and its history commit together, so an import that was cut off can simply be repeated.
//! No text is remembered as checked, so a watch's first check is a baseline and raises no alarm.

mod known;
mod plan;

use std::collections::HashMap;

use atlas::Place;
use model::id::{AccountId, WatchId};
use model::settings::Settings;
use model::watch::VersionKind;
use model::watchlist::ImportReport;
use model::{Caller, Event, Problem, Timestamp};
use store::{Json, Named, ROWS_PER_STATEMENT, Tx, sql};
use watchlists::Watchlist;
use world::{HostName, Layer, Observation, Source};

use self::plan::{Planned, Planner};
use crate::rows::{self, NewRow};
use crate::{Watches, address, built_in, sample, tags, versions};

/// In watches. A version costs as much as several.
const WORK_PER_TRANSACTION: usize = ROWS_PER_STATEMENT;
const WORK_PER_VERSION: usize = 8;

impl Watches {
    /// The names of channels in `list` must be the account's.
    pub async fn import(
        &self,
        caller: &Caller,
        mut list: Watchlist,
        paused: bool,
    ) -> Result<ImportReport, Problem> {
        let account = caller.person()?;
        self.import_tags(caller, &mut list).await?;
        let mut items = std::mem::take(&mut list.items).into_iter();
        let mut report = ImportReport { format: list.format.into(), ..ImportReport::default() };
        let mut planner = Planner::new(self, account, list, paused).await?;
        let mut places = HashMap::new();
        while items.len() > 0 {
            let plan = move || {
                let (mut batch, mut work) = (Vec::new(), 0);
                while work < WORK_PER_TRANSACTION
                    && let Some(item) = items.next()
                {
                    work += 1 + item.history.len() * WORK_PER_VERSION;
                    batch.extend(planner.plan(item));
                }
                (batch, planner, items)
            };
            let batch;
            (batch, planner, items) = self.extractor.compute(plan).await?;
            if !batch.is_empty() {
                self.store(account.id, &batch, &mut places, &mut report).await?;
            }
        }
        report.skipped = planner.list.skipped;
        // An item that was left out has no settings to report on.
        let left_out: std::collections::HashSet<_> =
            planner.left_out.difference(&planner.taken).collect();
        report
            .skipped
            .retain(|skipped| skipped.setting.is_none() || !left_out.contains(&skipped.item));
        Ok(report)
    }

    /// A tag that is there already keeps its settings, since other watches may have it.
    async fn import_tags(&self, caller: &Caller, list: &mut Watchlist) -> Result<(), Problem> {
        let account = caller.person()?;
        let existing = tags::all_lent(&self.db, account.id).await?;
        let anywhere = address::stored(model::watch::SAMPLE_URL)?;
        for (name, settings) in std::mem::take(&mut list.tags) {
            let (name, mut notes) = (plan::tag_name(&name), Vec::new());
            let check =
                |settings: &Settings| self.check_settings(account, &anywhere, settings).map(drop);
            let outcome = match (plan::salvage(settings, check, &mut notes), existing.get(&name)) {
                (Ok(settings), None) => self.set_tag(caller, &name, settings).await,
                (Ok(settings), Some(own))
                    if settings == *own || settings == Settings::default() =>
                {
                    continue;
                }
                (Ok(_), Some(_)) => Err(Problem::invalid(
                    "settings",
                    "A tag of this name exists, and keeps its own settings.",
                )),
                (Err(refusal), _) => Err(refusal),
            };
            match outcome {
                Err(Problem::Invalid { field, message }) => notes.push((field, message)),
                outcome => outcome?,
            }
            notes
                .into_iter()
                .for_each(|(setting, why)| list.note(&format!("Tag “{name}”"), &setting, why));
        }
        Ok(())
    }

    async fn store(
        &self,
        account: AccountId,
        batch: &[Planned],
        places: &mut HashMap<String, Place>,
        report: &mut ImportReport,
    ) -> Result<(), Problem> {
        let mut tx = self.db.begin().await?;
        self.place_hosts(&mut tx, account, batch, places).await?;
        let rows: Vec<_> = (batch.iter())
            .map(|watch| NewRow {
                url: &watch.url,
                title: watch.title.as_deref(),
                columns: &watch.shape.columns,
                place: &places[address::host(&watch.url)],
                next_check_at: watch.next_check_at,
                import_key: Some(watch.key),
            })
            .collect();
        let ids: HashMap<_, _> =
            rows::insert(&mut tx, account, None, &rows).await?.into_iter().collect();
        let mut links = Vec::new();
        for watch in batch {
            // Another import of the same file may have got there first.
            let Some(id) = ids.get(&Some(watch.key)) else { continue };
            links.extend(watch.shape.tags.iter().map(|tag| (*id, tag)));
            store_history(&mut tx, account, *id, watch).await?;
            report.imported += 1;
            report.versions += watch.history.len() as u64;
        }
        tags::attach_all(&mut tx, account, &links).await?;
        tx.emit(account, Event::WatchUpdated { watch_id: None });
        Ok(tx.commit().await?)
    }

    /// A new name waits in the dock until its first check finds its address.
    async fn place_hosts(
        &self,
        tx: &mut Tx,
        account: AccountId,
        batch: &[Planned],
        places: &mut HashMap<String, Place>,
    ) -> store::Result<()> {
        let mut new: HashMap<_, _> =
            batch.iter().map(|watch| (address::host(&watch.url), &watch.url)).collect();
        new.retain(|host, _| !places.contains_key(*host));
        let known = sql(
            "SELECT DISTINCT host, place FROM watches WHERE account_id = $1 AND host IN ($rows)",
        );
        let known = known.bind(account).rows(new.keys().map(|host| (*host,)));
        for (host, Named(place)) in known.all::<(String, _)>(&mut *tx).await? {
            new.remove(&*host);
            places.insert(host, place);
        }
        let mut sightings = Vec::new();
        for (host, url) in new {
            let address = plan::literal_address(url)
                .or(built_in::is_built_in(url).then_some(sample::ADDRESS));
            places.insert(host.into(), world::standing(host, address.as_slice()));
            sightings.push(Observation {
                name: HostName::parse(host),
                address,
                hits: 0,
                at: Timestamp::now(),
            });
        }
        if sightings.is_empty() {
            return Ok(());
        }
        self.world.observe(tx, Layer::Account(account), Source::WATCHES, &sightings).await
    }
}

async fn store_history(
    tx: &mut Tx,
    account: AccountId,
    id: WatchId,
    watch: &Planned,
) -> store::Result<()> {
    if watch.history.is_empty() {
        return Ok(());
    }
    let (mut read, mut unread, mut changed_at) = (Vec::new(), 0_u32, None);
    for version in &watch.history {
        let version_id = versions::append(tx, id, account, version.at, &version.step).await?;
        if version.step.kind == VersionKind::Change {
            changed_at = Some(version.at);
            if version.unread { unread += 1 } else { read.push((version_id,)) }
        }
    }
    for chunk in read.chunks(ROWS_PER_STATEMENT) {
        sql("UPDATE watch_versions SET unread = FALSE WHERE id IN ($rows)")
            .rows(chunk.iter().copied())
            .execute(tx)
            .await?;
    }
    let update = sql("UPDATE watches SET changed_at = $2, unread = $3, offer = $4 WHERE id = $1");
    update
        .bind(id)
        .bind(changed_at)
        .bind(unread)
        .bind(watch.offer.as_ref().map(Json))
        .execute(tx)
        .await
        .map(drop)
}
