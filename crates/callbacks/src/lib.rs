//! The update notification protocol: programs subscribe to pages over TCP, and are called back when
//! those change. `docs/protocol.md` describes it.
//!
//! `subs.txt` is the record. Each subscribed page is an ordinary watch of the owner's, which is
//! made from that record and can always be made again.

mod client;
mod dispatch;
mod ledger;
mod listener;
pub mod message;
mod pages;
mod subscription;

use std::path::Path;
use std::sync::{Arc, OnceLock};

use accounts::Accounts;
pub use ledger::FILE_NAME;
pub use listener::{accept, bind};
use model::callback::{SubscriptionList, SubscriptionSummary};
use model::{Caller, Problem};
use net::Guard;
use store::Db;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use watch::Watches;

use crate::ledger::Ledger;

pub const DEFAULT_INTERVAL_SECONDS: u32 = 5;
const LISTED_AT_ONCE: usize = 200;

#[derive(Clone)]
pub struct Callbacks {
    db: Db,
    accounts: Accounts,
    watches: Watches,
    guard: Guard,
    /// Set in the one process that serves the protocol.
    ledger: Arc<OnceLock<Ledger>>,
}

impl Callbacks {
    pub fn new(db: &Db, accounts: &Accounts, watches: &Watches, guard: &Guard) -> Self {
        Self {
            db: db.clone(),
            accounts: accounts.clone(),
            watches: watches.clone(),
            guard: guard.clone(),
            ledger: Arc::default(),
        }
    }

    /// Opens `subs.txt` in `folder`, and returns the work of serving it, which never ends.
    /// Pages are polled by whichever processes run the watch scheduler.
    pub fn serve(
        &self,
        listener: TcpListener,
        folder: &Path,
        interval_seconds: u32,
    ) -> std::io::Result<impl Future<Output = ()> + use<>> {
        let (entries, amendments) = mpsc::unbounded_channel();
        let ledger = Ledger::open(folder, entries)?;
        _ = self.ledger.set(ledger.clone());
        let requests = listener::serve(listener, ledger.clone(), self.guard.clone());
        let notifications = dispatch::run(self.clone(), ledger, amendments, interval_seconds);
        Ok(async move { _ = tokio::join!(requests, notifications) })
    }

    /// The first of those whose line in `subs.txt` holds `search`. `None` if the protocol is off.
    pub async fn list(
        &self,
        caller: &Caller,
        search: &str,
    ) -> Result<Option<SubscriptionList>, Problem> {
        caller.owner()?;
        let Some(ledger) = self.ledger.get() else { return Ok(None) };
        let (found, total) = ledger.search(search.trim(), LISTED_AT_ONCE).await?;
        let summary = |found: subscription::Subscription| SubscriptionSummary {
            callback: found.key.callback.to_string(),
            url: found.key.url.to_string(),
            requester: found.requester.to_string(),
        };
        Ok(Some(SubscriptionList { items: found.into_iter().map(summary).collect(), total }))
    }

    pub async fn remove(&self, caller: &Caller, callback: &str, url: &str) -> Result<(), Problem> {
        caller.owner()?;
        let missing = || Problem::not_found("subscription");
        let key = subscription::Key {
            callback: callback.parse().map_err(|_| missing())?,
            url: url.into(),
        };
        let removed = self.ledger.get().ok_or_else(missing)?.remove(vec![key]).await?;
        removed.then_some(()).ok_or_else(missing)
    }
}
