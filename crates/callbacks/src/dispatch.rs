//! Follows the event log, and hands each change to the callbacks that subscribe to its page.
//!
//! The stored cursor stays behind every notification that is still owed. So after a crash one may
//! be sent twice, but none is lost.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::time::Duration;

use model::Event;
use net::Reach;
use store::events::Follower;
use store::settings;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval, sleep};

use crate::Callbacks;
use crate::client::Client;
use crate::ledger::{Amendment, Ledger};
use crate::pages::{Pages, page_of};
use crate::subscription::{Page, Subscription};

const CURSOR_SETTING: &str = "callbacks_cursor";
const SAVE_CURSOR_EVERY: Duration = Duration::from_millis(100);

struct Dispatcher {
    callbacks: Callbacks,
    ledger: Ledger,
    clients: HashMap<SocketAddr, Client>,
    subscribers: HashMap<Page, HashSet<SocketAddr>>,
    /// Clients that may be owed something.
    waiting: HashSet<SocketAddr>,
    demand: mpsc::UnboundedSender<(Page, bool)>,
}

pub(crate) async fn run(
    callbacks: Callbacks,
    ledger: Ledger,
    mut amendments: mpsc::UnboundedReceiver<Amendment>,
    interval_seconds: u32,
) {
    let (demand, mut demanded) = mpsc::unbounded_channel();
    let (clients, subscribers, waiting) = Default::default();
    let mut dispatcher =
        Dispatcher { callbacks: callbacks.clone(), ledger, clients, subscribers, waiting, demand };
    // All that the file holds comes first, so that no page's watch is taken for unwanted.
    while let Ok(amendment) = amendments.try_recv() {
        dispatcher.amend(amendment);
    }
    while demanded.try_recv().is_ok() {}
    let pages = Pages {
        callbacks,
        interval_seconds,
        wanted: dispatcher.subscribers.keys().cloned().collect(),
    };
    let notify = async {
        while let Err(error) = dispatcher.follow(&mut amendments).await {
            tracing::warn!(%error, "subscribers cannot be notified until the database is back");
            sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::join!(notify, pages.run(demanded));
}

impl Dispatcher {
    async fn follow(
        &mut self,
        amendments: &mut mpsc::UnboundedReceiver<Amendment>,
    ) -> store::Result<()> {
        let db = self.callbacks.db.clone();
        let now = store::events::latest_seq(&db).await?;
        let mut saved = settings::get_or_init(&db, CURSOR_SETTING, now).await?;
        let mut follower = Follower::resume(&db, saved).await?;
        let mut handed_out = saved;
        let mut saves = interval(SAVE_CURSOR_EVERY);
        saves.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                // An unsubscribe that has been answered counts before any later change.
                biased;
                amendment = amendments.recv() => match amendment {
                    Some(amendment) => self.amend(amendment),
                    None => return Ok(()),
                },
                _ = saves.tick(), if saved != handed_out => {
                    let cursor = self.oldest_owed().map_or(handed_out, |owed| owed - 1);
                    if std::mem::replace(&mut saved, cursor) != cursor {
                        let mut tx = db.begin().await?;
                        settings::set(&mut tx, CURSOR_SETTING, cursor).await?;
                        tx.commit().await?;
                    }
                }
                logged = follower.next() => {
                    let frame = &logged?.frame;
                    if let Event::WatchChanged(change) = &frame.event {
                        if let Some(page) = page_of(&db, change.watch_id).await? {
                            self.hand_out(&page, frame.seq);
                        }
                        handed_out = frame.seq;
                    }
                }
            }
        }
    }

    fn hand_out(&mut self, page: &Page, event: i64) {
        for address in self.subscribers.get(page).into_iter().flatten() {
            self.clients.get(address).inspect(|client| client.owe(page.url.clone(), event));
            self.waiting.insert(*address);
        }
    }

    fn oldest_owed(&mut self) -> Option<i64> {
        let owed = |address: &SocketAddr| self.clients.get(address)?.oldest_owed();
        self.waiting.retain(|address| owed(address).is_some());
        self.waiting.iter().filter_map(owed).min()
    }

    fn amend(&mut self, amendment: Amendment) {
        match amendment {
            Amendment::Added(subscription) => self.add(subscription),
            Amendment::Removed(subscription) => self.remove(&subscription),
        }
    }

    fn add(&mut self, subscription: Subscription) {
        let (page, address) = (subscription.page(), subscription.key.callback);
        let subscribers = self.subscribers.entry(page.clone()).or_default();
        if subscribers.insert(address) && subscribers.len() == 1 {
            _ = self.demand.send((page, true));
        }
        let reach = Reach::of_callback(subscription.requester);
        let start =
            || Client::start(address, reach, self.callbacks.guard.clone(), self.ledger.clone());
        self.clients.entry(address).or_insert_with(start).subscribe(subscription.key.url);
    }

    fn remove(&mut self, subscription: &Subscription) {
        let (page, address) = (subscription.page(), subscription.key.callback);
        if self.clients.get(&address).is_some_and(|client| !client.unsubscribe(&page.url)) {
            self.clients.remove(&address);
        }
        if self
            .subscribers
            .get_mut(&page)
            .is_some_and(|subscribers| subscribers.remove(&address) && subscribers.is_empty())
        {
            self.subscribers.remove(&page);
            _ = self.demand.send((page, false));
        }
    }
}
