//! Reverse DNS sweeps. What is left of one is rows of parts, which any process can lease, so it
//! outlives a crash and spreads over workers. A job or a command only waits for the rows to go.

mod asker;
mod blocks;
mod pace;
mod wire;
mod worker;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use atlas::{Prefix, special};
use model::account::Role;
use model::id::{AccountId, JobId, SourceId};
use model::job::{Job, Progress};
use model::survey::{GENTLE_RATE, SweepPlan, SweepRequest};
use model::{Caller, Problem};
use serde::Serialize;
use store::jobs::{self, Failure, Lease};
use store::{Named, ROWS_PER_STATEMENT, Tx, sql};
use tokio_util::task::AbortOnDropHandle;
use world::Layer;

use crate::{Reporter, Survey, counted};

const MEMBERS_SHORTEST_PREFIX: u8 = 16;
const LOOK_EVERY: Duration = Duration::from_millis(250);
const OFFER_HELP_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
struct Sweep {
    source: SourceId,
    layer: Layer,
    range: Prefix,
    rate: u32,
}

/// Each figure counts addresses.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Swept {
    pub asked: u64,
    pub found: u64,
    pub failed: u64,
    /// In zones that do not exist.
    pub skipped: u64,
    /// The first blocks with failures, and why.
    pub failures: Vec<String>,
}

impl fmt::Display for Swept {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [found, failed, skipped] =
            [self.found, self.failed, self.skipped].map(model::thousands);
        write!(
            formatter,
            "Asked for {}: {found} named, {failed} failed.",
            counted(self.asked, "address")
        )?;
        if self.skipped > 0 {
            write!(formatter, " Skipped {skipped} with no reverse zone.")?;
        }
        self.failures.iter().try_for_each(|failure| write!(formatter, "\n{failure}"))
    }
}

pub(crate) fn parse_range(typed: &str) -> Result<Prefix, Problem> {
    let address = typed.trim().parse::<Ipv4Addr>().map(Prefix::from);
    address
        .or_else(|_| typed.trim().parse::<Prefix>())
        .map_err(|error| Problem::invalid("range", error))
}

fn is_reserved(range: Prefix) -> bool {
    special::RANGES.iter().any(|special| special.prefix.covers(range))
}

/// Reserved space is left out unless it is what was named.
fn size_of_sweep(range: Prefix) -> u64 {
    let inside = special::RANGES
        .iter()
        .filter(|special| !is_reserved(range) && range.covers(special.prefix));
    range.size() - inside.map(|special| special.prefix.size()).sum::<u64>()
}

fn layer_for(range: Prefix, account: AccountId) -> Layer {
    if is_reserved(range) { Layer::Account(account) } else { Layer::Commons }
}

impl Survey {
    /// Checks a request, and says what it would take.
    pub async fn plan_sweep(
        &self,
        caller: &Caller,
        request: &SweepRequest,
    ) -> Result<SweepPlan, Problem> {
        let role = caller.person()?.role;
        let (range, rate) = (parse_range(&request.range)?, request.rate.unwrap_or(GENTLE_RATE));
        if role != Role::Owner {
            let refuse =
                |rule: &str| Err(Problem::Forbidden(format!("Only the owner can sweep {rule}.")));
            if range.length() < MEMBERS_SHORTEST_PREFIX || !(1..=GENTLE_RATE).contains(&rate) {
                return refuse("more than a /16, or faster than 100 queries a second");
            }
            let ends = [range.first(), range.last()].map(|end| std::net::IpAddr::V4(end.into()));
            let listed = self.accounts.member_ranges().await?;
            if is_reserved(range)
                && !listed.iter().any(|net| ends.iter().all(|end| net.contains(end)))
            {
                return refuse("a private range that is not listed for members");
            }
        }
        let addresses = size_of_sweep(range);
        let seconds = (rate > 0).then(|| addresses.div_ceil(rate.into()));
        Ok(SweepPlan { range, rate, addresses, seconds, is_public: !is_reserved(range) })
    }

    pub async fn start_sweep(
        &self,
        caller: &Caller,
        request: &SweepRequest,
    ) -> Result<Job, Problem> {
        let (account, plan) = (caller.person()?.id, self.plan_sweep(caller, request).await?);
        let mut tx = self.db.begin().await?;
        let source = self.lay_out(&mut tx, caller, &plan).await?;
        let busy = sql("SELECT j.id FROM sweeps s JOIN jobs j ON j.id = s.job_id
                        WHERE s.source_id = $1 AND j.state IN ('queued', 'running')");
        if busy.bind(source).optional::<JobId>(&mut tx).await?.is_some() {
            return Err(Problem::Conflict(format!("{} is being swept already.", plan.range)));
        }
        let job =
            jobs::enqueue(&mut tx, account, "sweep", &format!("Sweep of {}", plan.range), source)
                .await?;
        sql("UPDATE sweeps SET job_id = $2 WHERE source_id = $1")
            .bind(source)
            .bind(job.id)
            .execute(&mut tx)
            .await?;
        tx.commit().await?;
        Ok(job)
    }

    /// Sweeps in this process, to the end. It joins a sweep of the same range that is unfinished.
    pub async fn sweep(
        &self,
        caller: &Caller,
        request: &SweepRequest,
        reporter: &Reporter,
    ) -> Result<Swept, Problem> {
        let plan = self.plan_sweep(caller, request).await?;
        let mut tx = self.db.begin().await?;
        let source = self.lay_out(&mut tx, caller, &plan).await?;
        tx.commit().await?;
        self.see_through(source, reporter).await
    }

    async fn lay_out(
        &self,
        tx: &mut Tx,
        caller: &Caller,
        plan: &SweepPlan,
    ) -> Result<SourceId, Problem> {
        let (account, range) = (caller.person()?.id, plan.range);
        let (identity, label) = (format!("sweep:{range}"), format!("Sweep of {range}"));
        let (source, _) =
            self.source_for(tx, caller, layer_for(range, account), &identity, &label).await?;
        sql("INSERT INTO sweeps (source_id, account_id, prefix, rate, asked, found, failed, skipped)
             VALUES ($1, $2, $3, $4, 0, 0, 0, 0)
             ON CONFLICT (source_id) DO UPDATE SET rate = excluded.rate")
        .bind(source)
        .bind(account)
        .bind(range.to_string())
        .bind(plan.rate)
        .execute(tx)
        .await?;
        if any_part(source).optional::<i64>(&mut *tx).await?.is_some() {
            return Ok(source);
        }
        let reset = sql(
            "UPDATE sweeps SET asked = 0, found = 0, failed = 0, skipped = 0 WHERE source_id = $1",
        );
        reset.bind(source).execute(tx).await?;
        sql("DELETE FROM sweep_failures WHERE source_id = $1").bind(source).execute(tx).await?;
        let parts: Vec<_> = (range.split(range.length().max(16)))
            .filter(|part| is_reserved(range) || !is_reserved(*part))
            .map(|part| (source, part.last(), part.first()))
            .collect();
        for chunk in parts.chunks(ROWS_PER_STATEMENT) {
            let insert =
                sql("INSERT INTO sweep_parts (source_id, last_address, next_address) VALUES $rows");
            insert.rows(chunk.iter().copied()).execute(tx).await?;
        }
        Ok(source)
    }

    async fn stored_sweep(&self, source: SourceId) -> Result<(Sweep, Swept), Problem> {
        let row = sql("SELECT account_id, prefix, rate, asked, found, failed, skipped
                       FROM sweeps WHERE source_id = $1");
        let row = row.bind(source).optional(&self.db).await?;
        let (account, Named(range), rate, asked, found, failed, skipped) =
            row.ok_or(Problem::NotFound("The sweep was undone.".into()))?;
        let sweep = Sweep { source, layer: layer_for(range, account), range, rate };
        Ok((sweep, Swept { asked, found, failed, skipped, failures: Vec::new() }))
    }

    async fn see_through(&self, source: SourceId, reporter: &Reporter) -> Result<Swept, Problem> {
        let (sweep, _) = self.stored_sweep(source).await?;
        let working = async {
            self.work_on(sweep).await?;
            // A part that another worker holds comes free if that worker dies.
            while any_part(source).optional::<i64>(&self.db).await?.is_some() {
                tokio::time::sleep(LOOK_EVERY).await;
                self.work_on(sweep).await?;
            }
            Ok::<_, Problem>(())
        };
        let reporting = async {
            loop {
                let (_, swept) = self.stored_sweep(source).await?;
                let (done, total) = (swept.asked + swept.skipped, Some(size_of_sweep(sweep.range)));
                let progress = Progress { done, total, note: swept.to_string() };
                reporter.send_if_modified(|shown| std::mem::replace(shown, progress) != *shown);
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        tokio::select! {
            ended = working => ended?,
            failed = reporting => return failed,
        }
        let failures: Vec<(u32, u64, String)> =
            sql("SELECT block, addresses, reason FROM sweep_failures
             WHERE source_id = $1 ORDER BY block LIMIT 10")
            .bind(source)
            .all(&self.db)
            .await?;
        let worded = |(block, count, reason): (u32, u64, String)| {
            format!(
                "{} in {}: {reason}.",
                counted(count, "address"),
                Prefix::containing(block.into(), 24)
            )
        };
        let failures = failures.into_iter().map(worded).collect();
        let swept = Swept { failures, ..self.stored_sweep(source).await?.1 };
        self.summarise(source, &swept.to_string()).await?;
        Ok(swept)
    }

    pub(crate) async fn run_sweep(self, job: Lease, running: Running) -> Result<(), Failure> {
        let (source, reporter) = (job.params()?, Reporter::default());
        let _mark = running.mark(source);
        let work = async { Ok(self.see_through(source, &reporter).await?.to_string()) };
        self.tracked(&job, &reporter, work).await
    }

    /// Works on the sweeps whose jobs other processes run, for as long as they run them.
    pub(crate) async fn help_with_sweeps(&self, running: Running) {
        let mut helpers = HashMap::<SourceId, AbortOnDropHandle<_>>::new();
        loop {
            tokio::time::sleep(OFFER_HELP_EVERY).await;
            let wanted = sql("SELECT source_id FROM sweeps s
                              WHERE (SELECT state FROM jobs WHERE id = s.job_id) = 'running'");
            let mut wanted: Vec<SourceId> = wanted.all(&self.db).await.unwrap_or_default();
            wanted.retain(|source| !running.sources().contains(source));
            helpers.retain(|source, helper| wanted.contains(source) && !helper.is_finished());
            for source in wanted {
                // What stops a helper only leaves more to the job, which reports its own troubles.
                let survey = self.clone();
                let help =
                    async move { survey.work_on(survey.stored_sweep(source).await?.0).await };
                helpers.entry(source).or_insert_with(|| AbortOnDropHandle::new(tokio::spawn(help)));
            }
        }
    }
}

fn any_part(source: SourceId) -> store::Query {
    sql("SELECT 1 FROM sweep_parts WHERE source_id = $1 LIMIT 1").bind(source)
}

/// The sweeps whose jobs this process runs.
#[derive(Clone, Default)]
pub(crate) struct Running(Arc<Mutex<HashSet<SourceId>>>);

struct Mark(Running, SourceId);

impl Running {
    fn sources(&self) -> MutexGuard<'_, HashSet<SourceId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mark(self, source: SourceId) -> Mark {
        self.sources().insert(source);
        Mark(self, source)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        self.0.sources().remove(&self.1);
    }
}
