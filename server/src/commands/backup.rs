//! `backup` and `restore`. A backup is an SQLite file, so an old one opens through the migrations.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use store::{Db, Location, settings};
use tempfile::{TempDir, TempPath};

use crate::commands::progress::waiting;
use crate::options::Storage;

/// The setting that only a backup has. It holds the text of `subs.txt`.
const SUBSCRIPTIONS: &str = "backup_subscriptions";

#[derive(clap::Args)]
pub struct Backup {
    /// The file to write, which must not exist yet
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

#[derive(clap::Args)]
pub struct Restore {
    /// A file that `backup` wrote
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let name = self.file.display();
        ensure!(!self.file.exists(), "{name} exists already; give the backup a new name");
        let (db, record) =
            (self.storage.open().await?, self.storage.folder()?.join(callbacks::FILE_NAME));
        ensure!(
            store::sql("SELECT 1 FROM accounts LIMIT 1").optional::<i64>(&db).await?.is_some(),
            "there is nothing to back up; check --data or --database-url"
        );
        let subscriptions = if record.exists() { fs::read(&record)? } else { Vec::new() };
        let (_scratch, draft) = draft_in(std::path::absolute(&self.file)?.parent())
            .with_context(|| format!("cannot write {name}"))?;

        let snapshot = waiting("Copying", db.snapshot(&draft)).await?;
        let mut tx = snapshot.begin().await?;
        settings::set(&mut tx, SUBSCRIPTIONS, String::from_utf8_lossy(&subscriptions)).await?;
        tx.commit().await?;
        snapshot.close().await;
        draft.persist_noclobber(&self.file).with_context(|| format!("cannot write {name}"))?;
        eprintln!("Wrote {name}. It holds keys and tokens, so keep it private.");
        Ok(())
    }
}

impl Restore {
    pub async fn run(self) -> Result<()> {
        let (name, folder) = (self.file.display(), self.storage.folder()?);
        // Opening upgrades a backup, so that is done to a copy.
        let (_scratch, copy) = draft_in(Some(&folder))?;
        let mut original = File::open(&self.file).with_context(|| format!("cannot read {name}"))?;
        std::io::copy(&mut original, &mut File::create(&copy)?)?;
        let snapshot = Db::open(&Location::Sqlite(copy.to_path_buf())).await;
        let snapshot = snapshot.with_context(|| format!("cannot restore {name}"))?;
        let subscriptions: Option<String> = settings::get(&snapshot, SUBSCRIPTIONS).await?;
        let subscriptions =
            subscriptions.with_context(|| format!("{name} is not a Cyberscape backup"))?;

        let db = self.storage.open().await?;
        let mut tx = waiting("Copying", db.restore(&snapshot)).await?;
        settings::remove(&mut tx, SUBSCRIPTIONS).await?;
        if !subscriptions.is_empty() {
            let record = folder.join(callbacks::FILE_NAME);
            // It is there already when the same folder moves to another database.
            if fs::read(&record).ok().as_deref() != Some(subscriptions.as_bytes()) {
                let mut file = File::create_new(&record)
                    .with_context(|| format!("cannot write {}", record.display()))?;
                file.write_all(subscriptions.as_bytes())?;
                file.sync_all()?;
            }
        }
        tx.commit().await?;
        db.close().await;
        snapshot.close().await;
        eprintln!("Restored {name}.");
        Ok(())
    }
}

/// An empty file that only this user can read, in a folder that takes SQLite's side files with it.
fn draft_in(folder: Option<&Path>) -> Result<(TempDir, TempPath)> {
    let scratch = tempfile::tempdir_in(folder.context("it is not a file's name")?)?;
    let draft = tempfile::NamedTempFile::new_in(&scratch)?.into_temp_path();
    Ok((scratch, draft))
}
