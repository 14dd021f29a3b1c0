use model::settings::MASK;
use model::watch::{BulkAction, ChangeFilter, Chosen, WatchFilter, WatchState};
use model::{Caller, Paging, Problem};
use serde_json::json;
use store::Db;
use watch::Watches;

use crate::{Bench, html, object};

store::on_both_databases!(
    only_a_new_schedule_moves_the_next_check,
    bad_settings_are_refused_by_field,
    members_reach_only_listed_ranges,
    someone_elses_watch_does_not_exist,
    secrets_are_masked_kept_and_bound_to_their_site,
    new_rules_raise_no_false_alarm_and_hide_no_change,
    tags_lend_their_settings,
    lists_filter_and_page,
);

async fn bad_settings_are_refused_by_field(db: Db) {
    let bench = Bench::new(db).await;
    for (field, value) in [
        ("url", json!("ftp://files.test/")),
        ("url", json!("two words")),
        ("selector", json!("p >> [")),
        ("selecter", json!("p")),
        ("ignore_lines", json!(["/(/"])),
        ("interval_seconds", json!("soon")),
        ("interval_seconds", json!(0)),
        ("cron", json!("61 * * * *")),
        ("headers", json!({ "X-A": "b\r\nX-B: c" })),
        ("method", json!("CONNECT")),
        ("browser_steps", json!(["press a"])),
        ("keep_versions", json!(0)),
        ("tags", json!(["a,b"])),
    ] {
        let refusal = bench.try_add(&bench.owner, json!({ field: value })).await.unwrap_err();
        assert_eq!(refusal.field(), Some(field), "{refusal}");
    }
    assert_eq!(bench.watches.count(&bench.owner, &WatchFilter::default()).await.unwrap(), 0);
}

async fn members_reach_only_listed_ranges(db: Db) {
    let bench = Bench::new(db).await;
    let member = bench.member().await;
    assert!(bench.try_add(&member, json!({})).await.unwrap_err().to_string().contains("loopback"));

    bench.accounts.set_member_ranges(&bench.owner, "127.0.0.1").await.unwrap();
    let too_often = bench.try_add(&member, json!({ "interval_seconds": 9 })).await;
    assert_eq!(too_often.unwrap_err().field(), Some("interval_seconds"));
    let id = bench.try_add(&member, json!({ "interval_seconds": 10 })).await.unwrap();

    bench.accounts.set_member_ranges(&bench.owner, "").await.unwrap();
    let outcome = bench.watches.check_now(&member, id).await.unwrap();
    assert!(matches!(outcome, model::watch::Outcome::Error { .. }));
    assert!(bench.origin.received().is_empty());
}

async fn someone_elses_watch_does_not_exist(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    bench.check(id, html("One")).await;
    bench.check(id, html("Two")).await;
    let change = bench.changes(id).await[0].id;
    let (watches, paging, filter) = (&bench.watches, Paging::default(), ChangeFilter::default());
    for (caller, status) in [(bench.member().await, 404), (Caller::Guest, 401)] {
        let refusals: [Option<Problem>; 9] = [
            watches.get(&caller, id).await.err(),
            watches.patch(&caller, id, object(json!({}))).await.err(),
            watches.check_now(&caller, id).await.err(),
            watches.text(&caller, id, None).await.err(),
            watches.diff(&caller, id, None, change).await.err(),
            watches.versions(&caller, id, paging).await.err(),
            watches.changes(&caller, Some(id), &filter, paging).await.err(),
            watches.set_unread(&caller, change, false).await.err(),
            watches.apply_to_one(&caller, id, BulkAction::Remove).await.err(),
        ];
        assert_eq!(refusals.map(|refusal| refusal.unwrap().http_status()), [status; 9]);
    }
}

async fn secrets_are_masked_kept_and_bound_to_their_site(db: Db) {
    let bench = Bench::new(db).await;
    let url = bench.origin.url("/page").as_str().replace("//", "//user:hidden1@");
    let headers = json!({ "X-Key": "hidden2", "Accept-Language": "de" });
    let id = bench
        .add(json!({ "url": url, "headers": headers, "body": "token=hidden3", "method": "POST", "browser_steps": ["type #pin => hidden4"] }))
        .await;
    let shown = bench.patch(id, json!({ "title": "Renamed" })).await.unwrap();
    assert!(!serde_json::to_string(&shown).unwrap().contains("hidden"));
    assert_eq!(Vec::from_iter(shown.settings.request.headers.values()), ["de", MASK]);

    bench.check(id, html("Open")).await;
    let sent = &bench.origin.received()[0];
    assert_eq!((sent.header("x-key"), &*sent.body), (Some("hidden2"), &b"token=hidden3"[..]));
    let moved = bench.patch(id, json!({ "url": "http://127.0.0.2:1/" })).await;
    assert!(moved.unwrap_err().to_string().contains("Type this secret again"));
}

async fn new_rules_raise_no_false_alarm_and_hide_no_change(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    let page = |price, quote| html(&format!("<p class=price>Price {price}<p>Quote: {quote}"));
    bench.check(id, page(1, "red")).await;

    bench.patch(id, json!({ "ignore_lines": ["Quote"] })).await.unwrap();
    assert_eq!(bench.check(id, page(1, "blue")).await, "baseline");
    bench.patch(id, json!({ "selector": ".price", "ignore_lines": null })).await.unwrap();
    assert_eq!(bench.check(id, page(2, "green")).await, "changed");
    assert_eq!(bench.changes(id).await[0].excerpt.to_string(), "- Price 1\n+ Price 2\n");
    assert_eq!(bench.check(id, page(2, "grey")).await, "unchanged");
    assert_eq!(bench.watches.text(&bench.owner, id, None).await.unwrap().trim(), "Price 2");
}

async fn tags_lend_their_settings(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({ "tags": ["shops"], "ignore_lines": ["own"], "keep_days": 7 })).await;
    let lend = async |fields| {
        bench.watches.set_tag(&bench.owner, "shops", Watches::settings_from(object(fields))?).await
    };
    let in_force = async || {
        let settings = bench.watches.get(&bench.owner, id).await.unwrap().settings;
        (settings.interval_seconds, settings.keep_days, settings.rules.ignore_lines.join("+"))
    };
    lend(json!({ "ignore_lines": ["lent"], "interval_seconds": 60, "keep_days": 1 }))
        .await
        .unwrap();
    assert_eq!(in_force().await, (Some(60), Some(7), "own+lent".into()));
    assert_eq!(lend(json!({ "xpath": "//[" })).await.unwrap_err().field(), Some("xpath"));
    assert_eq!(in_force().await.0, Some(60));

    bench.watches.remove_tag(&bench.owner, "shops").await.unwrap();
    assert_eq!(in_force().await, (Some(300), Some(7), "own".into()));
}

async fn lists_filter_and_page(db: Db) {
    let bench = Bench::new(db).await;
    for title in ["Øl 100%", "øl 1000", "Vin"] {
        bench.add(json!({ "title": title, "paused": false })).await;
    }
    let titles = async |filter: &WatchFilter, paging| {
        let listing = bench.watches.list(&bench.owner, filter, paging).await.unwrap();
        (
            listing
                .items
                .into_iter()
                .map(|watch| watch.summary.title)
                .collect::<Vec<_>>()
                .join(","),
            listing.next,
        )
    };
    let search = |text: &str| WatchFilter { search: Some(text.into()), ..WatchFilter::default() };
    assert_eq!(titles(&search("0%"), Paging::default()).await, ("Øl 100%".into(), None));
    let (first, after) = titles(&search("ØL"), Paging::first(1)).await;
    assert_eq!(first, "øl 1000");
    assert_eq!(
        titles(&search("ØL"), Paging { limit: Some(1), after }).await,
        ("Øl 100%".into(), None)
    );

    for action in [BulkAction::Pause, BulkAction::AddTag("drink".into())] {
        assert_eq!(
            bench
                .watches
                .apply(&bench.owner, Chosen::Matching(search("vin")), action)
                .await
                .unwrap(),
            1
        );
    }
    let both =
        WatchFilter { search: None, tag: Some("drink".into()), state: Some(WatchState::Paused) };
    assert_eq!(titles(&both, Paging::default()).await.0, "Vin");
}

async fn only_a_new_schedule_moves_the_next_check(db: Db) {
    let bench = Bench::new(db).await;
    let nightly =
        watch::Watches::settings_from(crate::object(json!({ "cron": "0 3 * * *" }))).unwrap();
    bench.watches.set_tag(&bench.owner, "nightly", nightly).await.unwrap();
    let id = bench.add(json!({ "interval_seconds": 604_800, "paused": false })).await;
    let soon = model::Timestamp::now() + std::time::Duration::from_secs(3600);
    store::sql("UPDATE watches SET next_check_at = $1").bind(soon).commit(&bench.db).await.unwrap();
    let renamed = bench.patch(id, json!({ "title": "Weekly", "tags": ["nightly"] })).await.unwrap();
    assert_eq!((renamed.summary.next_check_at, renamed.settings.cron), (Some(soon), None));
    let hastened = bench.patch(id, json!({ "interval_seconds": 60 })).await.unwrap();
    assert!(hastened.summary.next_check_at < Some(soon));
}
