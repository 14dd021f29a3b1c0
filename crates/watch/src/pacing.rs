//! Spaces out scheduled requests to each host, and tells the scheduler which hosts have enough.
//! On PostgreSQL each turn is also booked in a table, so that the gaps hold across workers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use store::{Db, Dialect, sql};
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::Instant;

const REQUESTS_AT_ONCE: usize = 4;
/// With this many checks waiting for a host, no more are claimed, so that it cannot crowd out others.
const BACKLOG: usize = 16;
/// Other pages of the host wait no longer than this for its `Retry-After`.
const LONGEST_HOLD: Duration = Duration::from_secs(10 * 60);

/// Takes the host's next `$2` milliseconds, and returns how long it is until they start.
const BOOK_TURN: &str = "INSERT INTO host_turns VALUES ($1, clock_ms() + $2)
    ON CONFLICT (authority) DO UPDATE SET free_at = $2 +
        CASE WHEN host_turns.free_at - clock_ms() BETWEEN 0 AND $3 THEN host_turns.free_at ELSE clock_ms() END
    RETURNING GREATEST(free_at - $2 - clock_ms(), 0)";
const BOOK_REST: &str =
    "UPDATE host_turns SET free_at = GREATEST(free_at, clock_ms() + $2) WHERE authority = $1";

pub(crate) struct Host {
    authority: String,
    /// The database, if other workers may share it.
    shared: Option<Db>,
    connections: Semaphore,
    /// Held while waiting, so that checks start in the order in which they came.
    queue: Mutex<()>,
    next_start: std::sync::Mutex<Instant>,
    gap: Duration,
}

impl Host {
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        let connection = self.connections.acquire().await.ok();
        let _first_in_line = self.queue.lock().await;
        self.wait().await;
        if let Some(db) = &self.shared {
            // A later time than any hold gives is left from a clock that was set back.
            let book = sql(BOOK_TURN).bind(&self.authority).bind(millis(self.gap));
            let wait_ms = book.bind(millis(LONGEST_HOLD * 2)).one(db).await;
            self.hold(Duration::from_millis(wait_ms.unwrap_or_default()));
            self.wait().await;
        }
        self.hold(self.gap);
        connection
    }

    /// For a host that has asked to be left alone.
    pub async fn rest(&self, time: Duration) -> store::Result<()> {
        self.hold(time);
        let Some(db) = &self.shared else { return Ok(()) };
        let book = sql(BOOK_REST).bind(&self.authority).bind(millis(time.min(LONGEST_HOLD)));
        book.commit(db).await.map(drop)
    }

    async fn wait(&self) {
        while self.next_start() > Instant::now() {
            tokio::time::sleep_until(self.next_start()).await;
        }
    }

    fn hold(&self, time: Duration) {
        let mut next = self.next_start.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *next = (*next).max(Instant::now() + time.min(LONGEST_HOLD));
    }

    fn next_start(&self) -> Instant {
        *self.next_start.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

fn millis(time: Duration) -> i64 {
    time.as_millis() as i64
}

pub(crate) async fn forget_past_turns(db: &Db) -> store::Result<()> {
    if db.dialect() == Dialect::Postgres {
        sql("DELETE FROM host_turns WHERE free_at < clock_ms()").commit(db).await?;
    }
    Ok(())
}

pub(crate) struct Hosts {
    shared: Option<Db>,
    gap: Duration,
    by_authority: HashMap<String, Arc<Host>>,
}

impl Hosts {
    pub fn new(db: &Db, gap: Duration) -> Self {
        let shared = (db.dialect() == Dialect::Postgres).then(|| db.clone());
        Self { shared, gap, by_authority: HashMap::new() }
    }

    /// A check counts as waiting for as long as it holds the result.
    pub fn get(&mut self, authority: String) -> Arc<Host> {
        let new = |authority: &String| Host {
            authority: authority.clone(),
            shared: self.shared.clone(),
            connections: Semaphore::new(REQUESTS_AT_ONCE),
            queue: Mutex::default(),
            next_start: Instant::now().into(),
            gap: self.gap,
        };
        self.by_authority
            .entry(authority)
            .or_insert_with_key(|authority| Arc::new(new(authority)))
            .clone()
    }

    /// Also forgets the hosts that are idle.
    pub fn busy(&mut self) -> Vec<String> {
        let now = Instant::now();
        self.by_authority.retain(|_, host| Arc::strong_count(host) > 1 || host.next_start() > now);
        let is_busy = |host: &Arc<Host>| {
            Arc::strong_count(host) > BACKLOG || host.next_start() > now + self.gap
        };
        self.by_authority
            .iter()
            .filter(|(_, host)| is_busy(host))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
