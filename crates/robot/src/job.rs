//! A crawl as a job: started, resumed from its stored pages, and saved as it goes.

use std::time::Duration;

use crawl::frontier::Lead;
use crawl::plan::Plan;
use model::id::{AccountId, JobId};
use model::job::{Job, Progress};
use model::robot::{CrawlRequest, JOB_KIND};
use model::{Caller, Problem};
use store::jobs::{self, Failure, Lease, Runner};
use store::{Json, Packed, Tx, sql};
use tokio::time::MissedTickBehavior;
use tokio_util::sync::CancellationToken;

use crate::keep::Batch;
use crate::{Crawler, News, Robot};

const JOBS_AT_ONCE: usize = 16;
const MOST_UNFINISHED_FOR_ACCOUNT: u64 = 8;
const SAVE_EVERY: Duration = Duration::from_millis(700);
const PAGES_RESTORED_AT_ONCE: usize = 200;

/// Told of each page and question of a crawl that runs in a command.
pub type Onlooker<'a> = &'a mut (dyn FnMut(&News, &Crawler) + Send);

impl Robot {
    /// A worker takes it from here.
    pub async fn start(&self, caller: &Caller, request: CrawlRequest) -> Result<Job, Problem> {
        let (account, plan) = self.prepare(caller, request).await?;
        let mut tx = self.db.begin().await?;
        let job =
            enqueue(&mut tx, account, &crate::title_of(&plan.request), &plan.request, None).await?;
        tx.commit().await?;
        Ok(job)
    }

    /// Starts a job that no worker takes, as long as it is passed to [`Self::run_here`].
    pub async fn start_here(
        &self,
        caller: &Caller,
        request: CrawlRequest,
    ) -> Result<Lease, Problem> {
        let (account, plan) = self.prepare(caller, request).await?;
        let mut tx = self.db.begin().await?;
        let job =
            enqueue(&mut tx, account, &crate::title_of(&plan.request), &plan.request, None).await?;
        let lease = Lease::take(&mut tx, job.id).await?;
        tx.commit().await?;
        Ok(lease)
    }

    pub async fn run_here(&self, lease: Lease, onlooker: Onlooker<'_>) {
        lease.clone().hold(&self.db, self.work(&lease, onlooker)).await;
    }

    /// The robot's share of a worker process.
    pub async fn run(self, shutdown: CancellationToken) {
        let robot = self.clone();
        let runner = Runner::new(&self.db, JOB_KIND, JOBS_AT_ONCE, move |lease| {
            let robot = robot.clone();
            async move { robot.work(&lease, &mut |_, _| {}).await }
        });
        tokio::join!(
            runner.run(shutdown.clone()),
            shutdown.run_until_cancelled(self.keep_schedule())
        );
    }

    pub(crate) async fn prepare(
        &self,
        caller: &Caller,
        request: CrawlRequest,
    ) -> Result<(AccountId, Plan), Problem> {
        let (account, plan) = (caller.person()?.id, crate::plan(request)?);
        if let Some(name) = &plan.request.peer {
            self.peer_for(&plan, name).await?;
        }
        Ok((account, plan))
    }

    async fn work(&self, lease: &Lease, onlooker: Onlooker<'_>) -> Result<(), Failure> {
        let account = self.accounts.get(lease.account).await?;
        let (reach, caller) = (self.accounts.reach(account.role).await?, Caller::Account(account));
        let plan = Plan::new(self.request(&caller, lease.id).await?)?;
        match &plan.request.peer {
            Some(name) => self.ask_peer(lease, &plan, name).await?,
            None => self.crawl(lease, Crawler::new(plan, &self.fetcher, reach), onlooker).await?,
        }
        let complete = sql("UPDATE crawls SET is_complete = TRUE WHERE job_id = $1");
        complete.bind(lease.id).commit(&self.db).await?;
        Ok(self.after_saved_run(&caller, lease.id).await?)
    }

    async fn crawl(
        &self,
        lease: &Lease,
        mut crawler: Crawler,
        onlooker: Onlooker<'_>,
    ) -> Result<(), Failure> {
        self.restore(lease, &mut crawler).await?;
        let (mut batch, mut ticks) = (Batch::default(), tokio::time::interval(SAVE_EVERY));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let is_time = tokio::select! {
                news = crawler.next() => {
                    let Some(news) = news else { break };
                    onlooker(&news, &crawler);
                    batch.add(lease, news)?;
                    false
                }
                _ = ticks.tick() => true,
            };
            if batch.is_full() || (is_time && !batch.is_empty()) {
                self.keep(lease, &mut batch, crawler.tally(), &crawler.progress()).await?;
            }
            if is_time && crawler.is_asking() {
                self.pass_answers(lease.id, &mut crawler).await?;
            }
        }
        let progress = crawler.progress();
        let progress = Progress { total: Some(progress.done), ..progress };
        self.keep(lease, &mut batch, crawler.tally(), &progress).await
    }

    async fn restore(&self, lease: &Lease, crawler: &mut Crawler) -> Result<(), Failure> {
        let Some(tally) = lease.checkpoint()? else { return Ok(()) };
        crawler.restore(tally, &crate::results::findings(&self.db, lease.id).await?);
        self.pass_answers(lease.id, crawler).await?;
        let mut after = 0;
        loop {
            let pages: Vec<(i64, String, bool, Packed<Vec<Lead>>)> =
                sql("SELECT id, url, is_public, leads FROM crawl_pages
                     WHERE job_id = $1 AND id > $2 ORDER BY id LIMIT $3")
                .bind(lease.id)
                .bind(after)
                .bind(PAGES_RESTORED_AT_ONCE)
                .all(&self.db)
                .await?;
            let Some(last) = pages.last() else { return Ok(()) };
            after = last.0;
            for (_, url, is_public, Packed(leads)) in pages {
                crawler.restore_page(&url, &leads, is_public);
            }
        }
    }

    async fn pass_answers(&self, job: JobId, crawler: &mut Crawler) -> store::Result<()> {
        let answered = sql(
            "SELECT question, answer FROM crawl_questions WHERE job_id = $1 AND answer IS NOT NULL",
        );
        for (question, answer) in answered.bind(job).all(&self.db).await? {
            crawler.answer(question, answer);
        }
        Ok(())
    }
}

pub(crate) async fn enqueue(
    tx: &mut Tx,
    account: AccountId,
    title: &str,
    request: &CrawlRequest,
    saved: Option<i64>,
) -> Result<Job, Problem> {
    let unfinished = sql("SELECT COUNT(*) FROM jobs
         WHERE account_id = $1 AND kind = $2 AND state IN ('queued', 'running')");
    if unfinished.bind(account).bind(JOB_KIND).one::<u64>(&mut *tx).await?
        >= MOST_UNFINISHED_FOR_ACCOUNT
    {
        let advice = "You have 8 crawls under way. Pause or cancel one first.";
        return Err(Problem::TooManyRequests(advice.into()));
    }
    let job = jobs::enqueue(tx, account, JOB_KIND, title, ()).await?;
    sql("INSERT INTO crawls (job_id, account_id, saved_id, request, is_shared) VALUES $rows")
        .rows([(job.id, account, saved, Json(request), request.share)])
        .execute(tx)
        .await?;
    Ok(job)
}
