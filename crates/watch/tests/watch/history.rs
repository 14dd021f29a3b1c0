use model::Paging;
use model::watch::{ChangeFilter, WatchDraft};
use serde_json::json;
use store::{Db, sql};

use crate::{Bench, html};

store::on_both_databases!(
    every_version_of_a_long_history_can_be_read,
    retention_deletes_the_oldest_and_nothing_by_default,
    the_inbox_searches_and_keeps_read_state,
    an_ignore_rule_is_offered_and_rehearsed,
    a_preview_offers_what_differs_between_loads,
);

async fn every_version_of_a_long_history_can_be_read(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({ "selector": "p" })).await;
    for round in 0..140 {
        bench.check(id, html(&format!("<p>Edition {round} of the list"))).await;
    }
    let versions =
        bench.watches.versions(&bench.owner, id, Paging::first(1000)).await.unwrap().items;
    assert_eq!(versions.len(), 140);
    for (round, version) in versions.iter().rev().enumerate() {
        let text = bench.watches.text(&bench.owner, id, Some(version.id)).await.unwrap();
        assert_eq!(text.trim(), format!("Edition {round} of the list"));
    }
    let diff =
        bench.watches.diff(&bench.owner, id, Some(versions[139].id), versions[2].id).await.unwrap();
    assert_eq!(diff.to_string(), "- Edition 0 of the list\n+ Edition 137 of the list\n");

    let export = bench.watches.export(&bench.owner, &[], watch::Secrets::Masked).await.unwrap();
    let export: String = futures::TryStreamExt::try_collect(export).await.unwrap();
    let history = watchlists::read(export.as_bytes()).unwrap().items.remove(0).history;
    let editions = (0..140).map(|round| format!("Edition {round} of the list"));
    assert_eq!(
        Vec::from_iter(history.iter().map(|version| version.text.trim())),
        Vec::from_iter(editions)
    );
}

async fn retention_deletes_the_oldest_and_nothing_by_default(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    for text in ["A", "B", "C", "D"] {
        bench.check(id, html(text)).await;
    }
    assert_eq!(bench.changes(id).await.len(), 3);
    bench.patch(id, json!({ "keep_versions": 2 })).await.unwrap();
    bench.check(id, html("E")).await;
    let kept = bench.changes(id).await;
    assert_eq!((kept.len(), bench.watches.unread_count(&bench.owner).await.unwrap()), (2, 2));
    assert_eq!(
        bench.watches.diff(&bench.owner, id, None, kept[1].id).await.unwrap().to_string(),
        "- C\n+ D\n"
    );

    bench.patch(id, json!({ "keep_versions": null, "keep_days": 1 })).await.unwrap();
    sql("UPDATE watch_versions SET at = 0 WHERE id = $1")
        .bind(kept[1].id)
        .commit(&bench.db)
        .await
        .unwrap();
    bench.check(id, html("F")).await;
    assert_eq!(bench.changes(id).await.last().unwrap().id, kept[0].id);
}

async fn the_inbox_searches_and_keeps_read_state(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    for text in ["Tender", "Öffnung", "Closed"] {
        bench.check(id, html(text)).await;
    }
    let count = async |search: &str, unread| {
        let filter = ChangeFilter { search: Some(search.into()), unread };
        bench
            .watches
            .changes(&bench.owner, None, &filter, Paging::default())
            .await
            .unwrap()
            .items
            .len()
    };
    assert_eq!(
        [count("öFF", false).await, count("tender", false).await, count("_", false).await],
        [2, 1, 0]
    );
    let latest = bench.changes(id).await[0].id;
    for (unread, expected) in [(false, 1), (false, 1), (true, 2)] {
        bench.watches.set_unread(&bench.owner, latest, unread).await.unwrap();
        assert_eq!(
            (count("", true).await as u64, bench.watches.unread_count(&bench.owner).await.unwrap()),
            (expected, expected)
        );
    }
}

async fn an_ignore_rule_is_offered_and_rehearsed(db: Db) {
    let bench = Bench::new(db).await;
    let id = bench.add(json!({})).await;
    let page = |price, queue| {
        html(&format!("<p>Price {price}<p>Open daily<p>Your place in the queue is {queue}"))
    };
    for (price, queue) in [(5, 10), (5, 22), (4, 37), (4, 41)] {
        bench.check(id, page(price, queue)).await;
    }
    let line = bench.changes(id).await[0].excerpt.changed_rows().next().unwrap().clone();
    let rehearsal = bench.watches.rehearse(&bench.owner, id, &line).await.unwrap();
    assert_eq!((rehearsal.silenced.len(), rehearsal.still_reported.len()), (2, 1));
    let offered = bench.watches.restless_parts(&bench.owner, id).await.unwrap();
    assert_eq!(
        Vec::from_iter(offered.iter().map(|offer| &offer.pattern)),
        [&rehearsal.proposal.pattern]
    );

    bench.watches.ignore(&bench.owner, id, &rehearsal.proposal).await.unwrap();
    assert_eq!(bench.check(id, page(4, 58)).await, "baseline");
    assert_eq!(bench.check(id, page(4, 63)).await, "unchanged");
    assert_eq!(bench.check(id, page(3, 79)).await, "changed");
    assert!(bench.watches.restless_parts(&bench.owner, id).await.unwrap().is_empty());
}

async fn a_preview_offers_what_differs_between_loads(db: Db) {
    let bench = Bench::new(db).await;
    let mut ticket = 0;
    bench.origin.respond("/page", move |_| {
        ticket += 1;
        html(&format!("<p>Open daily<p>Your ticket is {ticket}"))
    });
    let draft = WatchDraft { url: bench.origin.url("/page").into(), ..WatchDraft::default() };
    let preview = bench.watches.preview(&bench.owner, None, draft, true).await.unwrap();
    assert!(preview.text.contains("Your ticket is 1"), "nothing is ignored silently");
    assert_eq!(preview.proposals.len(), 1);
}
