//! A lobby, a room for each district, and direct messages. They are the same whether reached from
//! the page or from an IRC client.
//!
//! A message commits with an event, and each process's hub hands it on from the event log. Who is
//! in a room is never stored: the processes tell one another.

mod elsewhere;
mod hub;
pub mod irc;
mod names;
mod rules;
mod session;
mod web;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use accounts::Accounts;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use model::chat::{Happening, Message};
use model::{Caller, Event, Problem};
use store::events::{Audience, Follower, Scope};
use store::{Db, Json, sql};
pub use web::PageSession;

use crate::hub::Hub;

/// Enough for pasting a few lines, and for fast typing after that.
const MESSAGES: Quota =
    Quota::per_second(NonZeroU32::new(2).unwrap()).allow_burst(NonZeroU32::new(20).unwrap());

#[derive(Clone)]
pub struct Chat {
    db: Db,
    accounts: Accounts,
    hub: Arc<Hub>,
    floods: Arc<DefaultKeyedRateLimiter<String>>,
}

impl Chat {
    pub fn new(db: &Db, accounts: &Accounts) -> Self {
        Self {
            db: db.clone(),
            accounts: accounts.clone(),
            hub: Arc::default(),
            floods: Arc::new(RateLimiter::keyed(MESSAGES)),
        }
    }

    /// Hands on what any process has logged. Runs wherever people connect, and never ends.
    pub async fn run(self) {
        tokio::join!(self.hub.keep_roster(&self.db), self.keep_following());
    }

    /// All that the caller has said, and has been sent directly, oldest first.
    pub async fn own_messages(&self, caller: &Caller) -> Result<Vec<Message>, Problem> {
        let own = sql(
            "SELECT body FROM chat_messages WHERE author_id = $1 OR recipient_id = $1 ORDER BY id",
        );
        let own: Vec<Json<Message>> = own.bind(caller.person()?.id).all(&self.db).await?;
        Ok(own.into_iter().map(|Json(message)| message).collect())
    }

    async fn keep_following(&self) {
        let mut after = None;
        while let Err(error) = self.follow(&mut after).await {
            tracing::warn!(%error, "chat is waiting for the database");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    async fn follow(&self, after: &mut Option<i64>) -> store::Result<()> {
        let mut follower = Follower::start(&self.db, Scope::All, *after).await?;
        self.hub.open();
        loop {
            let logged = follower.next().await?;
            *after = Some(logged.frame.seq);
            match &logged.frame.event {
                Event::Chat { happening: Happening::RulesChanged } => self.review(None).await,
                Event::Chat { happening } => self.hub.hand_on(happening),
                Event::SignedOut => self.review(logged.account).await,
                _ => {}
            }
        }
    }
}

fn announce(tx: &mut store::Tx, happening: Happening) {
    tx.emit(Audience::Services, Event::Chat { happening });
}
