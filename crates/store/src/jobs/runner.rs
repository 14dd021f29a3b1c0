//! Claims jobs under a lease and runs them. Every write by a job is fenced by its lease number,
//! so a worker that was frozen past its lease records nothing when it wakes.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use model::id::{AccountId, JobId};
use model::job::{Job, JobState, Progress};
use model::{Event, Problem, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::COLUMNS;
use crate::{Db, Error, Json, Named, Result, Row, Tx, sql, sql_built};

const LEASE: Duration = Duration::from_secs(8);
const RENEW_EVERY: Duration = Duration::from_secs(1);
/// Starts without a checkpoint in between, so that a job which crashes its process gives up.
const MAX_ATTEMPTS: u32 = 8;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Tried again later, from the last checkpoint.
    #[error("{0}")]
    Temporary(String),
    #[error("{0}")]
    Final(String),
    #[error("the job was paused, cancelled or taken over")]
    LeaseLost,
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Unavailable(message) => Self::Temporary(message),
            problem => Self::Final(problem.to_string()),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Problem::from(error).into()
    }
}

/// A claimed job, as its handler sees it.
#[derive(Clone)]
pub struct Lease {
    pub id: JobId,
    pub account: AccountId,
    number: i64,
    attempts: u32,
    params: String,
    checkpoint: Option<String>,
}

impl Lease {
    /// Claims a job that `tx` has locked or made. A command that takes its own job then calls `hold`.
    pub async fn take(tx: &mut Tx, id: JobId) -> Result<Self> {
        let claim = sql_built(format!(
            "UPDATE jobs SET state = 'running', lease = lease + 1, attempts = attempts + 1, run_at = $2
             WHERE id = $1 RETURNING {COLUMNS}, account_id, lease, attempts, params, checkpoint"
        ));
        let row: Row = claim.bind(id).bind(Timestamp::now() + LEASE).one(&mut *tx).await?;
        let lease = Self {
            id,
            account: row.get("account_id")?,
            number: row.get("lease")?,
            attempts: row.get("attempts")?,
            params: row.get("params")?,
            checkpoint: row.get("checkpoint")?,
        };
        tx.emit(lease.account, Event::JobUpdated { job: crate::FromRow::from_row(row)? });
        Ok(lease)
    }

    /// Does the job's work in this task, as a [`Runner`] would, and records how it ended.
    pub async fn hold(self, db: &Db, handling: impl Future<Output = Result<(), Failure>>) {
        work(db.clone(), handling, self, CancellationToken::new()).await;
    }

    pub fn params<T: DeserializeOwned>(&self) -> Result<T> {
        parse(&self.params)
    }

    /// What an earlier run saved last, if there was one.
    pub fn checkpoint<T: DeserializeOwned>(&self) -> Result<Option<T>> {
        self.checkpoint.as_deref().map(parse).transpose()
    }

    /// Call this in the transaction that stores the work, so that none is lost or done twice.
    /// Each call logs an event: about one a second is plenty.
    pub async fn save(
        &self,
        tx: &mut Tx,
        checkpoint: impl Serialize,
        progress: &Progress,
    ) -> Result<(), Failure> {
        let job = sql_built(format!(
            "UPDATE jobs SET checkpoint = $3, progress = $4, attempts = 0, run_at = $5
             WHERE id = $1 AND lease = $2 RETURNING {COLUMNS}"
        ))
        .bind(self.id)
        .bind(self.number)
        .bind(Json(checkpoint))
        .bind(Json(progress))
        .bind(Timestamp::now() + LEASE)
        .optional(&mut *tx)
        .await?;
        tx.emit(self.account, Event::JobUpdated { job: job.ok_or(Failure::LeaseLost)? });
        Ok(())
    }

    /// Returns when the lease is lost.
    async fn keep(&self, db: &Db) {
        loop {
            tokio::time::sleep(RENEW_EVERY).await;
            let renew = sql("UPDATE jobs SET run_at = $3 WHERE id = $1 AND lease = $2");
            let renew = renew.bind(self.id).bind(self.number).bind(Timestamp::now() + LEASE);
            if let Ok(0) = renew.commit(db).await {
                return;
            }
        }
    }

    async fn end(
        &self,
        db: &Db,
        state: JobState,
        delay: Duration,
        note: Option<String>,
    ) -> Result<()> {
        let mut tx = db.begin().await?;
        let job: Option<Job> = sql_built(format!(
            "UPDATE jobs SET state = $3, run_at = $4, lease = lease + 1
             WHERE id = $1 AND lease = $2 RETURNING {COLUMNS}"
        ))
        .bind(self.id)
        .bind(self.number)
        .bind(Named(state))
        .bind(Timestamp::now() + delay)
        .optional(&mut tx)
        .await?;
        let Some(mut job) = job else { return Ok(()) };
        if let Some(note) = note {
            job.progress.note = note;
            let update = sql("UPDATE jobs SET progress = $2 WHERE id = $1");
            update.bind(self.id).bind(Json(&job.progress)).execute(&mut tx).await?;
        }
        tx.emit(self.account, Event::JobUpdated { job });
        tx.commit().await
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Corrupt(error.to_string()))
}

type Handler = Arc<dyn Fn(Lease) -> BoxFuture<'static, Result<(), Failure>> + Send + Sync>;

/// Runs the jobs of one kind. A handler is dropped, at any await, when its job must stop.
pub struct Runner {
    db: Db,
    kind: &'static str,
    at_once: usize,
    handler: Handler,
}

impl Runner {
    pub fn new<F>(
        db: &Db,
        kind: &'static str,
        at_once: usize,
        handler: impl Fn(Lease) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        Self { db: db.clone(), kind, at_once, handler: Arc::new(move |job| handler(job).boxed()) }
    }

    /// On shutdown, running jobs go back to the queue.
    pub async fn run(self, shutdown: CancellationToken) {
        let mut wakeups = self.db.wakeups();
        let mut running = JoinSet::new();
        while !shutdown.is_cancelled() {
            while running.len() < self.at_once {
                let claimed = self.claim().await.unwrap_or_else(|error| {
                    tracing::warn!(%error, kind = self.kind, "cannot look for jobs");
                    None
                });
                let Some(lease) = claimed else { break };
                let handling = (self.handler)(lease.clone());
                running.spawn(work(self.db.clone(), handling, lease, shutdown.clone()));
            }
            tokio::select! {
                // Wake-ups come with every event, far more often than jobs do.
                _ = async { tokio::time::sleep(RENEW_EVERY / 10).await; wakeups.changed().await } => {}
                Some(_) = running.join_next() => {}
                () = tokio::time::sleep(RENEW_EVERY) => {}
                () = shutdown.cancelled() => {}
            }
        }
        running.join_all().await;
    }

    /// `run_at` is when a queued job may start, and when a running job's lease ends.
    async fn claim(&self) -> Result<Option<Lease>> {
        const DUE: &str = "SELECT id FROM jobs
            WHERE kind = $1 AND state IN ('queued', 'running') AND run_at <= $2
            ORDER BY run_at LIMIT 1";
        let now = Timestamp::now();
        if sql(DUE).bind(self.kind).bind(now).optional::<JobId>(&self.db).await?.is_none() {
            return Ok(None);
        }
        let mut tx = self.db.begin().await?;
        let due = sql_built(format!("{DUE} {}", tx.skip_locked())).bind(self.kind).bind(now);
        let Some(id) = due.optional(&mut tx).await? else { return Ok(None) };
        let lease = Lease::take(&mut tx, id).await?;
        tx.commit().await?;
        Ok(Some(lease))
    }
}

async fn work(
    db: Db,
    handling: impl Future<Output = Result<(), Failure>>,
    lease: Lease,
    shutdown: CancellationToken,
) {
    let outcome = if lease.attempts > MAX_ATTEMPTS {
        Some(Err(Failure::Final("The job was interrupted too many times.".into())))
    } else {
        let crashed = |_| Err(Failure::Final("The job crashed. The log has the cause.".into()));
        let handling = AssertUnwindSafe(handling).catch_unwind();
        tokio::select! {
            outcome = handling => Some(outcome.unwrap_or_else(crashed)),
            () = lease.keep(&db) => return,
            () = shutdown.cancelled() => None,
        }
    };
    let (state, delay, note) = match outcome {
        None => (JobState::Queued, Duration::ZERO, None),
        Some(Ok(())) => (JobState::Done, Duration::ZERO, None),
        Some(Err(Failure::LeaseLost)) => return,
        Some(Err(Failure::Temporary(why))) if lease.attempts < MAX_ATTEMPTS => {
            (JobState::Queued, Duration::from_secs(1 << (lease.attempts - 1)), Some(why))
        }
        Some(Err(failure)) => (JobState::Failed, Duration::ZERO, Some(failure.to_string())),
    };
    if let Err(error) = lease.end(&db, state, delay, note).await {
        tracing::warn!(%error, job = %lease.id, "cannot end the job; it will resume");
    }
}
