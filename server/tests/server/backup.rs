use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect::{Postgres, Sqlite};
use store::testing::Scratch;

use crate::instance::Instance;

const SUBSCRIPTIONS: &str = "# kept as it is\n";

/// Empty: even `token` would make an owner.
async fn empty_beside(server: &Instance, dialect: store::Dialect) -> Instance {
    let mut next = Instance::stopped(Scratch::new(Sqlite).await).await;
    (next.scratch, next.token) = (Scratch::new(dialect).await, server.token.clone());
    next
}

async fn refusal(server: &Instance, arguments: &[&str]) -> String {
    let output = server.command(arguments).output().await.unwrap();
    assert!(!output.status.success(), "{arguments:?}");
    String::from_utf8(output.stderr).unwrap()
}

async fn visible(server: &Instance) -> Value {
    json!([
        server.get("/watches").await,
        server.get("/changes").await,
        server.get("/addresses/127.0.0.1").await,
        server.run(&["query", "--words", "--json", "marmalade"]).await.matches("Pantry").count(),
    ])
}

#[tokio::test]
async fn a_backup_taken_while_serving_moves_between_the_databases() {
    let (mut server, origin) = (Instance::running(Sqlite).await, Origin::start().await);
    let watch = json!({ "url": origin.url("/"), "paused": true });
    server.post("/watches", watch.clone()).await;
    for text in ["plum jam", "marmalade"] {
        origin.set("/", Page::html(format!("<title>Pantry</title><p>{text}")));
        server.post("/watches/1/check", json!({})).await;
    }
    std::fs::write(server.scratch.folder.path().join("subs.txt"), SUBSCRIPTIONS).unwrap();
    let expected = visible(&server).await;
    assert_ne!(expected[3], 0);

    for (round, dialect) in [Postgres, Sqlite, Sqlite].into_iter().enumerate() {
        let removed =
            server.post("/watches", json!({ "url": origin.url("/2"), "paused": true })).await;
        assert!(removed["id"].as_u64().unwrap() >= round as u64 + 2, "an id was used again");
        server.call(Method::DELETE, &format!("/watches/{}", removed["id"]), json!({})).await;

        let file = server.scratch.folder.path().join("it's a backup").display().to_string();
        server.run(&["backup", &file]).await;
        let mut next = empty_beside(&server, dialect).await;
        next.run(&["restore", &file]).await;
        next.start(&[]).await;
        assert_eq!(visible(&next).await, expected, "{dialect:?}");
        let record = std::fs::read_to_string(next.scratch.folder.path().join("subs.txt"));
        assert_eq!(record.unwrap(), SUBSCRIPTIONS);
        server = next;
    }
}

#[tokio::test]
async fn nothing_is_overwritten_and_a_damaged_backup_is_refused() {
    let server = Instance::stopped(Scratch::new(Sqlite).await).await;
    let path = server.scratch.folder.path().join("backup");
    let file = path.to_str().unwrap();
    server.run(&["backup", file]).await;
    assert!(refusal(&server, &["backup", file]).await.contains("exists already"));
    assert!(refusal(&server, &["restore", file]).await.contains("holds data already"));

    let (whole, next) = (std::fs::read(&path).unwrap(), empty_beside(&server, Sqlite).await);
    for (bytes, cause) in [
        (&whole[..whole.len() / 2], "malformed"),
        (b"some other file, of more than a few bytes", "not a database"),
        (b"", "not a Cyberscape backup"),
    ] {
        std::fs::write(&path, bytes).unwrap();
        let message = refusal(&next, &["restore", file]).await;
        assert!(message.contains(cause), "{message}");
    }
    assert!(refusal(&next, &["backup", &format!("{file}2")]).await.contains("nothing to back up"));
    std::fs::write(&path, whole).unwrap();
    next.run(&["restore", file]).await;
}
