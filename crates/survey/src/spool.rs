//! A folder whose files are imported, then archived or deleted.
//!
//! A file leaves only after its import has ended, and importing it again adds nothing. So a crash
//! at any point neither loses nor doubles it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::survey::ImportOptions;
use model::{Caller, Problem};

use crate::import::STILL_WRITTEN;
use crate::{Import, Imported, Reporter, Survey};

/// A file that changed less than this long ago is still being written.
const SETTLED_AFTER: Duration = Duration::from_secs(2);
/// How long a file that ends in the middle of a record waits for the rest.
const WHOLE_AFTER: Duration = Duration::from_secs(10 * 60);
const UNFINISHED_ENDINGS: [&str; 6] =
    [".tmp", ".part", ".partial", ".crdownload", ".filepart", "~"];

pub struct Spool {
    pub folder: PathBuf,
    /// Instead of moving files that were loaded whole to `archive/`.
    pub delete: bool,
    /// The name is each file's own.
    pub options: ImportOptions,
}

pub enum Spooled {
    Loaded(Imported),
    Waiting,
    /// Moved to `failed/`, beside a file with this reason.
    SetAside(String),
}

impl Survey {
    /// Deals with the files that are there now, as the owner. An error leaves the rest for later.
    pub async fn read_spool(
        &self,
        spool: &Spool,
        reporter: &Reporter,
    ) -> Result<Vec<(String, Spooled)>, Problem> {
        let unusable = |error: io::Error| {
            Problem::Unavailable(format!(
                "The spool folder {} cannot be used: {error}.",
                spool.folder.display()
            ))
        };
        let lock = open_lock(&spool.folder.join(".lock")).map_err(unusable)?;
        if lock.try_lock().is_err() {
            return Err(Problem::Conflict("Another process is reading the spool folder.".into()));
        }
        let files = waiting_in(&spool.folder).map_err(unusable)?;
        if files.iter().any(|path| age(path) < SETTLED_AFTER) {
            tokio::time::sleep(SETTLED_AFTER).await;
        }
        let mut outcomes = Vec::new();
        for path in files.into_iter().filter(|path| path.exists()) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let outcome = self.load_spooled(spool, &path, &name, reporter).await?;
            put_away(spool, &path, &name, &outcome).map_err(unusable)?;
            outcomes.push((name, outcome));
        }
        Ok(outcomes)
    }

    async fn load_spooled(
        &self,
        spool: &Spool,
        path: &Path,
        name: &str,
        reporter: &Reporter,
    ) -> Result<Spooled, Problem> {
        let (age, before) = (age(path), stamp(path));
        if age < SETTLED_AFTER {
            return Ok(Spooled::Waiting);
        }
        let options = ImportOptions { name: name.into(), ..spool.options.clone() };
        let import = Import { must_be_whole: age < WHOLE_AFTER, ..Import::new(path, options) };
        let outcome =
            self.import(&Caller::Account(self.accounts.owner().await?), import, reporter).await;
        Ok(match outcome {
            _ if stamp(path) != before => Spooled::Waiting,
            Ok(imported) => Spooled::Loaded(imported),
            Err(Problem::Conflict(why)) if why == STILL_WRITTEN => Spooled::Waiting,
            Err(Problem::Invalid { .. })
                if age < WHOLE_AFTER && before.is_some_and(|(size, _)| size == 0) =>
            {
                Spooled::Waiting
            }
            Err(Problem::Invalid { message, .. }) => Spooled::SetAside(message),
            Err(problem) => return Err(problem),
        })
    }

    /// Reads the folder again and again, until it is dropped.
    pub async fn follow_spool(self, spool: Spool) {
        let mut last_trouble = None;
        loop {
            let outcomes = self.read_spool(&spool, &Reporter::default()).await;
            if let Some(error) =
                outcomes.as_ref().err().filter(|error| Some(*error) != last_trouble.as_ref())
            {
                tracing::warn!(%error, "the spool folder waits");
            }
            last_trouble = outcomes.as_ref().err().cloned();
            for (file, outcome) in outcomes.unwrap_or_default() {
                match outcome {
                    Spooled::Loaded(imported) => tracing::info!(file, "{imported}"),
                    Spooled::SetAside(reason) => tracing::warn!(file, reason, "set aside"),
                    Spooled::Waiting => {}
                }
            }
            tokio::time::sleep(SETTLED_AFTER / 2).await;
        }
    }
}

/// Whoever drops files could have put a link there, so nothing is made or emptied through one.
fn open_lock(path: &Path) -> io::Result<File> {
    File::create_new(path).or_else(|_| File::options().append(true).open(path))
}

fn waiting_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_unfinished =
            name.starts_with('.') || UNFINISHED_ENDINGS.iter().any(|end| name.ends_with(end));
        // A link could name a file that whoever drops it may not read.
        files.extend((entry.file_type()?.is_file() && !is_unfinished).then(|| entry.path()));
    }
    files.sort();
    Ok(files)
}

fn stamp(path: &Path) -> Option<(u64, std::time::SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// A time in the future, from another machine's clock, counts by its distance too.
fn age(path: &Path) -> Duration {
    stamp(path)
        .map(|(_, at)| at.elapsed().unwrap_or_else(|ahead| ahead.duration()))
        .unwrap_or_default()
}

fn put_away(spool: &Spool, path: &Path, name: &str, outcome: &Spooled) -> io::Result<()> {
    let (folder, reason) = match outcome {
        Spooled::Waiting => return Ok(()),
        Spooled::Loaded(imported) if spool.delete && imported.skipped == 0 => {
            return fs::remove_file(path);
        }
        Spooled::Loaded(_) => (spool.folder.join("archive"), None),
        Spooled::SetAside(reason) => (spool.folder.join("failed"), Some(reason)),
    };
    fs::create_dir_all(&folder)?;
    let numbered = (2..u32::MAX).map(|number| format!("{name}.{number}"));
    let free =
        [name.to_owned()].into_iter().chain(numbered).find(|name| !folder.join(name).exists());
    let free = free.ok_or(io::ErrorKind::AlreadyExists)?;
    if let Some(reason) = reason {
        let beside = folder.join(format!("{free}.reason.txt"));
        _ = fs::remove_file(&beside);
        writeln!(File::create_new(beside)?, "{reason}")?;
    }
    fs::rename(path, folder.join(free))
}
