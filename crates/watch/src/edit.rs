//! Making and editing watches. Nothing is saved that could not be checked.

use std::net::IpAddr;
use std::time::Duration;

use atlas::Place;
use model::account::{Account, Role};
use model::id::{AccountId, WatchId};
use model::settings::Settings;
use model::watch::{Watch, WatchDraft};
use model::{Caller, Event, Problem, Timestamp};
use net::Reach;
use serde::{Deserialize, Serialize};
use store::{Json, Named, Target, Tx, sql, sql_built};
use url::Url;
use world::Source;

use crate::check::{Due, Memo, browser_steps, build_request};
use crate::rows::{self, Columns, NewRow};
use crate::schedule::Schedule;
use crate::settings::{self, Object};
use crate::{Watches, address, built_in, no_such_watch, sample, secrets, tags};

const MEMBER_SHORTEST_INTERVAL: Duration = Duration::from_secs(10);
pub(crate) const TITLE_LIMIT_CHARS: usize = 300;
const SETTINGS_LIMIT_BYTES: usize = 256 << 10;

/// Holds a watch to less than its account may reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    /// Not this machine's loopback. For the owner's watches only.
    PrivateNetwork,
    Public,
}

impl Confinement {
    pub(crate) fn narrow(confinement: Option<Self>, reach: Reach) -> Reach {
        match (confinement, reach) {
            (None, reach) => reach,
            (Some(Self::PrivateNetwork), Reach::Owner) => Reach::PrivateNetwork,
            (Some(_), _) => Reach::Public,
        }
    }
}

/// A draft that has been checked, with its secrets in place and its tags' settings merged in.
pub(crate) struct Vetted {
    pub url: Url,
    pub draft: WatchDraft,
    pub settings: Settings,
    pub schedule: Schedule,
}

/// Where a new address was found when it was saved.
pub(crate) struct Found {
    pub addresses: Vec<IpAddr>,
    pub confinement: Option<Confinement>,
}

/// A watch that has passed every check and can be stored.
pub struct NewWatch {
    account: Account,
    vetted: Vetted,
    found: Found,
}

/// A watch as it is stored.
pub(crate) struct Stored {
    pub due: Due,
    pub draft: WatchDraft,
}

impl Watches {
    /// Unless it is paused, the first check starts at once.
    pub async fn create(&self, caller: &Caller, draft: WatchDraft) -> Result<Watch, Problem> {
        let new = self.prepare_new(caller, draft, None).await?;
        let mut tx = self.db.begin().await?;
        let id = self.store_new(&mut tx, &new).await?;
        tx.commit().await?;
        self.get(caller, id).await
    }

    /// The first half of [`Watches::create`], for a service that keeps a row of its own beside the
    /// watch. `confinement` is for one made on behalf of someone who may reach less than the caller.
    pub async fn prepare_new(
        &self,
        caller: &Caller,
        draft: WatchDraft,
        confinement: Option<Confinement>,
    ) -> Result<NewWatch, Problem> {
        let account = caller.person()?.clone();
        let tags = tags::lent(&self.db, account.id, &draft.tags).await?;
        let vetted = self.vet(&account, draft, None, &tags)?;
        let found = self.find(&account, &vetted, confinement).await?;
        Ok(NewWatch { account, vetted, found })
    }

    pub async fn store_new(&self, tx: &mut Tx, new: &NewWatch) -> Result<WatchId, Problem> {
        let id = self.insert(tx, &new.account, &new.vetted, &new.found).await?;
        tx.emit(new.account.id, Event::WatchUpdated { watch_id: Some(id) });
        Ok(id)
    }

    /// Reads a draft from JSON, refusing unknown fields.
    pub fn draft_from(fields: Object) -> Result<WatchDraft, Problem> {
        settings::patch(&WatchDraft::default(), fields)
    }

    /// What the caller set, without what tags lend, for editing. Secrets are masked.
    pub async fn draft(&self, caller: &Caller, id: WatchId) -> Result<WatchDraft, Problem> {
        let mut draft = stored(&self.db, caller.person()?, id).await?.draft;
        secrets::mask(&mut draft.settings.request);
        Ok(draft)
    }

    pub async fn patch(
        &self,
        caller: &Caller,
        id: WatchId,
        fields: Object,
    ) -> Result<Watch, Problem> {
        self.update(caller, id, settings::patch(&self.draft(caller, id).await?, fields)?).await
    }

    pub async fn update(
        &self,
        caller: &Caller,
        id: WatchId,
        draft: WatchDraft,
    ) -> Result<Watch, Problem> {
        let account = caller.person()?;
        let before = stored(&self.db, account, id).await?;
        let tags = tags::lent(&self.db, account.id, &draft.tags).await?;
        let vetted = self.vet(account, draft, Some(&before), &tags)?;
        let found = if vetted.url == before.due.url {
            None
        } else {
            Some(self.find(account, &vetted, None).await?)
        };
        let mut tx = self.db.begin().await?;
        let before = stored(&mut tx, account, id).await?;
        self.rewrite(&mut tx, &before, &vetted, found.as_ref()).await?;
        tx.emit(account.id, Event::WatchUpdated { watch_id: Some(id) });
        tx.commit().await?;
        self.get(caller, id).await
    }

    pub(crate) fn vet(
        &self,
        account: &Account,
        mut draft: WatchDraft,
        before: Option<&Stored>,
        tags: &tags::Lent,
    ) -> Result<Vetted, Problem> {
        let url = address::parse(&draft.url, &mut draft.settings.request)?;
        let same_site = before.filter(|before| before.due.url.origin() == url.origin());
        secrets::unmask(
            &mut draft.settings.request,
            same_site.map(|before| &before.draft.settings.request),
        )?;
        draft.title =
            draft.title.map(|title| title.trim().to_owned()).filter(|title| !title.is_empty());
        if draft.title.as_ref().is_some_and(|title| title.chars().count() > TITLE_LIMIT_CHARS) {
            return Err(Problem::invalid(
                "title",
                format!("Use at most {TITLE_LIMIT_CHARS} characters."),
            ));
        }
        draft.tags = tags::checked(draft.tags)?;
        let settings =
            settings::inherit(&draft.settings, draft.tags.iter().filter_map(|tag| tags.get(tag)))?;
        let schedule = self.check_settings(account, &url, &settings)?;
        Ok(Vetted { url, draft, settings, schedule })
    }

    pub(crate) fn check_settings(
        &self,
        account: &Account,
        url: &Url,
        settings: &Settings,
    ) -> Result<Schedule, Problem> {
        if serde_json::to_vec(&settings::compact(settings))
            .is_ok_and(|json| json.len() > SETTINGS_LIMIT_BYTES)
        {
            return Err(Problem::invalid("settings", "The settings come to more than 256 KiB."));
        }
        self.extractor.reader(&settings.rules)?;
        build_request(url, &settings.request, Reach::Public, Reach::Public)?;
        browser_steps(&settings.request)?;
        for (field, keep) in
            [("keep_versions", settings.keep_versions), ("keep_days", settings.keep_days)]
        {
            if keep == Some(0) {
                return Err(Problem::invalid(
                    field,
                    "Keep at least 1, or leave this empty to keep all.",
                ));
            }
        }
        let schedule = Schedule::new(settings)?;
        if account.role != Role::Owner
            && schedule.interval < MEMBER_SHORTEST_INTERVAL
            && !sample::is_sample(url)
        {
            let rule = format!(
                "A member's shortest interval is {} seconds.",
                MEMBER_SHORTEST_INTERVAL.as_secs()
            );
            return Err(Problem::invalid("interval_seconds", rule));
        }
        Ok(schedule)
    }

    /// Refuses an address that the guard would refuse.
    pub(crate) async fn find(
        &self,
        account: &Account,
        vetted: &Vetted,
        confinement: Option<Confinement>,
    ) -> Result<Found, Problem> {
        if built_in::is_built_in(&vetted.url) {
            if !sample::is_sample(&vetted.url) {
                let text = self.built_in_text(&Caller::Account(account.clone()), &vetted.url).await;
                if let Err(refusal @ (Problem::Invalid { .. } | Problem::NotFound(_))) = text {
                    return Err(Problem::invalid("url", refusal));
                }
            }
            return Ok(Found { addresses: vec![sample::ADDRESS], confinement });
        }
        // With a proxy, the name may be one that this machine's resolver must not hear of.
        if vetted.settings.request.proxy.is_some() {
            return Ok(Found { addresses: Vec::new(), confinement });
        }
        let reach = Confinement::narrow(confinement, self.accounts.reach(account.role).await?);
        let cleared =
            self.fetcher.guard().preflight(&vetted.url, &reach, net::Clearance::PATIENCE).await;
        Ok(match cleared.map_err(|refusal| Problem::invalid("url", refusal))? {
            Some(cleared) => {
                let is_public = cleared.has_public_address();
                Found {
                    addresses: cleared.addresses,
                    confinement: is_public.then_some(Confinement::Public).or(confinement),
                }
            }
            None => Found { addresses: Vec::new(), confinement },
        })
    }

    pub(crate) async fn insert(
        &self,
        tx: &mut Tx,
        account: &Account,
        vetted: &Vetted,
        found: &Found,
    ) -> Result<WatchId, Problem> {
        let Vetted { url, draft, .. } = vetted;
        let place = self.place(tx, account.id, url, found).await?;
        let row = NewRow {
            url,
            title: draft.title.as_deref(),
            columns: &Columns::of(vetted),
            place: &place,
            next_check_at: (!draft.paused).then(Timestamp::now),
            import_key: None,
        };
        let (_, id) = rows::insert(tx, account.id, found.confinement, &[row])
            .await?
            .pop()
            .ok_or_else(no_such_watch)?;
        tags::attach(tx, account.id, id, &draft.tags).await?;
        Ok(id)
    }

    /// `found` is given if the address changed.
    pub(crate) async fn rewrite(
        &self,
        tx: &mut Tx,
        before: &Stored,
        vetted: &Vetted,
        found: Option<&Found>,
    ) -> Result<(), Problem> {
        let (old, Vetted { url, draft, settings, schedule }) = (&before.due, vetted);
        let is_same_page = found.is_none()
            && settings.exact_bytes == old.settings.exact_bytes
            && settings.request.browser == old.settings.request.browser;
        let is_same_request = settings.request == old.settings.request;
        let is_same_rules = settings.rules == old.settings.rules;
        let is_same_timing = Schedule::is_same(settings, &old.settings);
        // What is compared has changed, so the next text is a baseline rather than a false alarm.
        let (memo, previous_rules) = match (is_same_page, is_same_rules) {
            (false, _) => (Memo::default(), None),
            (true, false) => (
                Memo::default(),
                old.previous_rules.as_ref().or(old.memo.text.map(|_| &old.settings.rules)),
            ),
            (true, true) if is_same_request => (old.memo.clone(), old.previous_rules.as_ref()),
            (true, true) => {
                (Memo { text: old.memo.text, ..Memo::default() }, old.previous_rules.as_ref())
            }
        };
        let (now, request_hash) = (Timestamp::now(), Columns::of(vetted).request_hash(url));
        let next_check_at = match old.due_at {
            _ if draft.paused => None,
            Some(due) if is_same_page && is_same_request && is_same_rules => {
                Some(match due <= now || is_same_timing {
                    true => due,
                    false => schedule.next_check_at(now, request_hash, old.failures, None),
                })
            }
            _ => Some(now),
        };
        let (place, confinement, page_title) = match found {
            Some(found) => {
                (self.place(tx, old.account, url, found).await?, found.confinement, None)
            }
            None => (old.place.clone(), old.confinement, old.page_title.as_deref()),
        };
        sql("UPDATE watches SET revision = revision + 1, leased_until = 0, url = $2, host = $3, authority = $4,
                 title = $5, page_title = $6, search_text = $7, own_settings = $8, settings = $9, previous_rules = $10,
                 confinement = $11, request_hash = $12, interval_ms = $13, place = $14, next_check_at = $15, memo = $16
             WHERE id = $1")
        .bind(old.id)
        .bind(url.as_str())
        .bind(address::host(url))
        .bind(address::authority(url))
        .bind(draft.title.as_ref())
        .bind(page_title)
        .bind(address::search_text(draft.title.as_deref(), page_title, url.as_str()))
        .bind(Json(settings::compact(&draft.settings)))
        .bind(Json(settings::compact(settings)))
        .bind(previous_rules.map(Json))
        .bind(confinement.map(Named))
        .bind(request_hash)
        .bind(schedule.interval.as_millis() as i64)
        .bind(Named(place))
        .bind(next_check_at)
        .bind(Json(memo))
        .execute(tx)
        .await?;
        if draft.tags != before.draft.tags {
            sql("DELETE FROM watch_tags WHERE watch_id = $1").bind(old.id).execute(tx).await?;
            tags::attach(tx, old.account, old.id, &draft.tags).await?;
        }
        if found.is_some() {
            self.vacate(tx, old.account, address::host(&old.url)).await?;
        }
        Ok(())
    }

    /// A host whose name cannot be looked up just now stays where it stands, or waits in the dock.
    async fn place(
        &self,
        tx: &mut Tx,
        account: AccountId,
        url: &Url,
        found: &Found,
    ) -> store::Result<Place> {
        let host = address::host(url);
        if found.addresses.is_empty() {
            let neighbour =
                sql("SELECT place FROM watches WHERE account_id = $1 AND host = $2 LIMIT 1");
            if let Some(Named(place)) =
                neighbour.bind(account).bind(host).optional(&mut *tx).await?
            {
                return Ok(place);
            }
        }
        self.world.observe_host(tx, account, Source::WATCHES, host, &found.addresses).await
    }

    /// Takes the host off the map if its last watch has gone.
    pub(crate) async fn vacate(
        &self,
        tx: &mut Tx,
        account: AccountId,
        host: &str,
    ) -> store::Result<()> {
        let other = sql("SELECT id FROM watches WHERE account_id = $1 AND host = $2 LIMIT 1");
        if other.bind(account).bind(host).optional::<WatchId>(&mut *tx).await?.is_none() {
            self.world.forget_host(tx, account, Source::WATCHES, host).await?;
        }
        Ok(())
    }
}

/// In a transaction, the watch stays as it was read until that ends.
pub(crate) async fn stored<'a>(
    on: impl Into<Target<'a>>,
    account: &Account,
    id: WatchId,
) -> Result<Stored, Problem> {
    let on = on.into();
    let lock = if let Target::Tx(tx) = &on { tx.for_update() } else { "" };
    let select = sql_built(format!(
        "SELECT {}, own_settings, {} FROM watches WHERE id = $1 AND account_id = $2 {lock}",
        Due::COLUMNS,
        tags::NAMES_COLUMN
    ));
    let row: store::Row =
        select.bind(id).bind(account.id).optional(on).await?.ok_or_else(no_such_watch)?;
    let (Json(settings), tags) = (row.get("own_settings")?, tags::names(&row)?);
    let due: Due = store::FromRow::from_row(row)?;
    let draft = WatchDraft {
        url: due.url.to_string(),
        title: due.title.clone(),
        paused: due.due_at.is_none(),
        tags,
        settings,
    };
    Ok(Stored { due, draft })
}
