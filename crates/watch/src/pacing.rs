//! Spaces out scheduled requests to each host, and tells the scheduler which hosts have enough.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tokio::time::Instant;

const REQUESTS_AT_ONCE: usize = 4;
/// With this many checks waiting for a host, no more are claimed, so that it cannot crowd out others.
const BACKLOG: usize = 16;
/// Other pages of the host wait no longer than this for its `Retry-After`.
const LONGEST_HOLD: Duration = Duration::from_secs(10 * 60);

pub(crate) struct Host {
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
        while self.next_start() > Instant::now() {
            tokio::time::sleep_until(self.next_start()).await;
        }
        self.hold(self.gap);
        connection
    }

    pub fn hold(&self, time: Duration) {
        let mut next = self.next_start.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *next = (*next).max(Instant::now() + time.min(LONGEST_HOLD));
    }

    fn next_start(&self) -> Instant {
        *self.next_start.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

pub(crate) struct Hosts {
    gap: Duration,
    by_authority: HashMap<String, Arc<Host>>,
}

impl Hosts {
    pub fn new(gap: Duration) -> Self {
        Self { gap, by_authority: HashMap::new() }
    }

    /// A check counts as waiting for as long as it holds the result.
    pub fn get(&mut self, authority: String) -> Arc<Host> {
        let new = || Host {
            connections: Semaphore::new(REQUESTS_AT_ONCE),
            queue: Mutex::default(),
            next_start: Instant::now().into(),
            gap: self.gap,
        };
        self.by_authority.entry(authority).or_insert_with(|| Arc::new(new())).clone()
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
