//! One callback: delivering its notifications, and noticing that it has gone. Each has a task of
//! its own, so a slow one delays nobody else.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use net::{DialError, Guard, Reach};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use crate::ledger::Ledger;
use crate::message::{Connection, Notification};
use crate::subscription::Key;

// At worst a callback is dropped after the sum of these four, 25 s. The protocol allows 30.
const PROBE_EVERY: Duration = Duration::from_secs(8);
const GRACE: Duration = Duration::from_secs(13);
const RETRY_EVERY: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Default)]
struct State {
    subscribed: HashSet<Arc<str>>,
    /// The first event of each page that it has not been told of. Later ones merge with that.
    owed: HashMap<Arc<str>, i64>,
    /// The event of the notification that is being sent.
    sending: Option<i64>,
}

pub(crate) struct Client {
    state: watch::Sender<State>,
    _task: AbortOnDropHandle<()>,
}

impl Client {
    pub fn start(address: SocketAddr, reach: Reach, guard: Guard, ledger: Ledger) -> Self {
        let state = watch::Sender::<State>::default();
        let courier = Courier { address, reach, guard, ledger, state: state.clone() };
        Self { state, _task: AbortOnDropHandle::new(tokio::spawn(courier.run())) }
    }

    pub fn subscribe(&self, url: Arc<str>) {
        self.state.send_modify(|state| _ = state.subscribed.insert(url));
    }

    /// Returns whether it has any subscription left.
    pub fn unsubscribe(&self, url: &str) -> bool {
        self.state.send_modify(|state| _ = (state.subscribed.remove(url), state.owed.remove(url)));
        !self.state.borrow().subscribed.is_empty()
    }

    pub fn owe(&self, url: Arc<str>, event: i64) {
        self.state.send_modify(|state| _ = state.owed.entry(url).or_insert(event));
    }

    pub fn oldest_owed(&self) -> Option<i64> {
        let state = self.state.borrow();
        state.owed.values().copied().chain(state.sending).min()
    }
}

struct Courier {
    address: SocketAddr,
    reach: Reach,
    guard: Guard,
    ledger: Ledger,
    state: watch::Sender<State>,
}

impl Courier {
    async fn run(self) {
        let mut state = self.state.subscribe();
        // The first wait is random, which spreads the probes after a restart.
        let mut wait = PROBE_EVERY.mul_f64(
            0.2 + 0.8 * (RandomState::new().hash_one(self.address) as f64 / u64::MAX as f64),
        );
        loop {
            _ = timeout(wait, state.wait_for(|state| !state.owed.is_empty())).await;
            wait = PROBE_EVERY;
            // Boxed, so that the many that only wait stay small.
            if !Box::pin(self.keep_calling()).await {
                tracing::info!(callback = %self.address, "no longer listens; its subscriptions are dropped");
                let key = |url: &Arc<str>| Key { callback: self.address, url: url.clone() };
                let keys = self.state.borrow().subscribed.iter().map(key).collect();
                _ = self.ledger.remove(keys).await;
            }
        }
    }

    async fn keep_calling(&self) -> bool {
        let mut started = Instant::now();
        loop {
            match self.call().await {
                Ok(true) => return true,
                // This process is short of descriptors or ports, which is not the callback's fault.
                Err(DialError::Local(_)) => started = Instant::now(),
                _ if started.elapsed() >= GRACE => return false,
                _ => {}
            }
            sleep(RETRY_EVERY).await;
        }
    }

    /// Sends one notification, or with none owed, only connects. False if sending failed.
    async fn call(&self) -> Result<bool, DialError> {
        let stream = self
            .guard
            .connect(
                &self.address.ip().to_string(),
                self.address.port(),
                &self.reach,
                CONNECT_TIMEOUT,
            )
            .await?;
        let mut next = None;
        self.state.send_modify(|state| {
            next = state.owed.extract_if(|_, _| true).next();
            state.sending = next.as_ref().map(|(_, event)| *event);
        });
        let Some((url, event)) = next else { return Ok(true) };
        let notification = Notification { action: "notify".into(), url: url.to_string() };
        let sent = matches!(
            timeout(CONNECT_TIMEOUT, Connection::new(stream).send(&notification)).await,
            Ok(Ok(()))
        );
        self.state.send_modify(|state| {
            state.sending = None;
            if !sent && state.subscribed.contains(&url) {
                state.owed.insert(url, event);
            }
        });
        Ok(sent)
    }
}
