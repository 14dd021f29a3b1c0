//! `watch`: the owner's watches, with or without a running server.

mod fields;
mod print;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use app::server::Services;
use futures::TryStreamExt;
use model::id::{ChangeId, WatchId};
use model::watch::{BulkAction, ChangeFilter, Chosen, Outcome, WatchFilter};
use model::{Caller, Listing, Paging};
use serde_json::json;
use watch::{Secrets, Watches};

use self::fields::Fields;
use crate::commands::progress::waiting;
use crate::moving::{self, Format};
use crate::options::{Dns, Output, Storage};

#[derive(clap::Args)]
#[command(mut_args(|option| option.global(true)))]
struct Common {
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct Watch {
    #[command(flatten)]
    common: Common,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Watch a page
    Add {
        url: String,
        /// Do not check it yet
        #[arg(long, env = "CYBERSCAPE_PAUSED", value_parser = clap::builder::FalseyValueParser::new())]
        paused: bool,
        #[command(flatten)]
        fields: Fields,
    },
    /// List watches, newest first
    List {
        /// Only those with this text in their address or title
        #[arg(long, env = "CYBERSCAPE_SEARCH", value_name = "TEXT")]
        search: Option<String>,
        /// Only those with this tag
        #[arg(long, env = "CYBERSCAPE_TAG")]
        tag: Option<String>,
    },
    /// Show a watch and the settings in force
    Show { id: i64 },
    /// Check now, even if paused. Fails if the check does
    Check { id: i64 },
    /// Change the given settings
    Edit {
        id: i64,
        #[command(flatten)]
        fields: Fields,
    },
    /// Stop checking
    Pause(Ids),
    /// Check again, starting now
    Resume(Ids),
    /// Remove watches and their history
    Remove(Ids),
    /// List changes, newest first, of one watch or of all
    Changes {
        id: Option<i64>,
        /// How many, up to 1,000
        #[arg(long, env = "CYBERSCAPE_LIMIT", value_name = "N", default_value = "100")]
        limit: u32,
    },
    /// Print the compared text of a version, or of the latest
    Text { id: i64, version: Option<i64> },
    /// Print what a version changed, or what the latest change did
    Diff {
        id: i64,
        version: Option<i64>,
        /// Compare with this version, instead of the one before
        #[arg(long, env = "CYBERSCAPE_FROM", value_name = "VERSION")]
        from: Option<i64>,
    },
    /// Import a list of addresses, CSV, xlsx, OPML, bookmarks, or the files of urlwatch, Distill, changedetection.io or `watch export`
    Import {
        /// `-` is standard input
        file: PathBuf,
        /// Leave every imported watch paused
        #[arg(long, env = "CYBERSCAPE_PAUSED", value_parser = clap::builder::FalseyValueParser::new())]
        paused: bool,
    },
    /// Print every watch
    Export {
        #[arg(long, env = "CYBERSCAPE_FORMAT", default_value = "json")]
        format: Format,
        /// Include passwords, headers and the addresses of channels
        #[arg(long, env = "CYBERSCAPE_WITH_SECRETS", value_parser = clap::builder::FalseyValueParser::new())]
        with_secrets: bool,
    },
}

#[derive(clap::Args)]
struct Ids {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<i64>,
}

impl Watch {
    pub async fn run(self) -> Result<()> {
        let Common { storage, dns, output } = self.common;
        let (services, owner) = storage.services(&dns).await?;
        let outcome = self.action.run(&services, &owner, &output).await;
        services.db.close().await;
        // A reader such as `head` may have had enough.
        let is_closed_pipe = |error: &anyhow::Error| {
            error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
        };
        outcome.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
    }
}

impl Action {
    async fn run(self, services: &Services, owner: &Caller, output: &Output) -> Result<()> {
        let watches = &services.watches;
        let apply = async |Ids { ids }, action, done: &str| {
            for id in &ids {
                watches.get(owner, WatchId(*id)).await.with_context(|| format!("watch {id}"))?;
            }
            let count = watches
                .apply(owner, Chosen::Ids(ids.into_iter().map(WatchId).collect()), action)
                .await?;
            output.print(json!({ "chosen": count }), format!("{done}: {count}"))
        };
        match self {
            Self::Add { url, paused, fields } => {
                let mut fields = fields.object()?;
                fields.extend([("url".into(), url.into()), ("paused".into(), paused.into())]);
                let watch = watches.create(owner, Watches::draft_from(fields)?).await?;
                output.print(&watch, print::line(&watch))
            }
            Self::List { search, tag } => {
                let (filter, mut all) = (WatchFilter { search, tag, state: None }, Vec::new());
                let mut after = Some(i64::MAX);
                while after.is_some() {
                    let page =
                        watches.list(owner, &filter, Paging { limit: Some(1000), after }).await?;
                    after = page.next;
                    all.extend(page.items);
                }
                let text = print::lines(&all, print::line, "No watches.");
                output.print(Listing::from(all), text)
            }
            Self::Show { id } => {
                let watch = watches.get(owner, WatchId(id)).await?;
                output.print(&watch, print::details(&watch)?)
            }
            Self::Check { id } => match waiting("Checking", watches.check_now(owner, WatchId(id)))
                .await?
            {
                Outcome::Error { error } if !output.json => bail!("{}", print::inert(&error)),
                outcome => {
                    output.print(&outcome, print::outcome(&outcome))?;
                    anyhow::ensure!(!matches!(outcome, Outcome::Error { .. }), "the check failed");
                    Ok(())
                }
            },
            Self::Edit { id, fields } => {
                let watch = watches.patch(owner, WatchId(id), fields.object()?).await?;
                output.print(&watch, print::details(&watch)?)
            }
            Self::Pause(ids) => apply(ids, BulkAction::Pause, "Paused").await,
            Self::Resume(ids) => apply(ids, BulkAction::Resume, "Resumed").await,
            Self::Remove(ids) => apply(ids, BulkAction::Remove, "Removed").await,
            Self::Changes { id, limit } => {
                let changes = watches
                    .changes(owner, id.map(WatchId), &ChangeFilter::default(), Paging::first(limit))
                    .await?;
                output.print(&changes, print::lines(&changes.items, print::change, "No changes."))
            }
            Self::Text { id, version } => {
                let text = watches.text(owner, WatchId(id), version.map(ChangeId)).await?;
                output.print(json!({ "text": text }), print::inert(&text))
            }
            Self::Diff { id, version, from } => {
                let latest = watches
                    .changes(owner, Some(WatchId(id)), &ChangeFilter::default(), Paging::first(1))
                    .await?;
                let to = version
                    .map(ChangeId)
                    .or(latest.items.first().map(|change| change.id))
                    .context("this watch has not changed yet")?;
                let diff = watches.diff(owner, WatchId(id), from.map(ChangeId), to).await?;
                output.print(&diff, print::inert(&diff.to_string()))
            }
            Self::Import { file, paused } => {
                let bytes =
                    read(&file).with_context(|| format!("cannot read {}", file.display()))?;
                let report =
                    waiting("Importing", moving::import(services, owner, bytes.into(), paused))
                        .await?;
                output.print(&report, print::report(&report))
            }
            Self::Export { format, with_secrets } => {
                let secrets = if with_secrets { Secrets::Included } else { Secrets::Masked };
                let mut parts = moving::export(services, owner, format, secrets).await?;
                let mut out = std::io::BufWriter::new(std::io::stdout());
                while let Some(part) = parts.try_next().await? {
                    out.write_all(part.as_bytes())?;
                }
                Ok(out.flush()?)
            }
        }
    }
}

/// Stops just past the limit, which is enough to be refused.
fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(watchlists::FILE_LIMIT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
