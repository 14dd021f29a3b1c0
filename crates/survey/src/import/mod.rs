//! Importing a file: read it whole into sorted scratch files, find its source, then load that.
//!
//! Nothing is stored until the file has been read, so one that is refused leaves no trace.

mod census;
mod collect;
mod history;
mod open;
mod placing;
mod upload;

use std::fmt;
use std::io;
use std::path::PathBuf;

pub use census::Census;
use model::id::SourceId;
use model::job::Progress;
use model::survey::ImportOptions;
use model::{Caller, Problem};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use world::{Layer, LoadProgress};

use crate::{Reporter, Survey, counted};

pub(crate) const STILL_WRITTEN: &str = "The file is still being written.";

pub struct Import {
    pub path: PathBuf,
    pub options: ImportOptions,
    /// Also counts this file, for a total over several.
    pub total: Option<Census>,
    /// Refuses a file that ends in the middle of a record.
    pub must_be_whole: bool,
}

impl Import {
    pub fn new(path: impl Into<PathBuf>, options: ImportOptions) -> Self {
        Self { path: path.into(), options, total: None, must_be_whole: false }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Imported {
    pub source: SourceId,
    /// Distinct IPv4 addresses in the file.
    pub addresses: u64,
    /// Distinct names in the file.
    pub names: u64,
    /// Records that could not be read.
    pub skipped: u64,
    /// The first of those, and whatever else the user should know.
    pub notes: Vec<String>,
}

impl fmt::Display for Imported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} and {}",
            counted(self.addresses, "address"),
            counted(self.names, "name")
        )?;
        if self.skipped > 0 {
            write!(formatter, "; {} skipped", counted(self.skipped, "record"))?;
        }
        formatter.write_str(".")?;
        self.notes.iter().try_for_each(|note| write!(formatter, "\n{note}"))
    }
}

/// Each stage's share of the bar, in thousandths.
#[derive(Clone, Copy)]
struct Stage(&'static str, u64, u64);

impl Stage {
    const READING: Self = Self("Reading", 0, 250);
    const PLACING: Self = Self("Putting places on the map", 250, 700);
    const INDEXING: Self = Self("Making names searchable", 700, 850);
    const LOOKING_UP: Self = Self("Finding the addresses of names", 850, 1000);

    fn report(self, reporter: &Reporter, done: u64, of: u64) {
        let Self(note, from, to) = self;
        let done = from + (to - from) * done.min(of) / of.max(1);
        reporter.send_replace(Progress { done, total: Some(1000), note: note.into() });
    }
}

fn scratch_failed(error: impl Into<io::Error>) -> Problem {
    Problem::Internal(format!("The temporary folder could not hold this import: {}.", error.into()))
}

impl Survey {
    /// `Invalid` means that the file is at fault.
    pub async fn import(
        &self,
        caller: &Caller,
        import: Import,
        reporter: &Reporter,
    ) -> Result<Imported, Problem> {
        let layer = Layer::Account(caller.person()?.id);
        let (options, total) = (import.options.clone(), import.total.clone());
        let (stop, reading_reporter) = (CancellationToken::new(), reporter.clone());
        let _stop_if_dropped = stop.clone().drop_guard();
        let reading =
            tokio::task::spawn_blocking(move || open::read(&import, reading_reporter, stop));
        let file = reading.await.map_err(scratch_failed)??;
        let counting = tokio::task::spawn_blocking(move || file.census.count_into(total.as_ref()));

        let label = Some(options.name.trim()).filter(|name| !name.is_empty()).unwrap_or("Import");
        let mut tx = self.db.begin().await?;
        let (source, is_new) =
            self.source_for(&mut tx, caller, layer, &file.identity, label).await?;
        if options.commons && is_new {
            self.world.publish_empty_source(&mut tx, source).await?;
        }
        tx.commit().await?;
        if options.commons && !is_new {
            self.world.set_source_published(caller, source, true).await?;
        }
        let report = |progress| match progress {
            LoadProgress::Placing { done, of } => Stage::PLACING.report(reporter, done, of),
            LoadProgress::Indexing { done, of } => Stage::INDEXING.report(reporter, done, of),
        };
        self.world.load(layer, source.into(), file.placed, report).await?;

        let placing = placing::Placing {
            layer,
            source,
            may_know_names: !is_new || file.has_pairs,
            resolve: !options.no_resolve,
        };
        let mut notes = file.notes;
        notes.extend(self.place_names(placing, file.unplaced, reporter).await?);
        let (addresses, names) = counting.await.map_err(scratch_failed)?.map_err(scratch_failed)?;
        let imported = Imported { source, addresses, names, skipped: file.skipped, notes };
        self.summarise(source, &imported.to_string()).await?;
        Ok(imported)
    }
}
