//! Applies the embedded migrations, and refuses data from a newer release.

use std::fs::File;
use std::path::Path;

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AssertSqlSafe, PgPool, SqlSafeStr, SqliteConnection};

use crate::{Error, Result};

#[derive(rust_embed::Embed)]
#[folder = "../../migrations"]
struct Files;

/// Files are named `FOLDER/VERSION_what.sql`.
fn migrator(folder: &str) -> Migrator {
    let read = |path: &str| {
        let (version, name) = path.strip_prefix(folder)?.split_once('_')?;
        // Git on Windows may change line ends, which would change the recorded checksum.
        let text = String::from_utf8_lossy(&Files::get(path)?.data).replace('\r', "");
        let (name, text) = (name.to_owned().into(), AssertSqlSafe(text).into_sql_str());
        Some(Migration::new(version.parse().ok()?, name, MigrationType::Simple, text, false))
    };
    Migrator::with_migrations(Files::iter().filter_map(|path| read(&path)).collect())
}

/// sqlx locks PostgreSQL while it migrates, but not SQLite. The turn lasts until it is dropped.
pub(crate) async fn take_turn(database: &Path) -> Result<File> {
    let path = database.with_extension("lock");
    let lock = move || {
        let file = File::create(&path).and_then(|file| file.lock().map(|()| file));
        file.map_err(|error| Error::Open(format!("{}: {error}", path.display())))
    };
    tokio::task::spawn_blocking(lock).await.map_err(|_| Error::Closed)?
}

pub(crate) async fn sqlite(connection: &mut SqliteConnection) -> Result<()> {
    migrator("sqlite/").run_direct(None, connection, false).await.map_err(explain)
}

pub(crate) async fn postgres(pool: &PgPool) -> Result<()> {
    // Detached, so that a failure cannot leave its lock on a pooled connection.
    let mut connection = pool.acquire().await?.detach();
    migrator("postgres/").run_direct(None, &mut connection, false).await.map_err(explain)
}

fn explain(error: MigrateError) -> Error {
    match error {
        MigrateError::VersionMissing(_) => Error::NewerFormat,
        MigrateError::Execute(error) => error.into(),
        error => Error::Open(error.to_string()),
    }
}
