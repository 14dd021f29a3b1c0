//! Lists of names, checking them again, watching them, and the proxy's counts.

use model::job::JobState;
use model::survey::{NamesRequest, ProxyRules, VisitBatch, Visits};
use model::watch::Outcome;
use model::{Caller, Problem};
use net::testing::DnsServer;
use store::Db;
use survey::{NameAddresses, RangeHosts};
use watch::Watches;

use crate::Bench;
use crate::reverse_dns::{Reply, ReverseDns};

store::on_both_databases!(
    words_under_a_wildcard_are_left_out,
    a_name_that_moved_takes_its_history,
    the_schedule_starts_a_check_when_it_is_due,
    moves_and_new_hosts_are_watched_like_pages,
    a_batch_of_visits_counts_once_and_obeys_the_rules,
);

async fn words_under_a_wildcard_are_left_out(db: Db) {
    let dns = ReverseDns::start(|name, _| match name {
        "www.a.example" | "www.wild.example" => Reply::Address([11, 0, 0, 1]),
        _ if name.ends_with(".wild.example") => Reply::Address([11, 0, 0, 2]),
        _ => Reply::Absent,
    })
    .await;
    let bench = Bench::new(db, dns.resolver()).await;
    let _worker = bench.work();
    let request = |names: &[&str]| NamesRequest {
        names: names.iter().map(|name| name.to_string()).collect(),
        suffixes: vec!["a.example".into(), ".wild.example".into()],
        well_known: false,
    };
    let job = bench
        .survey
        .start_names(&bench.owner, request(&["WWW", "mail", "1", "www"]))
        .await
        .unwrap();
    let (_, note) = bench.ended(job).await;
    assert!(note.starts_with("Found 2 of 6 names.") && note.contains("*.wild.example"), "{note}");
    assert_eq!(bench.at("11.0.0.1").await.names, ["www.a.example", "www.wild.example"]);
    assert!(bench.at("11.0.0.2").await.names.is_empty());
    let refusal = bench.survey.start_names(&bench.owner, request(&["www", "a b"])).await;
    assert_eq!(refusal.unwrap_err().to_string(), "Line 2 is not a name.");
}

async fn a_name_that_moved_takes_its_history(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let _worker = bench.work();
    bench.import("name,ip,hits,date\nmoves.example,11.0.0.1,7,2020-05-01\nstays.example,11.0.1.1,1,2020-05-01\ngone.example,11.0.2.1,1,2020-05-01\n").await;
    let stale = async || {
        let id = atlas::TileId::new([11, 0, 0, 0].into(), 16).unwrap();
        let tile = bench.world.own_tile(&bench.owner, id).await.unwrap();
        tile.cells.iter().map(|cell| cell.is_stale).collect::<Vec<_>>()
    };
    assert_eq!(stale().await, [true; 3]);
    dns.set("moves.example", &["11.0.3.1"]);
    dns.set("stays.example", &["11.0.1.1", "11.0.9.9"]);
    assert!(matches!(
        bench.survey.start_refresh(&bench.member().await).await,
        Err(Problem::Forbidden(_))
    ));
    let ended = bench.ended(bench.survey.start_refresh(&bench.owner).await.unwrap()).await;
    assert_eq!(ended, (JobState::Done, "Checked 3 names; 1 had moved.".into()));
    let moved = bench.at("11.0.3.1").await;
    assert_eq!(
        (moved.hits, moved.daily_hits.len(), moved.former_addresses),
        (7, 1, vec!["11.0.0.1".into()])
    );
    assert!(bench.at("11.0.0.1").await.names.is_empty());
    assert_eq!(stale().await, [false, true, false]);
}

async fn the_schedule_starts_a_check_when_it_is_due(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    bench.import("11.0.0.1 moves.example\n").await;
    dns.set("moves.example", &["11.0.3.1"]);
    bench.survey.schedule_refresh(&bench.owner, Some(1)).await.unwrap();
    let _worker = bench.work();
    crate::eventually(async || bench.at("11.0.3.1").await.names == ["moves.example"]).await;
}

async fn moves_and_new_hosts_are_watched_like_pages(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let watches = Watches::new(&bench.db, &bench.accounts, &bench.world, &dns.fetcher())
        .with_built_in("name", NameAddresses(bench.survey.clone()))
        .with_built_in("range", RangeHosts(bench.survey.clone()));
    let add = async |caller: &Caller, subject| {
        let id =
            watches.create(caller, survey::watch_of(subject).unwrap()).await.unwrap().summary.id;
        assert!(matches!(watches.check_now(caller, id).await.unwrap(), Outcome::Baseline));
        id
    };
    let changed = async |caller: &Caller, id| {
        matches!(watches.check_now(caller, id).await.unwrap(), Outcome::Changed { .. })
    };
    let (owner, member) = (&bench.owner, &bench.member().await);
    dns.set("a.example", &["11.0.0.1"]);
    let (name, range, theirs) = (
        add(owner, "a.example").await,
        add(owner, "10.0.0.0/24").await,
        add(member, "10.0.0.0/24").await,
    );
    assert!(!changed(owner, name).await && !changed(owner, range).await);
    dns.set("a.example", &["11.0.0.2"]);
    bench.import("10.0.0.7 printer\n").await;
    assert!(changed(owner, name).await && changed(owner, range).await);
    assert!(!changed(member, theirs).await);
}

async fn a_batch_of_visits_counts_once_and_obeys_the_rules(db: Db) {
    let dns = DnsServer::start().await;
    let bench = Bench::new(db, dns.resolver()).await;
    let visits = ["bank.example", "www.bank.example", "notbank.example"].map(|host| Visits {
        host: host.into(),
        address: [11, 0, 0, 1].into(),
        count: 2,
    });
    for (id, paused) in [("1", false), ("1", false), ("2", true), ("3", false)] {
        let rules = ProxyRules { paused, never: vec!["*.Bank.example".into()] };
        bench.survey.set_proxy_rules(&bench.owner, rules).await.unwrap();
        bench
            .survey
            .record_visits(&bench.owner, &VisitBatch { id: id.into(), visits: visits.to_vec() })
            .await
            .unwrap();
    }
    let place = bench.at("11.0.0.1").await;
    assert_eq!((place.names, place.hits), (vec!["notbank.example".into()], 4));
}
