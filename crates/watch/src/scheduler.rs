//! Claims the watches that are due, under a lease, and checks them. Any number of processes can
//! run this on one database.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use model::Timestamp;
use model::id::WatchId;
use store::{ROWS_PER_STATEMENT, Tx, sql, sql_built};
use tokio::sync::Semaphore;
use tokio::task::{Id, JoinSet};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::check::{Due, Routine, Urgency, record_routine};
use crate::pacing::{Hosts, forget_past_turns};
use crate::{Pace, Watches, address};

/// After a crash, the checks that were in progress start again within this time.
const LEASE: Duration = Duration::from_secs(8);
const RENEW_EVERY: Duration = Duration::from_secs(2);
/// Claims and uneventful results share one transaction, at most this often.
const TICK: Duration = Duration::from_millis(15);
const IDLE: Duration = Duration::from_secs(1);
/// Less the pages that are waiting to be read, so that fast origins cannot fill the memory.
const CLAIM_AT_ONCE: usize = 24;
const MOST_HELD: usize = 4096;
const HOUSEKEEPING_EVERY: Duration = Duration::from_secs(60 * 60);

/// Unleased, of a host that is not busy, and soonest first.
const WAITING: &str = "FROM watches WHERE next_check_at IS NOT NULL AND leased_until <= $1
                       AND authority NOT IN ($rows)";

struct Scheduler {
    watches: Watches,
    hosts: Hosts,
    requests: Arc<Semaphore>,
    /// Apart from `requests`, so that watches waiting for Chromium hold up no others.
    browsers: Arc<Semaphore>,
    checks: JoinSet<Vec<Routine>>,
    held: HashMap<Id, Vec<WatchId>>,
    finished: Vec<Routine>,
    renewed_at: Instant,
}

impl Watches {
    pub async fn run(self, pace: Pace, shutdown: CancellationToken) {
        let mut scheduler = Scheduler {
            watches: self.clone(),
            hosts: Hosts::new(&self.db, pace.host_gap),
            requests: Arc::new(Semaphore::new(pace.requests_at_once)),
            browsers: Arc::new(Semaphore::new(browser::AT_ONCE)),
            checks: JoinSet::new(),
            held: HashMap::new(),
            finished: Vec::new(),
            renewed_at: Instant::now(),
        };
        let housekeeping = async {
            loop {
                sleep(HOUSEKEEPING_EVERY).await;
                report(self.expire_versions().await);
                report(forget_past_turns(&self.db).await);
            }
        };
        shutdown.run_until_cancelled(futures::future::join(scheduler.run(), housekeeping)).await;
        report(scheduler.release().await);
    }

    /// Brings back the checks that were timed by a clock since set back. See [`store::clock`].
    pub async fn mend_times(&self) -> store::Result<()> {
        const SPREAD_MS: i64 = 5 * 60 * 1000;
        let now = Timestamp::now();
        sql("UPDATE watches SET leased_until = 0,
                 next_check_at = $1 + request_hash % CASE WHEN interval_ms < $3 THEN interval_ms ELSE $3 END
             WHERE next_check_at IS NOT NULL
               AND (COALESCE(checked_at, created_at) > $2 OR leased_until > $2)")
        .bind(now)
        .bind(now + store::clock::SLACK)
        .bind(SPREAD_MS)
        .commit(&self.db)
        .await
        .map(drop)
    }

    /// Spreads out the checks that fell due while nothing was running, each within its interval.
    async fn spread_overdue(&self) -> store::Result<()> {
        const OVERDUE: &str = "WHERE next_check_at <= $1 AND leased_until <= $1";
        const MS_PER_CHECK: i64 = 100;
        let now = Timestamp::now();
        let requests =
            sql_built(format!("SELECT COUNT(DISTINCT request_hash) FROM watches {OVERDUE}"));
        let requests: i64 = requests.bind(now).one(&self.db).await?;
        sql_built(format!(
            "UPDATE watches
             SET next_check_at = $1 + request_hash % CASE WHEN interval_ms < $2 THEN interval_ms ELSE $2 END
             {OVERDUE}"
        ))
        .bind(now)
        .bind((requests * MS_PER_CHECK).max(1))
        .commit(&self.db)
        .await
        .map(drop)
    }
}

fn report<T>(result: store::Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!(%error, "the scheduler cannot use the database")).ok()
}

impl Scheduler {
    async fn run(&mut self) {
        let mut wakeups = self.watches.db.wakeups();
        report(self.watches.spread_overdue().await);
        loop {
            let started = Instant::now();
            wakeups.mark_unchanged();
            let Some(wait) = report(self.tick().await) else {
                sleep(IDLE).await;
                continue;
            };
            sleep_until(started + TICK).await;
            tokio::select! {
                () = sleep_until(started + wait) => {}
                _ = wakeups.changed() => {}
                Some(ended) = self.checks.join_next_with_id() => self.collect(ended),
            }
            while let Some(ended) = self.checks.try_join_next_with_id() {
                self.collect(ended);
            }
        }
    }

    fn collect(&mut self, ended: Result<(Id, Vec<Routine>), tokio::task::JoinError>) {
        let (task, results) = ended.unwrap_or_else(|crashed| (crashed.id(), Vec::new()));
        self.held.remove(&task);
        self.finished.extend(results);
    }

    /// Returns how long nothing more will be due.
    async fn tick(&mut self) -> store::Result<Duration> {
        let now = Timestamp::now();
        // The empty name keeps the list from being empty.
        let busy = self.hosts.busy().into_iter().take(ROWS_PER_STATEMENT).chain([String::new()]);
        let busy: Vec<_> = busy.map(|authority| (authority,)).collect();
        let room = self
            .requests
            .available_permits()
            .min(CLAIM_AT_ONCE.saturating_sub(self.watches.extractor.pages_in_hand()))
            .min(MOST_HELD.saturating_sub(self.held.len()));
        let soonest =
            sql_built(format!("SELECT next_check_at {WAITING} ORDER BY next_check_at LIMIT 1"));
        let soonest: Option<Timestamp> =
            soonest.bind(now).rows(busy.clone()).optional(&self.watches.db).await?;
        let wait =
            soonest.filter(|_| room > 0).map_or(IDLE, |soonest| soonest.since(now).min(IDLE));
        let renew = !self.held.is_empty() && self.renewed_at.elapsed() > RENEW_EVERY;
        if self.held.is_empty() {
            self.renewed_at = Instant::now();
        }
        if !wait.is_zero() && self.finished.is_empty() && !renew {
            return Ok(wait);
        }

        let mut tx = self.watches.db.begin().await?;
        record_routine(&mut tx, &std::mem::take(&mut self.finished)).await?;
        if renew {
            self.set_leases(&mut tx, now + LEASE).await?;
            self.renewed_at = Instant::now();
        }
        let claimed =
            if wait.is_zero() { claim(&mut tx, now, busy, room).await? } else { Vec::new() };
        tx.commit().await?;
        self.start(claimed).await?;
        Ok(wait)
    }

    async fn start(&mut self, claimed: Vec<Due>) -> store::Result<()> {
        for group in self.watches.by_request(claimed).await? {
            let ids = group.watches.iter().map(|watch| watch.id).collect();
            let host = self.hosts.get(address::authority(&group.watches[0].url));
            let in_browser = group.watches[0].settings.request.browser;
            let requests = if in_browser { &self.browsers } else { &self.requests };
            let (watches, requests) = (self.watches.clone(), requests.clone());
            let check = async move {
                let _turn = host.turn().await;
                let _request = requests.acquire().await;
                // Boxed, so that the thousands that wait their turn stay small.
                let checked = Box::pin(watches.check(group, Urgency::Scheduled)).await;
                let Some(checked) = report(checked) else { return Vec::new() };
                if let Some(time) = checked.host_retry_after {
                    report(host.rest(time).await);
                }
                checked.routine
            };
            self.held.insert(self.checks.spawn(check).id(), ids);
        }
        Ok(())
    }

    async fn set_leases(&self, tx: &mut Tx, until: Timestamp) -> store::Result<()> {
        let held = Vec::from_iter(self.held.values().flatten().collect::<HashSet<_>>());
        for chunk in held.chunks(ROWS_PER_STATEMENT) {
            // An edit ends the lease, and the watch is then claimed afresh.
            let update = sql(
                "UPDATE watches SET leased_until = $1 WHERE leased_until > 0 AND id IN ($rows)",
            );
            update.bind(until).rows(chunk.iter().map(|id| (**id,))).execute(tx).await?;
        }
        Ok(())
    }

    async fn release(mut self) -> store::Result<()> {
        self.checks.shutdown().await;
        let mut tx = self.watches.db.begin().await?;
        record_routine(&mut tx, &self.finished).await?;
        self.set_leases(&mut tx, Timestamp::default()).await?;
        tx.commit().await
    }
}

/// Takes up to `requests` due watches, and with them every due watch that sends the same request.
async fn claim(
    tx: &mut Tx,
    now: Timestamp,
    busy: Vec<(String,)>,
    requests: usize,
) -> store::Result<Vec<Due>> {
    // `+ 0` keeps the planner from walking all that is due to find these few.
    sql_built(format!(
        "UPDATE watches SET leased_until = $2 WHERE id IN (
             SELECT id FROM watches WHERE next_check_at + 0 <= $1 AND leased_until <= $1 AND request_hash IN (
                 SELECT request_hash {WAITING} AND next_check_at <= $1 ORDER BY next_check_at LIMIT $3)
             {}) RETURNING {}",
        tx.skip_locked(),
        Due::COLUMNS
    ))
    .bind(now)
    .bind(now + LEASE)
    .bind(requests)
    .rows(busy)
    .all(tx)
    .await
}
