use std::time::Duration;

use model::id::WatchId;
use model::watch::{BulkAction, Chosen, WatchFilter};
use model::{Paging, Timestamp};
use net::testing::{Origin, Page};
use serde_json::json;
use store::{Db, sql};

use crate::{Bench, eventually, html};

store::on_both_databases!(
    watches_of_one_page_share_a_request_across_workers,
    a_wrong_304_is_caught_within_ten_checks,
    retry_after_postpones_the_next_check,
    a_crashed_workers_check_is_taken_over,
    a_paced_host_delays_no_other,
    overdue_checks_are_spread_after_a_restart,
);

impl Bench {
    /// Makes every watch due, and waits until each has been checked.
    async fn round(&self) {
        let started = Timestamp::now();
        self.watches
            .apply(&self.owner, Chosen::Matching(WatchFilter::default()), BulkAction::Check)
            .await
            .unwrap();
        self.settled(started).await;
    }

    async fn settled(&self, since: Timestamp) {
        let waiting =
            || sql("SELECT COUNT(*) FROM watches WHERE checked_at IS NULL OR next_check_at < $1");
        eventually(async || {
            waiting().bind(since + Duration::from_secs(60)).one::<i64>(&self.db).await.unwrap() == 0
        })
        .await;
    }

    async fn next_check_in(&self, id: WatchId) -> Duration {
        self.watches
            .get(&self.owner, id)
            .await
            .unwrap()
            .summary
            .next_check_at
            .unwrap()
            .since(Timestamp::now())
    }
}

async fn watches_of_one_page_share_a_request_across_workers(db: Db) {
    let bench = Bench::new(db).await;
    bench.origin.set("/page", html("<p>One<h2>Same"));
    for number in 0..200 {
        bench
            .add(json!({ "paused": false, "selector": if number < 150 { "p" } else { "h2" } }))
            .await;
    }
    let _first = bench.schedule(Duration::ZERO);
    bench.settled(Timestamp::now()).await;
    assert_eq!(bench.origin.received().len(), 1);

    let _second = bench.schedule(Duration::ZERO);
    bench.origin.set("/page", html("<p>Two<h2>Same"));
    bench.round().await;
    assert_eq!(bench.told().await.len(), 150);
    assert_eq!(bench.origin.received().len(), 2);
}

async fn a_wrong_304_is_caught_within_ten_checks(db: Db) {
    let bench = Bench::new(db).await;
    let stuck = |text: &'static str| {
        bench.origin.respond("/page", move |request| match request.header("if-none-match") {
            Some(_) => Page::new(304, ""),
            None => html(text).header("etag", "\"stuck\""),
        });
    };
    stuck("One");
    let id = bench.add(json!({ "paused": false })).await;
    let _scheduler = bench.schedule(Duration::ZERO);
    bench.settled(Timestamp::now()).await;
    stuck("Two");
    for check in 1..=10 {
        bench.round().await;
        assert_eq!(bench.changes(id).await.len(), usize::from(check == 10));
    }
    stuck("Three");
    bench.watches.check_now(&bench.owner, id).await.unwrap();
    assert_eq!(bench.changes(id).await.len(), 2);
}

async fn retry_after_postpones_the_next_check(db: Db) {
    let bench = Bench::new(db).await;
    bench.origin.set("/page", Page::new(429, "Slow down").header("retry-after", "7200"));
    let id = bench.add(json!({ "paused": false, "interval_seconds": 1 })).await;
    let _scheduler = bench.schedule(Duration::ZERO);
    bench.settled(Timestamp::now()).await;
    assert!(bench.next_check_in(id).await > Duration::from_secs(7000));
}

async fn a_crashed_workers_check_is_taken_over(db: Db) {
    let bench = Bench::new(db).await;
    bench.origin.set("/page", html("One"));
    let id = bench.add(json!({ "paused": false })).await;
    let lease_ends = Timestamp::now() + Duration::from_millis(700);
    sql("UPDATE watches SET leased_until = $1").bind(lease_ends).commit(&bench.db).await.unwrap();
    let _scheduler = bench.schedule(Duration::ZERO);
    bench.settled(Timestamp::now()).await;
    assert!(
        bench.watches.get(&bench.owner, id).await.unwrap().summary.checked_at.unwrap()
            >= lease_ends
    );
}

async fn a_paced_host_delays_no_other(db: Db) {
    let bench = Bench::new(db).await;
    bench.origin.set("/page", html("One"));
    for number in 0..300 {
        bench
            .add(json!({ "paused": false, "url": bench.origin.url(&format!("/page?{number}")) }))
            .await;
    }
    let other = Origin::start_on("127.0.0.2").await;
    bench.add(json!({ "paused": false, "url": other.url("/") })).await;
    let _scheduler = bench.schedule(Duration::from_secs(300));
    eventually(async || !other.received().is_empty() && !bench.origin.received().is_empty()).await;
    assert_eq!(bench.origin.received().len(), 1);
}

async fn overdue_checks_are_spread_after_a_restart(db: Db) {
    let bench = Bench::new(db).await;
    for number in 0..200 {
        bench.add(json!({ "paused": false, "url": bench.origin.url(&format!("/{number}")) })).await;
    }
    sql("UPDATE watches SET next_check_at = 1").commit(&bench.db).await.unwrap();
    let started = Timestamp::now();
    let _scheduler = bench.schedule(Duration::ZERO);
    eventually(async || !bench.origin.received().is_empty()).await;
    let watches = bench
        .watches
        .list(&bench.owner, &WatchFilter::default(), Paging::first(200))
        .await
        .unwrap()
        .items;
    let later = |seconds| {
        let after = Some(started + Duration::from_secs(seconds));
        watches
            .iter()
            .filter(|watch| {
                watch.summary.checked_at.is_none() && watch.summary.next_check_at > after
            })
            .count()
    };
    assert!(later(10) > 50, "{} of 200 wait", later(10));
    assert_eq!(later(60), 0);
}
