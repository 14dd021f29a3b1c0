//! A write transaction, and the events that commit with it.

use futures::FutureExt;
use futures::future::BoxFuture;
use model::id::AccountId;
use model::{Event, Timestamp};
use sqlx::{PgConnection, Postgres, SqliteConnection, Transaction};

use crate::db::{Pool, WAKE_CHANNEL};
use crate::events::Audience;
use crate::sqlite_writer::Loan;
use crate::{Db, Dialect, Packed, ROWS_PER_STATEMENT, Result, sql};

/// Dropping it rolls back. After a failed statement, drop it: PostgreSQL accepts no more.
pub struct Tx {
    db: Db,
    inner: Inner,
    events: Vec<(Option<AccountId>, Event)>,
    wake: bool,
}

enum Inner {
    Sqlite(Loan),
    Postgres(Transaction<'static, Postgres>),
}

pub(crate) enum Connection<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

impl Tx {
    pub(crate) async fn begin(db: &Db) -> Result<Self> {
        let inner = match db.pool() {
            Pool::Sqlite { writer, .. } => Inner::Sqlite(writer.begin().await?),
            Pool::Postgres(pool) => Inner::Postgres(pool.begin().await?),
        };
        Ok(Self { db: db.clone(), inner, events: Vec::new(), wake: false })
    }

    pub fn dialect(&self) -> Dialect {
        self.db.dialect()
    }

    /// Ends a `SELECT` whose rows no other transaction may change or claim until this one ends.
    pub fn for_update(&self) -> &'static str {
        match self.dialect() {
            Dialect::Sqlite => "",
            Dialect::Postgres => "FOR UPDATE",
        }
    }

    /// Ends a `SELECT` that claims rows, passing over those that another worker is claiming.
    pub fn skip_locked(&self) -> &'static str {
        match self.dialect() {
            Dialect::Sqlite => "",
            Dialect::Postgres => "FOR UPDATE SKIP LOCKED",
        }
    }

    /// Logs the event if, and when, the transaction commits.
    pub fn emit(&mut self, audience: impl Into<Audience>, event: Event) {
        self.events.push((audience.into().account(), event));
        self.wake = true;
    }

    /// On commit, wakes every process's schedulers and job runners.
    pub fn wake(&mut self) {
        self.wake = true;
    }

    /// Returns once the writes are on disk.
    #[inline(never)]
    pub fn commit(self) -> BoxFuture<'static, Result<()>> {
        self.finish().boxed()
    }

    async fn finish(mut self) -> Result<()> {
        if self.wake && self.dialect() == Dialect::Postgres {
            sql("SELECT pg_notify($1, '')").bind(WAKE_CHANNEL).execute(&mut self).await?;
        }
        self.log_events().await?;
        match self.inner {
            Inner::Sqlite(loan) => loan.commit().await?,
            Inner::Postgres(transaction) => transaction.commit().await?,
        }
        if self.wake {
            self.db.wake_this_process();
        }
        Ok(())
    }

    async fn log_events(&mut self) -> Result<()> {
        let events = std::mem::take(&mut self.events);
        if !events.is_empty() && self.dialect() == Dialect::Postgres {
            // Numbers are drawn last, under a lock held until the commit is visible, so their
            // order is the order of commits and a reader that has seen N has missed nothing below.
            sql("SELECT pg_advisory_xact_lock(hashtext('events'))").execute(self).await?;
        }
        let now = Timestamp::now();
        for chunk in events.chunks(ROWS_PER_STATEMENT) {
            sql("INSERT INTO events (account_id, at, body) VALUES $rows")
                .rows(chunk.iter().map(|(account, event)| (*account, now, Packed(event))))
                .execute(self)
                .await?;
        }
        Ok(())
    }

    pub(crate) fn connection(&mut self) -> Connection<'_> {
        match &mut self.inner {
            Inner::Sqlite(loan) => Connection::Sqlite(loan.connection()),
            Inner::Postgres(transaction) => Connection::Postgres(transaction),
        }
    }
}
