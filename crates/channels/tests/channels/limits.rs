//! The sizes of messages and the age of the log, from both sides.

use std::time::Duration;

use model::Timestamp;
use model::channel::DeliveryState::{Sent, Waiting};
use serde_json::json;
use store::sql;

use crate::Bench;

#[tokio::test]
async fn a_diff_and_a_template_are_whole_up_to_their_limits() {
    let bench = Bench::on_sqlite().await;
    let four_times = "{{diff_added}}".repeat(4);
    bench.hook("fits", json!({ "body_template": four_times })).await;
    bench.hook("over", json!({ "body_template": four_times + "a" })).await;
    let _worker = bench.run();
    for bytes in [16 << 10, (16 << 10) + 1] {
        bench.change(1, "Shop", &"a".repeat(bytes)).await;
    }
    bench.wait_for(4, Sent).await;
    let size = |path, index: usize, field| {
        let text = bench.bodies(path)[index].pointer(field).unwrap().as_str().unwrap().to_owned();
        (text.len(), text.ends_with('…'))
    };
    assert_eq!(size("/fits", 0, "/data/diff_added"), (16 << 10, false));
    assert_eq!(size("/fits", 1, "/data/diff_added"), (16 << 10, true));
    assert_eq!(size("/fits", 0, "/message"), (64 << 10, false));
    assert_eq!(size("/over", 0, "/message"), (64 << 10, true));
}

#[tokio::test]
async fn a_digest_takes_200_events_and_600_characters_of_each() {
    let bench = Bench::on_sqlite().await;
    let settings = json!({ "digest_minutes": 10_080, "body_template": "{{diff_added}}" });
    let channel = bench.hook("digest", settings).await;
    let _worker = bench.run();
    for watch in 1..=201 {
        bench.change(watch, "Shop", &"é".repeat(if watch == 1 { 601 } else { 600 })).await;
    }
    bench.wait_for(201, Waiting).await;
    let unheld = serde_json::from_value(json!({ "body_template": "{{diff_added}}" })).unwrap();
    bench.channels.update(&bench.owner, channel.id, unheld).await.unwrap();
    bench.wait_for(201, Sent).await;
    assert_eq!(bench.titles("/digest"), ["200 changes", "Changed: Shop"]);
    let body = bench.bodies("/digest")[0]["message"].to_string();
    assert_eq!([body.matches('…').count(), body.matches('é').count()], [1, 200 * 600 - 1]);
}

#[tokio::test]
async fn the_log_keeps_31_days() {
    let bench = Bench::on_sqlite().await;
    bench.hook("hook", json!({})).await;
    let worker = bench.run();
    bench.change(1, "Shop", "kettle").await;
    bench.change(2, "News", "story").await;
    bench.wait_for(2, Sent).await;
    drop(worker);
    let log = bench.log().await;
    for (entry, hours) in log.iter().zip([31 * 24 - 1, 31 * 24 + 1]) {
        let age = sql("UPDATE deliveries SET at = $1 WHERE id = $2");
        let age = age.bind(Timestamp::now() - Duration::from_hours(hours)).bind(entry.id);
        age.commit(&bench.db).await.unwrap();
    }
    let _worker = bench.run();
    bench.wait_for(1, Sent).await;
    assert_eq!(bench.log().await[0].id, log[0].id);
}
