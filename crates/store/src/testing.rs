//! Fresh databases for tests: SQLite in a scratch folder, and a real PostgreSQL server that the
//! test process starts once and that ends with it.

use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::{Db, Dialect, Location};

/// Turns each `async fn name(db: Db)` into the tests `name::sqlite` and `name::postgres`.
#[macro_export]
macro_rules! on_both_databases {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::testing::Scratch;

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                let scratch = Scratch::new($crate::Dialect::Sqlite).await;
                super::$name(scratch.open().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                let scratch = Scratch::new($crate::Dialect::Postgres).await;
                super::$name(scratch.open().await).await;
            }
        }
    )+};
}

/// Waits until `done` holds, and fails the test after a minute.
pub async fn eventually(mut done: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("it never happened");
}

/// An empty database, and a folder that is removed when this is dropped.
pub struct Scratch {
    pub url: String,
    pub folder: tempfile::TempDir,
}

impl Scratch {
    pub async fn new(dialect: Dialect) -> Self {
        let folder = tempfile::tempdir().expect("a scratch folder");
        let url = match dialect {
            Dialect::Sqlite => format!("sqlite:{}", folder.path().join("test.db").display()),
            Dialect::Postgres => SHARED_SERVER.create_database().await,
        };
        Self { url, folder }
    }

    /// Each call stands for another process using the same database.
    pub async fn open(&self) -> Db {
        let location: Location = self.url.parse().expect("a database URL");
        Db::open(&location).await.expect("the test database opens")
    }
}

static SHARED_SERVER: LazyLock<PostgresServer> = LazyLock::new(PostgresServer::start);

/// Crashes and starts again at each line of input, and runs until that closes, which also happens
/// if the test process is killed.
const SUPERVISE: &str = r#"
    initdb -D "$1/data" -U postgres -A trust -E UTF8 --no-locale --no-sync >/dev/null || exit
    start() { postgres -D "$1/data" -k "$1" -h '' -F -N 200 2>"$1/log" & }
    start "$1"
    while read -r _; do kill -QUIT $!; wait; sleep 1; start "$1"; done
    kill -QUIT $!; wait; rm -rf "$1""#;

/// Listens on a Unix socket only. Dropping it stops the server.
pub struct PostgresServer {
    folder: PathBuf,
    databases: AtomicU32,
    supervisor: Child,
}

impl PostgresServer {
    pub fn start() -> Self {
        const NOBODY: u32 = 65534;
        let folder = tempfile::tempdir().expect("a scratch folder").keep();
        let mut command = Command::new("sh");
        // PostgreSQL refuses to run as root.
        if folder.metadata().is_ok_and(|metadata| metadata.uid() == 0) {
            std::os::unix::fs::chown(&folder, Some(NOBODY), None)
                .expect("root can give a folder away");
            command.uid(NOBODY).gid(NOBODY);
        }
        command.args(["-c", SUPERVISE, "sh"]).arg(&folder).current_dir(&folder);
        let supervisor =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().expect("sh runs");
        Self { folder, databases: AtomicU32::new(0), supervisor }
    }

    /// Ends the server with no checkpoint, and starts it again a second later.
    pub fn crash_and_restart(&mut self) {
        let input = self.supervisor.stdin.as_mut().expect("its input is a pipe");
        writeln!(input).expect("the supervisor is running");
    }

    /// Returns the new database's URL.
    pub async fn create_database(&self) -> String {
        let url = |name: &str| {
            format!("postgres://postgres@localhost/{name}?host={}", self.folder.display())
        };
        let started = Instant::now();
        let mut connection = loop {
            match PgConnection::connect(&url("postgres")).await {
                Ok(connection) => break connection,
                Err(error) if started.elapsed() > Duration::from_secs(90) => {
                    panic!("PostgreSQL did not start; scripts/test puts it on the PATH: {error}")
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        };
        let name = format!("test{}", self.databases.fetch_add(1, Ordering::Relaxed));
        let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
        connection.execute(create).await.expect("the database is created");
        url(&name)
    }
}
