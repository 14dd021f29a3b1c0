//! The replay experiment: a wiki's edits, spread over several nodes that sync through a folder.
//! The nodes are real ones, each with its own SQLite file, in a temporary folder.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::future::try_join_all;
use model::note::NoteFormat;
use model::{Problem, Timestamp};
use net::Fetcher;
use peers::Peers;
use serde::Serialize;
use store::{Db, Location, sql};
use tokio::time::Instant;

use crate::batch::Batch;
use crate::mediawiki::{Entry, Export};
use crate::merge::merge;
use crate::revision::Header;
use crate::{Delta, FolderRound, Notes, Result, compute, file_problem, title};

/// Edits that fall due within this long of each other are stored together.
const PACING_STEP: Duration = Duration::from_millis(10);
const EDITS_AT_ONCE: usize = 1024;

#[derive(Clone, Copy)]
pub struct Plan {
    pub nodes: usize,
    /// How many times faster than it happened. Zero does not wait at all.
    pub speed: f64,
    /// In the trace's time.
    pub interval: Duration,
    pub seed: u64,
}

#[derive(Clone, Default, Serialize)]
pub struct NodeReport {
    pub domain: String,
    pub authors: usize,
    pub edits: usize,
    pub bytes_sent: usize,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub nodes: Vec<NodeReport>,
    pub pages: usize,
    pub authors: usize,
    pub edits: usize,
    pub rounds: usize,
    /// Whether all nodes ended with every revision, and the same versions and texts.
    pub converged: bool,
    /// On the clock, from the first edit to agreement.
    pub seconds: f64,
    /// In the trace's time, from the last edit to agreement.
    pub trace_seconds_to_converge: u64,
    pub bytes_sent: usize,
    /// What sending each edit's whole text once would take.
    pub bytes_of_full_texts: usize,
    /// Edits whose author found a clash, and resolved it.
    pub clashes_resolved: usize,
    /// Notes that end with a clash.
    pub clashes: usize,
}

/// An edit, with its text as a delta from that of the page's previous edit in the trace.
struct Step(Entry, Delta);

/// In order of time, but never before an earlier revision of the same page. Notes on private
/// places are left out, since they do not replicate.
fn load(file: impl Read + Send + 'static) -> Result<Vec<Step>> {
    let (mut export, mut steps) = (Export::open(file)?, Vec::new());
    let mut latest = HashMap::<String, (Timestamp, String)>::new();
    while let Some(mut entry) = export.next()? {
        let Some(text) = entry.text.take().filter(|_| !title::is_private(&entry.title)) else {
            continue;
        };
        let (at, previous) = latest.entry(entry.title.clone()).or_default();
        let delta = Delta::between(previous, &text);
        entry.at = entry.at.max(*at);
        (*at, *previous) = (entry.at, text);
        steps.push(Step(entry, delta));
    }
    steps.sort_by_key(|step| step.0.at);
    Ok(steps)
}

/// An edit, with the page's text in the trace before and after it.
type Due = (Entry, String, String);

/// Makes each change to the text that the node has. Returns how many clashes that resolved.
async fn edit(node: Notes, edits: Vec<Due>) -> Result<usize> {
    if edits.is_empty() {
        return Ok(0);
    }
    let identity = node.peers.identity().await?;
    let titles = Vec::from_iter(edits.iter().map(|due| due.0.title.clone()));
    let (mut batch, mut resolved) = (Batch::open(&node, titles).await?, 0);
    for (Entry { title, author, at, comment, .. }, before, after) in edits {
        let (parents, here) = batch.latest(&title).await?;
        resolved += usize::from(here.has_clash());
        let text = match parents.is_empty() || here.has_clash() || here.text == before {
            true => after,
            false => merge(&before, &here.text, &after, |_, theirs| theirs.into()),
        };
        let header = Header {
            title,
            parents,
            author,
            imported: false,
            at,
            comment,
            format: NoteFormat::Wikitext,
        };
        batch.write(identity, header, &text).await?;
    }
    batch.commit().await.map(|_| resolved)
}

struct Run<'a> {
    nodes: Vec<Notes>,
    due: Vec<Vec<Due>>,
    folder: &'a Path,
    report: Report,
}

async fn in_parallel<T: Send + 'static>(
    work: Vec<impl Future<Output = Result<T>> + Send + 'static>,
) -> Result<Vec<T>> {
    let done = try_join_all(work.into_iter().map(tokio::spawn)).await;
    done.map_err(|error| Problem::Internal(error.to_string()))?.into_iter().collect()
}

impl Run<'_> {
    async fn store_due(&mut self) -> Result<()> {
        let work = self
            .nodes
            .iter()
            .zip(&mut self.due)
            .map(|(node, due)| edit(node.clone(), std::mem::take(due)));
        self.report.clashes_resolved += in_parallel(work.collect()).await?.iter().sum::<usize>();
        Ok(())
    }

    /// All write and then all read, so a seed always gives the same run. Returns whether any wrote anything.
    async fn round(&mut self) -> Result<bool> {
        self.store_due().await?;
        self.report.rounds += 1;
        let each = || self.nodes.iter().map(|node| (node.clone(), self.folder.to_owned()));
        let write = |(node, folder): (Notes, PathBuf)| async move {
            node.write_folder(&folder, FolderRound::default()).await
        };
        let read =
            |(node, folder): (Notes, PathBuf)| async move { node.read_folder(&folder).await };
        let written = in_parallel(each().map(write).collect()).await?;
        in_parallel(each().map(read).collect()).await?;
        for (round, report) in written.iter().zip(&mut self.report.nodes) {
            report.bytes_sent += round.bytes_written;
        }
        Ok(written.iter().any(|round| round.bytes_written > 0))
    }
}

/// `on_progress` is given the edits done, and their number.
pub async fn replay(
    file: impl Read + Send + 'static,
    plan: Plan,
    fetcher: &Fetcher,
    on_progress: impl Fn(usize, usize),
) -> Result<Report> {
    let steps = compute(move || load(file)).await??;
    let (Some(Step(first, _)), Some(Step(last, _))) = (steps.first(), steps.last()) else {
        return Err(Problem::invalid("file", "The trace holds no edits."));
    };
    let (first, last, edits) = (first.at, last.at, steps.len());
    let scratch =
        tempfile::tempdir().map_err(|error| file_problem(&std::env::temp_dir(), error))?;
    let folder = scratch.path().join("sync");
    std::fs::create_dir(&folder).map_err(|error| file_problem(&folder, error))?;
    let mut run =
        Run { nodes: Vec::new(), due: Vec::new(), folder: &folder, report: Report::default() };
    for number in 1..=plan.nodes {
        let domain = format!("node{number}");
        let db = Db::open(&Location::Sqlite(scratch.path().join(&domain))).await?;
        let peers = Peers::new(&db, fetcher);
        peers.set_domain(&domain).await?;
        run.nodes.push(Notes::new(&db, &peers, fetcher));
        run.due.push(Vec::new());
        run.report.nodes.push(NodeReport { domain, ..NodeReport::default() });
    }

    let started = Instant::now();
    let on_clock = |at: Timestamp| {
        started
            + Duration::try_from_secs_f64(at.since(first).as_secs_f64() / plan.speed)
                .unwrap_or_default()
    };
    let (mut texts, mut authors) = (HashMap::<String, String>::new(), HashSet::new());
    let (mut next_round, mut is_busy) = (first + plan.interval, false);
    for (done, Step(entry, delta)) in steps.into_iter().enumerate() {
        while entry.at >= next_round {
            // Rounds in which nothing could happen are passed over.
            if is_busy {
                tokio::time::sleep_until(on_clock(next_round)).await;
                is_busy = run.round().await?;
                on_progress(done, edits);
            } else {
                let idle_ms = entry.at.since(next_round).as_millis();
                next_round = next_round
                    + Duration::from_millis(
                        (idle_ms - idle_ms % plan.interval.as_millis().max(1)) as u64,
                    );
            }
            next_round = next_round + plan.interval;
        }
        if on_clock(entry.at) > Instant::now() + PACING_STEP || done % EDITS_AT_ONCE == 0 {
            run.store_due().await?;
            tokio::time::sleep_until(on_clock(entry.at)).await;
        }
        let drawn = blake3::hash(format!("{} {}", plan.seed, entry.author).as_bytes());
        let node = usize::from(u16::from_le_bytes([drawn.as_bytes()[0], drawn.as_bytes()[1]]))
            % plan.nodes;
        run.report.nodes[node].authors += usize::from(authors.insert(entry.author.clone()));
        run.report.nodes[node].edits += 1;
        let text = texts.entry(entry.title.clone()).or_default();
        let after =
            delta.apply(text).ok_or_else(|| Problem::Internal("A delta does not fit.".into()))?;
        run.report.bytes_of_full_texts += after.len();
        run.due[node].push((entry, std::mem::replace(text, after.clone()), after));
        is_busy = true;
    }
    while run.round().await? {
        next_round = next_round + plan.interval;
    }
    let seconds = started.elapsed().as_secs_f64();

    let mut states = HashSet::new();
    for node in &run.nodes {
        let pages: Vec<(String, Vec<u8>, bool)> =
            sql("SELECT version, packed, clash FROM note_pages ORDER BY title")
                .all(&node.db)
                .await?;
        let revisions: usize = sql("SELECT COUNT(*) FROM note_revisions").one(&node.db).await?;
        run.report.clashes = pages.iter().filter(|page| page.2).count();
        states.insert((revisions, pages));
        node.db.close().await;
    }
    Ok(Report {
        pages: texts.len(),
        authors: authors.len(),
        edits,
        converged: states.len() == 1 && states.iter().all(|(revisions, _)| *revisions == edits),
        seconds,
        trace_seconds_to_converge: next_round.since(last).as_secs(),
        bytes_sent: run.report.nodes.iter().map(|node| node.bytes_sent).sum(),
        ..run.report
    })
}
