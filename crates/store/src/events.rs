//! Reading the event log. A follower gets each event once and in order, however slow it is:
//! from memory while it keeps up, and from the table when it does not.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use model::id::AccountId;
use model::{Event, Frame, Timestamp};
use tokio::sync::{Mutex, broadcast};

use crate::{Db, FromRow, Packed, Result, Row, Tx, sql};

/// How long events can be replayed.
pub const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const READ_AT_ONCE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Guests too.
    Everyone,
    Account(AccountId),
    /// Only followers of [`Scope::All`].
    Services,
}

impl Audience {
    pub(crate) fn account(self) -> Option<AccountId> {
        match self {
            Self::Everyone => None,
            Self::Account(id) => Some(id),
            // No account has this id.
            Self::Services => Some(AccountId(0)),
        }
    }
}

impl From<AccountId> for Audience {
    fn from(id: AccountId) -> Self {
        Self::Account(id)
    }
}

/// Whose events a follower gets.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// Those for everyone, and those for this account if there is one.
    VisibleTo(Option<AccountId>),
    All,
}

#[derive(Debug)]
pub struct Logged {
    pub account: Option<AccountId>,
    pub at: Timestamp,
    pub frame: Frame,
}

impl FromRow for Logged {
    fn from_row(row: Row) -> Result<Self> {
        let (seq, account, at, Packed(event)) = FromRow::from_row(row)?;
        Ok(Self { account, at, frame: Frame { seq, event } })
    }
}

pub async fn latest_seq(db: &Db) -> Result<i64> {
    sql("SELECT COALESCE(MAX(seq), 0) FROM events").one(db).await
}

/// Removes events from before `cutoff`, except the newest, which marks where the log stands.
pub async fn prune(db: &Db, cutoff: Timestamp) -> Result<()> {
    // A part at a time, from the low end only, so that what is kept has no holes.
    const DELETE: &str = "DELETE FROM events WHERE seq < (
        SELECT COALESCE(MIN(CASE WHEN at >= $1 THEN seq END), MAX(seq))
        FROM (SELECT seq, at FROM events ORDER BY seq LIMIT 5000) AS oldest)";
    while sql(DELETE).bind(cutoff).commit(db).await? > 0 {}
    Ok(())
}

/// They quote what the account watched, so they go when it does.
pub async fn forget(tx: &mut Tx, account: AccountId) -> Result<()> {
    sql("DELETE FROM events WHERE account_id = $1").bind(account).execute(tx).await.map(drop)
}

pub async fn prune_hourly(db: Db, kept_for: Duration) {
    loop {
        if let Err(error) = prune(&db, Timestamp::now() - kept_for).await {
            tracing::warn!(%error, "cannot remove old events");
        }
        tokio::time::sleep(Duration::from_secs(60 * 60)).await;
    }
}

async fn read_after(db: &Db, scope: Scope, after: i64) -> Result<Vec<Logged>> {
    let (all, account) = match scope {
        Scope::All => (true, None),
        Scope::VisibleTo(account) => (false, account),
    };
    sql("SELECT seq, account_id, at, body FROM events
         WHERE seq > $1 AND ($2 OR account_id IS NULL OR account_id = $3) ORDER BY seq LIMIT $4")
    .bind(after)
    .bind(all)
    .bind(account)
    .bind(READ_AT_ONCE)
    .all(db)
    .await
}

/// One reader of the log for the whole process, which runs while anyone follows.
#[derive(Default)]
pub(crate) struct LiveFeed(Mutex<Option<broadcast::Sender<Arc<Logged>>>>);

impl LiveFeed {
    async fn subscribe(&self, db: &Db) -> Result<broadcast::Receiver<Arc<Logged>>> {
        let mut running = self.0.lock().await;
        if let Some(sender) = &*running {
            return Ok(sender.subscribe());
        }
        let (sender, receiver) = broadcast::channel(READ_AT_ONCE * 2);
        tokio::spawn(pump(db.clone(), sender.clone(), latest_seq(db).await?));
        *running = Some(sender);
        Ok(receiver)
    }
}

async fn pump(db: Db, sender: broadcast::Sender<Arc<Logged>>, mut cursor: i64) {
    let mut wakeups = db.wakeups();
    loop {
        // During an outage this finds nothing, and carries on from the cursor afterwards.
        let events = read_after(&db, Scope::All, cursor).await.unwrap_or_default();
        let more = events.len() == READ_AT_ONCE;
        for event in events {
            cursor = event.frame.seq;
            _ = sender.send(Arc::new(event));
        }
        if !more {
            _ = tokio::time::timeout(Duration::from_secs(2), wakeups.changed()).await;
        }
        let mut running = db.feed().0.lock().await;
        if sender.receiver_count() == 0 {
            *running = None;
            return;
        }
    }
}

pub struct Follower {
    db: Db,
    scope: Scope,
    cursor: i64,
    backlog: VecDeque<Logged>,
    behind: bool,
    live: broadcast::Receiver<Arc<Logged>>,
}

impl Follower {
    /// Follows from just after `after`: 0 replays all that is kept, and `None` starts from now.
    /// If events after it are no longer kept, or it is from another log, the first is a `Reset`.
    pub async fn start(db: &Db, scope: Scope, after: Option<i64>) -> Result<Self> {
        let live = db.feed().subscribe(db).await?;
        let (first, last): (i64, i64) = sql("SELECT COALESCE((SELECT MIN(seq) FROM events), 0),
                                                    COALESCE((SELECT MAX(seq) FROM events), 0)")
        .one(db)
        .await?;
        let cursor = after.unwrap_or(last);
        let mut backlog = VecDeque::new();
        if cursor != 0 && !(first - 1..=last).contains(&cursor) {
            let frame = Frame { seq: last, event: Event::Reset };
            backlog.push_back(Logged { account: None, at: Timestamp::now(), frame });
        }
        Ok(Self { db: db.clone(), scope, cursor, backlog, behind: true, live })
    }

    /// For a service with a stored cursor, which has no use for a `Reset`: if the cursor is older
    /// than the log, it gets all that is still kept.
    pub async fn resume(db: &Db, after: i64) -> Result<Self> {
        let mut follower = Self::start(db, Scope::All, Some(after)).await?;
        if let Some(reset) = follower.backlog.pop_front() {
            follower.cursor = after.min(reset.frame.seq);
        }
        Ok(follower)
    }

    /// Cancelling the wait loses nothing, and nor does calling again after an error.
    pub async fn next(&mut self) -> Result<Arc<Logged>> {
        loop {
            if let Some(event) = self.backlog.pop_front() {
                self.cursor = event.frame.seq;
                return Ok(Arc::new(event));
            }
            if self.behind {
                self.backlog = read_after(&self.db, self.scope, self.cursor).await?.into();
                self.behind = self.backlog.len() == READ_AT_ONCE;
                continue;
            }
            match self.live.recv().await {
                Ok(event) if event.frame.seq > self.cursor => {
                    self.cursor = event.frame.seq;
                    if self.sees(&event) {
                        return Ok(event);
                    }
                }
                Ok(_) => {}
                Err(broadcast::error::RecvError::Lagged(_)) => self.behind = true,
                Err(broadcast::error::RecvError::Closed) => return Err(crate::Error::Closed),
            }
        }
    }

    fn sees(&self, event: &Logged) -> bool {
        match self.scope {
            Scope::All => true,
            Scope::VisibleTo(account) => event.account.is_none() || event.account == account,
        }
    }
}
