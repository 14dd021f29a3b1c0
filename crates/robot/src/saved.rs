//! Requests kept under a name, their schedule, and their results as a text that can be watched.

use std::collections::BTreeSet;
use std::time::Duration;

use crawl::address;
use futures::future::BoxFuture;
use model::id::{AccountId, JobId, WatchId};
use model::job::Job;
use model::robot::{CrawlRequest, Finding, SavedCrawl};
use model::watch::WatchDraft;
use model::{Caller, Problem, Timestamp};
use store::{Db, Json, sql, sql_built};
use url::Url;

use crate::job::enqueue;
use crate::{Robot, results};

const LOOK_EVERY: Duration = Duration::from_secs(10);
const MOST_SAVED: u64 = 200;
const RUNS_KEPT: usize = 5;
/// The watch is also checked after every run.
const WATCH_INTERVAL_SECONDS: u32 = 3600;

fn next_run(every_minutes: u32) -> Timestamp {
    Timestamp::now() + Duration::from_secs(u64::from(every_minutes) * 60)
}

impl Robot {
    /// Replaces any of the same name.
    pub async fn save(&self, caller: &Caller, saved: SavedCrawl) -> Result<(), Problem> {
        let name = saved.name.trim();
        if !(1..=80).contains(&name.chars().count()) || name.contains(char::is_control) {
            return Err(Problem::invalid("name", "A name is 1 to 80 characters."));
        }
        if saved.every_minutes == Some(0) {
            return Err(Problem::invalid("every_minutes", "Run it at most once a minute."));
        }
        let (account, plan) = self.prepare(caller, saved.request).await?;
        let others = sql("SELECT COUNT(*) FROM saved_crawls WHERE account_id = $1 AND name <> $2");
        if others.bind(account).bind(name).one::<u64>(&self.db).await? >= MOST_SAVED {
            return Err(Problem::invalid("name", "You have 200 saved jobs. Remove one first."));
        }
        let every = saved.every_minutes;
        sql("INSERT INTO saved_crawls (account_id, name, request, every_minutes, next_run_at, notify)
             VALUES $rows ON CONFLICT (account_id, name) DO UPDATE SET request = excluded.request,
             every_minutes = excluded.every_minutes, next_run_at = excluded.next_run_at,
             notify = excluded.notify")
        .rows([(account, name, Json(&plan.request), every, every.map(next_run), saved.notify)])
        .commit(&self.db)
        .await?;
        if saved.notify { Ok(()) } else { self.stop_watching(account, caller, name).await }
    }

    pub async fn saved(&self, caller: &Caller) -> Result<Vec<SavedCrawl>, Problem> {
        let query =
            sql("SELECT name, request, every_minutes, notify, next_run_at FROM saved_crawls
             WHERE account_id = $1 ORDER BY name");
        let saved = |(name, Json(request), every_minutes, notify, next_run_at)| SavedCrawl {
            name,
            request,
            every_minutes,
            notify,
            next_run_at,
        };
        Ok(query.bind(caller.person()?.id).all(&self.db).await?.into_iter().map(saved).collect())
    }

    /// Its past runs stay.
    pub async fn forget(&self, caller: &Caller, name: &str) -> Result<(), Problem> {
        let account = caller.person()?.id;
        self.stop_watching(account, caller, name).await?;
        let delete = sql("DELETE FROM saved_crawls WHERE account_id = $1 AND name = $2");
        match delete.bind(account).bind(name).commit(&self.db).await? {
            0 => Err(Problem::not_found("saved job")),
            _ => Ok(()),
        }
    }

    pub async fn run_saved(&self, caller: &Caller, name: &str) -> Result<Job, Problem> {
        let account = caller.person()?.id;
        let query = sql("SELECT id, request FROM saved_crawls WHERE account_id = $1 AND name = $2");
        let saved = query.bind(account).bind(name).optional(&self.db).await?;
        let (id, Json(request)) = saved.ok_or_else(|| Problem::not_found("saved job"))?;
        let mut tx = self.db.begin().await?;
        let job = enqueue(&mut tx, account, name, &request, Some(id)).await?;
        tx.commit().await?;
        Ok(job)
    }

    async fn stop_watching(
        &self,
        account: AccountId,
        caller: &Caller,
        name: &str,
    ) -> Result<(), Problem> {
        let query = sql("SELECT watch_id FROM saved_crawls
             WHERE account_id = $1 AND name = $2 AND watch_id IS NOT NULL");
        if let Some(watch) = query.bind(account).bind(name).optional(&self.db).await? {
            self.watches.apply_to_one(caller, watch, model::watch::BulkAction::Remove).await?;
        }
        Ok(())
    }

    pub(crate) async fn keep_schedule(&self) {
        loop {
            if let Err(error) = self.start_due().await {
                tracing::warn!(%error, "cannot start the scheduled crawls");
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// One that is still running, or paused, misses its turn.
    async fn start_due(&self) -> Result<(), Problem> {
        const DUE: &str = "SELECT id, account_id, name, request, every_minutes FROM saved_crawls
            WHERE next_run_at <= $1";
        let now = Timestamp::now();
        if sql(DUE).bind(now).all::<i64>(&self.db).await?.is_empty() {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        let due: Vec<(i64, AccountId, String, Json<CrawlRequest>, u32)> =
            sql_built(format!("{DUE} {}", tx.skip_locked())).bind(now).all(&mut tx).await?;
        for (id, account, name, Json(request), every_minutes) in due {
            let postpone = sql("UPDATE saved_crawls SET next_run_at = $2 WHERE id = $1");
            postpone.bind(id).bind(next_run(every_minutes)).execute(&mut tx).await?;
            let unfinished = sql("SELECT COUNT(*) FROM crawls JOIN jobs ON jobs.id = job_id
                 WHERE saved_id = $1 AND state IN ('queued', 'running', 'paused')");
            if unfinished.bind(id).one::<u64>(&mut tx).await? == 0 {
                match enqueue(&mut tx, account, &name, &request, Some(id)).await {
                    Ok(_) | Err(Problem::TooManyRequests(_)) => {}
                    Err(problem) => return Err(problem),
                }
            }
        }
        Ok(tx.commit().await?)
    }

    /// Drops old runs, and has the results compared. The watch is made once there are results.
    pub(crate) async fn after_saved_run(&self, caller: &Caller, job: JobId) -> Result<(), Problem> {
        let saved: Option<(i64, String, bool, Option<WatchId>)> =
            sql("SELECT id, name, notify, watch_id FROM saved_crawls JOIN crawls ON saved_id = id
                 WHERE job_id = $1")
            .bind(job)
            .optional(&self.db)
            .await?;
        let Some((id, name, notify, watch)) = saved else { return Ok(()) };
        let prune = sql("DELETE FROM jobs WHERE id < $2
             AND id IN (SELECT job_id FROM crawls WHERE saved_id = $1) AND id NOT IN (
                 SELECT job_id FROM crawls WHERE saved_id = $1 ORDER BY job_id DESC LIMIT $3)");
        prune.bind(id).bind(job).bind(RUNS_KEPT).commit(&self.db).await?;
        let watch = match watch {
            _ if !notify => return Ok(()),
            Some(watch) => watch,
            None => self.watch_results(caller, id, name).await?,
        };
        self.watches.check_now(caller, watch).await.map(drop)
    }

    async fn watch_results(
        &self,
        caller: &Caller,
        id: i64,
        name: String,
    ) -> Result<WatchId, Problem> {
        let url = format!("cyberscape:{}?saved={id}", SavedResults::KIND);
        let mut draft = WatchDraft { url, title: Some(name), ..WatchDraft::default() };
        draft.settings.interval_seconds = Some(WATCH_INTERVAL_SECONDS);
        let new = self.watches.prepare_new(caller, draft, None).await?;
        let mut tx = self.db.begin().await?;
        let watch = self.watches.store_new(&mut tx, &new).await?;
        let link = sql("UPDATE saved_crawls SET watch_id = $2 WHERE id = $1");
        link.bind(id).bind(watch).execute(&mut tx).await?;
        tx.commit().await?;
        Ok(watch)
    }
}

/// `cyberscape:robot?saved=ID`: the results of a saved job's latest complete run.
pub struct SavedResults(pub Db);

impl SavedResults {
    pub const KIND: &str = "robot";
}

impl watch::BuiltIn for SavedResults {
    fn text<'a>(
        &'a self,
        caller: &'a Caller,
        url: &'a Url,
    ) -> BoxFuture<'a, Result<String, Problem>> {
        Box::pin(async move {
            let id =
                url.query().and_then(|query| query.strip_prefix("saved=")?.parse::<i64>().ok());
            let latest = sql("SELECT job_id, request FROM crawls
                 WHERE saved_id = $1 AND account_id = $2 AND is_complete ORDER BY job_id DESC LIMIT 1");
            let latest = latest.bind(id).bind(caller.person()?.id).optional(&self.0).await?;
            let (job, Json(request)) = latest.ok_or_else(|| Problem::not_found("finished run"))?;
            // Snippets, and which page led to a row, vary from run to run without meaning anything.
            let line = |row: &Finding| match row.score > 0.0
                || row.kind != Finding::PAGE && !row.is_error()
            {
                true => format!("{} {}\n", row.kind, address::normal_form(&row.url)),
                false => format!(
                    "{} {} {} {}\n",
                    row.kind,
                    address::normal_form(&row.url),
                    row.title,
                    row.note
                ),
            };
            let rows = results::rows(&self.0, job, &request).await?;
            let lines: BTreeSet<_> = rows.iter().map(line).collect();
            Ok(format!("{}\n{}", crate::title_of(&request), String::from_iter(lines)))
        })
    }
}
