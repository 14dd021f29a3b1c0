//! Tells people what happened: `event → notice → delivery → message`.
//!
//! A delivery is a row, made in the transaction that moves the cursor in the event log. It is sent
//! at least once, and every attempt carries the same message id. Each channel has a queue and a
//! lease of its own, so a dead one delays no other.

mod deliver;
mod edit;
mod feed;
mod follow;
mod log;
mod notice;
mod send;
mod target;
mod template;
mod timing;
mod typed;

use std::sync::Arc;
use std::time::Duration;

use accounts::Accounts;
pub use feed::atom;
use model::Problem;
use net::Fetcher;
pub use notice::{Audience, Subjects};
use store::Db;
use tokio_util::sync::CancellationToken;
use url::Url;

/// How long to wait for a database that has failed.
const AFTER_OUTAGE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Channels {
    db: Db,
    accounts: Accounts,
    subjects: Arc<dyn Subjects>,
    sender: send::Sender,
}

impl Channels {
    pub fn new(
        db: &Db,
        accounts: &Accounts,
        fetcher: &Fetcher,
        subjects: Arc<dyn Subjects>,
    ) -> Self {
        Self {
            db: db.clone(),
            accounts: accounts.clone(),
            subjects,
            sender: send::Sender::new(fetcher),
        }
    }

    /// Sends to `mock` what would go to Discord, Slack and the other services with a fixed host.
    pub fn with_hosted_services_at(mut self, mock: Url) -> Self {
        self.sender.hosted_at = Some(mock);
        self
    }

    /// Any number of processes may run this on one database.
    pub async fn run(self, shutdown: CancellationToken) {
        let background = async { tokio::join!(self.follow(), self.prune_log()) };
        tokio::join!(shutdown.run_until_cancelled(background), self.deliver(&shutdown));
    }
}

fn no_such_channel() -> Problem {
    Problem::not_found("channel")
}
