//! Long work as rows: a job has progress, resumes from its checkpoint after a crash, and can be
//! paused or cancelled. This module is the table as people see it; `runner` does the work.

mod runner;

use std::time::Duration;

use model::id::{AccountId, JobId};
use model::job::{Job, JobAction, JobState, Progress};
use model::{Caller, Event, Listing, Paging, Problem, Timestamp};
pub use runner::{Failure, Lease, Runner};
use serde::Serialize;

use crate::{Db, FromRow, Json, Named, Result, Row, Tx, sql, sql_built};

const COLUMNS: &str = "id, kind, title, state, progress, created_at";

impl FromRow for Job {
    fn from_row(row: Row) -> Result<Self> {
        let (id, kind, title, Named(state), Json(progress), created_at) = FromRow::from_row(row)?;
        Ok(Self { id, kind, title, state, progress, created_at })
    }
}

/// The job starts if, and when, the transaction commits.
pub async fn enqueue(
    tx: &mut Tx,
    account: AccountId,
    kind: &str,
    title: &str,
    params: impl Serialize,
) -> Result<Job> {
    let job: Job = sql_built(format!(
        "INSERT INTO jobs (account_id, kind, title, params, state, progress, created_at, run_at)
         VALUES ($1, $2, $3, $4, 'queued', $5, $6, $6) RETURNING {COLUMNS}"
    ))
    .bind(account)
    .bind(kind)
    .bind(title)
    .bind(Json(params))
    .bind(Json(Progress::default()))
    .bind(Timestamp::now())
    .one(&mut *tx)
    .await?;
    tx.emit(account, Event::JobUpdated { job: job.clone() });
    Ok(job)
}

pub async fn get(db: &Db, caller: &Caller, id: JobId) -> Result<Job, Problem> {
    let query = sql_built(format!("SELECT {COLUMNS} FROM jobs WHERE id = $1 AND account_id = $2"));
    let job = query.bind(id).bind(caller.person()?.id).optional(db).await?;
    job.ok_or_else(|| Problem::not_found("job"))
}

/// Newest first, of one kind or of all.
pub async fn list(
    db: &Db,
    caller: &Caller,
    kind: Option<&str>,
    paging: Paging,
) -> Result<Listing<Job>, Problem> {
    let jobs = sql_built(format!(
        "SELECT {COLUMNS} FROM jobs WHERE account_id = $1 AND id < $2 AND kind = COALESCE($3, kind)
         ORDER BY id DESC LIMIT $4"
    ))
    .bind(caller.person()?.id)
    .bind(paging.below())
    .bind(kind)
    .bind(paging.rows_to_read())
    .all(db)
    .await?;
    Ok(paging.listing(jobs, |job: &Job| job.id.0))
}

/// A running job loses its lease at once, so nothing that it does afterwards is recorded.
pub async fn control(
    db: &Db,
    caller: &Caller,
    id: JobId,
    action: JobAction,
) -> Result<Job, Problem> {
    use JobState::{Cancelled, Failed, Paused, Queued, Running};
    let (from, to): (&[JobState], _) = match action {
        JobAction::Pause => (&[Queued, Running], Paused),
        JobAction::Resume => (&[Paused, Failed], Queued),
        JobAction::Cancel => (&[Queued, Running, Paused], Cancelled),
    };
    let job = get(db, caller, id).await?;
    let mut tx = db.begin().await?;
    let changed = sql("UPDATE jobs SET state = $1, lease = lease + 1, attempts = 0, run_at = $2
             WHERE id = $3 AND state IN ($rows)")
    .bind(Named(to))
    .bind(Timestamp::now())
    .bind(id)
    .rows(from.iter().map(|state| (Named(state),)))
    .execute(&mut tx)
    .await?;
    if changed == 0 {
        let state = format!("{:?}", job.state).to_lowercase();
        return Err(Problem::Conflict(format!("That cannot be done to a job that is {state}.")));
    }
    let job = Job { state: to, ..job };
    tx.emit(caller.person()?.id, Event::JobUpdated { job: job.clone() });
    tx.commit().await?;
    Ok(job)
}

/// How many jobs, of all accounts, are queued or running.
pub async fn count_under_way(db: &Db) -> Result<u64> {
    sql("SELECT COUNT(*) FROM jobs WHERE state IN ('queued', 'running')").one(db).await
}

/// Frees the jobs that would wait longer than any lease or retry lasts. See [`crate::clock`].
pub async fn mend_times(db: &Db) -> Result<()> {
    const LONGEST_WAIT: Duration = Duration::from_secs(3 * 60);
    let now = Timestamp::now();
    let free =
        sql("UPDATE jobs SET run_at = $1 WHERE state IN ('queued', 'running') AND run_at > $2");
    free.bind(now).bind(now + LONGEST_WAIT).commit(db).await.map(drop)
}
