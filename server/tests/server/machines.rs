//! Several processes on one PostgreSQL.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{PostgresServer, Scratch, eventually};

use crate::instance::{Instance, Process, Socket};

const WATCHES: usize = 6;

async fn web_process(scratch: Scratch) -> Instance {
    let mut web = Instance::stopped(scratch).await;
    web.start(&["--role", "web"]).await;
    web
}

async fn worker(web: &Instance) -> Process {
    web.another_process(&["--role", "worker"]).await
}

/// 0 while the database is away.
async fn count(web: &Instance, path: &str) -> usize {
    let reply = web.request(Method::GET, path).send().await.unwrap();
    reply.json::<Value>().await.unwrap()["items"].as_array().map_or(0, Vec::len)
}

#[tokio::test]
async fn each_change_is_told_once_through_a_kill_a_freeze_and_a_database_crash() {
    let mut postgres = PostgresServer::start();
    let (url, folder) = (postgres.create_database().await, tempfile::tempdir().unwrap());
    let (web, origin) = (web_process(Scratch { url, folder }).await, Origin::start().await);
    origin.set("/", Page::html("<p>Edition 0"));
    origin.set("/hook", Page::new(200, ""));
    web.post("/channels", json!({ "url": origin.url("/hook"), "changes_only": true })).await;
    for id in 1..=WATCHES {
        web.post(
            "/watches",
            json!({ "url": origin.url(&format!("/?{id}")), "interval_seconds": 1 }),
        )
        .await;
        web.post(&format!("/watches/{id}/check"), Value::Null).await;
    }
    // Returns while a worker is waiting for the new edition.
    let publish = async |edition: usize| {
        origin.set(
            "/",
            Page::html(format!("<p>Edition {edition}")).after(Duration::from_millis(500)),
        );
        let before = origin.received().len();
        eventually(async || origin.received()[before..].iter().any(|asked| asked.path != "/hook"))
            .await;
    };
    let recorded = async |editions| {
        eventually(async || count(&web, "/changes").await >= WATCHES * editions).await
    };

    let killed = worker(&web).await;
    publish(1).await;
    drop(killed);
    let frozen = worker(&web).await;
    recorded(1).await;

    publish(2).await;
    frozen.signal("STOP").await;
    let _third = worker(&web).await;
    recorded(2).await;
    publish(3).await;
    recorded(3).await;
    // It wakes holding the second edition, which is no longer news.
    frozen.signal("CONT").await;

    publish(4).await;
    postgres.crash_and_restart();
    recorded(4).await;

    let told = || {
        let calls = origin.received().into_iter().filter(|call| call.path == "/hook");
        BTreeSet::from_iter(calls.map(|call| call.header("webhook-id").unwrap().to_owned())).len()
    };
    eventually(async || told() >= WATCHES * 4).await;
    assert_eq!((count(&web, "/changes").await, told()), (WATCHES * 4, WATCHES * 4));
}

#[tokio::test]
async fn another_worker_finishes_the_crawl_of_one_that_was_killed() {
    const PAGES: usize = 40;
    let (web, origin) =
        (web_process(Scratch::new(Dialect::Postgres).await).await, Origin::start().await);
    origin.respond("/", |asked| {
        let number: usize = asked.path["/?page=".len()..].parse().unwrap();
        Page::html(format!("<a href='/?page={}'>on</a>", (number + 1) % PAGES))
    });
    let first = worker(&web).await;
    let crawl = json!({ "urls": [origin.url("/?page=0")], "radius": PAGES, "delay_ms": 100 });
    let path = format!("/robot/crawls/{}", web.post("/robot/crawls", crawl).await["id"]);
    eventually(async || web.get(&path).await["job"]["progress"]["done"].as_u64() > Some(0)).await;
    drop(first);

    let _others = (worker(&web).await, worker(&web).await);
    eventually(async || web.get(&path).await["job"]["state"] == "done").await;
    let csv = web.request(Method::GET, &format!("{path}/export/csv")).send().await.unwrap();
    assert_eq!(csv.text().await.unwrap().lines().count(), 1 + PAGES);
}

#[tokio::test]
async fn workers_share_the_gap_between_requests_to_one_host() {
    const REQUESTS: usize = 24;
    const GAP_MS: u128 = 200;
    let (web, origin) =
        (web_process(Scratch::new(Dialect::Postgres).await).await, Origin::start().await);
    let times = Arc::new(Mutex::new(Vec::new()));
    let noted = times.clone();
    origin.respond("/", move |_| {
        noted.lock().unwrap().push(Instant::now());
        Page::html("<p>Open")
    });
    let options = ["--role", "worker", "--host-gap-ms", &GAP_MS.to_string()];
    let _workers = futures::future::join_all([(); 3].map(|()| web.another_process(&options))).await;
    let started = Instant::now();
    for page in 0..REQUESTS * 3 {
        web.post("/watches", json!({ "url": origin.url(&format!("/?{page}")) })).await;
    }
    eventually(async || times.lock().unwrap().len() > REQUESTS).await;
    let taken = times.lock().unwrap()[REQUESTS] - started;
    assert!(taken.as_millis() >= REQUESTS as u128 * GAP_MS, "{taken:?}");
}

#[tokio::test]
async fn events_visitors_and_chat_reach_a_socket_on_another_process() {
    let east = web_process(Scratch::new(Dialect::Postgres).await).await;
    let west = east.another_process(&["--role", "web"]).await;
    let member = east.run(&["token", "--user", "member"]).await;

    let mut events = Socket::open(&west.url, "/events", Some(&east.token)).await;
    east.post("/watches", json!({ "url": "cyberscape:sample", "paused": true })).await;
    events.next_of("watch.updated").await.unwrap();

    let lot = atlas::hilbert::lot_of([11, 0, 0, 1].into());
    let pose = json!({ "at": format!("{},{},10,0,45", lot.x, lot.y), "seen": true });
    let mut watcher = Socket::open(&east.url, "/presence", None).await;
    let mut walker = Socket::open(&west.url, "/presence", Some(&member)).await;
    watcher.send(pose.clone()).await;
    walker.send(pose).await;
    watcher.next_where(|seen| seen[0]["name"] == "member").await.unwrap();
    walker.next_where(|seen| seen[0]["id"].is_u64()).await.unwrap();

    let mut listener = Socket::open(&east.url, "/chat", Some(&east.token)).await;
    let mut speaker = Socket::open(&west.url, "/chat", Some(&member)).await;
    let present =
        |count| move |heard: &Value| heard["present"][1].as_array().map(Vec::len) == Some(count);
    listener.send(json!({ "open": "#lobby" })).await;
    speaker.send(json!({ "open": "#lobby" })).await;
    listener.next_where(present(2)).await.unwrap();
    speaker.send(json!({ "send": ["#lobby", "Hello, east"] })).await;
    listener.next_where(|heard| heard["message"]["text"] == "Hello, east").await.unwrap();

    // A killed process says no goodbye.
    drop(west);
    watcher.next_where(|seen| *seen == json!([])).await.unwrap();
    listener.next_where(present(1)).await.unwrap();
}

#[tokio::test]
async fn a_query_that_reaches_two_processes_of_one_server_counts_once() {
    let asked = web_process(Scratch::new(Dialect::Postgres).await).await;
    let other_process = asked.another_process(&["--role", "web"]).await;
    let shared = asked
        .request(Method::PUT, "/sources/shop?share=peers")
        .body("<shop><item>tea</item></shop>");
    shared.send().await.unwrap().error_for_status().unwrap();
    let (asker, token) =
        (Instance::running(Dialect::Sqlite).await, asked.run(&["token", "--peer", "asker"]).await);
    for (name, url) in [("one", &asked.url), ("two", &other_process.url)] {
        asker.post("/peers", json!({ "name": name, "url": url, "token": token })).await;
    }
    let query = r#"WHERE <item>$i</> IN "shop" CONSTRUCT <found>$i</>"#;
    let answer = asker.post("/query", json!({ "query": query, "max_layers": 1 })).await;
    assert_eq!(answer["xml"].as_str().unwrap().matches("tea").count(), 1);
    assert_eq!(answer["partial"], false);
}
