//! The robot as a command, and through the API across a crash.

use std::process::Stdio;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{Scratch, eventually};
use tokio::io::AsyncWriteExt;

use crate::instance::Instance;

const ASKING: &str = r#"fn follow(page, link) { link.text != "door" || ask("Enter?") == "yes" }"#;

async fn site() -> Origin {
    let origin = Origin::start().await;
    origin.set("/", Page::html("<title>Home</title><a href=/hall>hall</a>"));
    origin.set("/hall", Page::html("<title>Hall</title><a href=/door>door</a> aubergine"));
    origin
}

#[tokio::test]
async fn alone_it_needs_no_database_and_asks_in_the_terminal() {
    let (origin, instance) =
        (site().await, Instance::stopped(Scratch::new(Dialect::Sqlite).await).await);
    let (home, start) = (instance.scratch.folder.path().join("home"), origin.url("/"));
    let script = instance.scratch.folder.path().join("ask.rhai");
    std::fs::write(&script, ASKING).unwrap();
    let mut command =
        instance.command(&["robot", start.as_str(), "--radius=2", "--delay-ms=0", "--json"]);
    command
        .arg("--script")
        .arg(script)
        .env_remove("CYBERSCAPE_DATA")
        .env_remove("CYBERSCAPE_DATABASE_URL");
    command.env("HOME", &home).env("XDG_DATA_HOME", &home);
    let mut process = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    process.stdin.take().unwrap().write_all(b"yes\n").await.unwrap();
    let output = process.wait_with_output().await.unwrap();
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let lines: Value = lines.flatten().map(|line| json!([line["depth"], line["status"]])).collect();
    assert_eq!(lines, json!([[0, 200], [1, 200], [2, 404]]));
    assert!(output.status.success() && output.stderr.starts_with(b"? Enter?"));
    assert!(!home.exists());

    let asked = origin.received().len();
    let refused =
        instance.command(&["robot", start.as_str(), "-q", "a or"]).output().await.unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("Line 1, column 5"));
    assert_eq!((refused.status.success(), origin.received().len()), (false, asked));
}

#[tokio::test]
async fn a_kept_crawl_shows_on_the_server_and_can_be_asked_for_by_another() {
    let (origin, server) = (site().await, Instance::running(Dialect::Sqlite).await);
    let start = origin.url("/");
    let found = server.run(&["robot", start.as_str(), "--delay-ms=0", "-q", "aubergine"]).await;
    assert!(found.contains("/hall  Hall") && !found.contains("Home"), "{found}");
    assert!(server.run(&["query", "--words", "aubergine"]).await.contains("/hall"));

    // A peer's token would be shown no loopback page, so the owner's stands in for it.
    server
        .post("/peers", json!({ "name": "north", "url": server.url, "token": server.token }))
        .await;
    let asked = origin.received().len();
    let known =
        server.run(&["robot", start.as_str(), "--radius=2", "--peer=north", "-q", "door"]).await;
    assert_eq!(known, format!("link     {}  door", origin.url("/door")));
    assert_eq!(origin.received().len(), asked);
}

#[tokio::test]
async fn a_crawl_goes_on_after_a_crash() {
    let (origin, mut server) = (site().await, Instance::running(Dialect::Sqlite).await);
    let request =
        json!({ "urls": [origin.url("/")], "radius": 2, "delay_ms": 0, "script": ASKING });
    let path = format!("/robot/crawls/{}", server.post("/robot/crawls", request).await["id"]);
    eventually(async || server.get(&path).await["questions"] == json!(["Enter?"])).await;
    server.kill().await;
    server.start(&[]).await;
    server.post(&format!("{path}/answers"), json!({ "question": "Enter?", "answer": "yes" })).await;
    eventually(async || server.get(&path).await["job"]["state"] == "done").await;
    let csv = server.request(Method::GET, &format!("{path}/export/csv")).send().await.unwrap();
    assert_eq!(csv.text().await.unwrap().lines().count(), 4);
    assert_eq!(origin.received().iter().filter(|request| request.path == "/").count(), 1);
}
