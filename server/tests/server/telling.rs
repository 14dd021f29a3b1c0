//! Notifications, the feed and the `watch` command, through the built program.

use std::time::Duration;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::eventually;

use crate::instance::Instance;

async fn watch_with_a_change(instance: &Instance, origin: &Origin, options: &[&str]) -> String {
    let url = origin.url("/page").to_string();
    let added =
        instance.run(&[&["watch", "add", &url, "--paused", "--json"], options].concat()).await;
    let id = serde_json::from_str::<Value>(&added).unwrap()["id"].to_string();
    for (text, outcome) in [("Price 5", "baseline"), ("Price &lt;6", "changed")] {
        origin
            .set("/page", Page::html(format!("<!doctype html><body><p>{text}</p></body></html>")));
        assert!(instance.run(&["watch", "check", &id]).await.starts_with(outcome));
    }
    id
}

#[tokio::test]
async fn a_delivery_cut_off_by_a_kill_is_repeated_under_its_id() {
    let (mut instance, origin) = (Instance::running(Dialect::Sqlite).await, Origin::start().await);
    origin.set("/hook", Page::new(200, "").after(Duration::from_secs(600)));
    instance.post("/channels", json!({ "url": origin.url("/hook") })).await;
    watch_with_a_change(&instance, &origin, &["--title", "Muted", "--set", "muted=true"]).await;
    watch_with_a_change(&instance, &origin, &["--title", "Shop"]).await;
    let calls =
        || Vec::from_iter(origin.received().into_iter().filter(|request| request.path == "/hook"));
    eventually(async || calls().len() == 1).await;

    instance.kill().await;
    origin.set("/hook", Page::new(200, ""));
    instance.start(&[]).await;
    eventually(async || instance.get("/deliveries").await["items"][0]["state"] == "sent").await;
    let [first, second] = &calls()[..] else { panic!("{} calls", calls().len()) };
    assert_eq!(first.header("webhook-id"), second.header("webhook-id"));
    let body: Value = serde_json::from_slice(&second.body).unwrap();
    assert_eq!([&body["title"], &body["data"]["diff"]], ["Changed: Shop", "- Price 5\n+ Price <6"]);
}

#[tokio::test]
async fn the_feed_is_read_by_its_address_until_that_is_revoked() {
    let (instance, origin) = (Instance::running(Dialect::Sqlite).await, Origin::start().await);
    watch_with_a_change(&instance, &origin, &[]).await;
    let address = instance.post("/feed", Value::Null).await;
    let read = async || instance.http.get(address["url"].as_str().unwrap()).send().await.unwrap();
    assert!(read().await.text().await.unwrap().contains("+ Price &lt;6"));
    instance.call(Method::DELETE, "/feed", Value::Null).await;
    assert_eq!(read().await.status(), 404);
}

#[tokio::test]
async fn watches_and_their_channels_move_to_another_server() {
    let (old, origin) = (Instance::running(Dialect::Sqlite).await, Origin::start().await);
    old.post(
        "/channels",
        json!({ "name": "Team", "url": origin.url("/hunter2"), "digest_minutes": 10_080 }),
    )
    .await;
    let id = watch_with_a_change(&old, &origin, &["--tags", "a,b"]).await;
    let edited =
        old.run(&["watch", "edit", &id, "--interval", "2h", "--set", "channels=Team"]).await;
    assert!(
        edited.contains("interval_seconds: 7200") && edited.contains(r#"channels: ["Team"]"#),
        "{edited}"
    );
    assert!(!old.get("/watches/export").await.to_string().contains("hunter2"));
    let export = old.run(&["watch", "export", "--with-secrets"]).await;

    let new = Instance::running(Dialect::Sqlite).await;
    for imported in [1, 0] {
        let reply = new
            .request(Method::POST, "/watches/import?paused=true")
            .body(export.clone())
            .send()
            .await
            .unwrap();
        assert_eq!(reply.json::<Value>().await.unwrap()["imported"], imported);
    }
    assert_eq!(new.run(&["watch", "export", "--with-secrets"]).await, export);
    assert_eq!(new.run(&["watch", "diff", "1"]).await, "- Price 5\n+ Price <6");
    assert_eq!(new.run(&["watch", "text", "1"]).await, "Price <6");
    assert!(new.run(&["watch", "list", "--tag", "b"]).await.starts_with("1\tpaused"));
    assert_eq!(new.run(&["watch", "remove", "1"]).await, "Removed: 1");
    assert_eq!(new.run(&["watch", "changes"]).await, "No changes.");
}
