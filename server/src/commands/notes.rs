//! `notes`: import, export, a round of folder sync, and the replay experiment.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use model::job::Progress;
use model::{counted, thousands};
use notes::replay::{NodeReport, Plan, Report, replay};

use super::progress::{Bar, waiting};
use crate::options::{Dns, Output, Storage};

const CHART_WIDTH: usize = 40;

#[derive(clap::Subcommand)]
pub enum Notes {
    /// Read a MediaWiki export, with all its history and authors
    Import {
        file: PathBuf,
        #[command(flatten)]
        shared: Shared,
    },
    /// Write each note as a Markdown file
    Export {
        folder: PathBuf,
        #[command(flatten)]
        shared: Shared,
    },
    /// Take in what other servers left in a folder, and leave what is new here
    Sync {
        #[arg(long, env = "CYBERSCAPE_FOLDER", value_name = "DIR")]
        folder: PathBuf,
        /// What other servers know this one as. Remembered [default: made from its key]
        #[arg(long, env = "CYBERSCAPE_DOMAIN", value_name = "NAME")]
        domain: Option<String>,
        #[command(flatten)]
        shared: Shared,
    },
    /// Replay the edits in a MediaWiki export over several nodes. Stored data is not touched
    Replay {
        file: PathBuf,
        #[arg(long, env = "CYBERSCAPE_NODES", value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=64))]
        nodes: u8,
        /// How many times faster than it happened. 0 does not wait
        #[arg(long, env = "CYBERSCAPE_SPEED", value_name = "X", default_value_t = 0.0)]
        speed: f64,
        /// Between rounds of sync, in the trace's time
        #[arg(long, env = "CYBERSCAPE_SYNC_INTERVAL", value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..))]
        sync_interval: u32,
        /// Decides which node each author is on
        #[arg(long, env = "CYBERSCAPE_SEED", value_name = "N", default_value_t = 1)]
        seed: u64,
        #[command(flatten)]
        shared: Shared,
    },
}

#[derive(clap::Args)]
pub struct Shared {
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

impl Notes {
    pub async fn run(self) -> Result<()> {
        match self {
            Self::Import { file, shared } => {
                let (file, bar) = (open(&file)?, Bar::new("Importing")?);
                let total = Some(file.metadata()?.len());
                let (services, owner) = shared.storage.services(&shared.dns).await?;
                let show = move |done| bar.show(&Progress { done, total, note: String::new() });
                let read = services.notes.import(&owner, file, show).await;
                services.db.close().await;
                let read = read?;
                let (pages, revisions) =
                    (counted(read.pages, "page"), counted(read.revisions, "revision"));
                shared.output.print(
                    read,
                    format!(
                        "Read {pages} with {revisions}, {} of them new.",
                        thousands(read.added)
                    ),
                )
            }
            Self::Export { folder, shared } => {
                let (services, owner) = shared.storage.services(&shared.dns).await?;
                let files = waiting("Exporting", services.notes.export(&owner, &folder)).await?;
                shared.output.print(
                    serde_json::json!({ "files": files }),
                    format!("Wrote {}.", counted(files as u64, "file")),
                )
            }
            Self::Sync { folder, domain, shared } => {
                let (services, _) = shared.storage.services(&shared.dns).await?;
                if let Some(domain) = domain {
                    services.peers.set_domain(&domain).await?;
                }
                let round = waiting("Syncing", services.notes.sync_folder(&folder)).await?;
                services.notes.index().await?;
                services.db.close().await;
                let text = format!(
                    "Revisions: {} written, {} taken in, {} waiting for earlier ones, {} set aside. Files not readable yet: {}.",
                    round.exported,
                    round.imported,
                    round.waiting,
                    round.set_aside,
                    round.unreadable
                );
                shared.output.print(round, text)
            }
            Self::Replay { file, nodes, speed, sync_interval, seed, shared } => {
                ensure!(speed == 0.0 || speed >= 0.001, "--speed is 0, or at least 0.001");
                let plan = Plan {
                    nodes: nodes.into(),
                    speed,
                    interval: Duration::from_secs(sync_interval.into()),
                    seed,
                };
                let (bar, fetcher) =
                    (Bar::new("Replaying")?, net::Fetcher::new(shared.dns.resolver()));
                let show = move |done: usize, total: usize| {
                    bar.show(&Progress {
                        done: done as u64,
                        total: Some(total as u64),
                        note: String::new(),
                    });
                };
                let report = replay(open(&file)?, plan, &fetcher, show).await?;
                shared.output.print(&report, in_words(&report))?;
                ensure!(report.converged, "the nodes did not converge");
                Ok(())
            }
        }
    }
}

fn chart(title: &str, nodes: &[NodeReport], value: fn(&NodeReport) -> usize) -> String {
    let most = nodes.iter().map(value).max().unwrap_or(0).max(1);
    let bars = nodes.iter().map(|node| {
        let bar = "█".repeat(value(node) * CHART_WIDTH / most);
        format!("\n  {:<7}{bar:<CHART_WIDTH$} {}", node.domain, thousands(value(node) as u64))
    });
    format!("\n{title}{}", bars.collect::<String>())
}

fn in_words(report: &Report) -> String {
    let Report {
        nodes,
        pages,
        authors,
        edits,
        rounds,
        seconds,
        bytes_sent,
        bytes_of_full_texts,
        ..
    } = report;
    [
        format!("Edits: {edits}. Pages: {pages}. Authors: {authors}. Rounds of sync: {rounds}, in {seconds:.1} s."),
        format!("The last round was {} s of the trace's time after the last edit.", report.trace_seconds_to_converge),
        format!("Sent {bytes_sent} bytes, where full texts would take {bytes_of_full_texts}."),
        format!("Clashes: {} resolved by later edits, {} left.", report.clashes_resolved, report.clashes),
        chart("Authors", nodes, |node| node.authors),
        chart("Edits", nodes, |node| node.edits),
        chart("Bytes sent", nodes, |node| node.bytes_sent),
    ]
    .join("\n")
}
