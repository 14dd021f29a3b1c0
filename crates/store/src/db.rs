//! Opening a database, and hearing that someone has written to it.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, PgPool, SqlitePool};
use tokio::sync::{broadcast, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::events::LiveFeed;
use crate::sqlite_writer::Writer;
use crate::{Error, Result, Tx, migrate, roster, sql};

pub(crate) const WAKE_CHANNEL: &str = "cyberscape";
/// How long a write waits for another process's transaction on the same SQLite file.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);
/// Short, because a page waits this long to learn that PostgreSQL is down.
const POSTGRES_CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// PostgreSQL ends a transaction that idles this long, so a frozen process holds no lock for ever.
const IDLE_TRANSACTION_TIMEOUT: &str = "15s";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PgConnectOptions>),
}

impl FromStr for Location {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(Box::new(url.parse()?))),
            Some(("sqlite", _)) => {
                Ok(Self::Sqlite(url.parse::<SqliteConnectOptions>()?.get_filename().into()))
            }
            _ => Err(Error::Open("its URL must start with postgres:// or sqlite:".into())),
        }
    }
}

impl Location {
    /// The machine that it is on, unless it is a file or a Unix socket.
    pub fn host(&self) -> Option<&str> {
        let Self::Postgres(options) = self else { return None };
        Some(options.get_host())
            .filter(|host| options.get_socket().is_none() && !host.starts_with('/'))
    }

    /// Connects to this address, whatever the host's name comes to mean. Not if the certificate is
    /// checked against that name, which then does the same job.
    pub fn pin(&mut self, address: std::net::IpAddr) {
        if let Self::Postgres(options) = self
            && !matches!(options.get_ssl_mode(), sqlx::postgres::PgSslMode::VerifyFull)
        {
            **options = options.clone().host(&address.to_string());
        }
    }
}

pub(crate) enum Pool {
    Sqlite { readers: SqlitePool, writer: Writer },
    Postgres(PgPool),
}

/// A handle on the database, cheap to clone.
#[derive(Clone)]
pub struct Db(Arc<Shared>);

struct Shared {
    pool: Pool,
    wake: watch::Sender<()>,
    feed: LiveFeed,
    roster_news: broadcast::Sender<Arc<str>>,
    _listener: Option<AbortOnDropHandle<()>>,
}

impl Db {
    /// Connects and brings the schema up to date.
    #[inline(never)]
    pub fn open(location: &Location) -> BoxFuture<'_, Result<Self>> {
        Box::pin(async {
            let db = Self::connect(location).await?;
            db.migrate().await?;
            Ok(db)
        })
    }

    /// Succeeds even while PostgreSQL is down; [`Db::migrate`] must succeed before the first use.
    pub async fn connect(location: &Location) -> Result<Self> {
        let (wake, roster_news) = (watch::Sender::new(()), broadcast::Sender::new(1024));
        let (pool, listener) = match location {
            Location::Sqlite(path) => {
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .busy_timeout(BUSY_TIMEOUT)
                    .statement_cache_capacity(200)
                    .disable_statement_logging();
                let turn = migrate::take_turn(path).await?;
                let mut connection = (options.clone().create_if_missing(true))
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Full)
                    .pragma("journal_size_limit", "8388608")
                    .pragma("temp_store", "memory")
                    .connect()
                    .await?;
                migrate::sqlite(&mut connection).await?;
                drop(turn);
                // Every commit empties a reader's cache, and the system's lies behind it.
                let options = options.pragma("cache_size", "-512");
                let readers = SqlitePoolOptions::new()
                    .max_connections(4)
                    .test_before_acquire(false)
                    .connect_lazy_with(options.row_buffer_size(1024).read_only(true));
                (Pool::Sqlite { readers, writer: Writer::start(connection, wake.clone()) }, None)
            }
            Location::Postgres(options) => {
                // Compiling a statement takes longer than any of ours runs.
                let options = (options.clone()).options([
                    ("idle_in_transaction_session_timeout", IDLE_TRANSACTION_TIMEOUT),
                    ("jit", "off"),
                ]);
                let pool = PgPoolOptions::new()
                    .max_connections(16)
                    .acquire_timeout(POSTGRES_CONNECT_TIMEOUT)
                    .connect_lazy_with(options.disable_statement_logging());
                let listener =
                    tokio::spawn(listen(pool.clone(), wake.clone(), roster_news.clone()));
                (Pool::Postgres(pool), Some(AbortOnDropHandle::new(listener)))
            }
        };
        Ok(Self(Arc::new(Shared {
            pool,
            wake,
            feed: LiveFeed::default(),
            roster_news,
            _listener: listener,
        })))
    }

    /// Someone else's database, as it is. Nothing can be written through this handle.
    pub async fn read_only(location: &Location) -> Result<Self> {
        let pool = match location {
            Location::Sqlite(path) => {
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .read_only(true)
                    .row_buffer_size(1024);
                Pool::Sqlite {
                    readers: SqlitePool::connect_with(options.disable_statement_logging()).await?,
                    writer: Writer::closed(),
                }
            }
            Location::Postgres(options) => {
                let options = options.clone().options([
                    ("default_transaction_read_only", "on"),
                    ("statement_timeout", "120s"),
                ]);
                let pool = PgPoolOptions::new().acquire_timeout(POSTGRES_CONNECT_TIMEOUT);
                Pool::Postgres(pool.connect_with(options.disable_statement_logging()).await?)
            }
        };
        Ok(Self(Arc::new(Shared {
            pool,
            wake: watch::Sender::new(()),
            feed: LiveFeed::default(),
            roster_news: broadcast::Sender::new(1),
            _listener: None,
        })))
    }

    pub async fn migrate(&self) -> Result<()> {
        match self.pool() {
            Pool::Sqlite { .. } => Ok(()),
            Pool::Postgres(pool) => migrate::postgres(pool).await,
        }
    }

    /// On SQLite there is one writer: a task that holds a transaction must not begin another,
    /// nor wait for the network.
    #[inline(never)]
    pub fn begin(&self) -> BoxFuture<'_, Result<Tx>> {
        Tx::begin(self).boxed()
    }

    pub fn dialect(&self) -> Dialect {
        match self.pool() {
            Pool::Sqlite { .. } => Dialect::Sqlite,
            Pool::Postgres(_) => Dialect::Postgres,
        }
    }

    /// Changes after a commit, by any process, that logged an event or called [`Tx::wake`].
    /// It may also change without one.
    pub fn wakeups(&self) -> watch::Receiver<()> {
        self.0.wake.subscribe()
    }

    pub async fn size_bytes(&self) -> Result<u64> {
        let size = match self.dialect() {
            Dialect::Sqlite => {
                "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
            }
            Dialect::Postgres => "SELECT pg_database_size(current_database())",
        };
        sql(size).one(self).await
    }

    /// Waits for writes in progress. On SQLite it also folds the log into the database file.
    pub async fn close(&self) {
        match self.pool() {
            Pool::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Pool::Postgres(pool) => pool.close().await,
        }
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn feed(&self) -> &LiveFeed {
        &self.0.feed
    }

    pub(crate) fn roster_news(&self) -> broadcast::Receiver<Arc<str>> {
        self.0.roster_news.subscribe()
    }

    pub(crate) fn wake_this_process(&self) {
        self.0.wake.send_replace(());
    }
}

async fn listen(pool: PgPool, wake: watch::Sender<()>, roster_news: broadcast::Sender<Arc<str>>) {
    while !pool.is_closed() {
        if let Ok(mut listener) = PgListener::connect_with(&pool).await
            && listener.listen_all([WAKE_CHANNEL, roster::CHANNEL]).await.is_ok()
        {
            // Wakes on connecting too: notifications sent meanwhile are gone.
            wake.send_replace(());
            while let Ok(heard) = listener.try_recv().await {
                match heard.filter(|heard| heard.channel() == roster::CHANNEL) {
                    Some(news) => _ = roster_news.send(news.payload().into()),
                    None => wake.send_replace(()),
                }
            }
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}
