//! Channels against mocks and a real mail server, all on loopback.

#![allow(clippy::unwrap_used)]

mod delivery;
mod editing;
mod limits;
mod mail;
mod services;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use accounts::Accounts;
use channels::{Audience, Channels, Subjects};
use futures::FutureExt;
use futures::future::BoxFuture;
use model::channel::{Channel, Delivery, DeliveryState};
use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::{Caller, Event, Paging, Problem, Timestamp};
use net::testing::{DnsServer, Origin, Page};
use serde_json::{Value, from_value, json};
use store::testing::Scratch;
use store::testing::eventually;
use store::{Db, Dialect};
use tokio_util::sync::{CancellationToken, DropGuard};

/// The channels that each watch picks, or `None` if it is muted.
#[derive(Default)]
struct Picks(Mutex<HashMap<i64, Option<Vec<String>>>>);

impl Subjects for Picks {
    fn audience(&self, watch: WatchId) -> BoxFuture<'_, store::Result<Option<Audience>>> {
        let channels = self.0.lock().unwrap().get(&watch.0).cloned().unwrap_or(Some(Vec::new()));
        async { Ok(channels.map(|channels| Audience { channels, tags: Vec::new() })) }.boxed()
    }

    fn whole_diff(&self, _: WatchId, _: ChangeId) -> BoxFuture<'_, Option<Diff>> {
        async { None }.boxed()
    }
}

struct Bench {
    db: Db,
    dns: DnsServer,
    origin: Origin,
    accounts: Accounts,
    picks: Arc<Picks>,
    channels: Channels,
    owner: Caller,
    _scratch: Option<Scratch>,
}

fn peer(arguments: &[&str]) -> tokio::process::Command {
    let mut command = tokio::process::Command::new("python3");
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/peers.py"))
        .args(arguments)
        .kill_on_drop(true);
    command
}

impl Bench {
    async fn new(db: Db) -> Self {
        let (dns, origin, accounts) =
            (DnsServer::start().await, Origin::start().await, Accounts::new(&db));
        let picks = Arc::new(Picks::default());
        let channels = Channels::new(&db, &accounts, &dns.fetcher(), picks.clone())
            .with_hosted_services_at(origin.url("/"));
        let owner = Caller::Account(accounts.owner().await.unwrap());
        store::settings::get_or_init(
            &db,
            store::settings::SITE_ADDRESS,
            "http://site.test".to_owned(),
        )
        .await
        .unwrap();
        Self { db, dns, origin, accounts, picks, channels, owner, _scratch: None }
    }

    async fn on_sqlite() -> Self {
        let scratch = Scratch::new(Dialect::Sqlite).await;
        let bench = Self::new(scratch.open().await).await;
        Self { _scratch: Some(scratch), ..bench }
    }

    async fn try_add(&self, draft: Value) -> Result<Channel, Problem> {
        self.channels.create(&self.owner, from_value(draft).unwrap()).await
    }

    /// A webhook at `/NAME`, which accepts everything.
    async fn hook(&self, name: &str, mut draft: Value) -> Channel {
        let path = format!("/{name}");
        self.origin.set(&path, Page::new(204, ""));
        (draft["name"], draft["url"]) = (json!(name), json!(self.origin.url(&path)));
        self.try_add(draft).await.unwrap()
    }

    async fn emit(&self, event: Event) {
        let mut tx = self.db.begin().await.unwrap();
        tx.emit(self.owner.person().unwrap().id, event);
        tx.commit().await.unwrap();
    }

    async fn change(&self, watch: i64, title: &str, added: &str) {
        let rows = json!([{ "spans": [{ "op": "added", "text": added }] }]);
        let excerpt = json!({ "hunks": [{ "old_line": 1, "new_line": 1, "rows": rows }], "words_added": 1, "words_removed": 0, "truncated": false });
        let event = json!({
            "type": "watch.changed", "id": 7, "watch_id": watch, "title": title, "url": "http://shop.test/",
            "place": atlas::Place::Dock("shop.test".into()), "at": Timestamp::now(), "unread": true, "excerpt": excerpt,
        });
        self.emit(from_value(event).unwrap()).await;
    }

    /// Delivers until the result is dropped.
    fn run(&self) -> DropGuard {
        let shutdown = CancellationToken::new();
        tokio::spawn(self.channels.clone().run(shutdown.clone()));
        shutdown.drop_guard()
    }

    async fn log(&self) -> Vec<Delivery> {
        self.channels.deliveries(&self.owner, Paging::first(1000)).await.unwrap().items
    }

    async fn wait_for(&self, count: usize, state: DeliveryState) {
        eventually(async || {
            self.log().await.iter().filter(|entry| entry.state == state).count() == count
        })
        .await;
    }

    fn bodies(&self, path: &str) -> Vec<Value> {
        let received =
            self.origin.received().into_iter().filter(|request| request.path.starts_with(path));
        received.map(|request| serde_json::from_slice(&request.body).unwrap()).collect()
    }

    fn titles(&self, path: &str) -> Vec<String> {
        self.bodies(path).iter().map(|body| body["title"].as_str().unwrap().into()).collect()
    }
}
