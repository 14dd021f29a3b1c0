use std::time::Duration;

use model::watch::BulkAction;
use net::testing::Page;
use serde_json::json;
use store::Db;

use crate::{Bench, html};

store::on_both_databases!(
    only_a_change_in_the_text_is_told,
    failures_alert_once_and_never_replace_the_text,
    racing_checks_record_a_change_once,
    the_building_follows_the_host_and_goes_with_its_last_watch,
    request_settings_are_sent_and_cookies_kept,
    a_trigger_holds_reports_back,
    exact_bytes_has_no_noise,
    a_member_can_watch_the_sample,
);

async fn only_a_change_in_the_text_is_told(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    assert_eq!(bench.check(id, html("<p>Price €129")).await, "baseline");
    assert_eq!(bench.check(id, html("<p>Price €129")).await, "unchanged");
    assert_eq!(
        bench.check(id, html("<div>Price  €129</div><script>x=1</script>")).await,
        "unchanged"
    );
    assert_eq!(bench.check(id, html("<p>Price €99")).await, "changed");

    assert_eq!(bench.told().await, ["changed"]);
    let [change] = &bench.changes(id).await[..] else { panic!("not one change") };
    assert_eq!(
        (&*change.title, &*change.excerpt.to_string()),
        ("Shop", "- Price €129\n+ Price €99\n")
    );
    assert_eq!(bench.watches.unread_count(&bench.owner).await.unwrap(), 1);
}

async fn failures_alert_once_and_never_replace_the_text(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    bench.check(id, html("Open")).await;
    assert_eq!(bench.check(id, Page::new(503, "Down")).await, "error");
    assert_eq!(bench.check(id, html("Open")).await, "unchanged");
    assert!(bench.told().await.is_empty());

    for page in [Page::new(304, ""), Page::html(""), Page::new(404, "Gone"), Page::new(500, "Down")]
    {
        assert_eq!(bench.check(id, page).await, "error");
    }
    let error = bench.watches.get(&bench.owner, id).await.unwrap().summary.error.unwrap();
    assert!(error.contains("500"), "{error}");
    assert!(bench.watches.text(&bench.owner, id, None).await.unwrap().contains("Open"));
    assert_eq!(bench.check(id, html("Open")).await, "unchanged");
    assert_eq!(bench.told().await, ["failing", "recovered"]);
}

async fn racing_checks_record_a_change_once(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    bench.check(id, html("One")).await;
    let racers = (0..6).map(|_| bench.check(id, html("Two").after(Duration::from_millis(50))));
    let outcomes = futures::future::join_all(racers).await;
    assert_eq!(outcomes.iter().filter(|outcome| **outcome == "changed").count(), 1);
    assert_eq!(bench.told().await, ["changed"]);
}

async fn the_building_follows_the_host_and_goes_with_its_last_watch(db: Db) {
    let bench = Bench::new(db).await;
    let layer = world::Layer::Account(bench.owner.person_id().unwrap());
    let standing = async || {
        bench.world.place_of(layer, "shop.test").await.unwrap().map(|place| place.to_string())
    };
    let fields = json!({ "url": bench.origin.url_on("shop.test", "/page") });
    bench.dns.set("shop.test", &["127.0.0.9"]);
    let (first, second) = (bench.add(fields.clone()).await, bench.add(fields).await);
    assert_eq!(standing().await.unwrap(), "127.0.0.9");

    bench.dns.set("shop.test", &["127.0.0.1"]);
    assert_eq!(bench.check(first, html("Open")).await, "baseline");
    assert_eq!(standing().await.unwrap(), "127.0.0.1");
    assert_eq!(
        bench.watches.get(&bench.owner, second).await.unwrap().summary.place.to_string(),
        "127.0.0.1"
    );

    bench.watches.apply_to_one(&bench.owner, first, BulkAction::Remove).await.unwrap();
    assert!(standing().await.is_some());
    bench.watches.apply_to_one(&bench.owner, second, BulkAction::Remove).await.unwrap();
    assert_eq!(standing().await, None);
}

async fn request_settings_are_sent_and_cookies_kept(db: Db) {
    let bench = Bench::new(db).await;
    let settings = json!({
        "method": "post", "body": "q=1", "headers": { "X-Key": "k" },
        "username": "a", "password": "b", "keep_cookies": true,
    });
    let id = bench.add(settings).await;
    bench.check(id, html("Open").header("set-cookie", "visit=1")).await;
    bench.check(id, html("Open")).await;
    let sent = &bench.origin.received()[1];
    assert_eq!((&*sent.method, &*sent.body), ("POST", &b"q=1"[..]));
    let headers = ["x-key", "authorization", "cookie"].map(|name| sent.header(name).unwrap());
    assert_eq!(headers, ["k", "Basic YTpi", "visit=1"]);
}

async fn a_trigger_holds_reports_back(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({ "trigger": ["in stock"] })).await;
    bench.check(id, html("Sold out")).await;
    assert_eq!(bench.check(id, html("Coming soon")).await, "unchanged");
    assert_eq!(bench.check(id, html("In stock")).await, "changed");
    assert_eq!(bench.changes(id).await.len(), 1);
}

async fn exact_bytes_has_no_noise(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({ "exact_bytes": true })).await;
    bench.check(id, html("Open")).await;
    assert_eq!(bench.check(id, html("Open").header("x-other", "1")).await, "unchanged");
    assert_eq!(bench.check(id, html("Open ")).await, "changed");
}

async fn a_member_can_watch_the_sample(db: Db) {
    let bench = Bench::new(db).await;
    let member = bench.member().await;
    let mut draft = watch::sample::draft();
    draft.url += "?every=1";
    bench.watches.create(&member, draft).await.unwrap();
    let _scheduler = bench.schedule(Duration::ZERO);
    crate::eventually(async || bench.watches.unread_count(&member).await.unwrap() > 0).await;
    assert_eq!(bench.watches.unread_count(&bench.owner).await.unwrap(), 0);
    assert!(bench.dns.asked().is_empty());
}
