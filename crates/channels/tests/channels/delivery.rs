//! Who is told, when, and what happens when they do not answer.

use model::channel::DeliveryState::{Failed, Sent, Waiting};

use super::*;

store::on_both_databases!(
    two_workers_send_each_change_once_and_in_order,
    watches_pick_their_channels,
    a_rate_limit_is_obeyed_and_the_repeat_has_the_same_id,
    a_refusal_is_shown_without_secrets_and_can_be_retried,
    held_changes_are_sent_as_one,
);

async fn two_workers_send_each_change_once_and_in_order(db: Db) {
    let bench = Bench::new(db).await;
    bench.change(1, "Before the channel", "x").await;
    bench.hook("all", json!({})).await;
    bench.change(1, "0", "while nothing ran").await;
    let _workers = (bench.run(), bench.run());
    for number in 1..10 {
        bench.change(1, &number.to_string(), "x").await;
    }
    bench.wait_for(10, Sent).await;
    assert_eq!(
        bench.titles("/all"),
        Vec::from_iter((0..10).map(|number| format!("Changed: {number}")))
    );
}

async fn watches_pick_their_channels(db: Db) {
    let bench = Bench::new(db).await;
    bench.hook("usual", json!({ "changes_only": true })).await;
    bench.hook("special", json!({ "only_when_chosen": true })).await;
    bench.picks.0.lock().unwrap().extend([
        (2, Some(vec!["Special".into()])),
        (3, None),
        (4, Some(vec!["gone".into()])),
    ]);
    let _worker = bench.run();
    for watch in 1..=4 {
        let alert = json!({ "watch_id": watch, "title": "Shop", "url": "http://shop.test/", "error": "Down.", "failures": 3 });
        bench.emit(Event::WatchFailing(from_value(alert.clone()).unwrap())).await;
        bench.emit(Event::WatchRecovered(from_value(alert).unwrap())).await;
        bench.change(watch, &watch.to_string(), "x").await;
    }
    bench.wait_for(5, Sent).await;
    assert_eq!(bench.titles("/usual"), ["Changed: 1", "Changed: 4"]);
    assert_eq!(bench.titles("/special"), ["Failing: Shop", "Recovered: Shop", "Changed: 2"]);
}

async fn a_rate_limit_is_obeyed_and_the_repeat_has_the_same_id(db: Db) {
    let bench = Bench::new(db).await;
    bench.hook("slow", json!({})).await;
    bench.origin.set("/slow", Page::new(429, "").header("retry-after", "3600"));
    let _worker = bench.run();
    bench.change(1, "Shop", "x").await;
    eventually(async || bench.log().await.first().is_some_and(|entry| entry.attempts == 1)).await;
    let entry = bench.log().await.remove(0);
    assert!(entry.due_at.unwrap() > Timestamp::now() + Duration::from_secs(3000));

    bench.origin.set("/slow", Page::new(200, ""));
    bench.channels.retry(&bench.owner, entry.id).await.unwrap();
    bench.wait_for(1, Sent).await;
    let ids: Vec<_> = bench
        .origin
        .received()
        .iter()
        .map(|request| request.header("webhook-id").map(String::from))
        .collect();
    assert_eq!(ids, [entry.message_id.clone(), entry.message_id]);
}

async fn a_refusal_is_shown_without_secrets_and_can_be_retried(db: Db) {
    let bench = Bench::new(db).await;
    bench.hook("s3cr3t-path", json!({})).await;
    bench.origin.set("/s3cr3t-path", Page::new(404, r#"{"message": "No hook s3cr3t-path"}"#));
    let _worker = bench.run();
    bench.change(1, "Shop", "x").await;
    bench.wait_for(1, Failed).await;
    let entry = bench.log().await.remove(0);
    assert_eq!(entry.error.unwrap(), "The service answered 404 Not Found. No hook …");

    bench.origin.set("/s3cr3t-path", Page::new(200, ""));
    bench.channels.retry(&bench.owner, entry.id).await.unwrap();
    bench.wait_for(1, Sent).await;
    assert!(bench.channels.retry(&bench.owner, entry.id).await.is_err());
}

async fn held_changes_are_sent_as_one(db: Db) {
    let bench = Bench::new(db).await;
    let hour = Timestamp::now().millis() / 3_600_000;
    let quiet =
        json!({ "quiet_hours": format!("{}-{}", hour % 24, (hour + 2) % 24), "time_zone": "UTC" });
    let held = [
        bench.hook("quiet", quiet).await,
        bench.hook("digest", json!({ "digest_minutes": 10_080 })).await,
    ];
    let _worker = bench.run();
    bench.change(1, "Shop", "kettle").await;
    bench.change(2, "News", "story").await;
    bench.wait_for(4, Waiting).await;
    assert!(bench.log().await.iter().all(|entry| entry.due_at.unwrap() > Timestamp::now()));

    for channel in held {
        bench.channels.update(&bench.owner, channel.id, Default::default()).await.unwrap();
    }
    bench.wait_for(4, Sent).await;
    for path in ["/quiet", "/digest"] {
        assert_eq!(bench.titles(path), ["2 changes"]);
        assert_eq!(bench.bodies(path)[0]["data"]["events"][1]["data"]["diff_added"], "story");
    }
}

#[tokio::test]
async fn a_channel_that_hangs_delays_no_other() {
    let bench = Bench::on_sqlite().await;
    bench.hook("dead", json!({})).await;
    bench.hook("alive", json!({})).await;
    bench.origin.set("/dead", Page::new(200, "").after(Duration::from_secs(600)));
    let _worker = bench.run();
    for _ in 0..3 {
        bench.change(1, "Shop", "x").await;
    }
    bench.wait_for(3, Sent).await;
    assert!(
        bench.log().await.iter().all(|entry| (entry.channel == "dead") == (entry.attempts == 0))
    );
}
