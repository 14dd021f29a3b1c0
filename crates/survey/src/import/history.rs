//! Browsers' history databases. They are read from a copy, since a running browser locks its own.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use formats::{Error, Host, Sighting, Sink};
use futures::TryStreamExt;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, Row};

const LARGEST_BYTES: u64 = 4 << 30;

/// The table that marks a browser, and its URLs with their visits and the last one's time in ms.
const BROWSERS: [(&str, &str); 3] = [
    ("moz_places", "SELECT url, visit_count, last_visit_date / 1000 FROM moz_places"),
    // Microseconds since 1601.
    ("urls", "SELECT url, visit_count, last_visit_time / 1000 - 11644473600000 FROM urls"),
    ("history_items", "SELECT url, visit_count, NULL FROM history_items"),
];

pub(super) fn read(database: impl Read, original: &Path, sink: &mut dyn Sink) -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("history");
    let size = io::copy(&mut database.take(LARGEST_BYTES + 1), &mut File::create(&copy)?)?;
    if size > LARGEST_BYTES {
        return Err(io::Error::other("a browser's history can be 4 GiB at most").into());
    }
    // The latest visits wait in the write-ahead log.
    let log = format!("{}-wal", original.display());
    if fs::symlink_metadata(&log).is_ok_and(|metadata| metadata.is_file()) {
        fs::copy(log, folder.path().join("history-wal"))?;
    } else if size < stated_size(&copy)? {
        return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the database is cut off").into());
    }
    tokio::runtime::Handle::current().block_on(read_copy(&copy, sink))
}

/// The header has the size of a page at byte 16, where 1 means 65,536, and their number at 28.
fn stated_size(database: &Path) -> io::Result<u64> {
    let (mut file, mut header) = (File::open(database)?, [0; 16]);
    file.seek(io::SeekFrom::Start(16))?;
    file.read_exact(&mut header)?;
    let [high, low, .., a, b, c, d] = header;
    let page_bytes = u64::from(high) << 8 | u64::from(low) << 16;
    Ok(page_bytes * u64::from(u32::from_be_bytes([a, b, c, d])))
}

async fn read_copy(path: &Path, sink: &mut dyn Sink) -> Result<(), Error> {
    let damaged = |error: sqlx::Error| io::Error::other(error);
    let options = SqliteConnectOptions::new().filename(path).pragma("trusted_schema", "off");
    let mut connection = options.disable_statement_logging().connect().await.map_err(damaged)?;
    // Not views, which could compute without end.
    let tables =
        sqlx::query_scalar("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    let tables: Vec<String> = tables.fetch_all(&mut connection).await.map_err(damaged)?;
    let browser = BROWSERS.into_iter().find(|(table, _)| tables.iter().any(|name| name == table));
    let (table, query) = browser.ok_or(Error::UnknownFormat)?;
    // Browsers drop their oldest visits, so only the kind of browser says which history this is.
    sink.grows_from(table);
    let (mut rows, mut number) = (sqlx::query(query).fetch(&mut connection), 0);
    while let Some(row) = rows.try_next().await.map_err(damaged)? {
        number += 1;
        let Some(host) = row.try_get::<&str, _>(0).ok().and_then(Host::of_url) else { continue };
        let [visits, at_ms] =
            [1usize, 2].map(|column| row.try_get::<i64, _>(column).ok().filter(|value| *value > 0));
        sink.see(
            number,
            Sighting { hits: visits.unwrap_or(0).unsigned_abs(), at_ms, ..host.sighting() },
        )?;
    }
    drop(rows);
    Ok(connection.close().await.map_err(damaged)?)
}
