//! The survey's share of a worker process: its jobs, helping with sweeps, and the schedule.

use std::time::Duration;

use model::job::Progress;
use model::{Caller, Problem, Timestamp};
use store::jobs::{Failure, Lease, Runner};
use tokio_util::sync::CancellationToken;

use crate::{Reporter, Survey};

const SAVE_EVERY: Duration = Duration::from_millis(700);
const CHORES_EVERY: Duration = Duration::from_secs(60);

impl Survey {
    pub async fn run(self, shutdown: CancellationToken) {
        let sweeping = crate::sweep::Running::default();
        let running = sweeping.clone();
        let runners = [
            self.runner("import", 2, async |survey, job| survey.run_import(job).await),
            self.runner("names", 2, async |survey, job| survey.run_names(job).await),
            self.runner("refresh", 1, async |survey, job| survey.run_refresh(job).await),
            self.runner("sweep", 8, move |survey, job| survey.run_sweep(job, running.clone())),
        ];
        tokio::join!(
            futures::future::join_all(runners.map(|runner| runner.run(shutdown.clone()))),
            shutdown.run_until_cancelled(self.help_with_sweeps(sweeping)),
            shutdown.run_until_cancelled(self.do_chores()),
        );
    }

    /// Frees the parts of sweeps that were leased by a clock since set back. See [`store::clock`].
    pub async fn mend_times(&self) -> store::Result<()> {
        let free = store::sql("UPDATE sweep_parts SET leased_until = 0 WHERE leased_until > $1");
        free.bind(Timestamp::now() + store::clock::SLACK).commit(&self.db).await.map(drop)
    }

    fn runner<F>(
        &self,
        kind: &'static str,
        at_once: usize,
        handler: impl Fn(Self, Lease) -> F + Send + Sync + 'static,
    ) -> Runner
    where
        F: Future<Output = Result<(), Failure>> + Send + 'static,
    {
        let survey = self.clone();
        Runner::new(&self.db, kind, at_once, move |job| handler(survey.clone(), job))
    }

    async fn do_chores(&self) {
        loop {
            let chores = async {
                self.drop_stale_uploads().await?;
                self.forget_old_batches().await?;
                self.refresh_if_due().await
            };
            if let Err(error) = chores.await {
                tracing::warn!(%error, "cannot do the survey's chores");
            }
            tokio::time::sleep(CHORES_EVERY).await;
        }
    }

    pub(crate) async fn caller_of(&self, job: &Lease) -> Result<Caller, Problem> {
        Ok(Caller::Account(self.accounts.get(job.account).await?))
    }

    /// Runs `work`, which keeps its own place, and shows what it tells `reporter` as the job's
    /// progress. The text that it ends with becomes the job's note.
    pub(crate) async fn tracked(
        &self,
        job: &Lease,
        reporter: &Reporter,
        work: impl Future<Output = Result<String, Problem>>,
    ) -> Result<(), Failure> {
        let save = async |progress: Progress| {
            let mut tx = self.db.begin().await?;
            job.save(&mut tx, (), &progress).await?;
            Ok::<_, Failure>(tx.commit().await?)
        };
        let mut news = reporter.subscribe();
        let saving = async {
            while news.changed().await.is_ok() {
                let progress = news.borrow_and_update().clone();
                save(progress).await?;
                tokio::time::sleep(SAVE_EVERY).await;
            }
            Ok::<_, Failure>(())
        };
        let note = tokio::select! {
            ended = work => ended?,
            Err(failure) = saving => return Err(failure),
        };
        let last = reporter.borrow().clone();
        save(Progress { note, done: last.total.unwrap_or(last.done), ..last }).await
    }
}
