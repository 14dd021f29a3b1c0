//! Importing and exporting.

use futures::TryStreamExt;
use model::watch::WatchFilter;
use model::watchlist::ImportReport;
use watch::{Parts, Secrets};

use super::*;

store::on_both_databases!(
    an_export_comes_back_whole_and_raises_no_alarm,
    a_long_list_is_imported_once_without_a_look_up,
    a_refused_setting_is_reported_and_the_watch_kept,
    watches_alike_come_back_once_each,
);

async fn import(bench: &Bench, caller: &Caller, file: &str) -> ImportReport {
    bench.watches.import(caller, watchlists::read(file.as_bytes()).unwrap(), true).await.unwrap()
}

async fn whole(parts: Result<Parts, Problem>) -> String {
    parts.unwrap().try_collect().await.unwrap()
}

async fn newest(bench: &Bench) -> model::watch::Watch {
    bench
        .watches
        .list(&bench.owner, &WatchFilter::default(), Paging::first(1))
        .await
        .unwrap()
        .items
        .remove(0)
}

async fn an_export_comes_back_whole_and_raises_no_alarm(db: Db) {
    let bench = Bench::new(db).await;
    let (watches, owner) = (&bench.watches, &bench.owner);
    watches
        .set_tag(
            owner,
            "shops",
            Watches::settings_from(object(json!({ "ignore_lines": ["Advert"] }))).unwrap(),
        )
        .await
        .unwrap();
    let id = bench.add(json!({ "title": "=1+1", "tags": ["shops"], "selector": "p", "username": "me", "password": "hunter2" })).await;
    for price in ["5", "6", "7"] {
        bench.check(id, html(&format!("<p>Price {price}</p>"))).await;
    }
    watches.set_unread(owner, bench.changes(id).await[1].id, false).await.unwrap();
    let export = async |secrets| whole(watches.export(owner, &[], secrets).await).await;
    let (full, masked, csv) = (
        export(Secrets::Included).await,
        export(Secrets::Masked).await,
        whole(watches.export_csv(owner)).await,
    );
    assert!(full.contains("hunter2") && !masked.contains("hunter2") && csv.contains("\"'=1+1\""));
    assert_eq!(
        watchlists::read(csv.as_bytes()).unwrap().items[0].draft.title.as_deref(),
        Some("=1+1")
    );
    assert_eq!(
        [
            import(&bench, owner, &full).await.imported,
            import(&bench, owner, &masked).await.imported
        ],
        [0, 0]
    );

    let remove =
        async |id| watches.apply_to_one(owner, id, model::watch::BulkAction::Remove).await.unwrap();
    remove(id).await;
    watches.remove_tag(owner, "shops").await.unwrap();
    let report = import(&bench, owner, &full).await;
    assert_eq!((report.imported, report.versions, report.skipped), (1, 3, vec![]));
    assert_eq!(export(Secrets::Included).await, full);
    let id = newest(&bench).await.summary.id;
    assert_eq!(bench.check(id, html("<p>Price 8</p>")).await, "baseline");
    assert_eq!(bench.told().await, ["changed", "changed"]);

    remove(id).await;
    assert_eq!(
        import(&bench, owner, &masked).await.skipped[0].setting.as_deref(),
        Some("password")
    );
}

async fn a_long_list_is_imported_once_without_a_look_up(db: Db) {
    let bench = Bench::new(db).await;
    let list: String = (0..2100)
        .map(|n| {
            format!("http://host{}.test:{}/{n} bulk\n", n % 1500, bench.origin.address().port())
        })
        .collect();
    assert_eq!(import(&bench, &bench.owner, &list).await.imported, 2100);
    assert_eq!(bench.dns.asked(), [""; 0]);
    assert_eq!(bench.watches.tags(&bench.owner).await.unwrap()[0].watches, 2100);
    let again = import(&bench, &bench.owner, &list).await;
    assert_eq!((again.imported, again.skipped.len()), (0, 2100));

    bench.dns.set("host599.test", &["127.0.0.1"]);
    bench.origin.set("/2099", html("Hello"));
    bench.watches.check_now(&bench.owner, newest(&bench).await.summary.id).await.unwrap();
    assert_eq!(newest(&bench).await.summary.place, atlas::Place::Lot([127, 0, 0, 1].into()));
}

async fn a_refused_setting_is_reported_and_the_watch_kept(db: Db) {
    let bench = Bench::new(db).await;
    let jobs = "url: http://shop.test/\nfilter: [css: 'p[', grepi: '(?<=a)b', grepi: Advert]\n---\nurl: ftp://me:hunter2@shop.test/";
    let report = import(&bench, &bench.owner, jobs).await;
    let reported: Vec<_> = report
        .skipped
        .iter()
        .map(|skipped| skipped.setting.as_deref().unwrap_or(&skipped.item))
        .collect();
    assert_eq!(reported, ["selector", "ignore_lines", "ftp://shop.test/"]);
    let watch = newest(&bench).await;
    assert_eq!(watch.settings.rules.ignore_lines, ["/Advert/"]);

    bench.patch(watch.summary.id, json!({ "selector": "p" })).await.unwrap();
    assert_eq!(import(&bench, &bench.owner, jobs).await.imported, 0);
    let refused = import(&bench, &bench.member().await, bench.origin.url("/").as_str()).await;
    assert!(refused.imported == 0 && refused.skipped[0].reason.contains("loopback"));
}

async fn watches_alike_come_back_once_each(db: Db) {
    let bench = Bench::new(db).await;
    for cookie in ["shop=north", "shop=south"] {
        let id = bench.add(json!({ "headers": { "Cookie": cookie }, "selector": "p" })).await;
        bench.check(id, html("<p>Price 5")).await;
    }
    let json = whole(bench.watches.export(&bench.owner, &[], Secrets::Included).await).await;
    let csv = whole(bench.watches.export_csv(&bench.owner)).await;
    for own in [&json, &csv] {
        assert_eq!(import(&bench, &bench.owner, own).await.imported, 0);
    }
    let all = model::watch::Chosen::Matching(WatchFilter::default());
    bench.watches.apply(&bench.owner, all, model::watch::BulkAction::Remove).await.unwrap();
    for imported in [2, 0] {
        assert_eq!(import(&bench, &bench.owner, &json).await.imported, imported);
    }
}
