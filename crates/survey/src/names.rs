//! Names to addresses: a list, words before suffixes, or the well-known sites.

use std::collections::{BTreeSet, HashSet};
use std::net::IpAddr;

use model::id::SourceId;
use model::job::{Job, Progress};
use model::survey::NamesRequest;
use model::{Caller, Problem};
use serde::{Deserialize, Serialize};
use store::jobs::{self, Failure, Lease};
use world::{HostName, Layer};

use crate::lookups::{self, BATCH};
use crate::{Survey, counted};

const WELL_KNOWN: &str = include_str!("../data/well-known.txt");
const MOST_NAMES: usize = 1_000_000;
const MOST_SUFFIXES: usize = 1000;
/// A wildcard may answer from a pool, so one probe would see only part of it.
const WILDCARD_PROBES: usize = 4;

/// Each word before each suffix. A plain list has one suffix, which is empty.
#[derive(Serialize, Deserialize)]
struct Plan {
    source: SourceId,
    is_commons: bool,
    words: Vec<String>,
    suffixes: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    next: usize,
    found: u64,
    unanswered: u64,
    wildcards: BTreeSet<String>,
}

/// Valid names in order, each once. `field` is blamed for one that is not.
fn checked<'a>(field: &str, typed: impl Iterator<Item = &'a str>) -> Result<Vec<String>, Problem> {
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for (index, text) in typed.map(str::trim).enumerate().filter(|(_, text)| !text.is_empty()) {
        let host = formats::Host::of_url(text);
        let name = host.as_ref().and_then(|host| host.sighting().name).unwrap_or(text);
        // A word may be all digits, which only the end of a name may not.
        let name = HostName::parse(&format!("{}.x", name.trim_matches(['*', '.'])));
        let refusal = || Problem::invalid(field, format!("Line {} is not a name.", index + 1));
        let name =
            name.as_ref().and_then(|name| name.as_str().strip_suffix(".x")).ok_or_else(refusal)?;
        names.extend(seen.insert(name.to_owned()).then(|| name.to_owned()));
    }
    Ok(names)
}

impl Survey {
    pub async fn start_names(
        &self,
        caller: &Caller,
        request: NamesRequest,
    ) -> Result<Job, Problem> {
        let account = caller.person()?.id;
        let (words, mut suffixes) = match request.well_known {
            true => (checked("names", WELL_KNOWN.lines())?, Vec::new()),
            false => (
                checked("names", request.names.iter().map(String::as_str))?,
                checked("suffixes", request.suffixes.iter().map(String::as_str))?,
            ),
        };
        let count = counted(words.len() as u64, if suffixes.is_empty() { "name" } else { "word" });
        let title = match (words.first(), suffixes.first()) {
            (None, _) => return Err(Problem::invalid("names", "Give at least one name.")),
            _ if request.well_known => "The well-known sites".into(),
            (Some(first), None) => format!("{count}, from {first}"),
            (_, Some(only)) if suffixes.len() == 1 => format!("{count} before {only}"),
            (_, Some(first)) => format!("{count} before {first} and others"),
        };
        if suffixes.is_empty() {
            suffixes.push(String::new());
        }
        if suffixes.len() > MOST_SUFFIXES || words.len() * suffixes.len() > MOST_NAMES {
            let limit = "That is more than 1,000 suffixes or 1,000,000 names. Split the list.";
            return Err(Problem::invalid("names", limit));
        }
        let layer = if request.well_known { Layer::Commons } else { Layer::Account(account) };
        let identity =
            format!("names:{}", blake3::hash(format!("{layer:?}{words:?}{suffixes:?}").as_bytes()));
        let mut tx = self.db.begin().await?;
        let (source, _) = self.source_for(&mut tx, caller, layer, &identity, &title).await?;
        let plan = Plan { source, is_commons: request.well_known, words, suffixes };
        let job = jobs::enqueue(&mut tx, account, "names", &title, plan).await?;
        tx.commit().await?;
        Ok(job)
    }

    pub(crate) async fn run_names(&self, job: Lease) -> Result<(), Failure> {
        let (plan, mut state): (Plan, Checkpoint) =
            (job.params()?, job.checkpoint()?.unwrap_or_default());
        let layer = if plan.is_commons { Layer::Commons } else { Layer::Account(job.account) };
        let total = plan.words.len() * plan.suffixes.len();
        for suffix in &plan.suffixes[state.next / plan.words.len()..] {
            let wildcard = self.wildcard_under(suffix).await;
            state.wildcards.extend((!wildcard.is_empty()).then(|| format!("*.{suffix}")));
            for words in plan.words[state.next % plan.words.len()..].chunks(BATCH) {
                let names: Vec<_> = words
                    .iter()
                    .filter_map(|word| HostName::parse(&format!("{word}.{suffix}")))
                    .collect();
                let answers =
                    self.look_up(names.iter().map(|name| name.as_str().into()).collect()).await;
                if lookups::is_silence(&answers) {
                    return Err(Failure::Final("The DNS server does not answer.".into()));
                }
                let mut seen = Vec::new();
                for (name, answer) in names.iter().zip(answers) {
                    state.unanswered += u64::from(answer.is_none());
                    let is_own = |addresses: &Vec<IpAddr>| {
                        !addresses.is_empty() && !addresses.iter().any(|ip| wildcard.contains(ip))
                    };
                    let Some(addresses) = answer.filter(is_own) else { continue };
                    state.found += 1;
                    seen.extend(lookups::standing_at(name, &addresses));
                }
                state.next += words.len();
                let progress = Progress {
                    done: state.next as u64,
                    total: Some(total as u64),
                    note: state.note(),
                };
                let mut tx = self.db.begin().await?;
                self.world.observe(&mut tx, layer, plan.source.into(), &seen).await?;
                job.save(&mut tx, &state, &progress).await?;
                tx.commit().await?;
            }
        }
        Ok(self.summarise(plan.source, &state.note()).await?)
    }

    /// The addresses that names which nobody made have under `suffix`.
    async fn wildcard_under(&self, suffix: &str) -> HashSet<IpAddr> {
        let probe = |_| {
            format!(
                "x{:.20}.{suffix}",
                blake3::hash(accounts::random_secret().0.as_bytes()).to_hex().as_str()
            )
        };
        let probes = (0..WILDCARD_PROBES).filter(|_| !suffix.is_empty()).map(probe).collect();
        self.look_up(probes).await.into_iter().flatten().flatten().collect()
    }
}

impl Checkpoint {
    fn note(&self) -> String {
        let mut note = format!(
            "Found {} of {}.",
            model::thousands(self.found),
            counted(self.next as u64, "name")
        );
        if self.unanswered > 0 {
            note += &format!(" DNS gave no answer for {}.", model::thousands(self.unanswered));
        }
        if !self.wildcards.is_empty() {
            let some: Vec<_> = self.wildcards.iter().take(5).map(String::as_str).collect();
            note +=
                &format!(" Names that only match a wildcard were left out: {}.", some.join(", "));
        }
        note
    }
}
