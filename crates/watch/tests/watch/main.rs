//! The watch service against loopback servers, on both databases.

#![allow(clippy::unwrap_used)]

mod checks;
mod editing;
mod history;
mod moving;
mod scheduling;

use std::time::Duration;

use accounts::Accounts;
use model::account::Role;
use model::id::WatchId;
use model::watch::{Change, ChangeFilter, Outcome};
use model::{Caller, Event, Paging, Problem};
use net::testing::{DnsServer, Origin, Page};
use serde_json::{Value, json};
use store::Db;
use store::events::{Follower, Scope};
use store::testing::eventually;
use tokio_util::sync::{CancellationToken, DropGuard};
use watch::{Pace, Watches};
use world::World;

struct Bench {
    db: Db,
    dns: DnsServer,
    origin: Origin,
    accounts: Accounts,
    world: World,
    watches: Watches,
    owner: Caller,
}

fn html(body: &str) -> Page {
    Page::html(format!("<!doctype html><title>Shop</title><body>{body}</body></html>"))
}

fn object(value: Value) -> serde_json::Map<String, Value> {
    serde_json::from_value(value).unwrap()
}

impl Bench {
    async fn new(db: Db) -> Self {
        let (dns, accounts) = (DnsServer::start().await, Accounts::new(&db));
        let world = World::new(db.clone(), dns.resolver());
        let watches = Watches::new(&db, &accounts, &world, &dns.fetcher());
        let owner = Caller::Account(accounts.owner().await.unwrap());
        Self { db, dns, origin: Origin::start().await, accounts, world, watches, owner }
    }

    async fn member(&self) -> Caller {
        Caller::Account(self.accounts.named("member", Role::Member).await.unwrap())
    }

    /// A paused watch of the origin's `/page`, unless `fields` say otherwise.
    async fn try_add(&self, caller: &Caller, fields: Value) -> Result<WatchId, Problem> {
        let mut all = object(json!({ "url": self.origin.url("/page"), "paused": true }));
        all.extend(object(fields));
        Ok(self.watches.create(caller, Watches::draft_from(all)?).await?.summary.id)
    }

    async fn add(&self, fields: Value) -> WatchId {
        self.try_add(&self.owner, fields).await.unwrap()
    }

    async fn patch(&self, id: WatchId, fields: Value) -> Result<model::watch::Watch, Problem> {
        self.watches.patch(&self.owner, id, object(fields)).await
    }

    /// Serves `page`, checks, and names the outcome.
    async fn check(&self, id: WatchId, page: Page) -> &'static str {
        self.origin.set("/page", page);
        match self.watches.check_now(&self.owner, id).await.unwrap() {
            Outcome::Baseline => "baseline",
            Outcome::Unchanged => "unchanged",
            Outcome::Changed { .. } => "changed",
            Outcome::Error { .. } => "error",
        }
    }

    async fn changes(&self, id: WatchId) -> Vec<Change> {
        let filter = ChangeFilter::default();
        self.watches
            .changes(&self.owner, Some(id), &filter, Paging::first(1000))
            .await
            .unwrap()
            .items
    }

    /// The logged changes and alerts, by their type.
    async fn told(&self) -> Vec<&'static str> {
        let last = store::events::latest_seq(&self.db).await.unwrap();
        let mut follower = Follower::start(&self.db, Scope::All, Some(0)).await.unwrap();
        let mut told = Vec::new();
        loop {
            let frame = &follower.next().await.unwrap().frame;
            told.extend(match frame.event {
                Event::WatchChanged(_) => Some("changed"),
                Event::WatchFailing(_) => Some("failing"),
                Event::WatchRecovered(_) => Some("recovered"),
                _ => None,
            });
            if frame.seq == last {
                return told;
            }
        }
    }

    /// Runs a scheduler until the result is dropped.
    fn schedule(&self, host_gap: Duration) -> DropGuard {
        let shutdown = CancellationToken::new();
        tokio::spawn(
            self.watches.clone().run(Pace { host_gap, ..Pace::default() }, shutdown.clone()),
        );
        shutdown.drop_guard()
    }
}
