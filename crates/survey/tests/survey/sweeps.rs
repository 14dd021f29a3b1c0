//! Sweeps against servers that are slow, broken or lying.

use model::job::JobState;
use model::survey::SweepRequest;
use model::{Caller, Problem};
use store::Db;
use survey::{Reporter, Swept};

use crate::reverse_dns::{Reply, ReverseDns};
use crate::{Bench, eventually};

store::on_both_databases!(
    retries_delegations_and_failures,
    absent_zones_are_skipped_but_denied_names_are_found,
    reserved_space_is_swept_only_by_name,
    a_sweep_that_was_cut_off_resumes,
    workers_share_a_sweep,
);

fn request(range: &str, rate: u32) -> SweepRequest {
    SweepRequest { range: range.into(), rate: Some(rate) }
}

fn named(address: &str) -> Reply {
    Reply::Name(format!("h{}.example.", address.replace('.', "-")))
}

impl Bench {
    async fn sweep(&self, range: &str, rate: u32) -> Swept {
        self.survey.sweep(&self.owner, &request(range, rate), &Reporter::default()).await.unwrap()
    }
}

async fn retries_delegations_and_failures(db: Db) {
    let dns = ReverseDns::start(|name, times| match (name, times) {
        ("11.0.0.1", 0) => Reply::Silence,
        ("11.0.0.2", 0) | ("11.0.0.5", _) => Reply::Failure,
        ("11.0.0.1" | "11.0.0.2", _) => named(name),
        ("11.0.0.3", _) => Reply::Alias("3.0-25.0.0.11.in-addr.arpa.".into()),
        ("11.0.0.0-25.3", _) => Reply::Name("delegated.example.".into()),
        ("11.0.0.4", _) => Reply::Alias("4.0.0.11.in-addr.arpa.".into()),
        ("11.0.0.6", _) => Reply::LongName("long.example.".into()),
        _ => Reply::Absent,
    })
    .await;
    let bench = Bench::new(db, dns.resolver()).await;
    let swept = bench.sweep("11.0.0.0/24", 0).await;
    assert_eq!((swept.asked, swept.found, swept.failed), (256, 4, 2));
    assert_eq!(swept.failures, ["2 addresses in 11.0.0.0/24: the server failed (SERVFAIL)."]);
    assert_eq!(bench.seen_by(&Caller::Guest, "11.0.0.3").await.names, ["delegated.example"]);
    assert_eq!(bench.at("11.0.0.6").await.names, ["long.example"]);
}

async fn absent_zones_are_skipped_but_denied_names_are_found(db: Db) {
    let dns = ReverseDns::start(|name, _| match name {
        "11.0.0" => Reply::Empty,
        // The zone 11.0.2 is denied, although it has names.
        "11.0.0.77" | "11.0.2.1" | "11.0.2.77" => named(name),
        _ => Reply::Absent,
    })
    .await;
    let bench = Bench::new(db, dns.resolver()).await;
    let swept = bench.sweep("11.0.0.0/23", 0).await;
    assert_eq!((swept.asked, swept.found, swept.skipped), (272, 1, 240));
    assert_eq!(bench.sweep("11.0.2.0/23", 0).await.found, 2);
    let swept = bench.sweep("11.1.0.0/16", 0).await;
    assert_eq!((swept.asked, swept.skipped), (512, 65_024));
}

async fn reserved_space_is_swept_only_by_name(db: Db) {
    let dns =
        ReverseDns::start(|name, _| if name.ends_with(".1") { named(name) } else { Reply::Absent })
            .await;
    let bench = Bench::new(db, dns.resolver()).await;
    assert_eq!(bench.sweep("192.0.2.0/23", 0).await.asked, 256);
    assert_eq!(dns.times_asked("192.0.2.1"), 0);
    assert_eq!(bench.sweep("192.0.2.0/30", 0).await.found, 1);
    assert_eq!(bench.at("192.0.2.1").await.names.len(), 1);
    assert!(bench.seen_by(&Caller::Guest, "192.0.2.1").await.names.is_empty());

    let member = bench.member().await;
    for (range, rate, is_allowed) in [
        ("11.0.0.0/16", 100, true),
        ("11.0.0.0/15", 100, false),
        ("11.0.0.0/24", 0, false),
        ("10.0.0.0/24", 1, false),
    ] {
        let plan = bench.survey.plan_sweep(&member, &request(range, rate)).await;
        assert_eq!(!matches!(plan, Err(Problem::Forbidden(_))), is_allowed, "{range}");
    }
    let everything =
        bench.survey.plan_sweep(&bench.owner, &request("0.0.0.0/0", 100)).await.unwrap();
    assert_eq!(
        everything.to_string(),
        "0.0.0.0/0 has 3,702,258,432 addresses to ask for. At 100 a second that takes up to 429 days."
    );
}

async fn a_sweep_that_was_cut_off_resumes(db: Db) {
    let dns =
        ReverseDns::start(|name, _| if name.ends_with(".1") { named(name) } else { Reply::Empty })
            .await;
    let bench = Bench::new(db, dns.resolver()).await;
    tokio::select! {
        _ = bench.sweep("11.0.0.0/21", 300) => panic!("the sweep outran its rate"),
        () = eventually(async || !bench.at("11.0.0.1").await.names.is_empty()) => {}
    }
    let swept = bench.sweep("11.0.0.0/21", 0).await;
    assert_eq!((swept.asked, swept.found), (2048, 8));
    assert_eq!(dns.times_asked("11.0.0.1"), 1);
}

async fn workers_share_a_sweep(db: Db) {
    let (one, other) = (
        ReverseDns::start(|_, _| Reply::Absent).await,
        ReverseDns::start(|_, _| Reply::Absent).await,
    );
    let benches =
        [Bench::new(db.clone(), one.resolver()).await, Bench::new(db, other.resolver()).await];
    let _workers = benches.each_ref().map(Bench::work);
    let job = benches[0]
        .survey
        .start_sweep(&benches[0].owner, &request("11.0.0.0/13", 1000))
        .await
        .unwrap();
    let (state, note) = benches[0].ended(job).await;
    assert!(state == JobState::Done && note.starts_with("Asked for 4,096 addresses"), "{note}");
    let districts = |dns: &ReverseDns| {
        (0..8).filter(|second| dns.times_asked(&format!("11.{second}")) > 0).count()
    };
    assert!(districts(&one) > 0 && districts(&other) > 0);
}
