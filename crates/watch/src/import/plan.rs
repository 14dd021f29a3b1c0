//! Decides what becomes of each item of an import: a watch, less any setting that is refused, or
//! a line in the report.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use model::account::Account;
use model::rules::Offer;
use model::settings::Settings;
use model::watch::WatchDraft;
use model::watchlist::Skipped;
use model::{Problem, Timestamp};
use net::Reach;
use url::Url;
use watchlists::{Item, Snapshot, Watchlist, item_name};

use super::known::{Known, identity};
use crate::edit::TITLE_LIMIT_CHARS;
use crate::rows::Columns;
use crate::versions::{Step, Text};
use crate::{Watches, address, secrets, settings, tags};

/// First checks start this far apart, and all within their interval.
const FIRST_CHECKS_APART_MS: u64 = 100;
const SHAPES_KEPT: usize = 4096;
const ALREADY_WATCHED: &str = "It is watched already.";

/// Setting, and why it was not carried over.
type Notes = Vec<(String, String)>;

/// What items with the same settings and tags share, so that those are vetted once.
pub struct Shape {
    pub columns: Columns,
    pub tags: Vec<String>,
    identity: String,
    notes: Notes,
}

pub struct Planned {
    pub url: Url,
    pub title: Option<String>,
    pub shape: Arc<Shape>,
    pub next_check_at: Option<Timestamp>,
    pub key: i64,
    pub history: Vec<PlannedVersion>,
    pub offer: Option<Offer>,
}

pub struct PlannedVersion {
    pub at: Timestamp,
    pub unread: bool,
    pub step: Step,
}

pub struct Planner {
    pub list: Watchlist,
    pub left_out: HashSet<String>,
    pub taken: HashSet<String>,
    watches: Watches,
    account: Account,
    reach: Reach,
    lent: tags::Lent,
    paused: bool,
    shapes: HashMap<(Settings, Vec<String>), Arc<Shape>>,
    known: Known,
    planned: u64,
}

pub fn literal_address(url: &Url) -> Option<IpAddr> {
    net::literal_address(url.host_str()?)
}

pub fn tag_name(name: &str) -> String {
    let words = name
        .split(|c: char| c == ',' || c.is_control() || c == ' ')
        .filter(|word| !word.is_empty());
    words
        .collect::<Vec<_>>()
        .join(" ")
        .chars()
        .take(tags::NAME_LIMIT_CHARS)
        .collect::<String>()
        .trim()
        .into()
}

/// Takes out each setting that `check` refuses, or of a list only the entries that it refuses.
pub fn salvage(
    mut settings: Settings,
    check: impl Fn(&Settings) -> Result<(), Problem>,
    notes: &mut Notes,
) -> Result<Settings, Problem> {
    for name in secrets::drop_masked(&mut settings.request) {
        notes.push((name, "It is a secret, and was left out of the export. Type it again.".into()));
    }
    while let Err(refusal) = check(&settings) {
        let (mut fields, field) =
            (settings::compact(&settings), refusal.field().unwrap_or_default());
        let Some(value) = fields.remove(field) else { return Err(refusal) };
        let (entries, mut kept) = (value.as_array().map_or(&[][..], Vec::as_slice), Vec::new());
        for entry in entries {
            let mut alone = fields.clone();
            alone.insert(field.into(), vec![entry.clone()].into());
            match check(&settings::parse(alone)?) {
                Err(refusal) if refusal.field() == Some(field) => {
                    notes.push((field.into(), refusal.to_string()))
                }
                _ => kept.push(entry.clone()),
            }
        }
        if kept.len() < entries.len() {
            fields.insert(field.into(), kept.into());
        } else {
            notes.push((field.into(), refusal.to_string()));
        }
        settings = settings::parse(fields)?;
    }
    Ok(settings)
}

fn versions(history: Vec<Snapshot>) -> store::Result<Vec<PlannedVersion>> {
    let mut before = None::<Text>;
    let version = |(Snapshot { at, kind, unread, offer, text }, count)| {
        let kind = if count == 1 { model::watch::VersionKind::Baseline } else { kind };
        let step = Step::new(before.as_ref(), kind, &text, offer)?;
        before = Some(Text { text, count });
        Ok(PlannedVersion { at, unread, step })
    };
    history.into_iter().zip(1..).map(version).collect()
}

impl Planner {
    pub async fn new(
        watches: &Watches,
        account: &Account,
        list: Watchlist,
        paused: bool,
    ) -> Result<Self, Problem> {
        Ok(Self {
            known: Known::of(watches, account.id).await?,
            reach: watches.accounts.reach(account.role).await?,
            lent: tags::all_lent(&watches.db, account.id).await?,
            watches: watches.clone(),
            account: account.clone(),
            list,
            paused,
            left_out: HashSet::new(),
            taken: HashSet::new(),
            shapes: HashMap::new(),
            planned: 0,
        })
    }

    pub fn plan(&mut self, item: Item) -> Option<Planned> {
        let name = item_name(&item.draft.url);
        match self.try_plan(item) {
            Ok(planned) => {
                planned
                    .shape
                    .notes
                    .iter()
                    .for_each(|(setting, why)| self.list.note(&name, setting, why));
                self.taken.insert(name);
                Some(planned)
            }
            Err(refusal) => {
                self.list.skipped.push(Skipped {
                    item: name.clone(),
                    setting: None,
                    reason: refusal.to_string(),
                });
                self.left_out.insert(name);
                None
            }
        }
    }

    fn try_plan(&mut self, Item { mut draft, history }: Item) -> Result<Planned, Problem> {
        let url = address::parse(&draft.url, &mut draft.settings.request)?;
        if let Some(address) = literal_address(&url) {
            self.reach.check(address).map_err(|refusal| Problem::invalid("url", refusal))?;
        }
        let title = draft
            .title
            .map(|title| {
                title
                    .replace(char::is_control, " ")
                    .trim()
                    .chars()
                    .take(TITLE_LIMIT_CHARS)
                    .collect::<String>()
            })
            .filter(|title| !title.is_empty());
        // A bare address says nothing that any watch of that page does not cover.
        let is_bare = !self.list.is_exact && draft.settings == Settings::default();
        let shape = self.shape(&url, draft.settings, draft.tags)?;
        let key = self.known.admit(&url, title.as_deref(), &shape.identity, is_bare, &self.list);
        let key = key.ok_or_else(|| Problem::Conflict(ALREADY_WATCHED.into()))?;
        let wait = Duration::from_millis(
            self.planned * FIRST_CHECKS_APART_MS % shape.columns.interval_ms.unsigned_abs(),
        );
        self.planned += 1;
        Ok(Planned {
            next_check_at: (!self.paused && !draft.paused).then(|| Timestamp::now() + wait),
            offer: history.last().and_then(|latest| latest.offer.clone()),
            history: versions(history)?,
            url,
            title,
            shape,
            key,
        })
    }

    fn shape(
        &mut self,
        url: &Url,
        settings: Settings,
        tags: Vec<String>,
    ) -> Result<Arc<Shape>, Problem> {
        let given = (settings, tags);
        if let Some(shape) = self.shapes.get(&given) {
            return Ok(shape.clone());
        }
        let mut notes = Notes::new();
        let tags = tags::checked(given.1.iter().map(|tag| tag_name(tag)).collect()).unwrap_or_else(
            |refusal| {
                notes.push(("tags".into(), refusal.to_string()));
                Vec::new()
            },
        );
        let vet = |settings: &Settings| {
            let draft = WatchDraft {
                url: url.to_string(),
                tags: tags.clone(),
                settings: settings.clone(),
                ..WatchDraft::default()
            };
            self.watches.vet(&self.account, draft, None, &self.lent)
        };
        let vetted = match vet(&given.0) {
            Ok(vetted) => vetted,
            Err(_) => {
                vet(&salvage(given.0.clone(), |settings| vet(settings).map(drop), &mut notes)?)?
            }
        };
        let shape = Arc::new(Shape {
            columns: Columns::of(&vetted),
            identity: identity(vetted.draft.settings),
            tags,
            notes,
        });
        // The sample may be checked more often than a member's other pages.
        if self.shapes.len() < SHAPES_KEPT && !crate::sample::is_sample(url) {
            self.shapes.insert(given, shape.clone());
        }
        Ok(shape)
    }
}
