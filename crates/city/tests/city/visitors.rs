//! Who is seen, and what walking wears.

use std::net::Ipv4Addr;

use atlas::streets::Way;
use atlas::{Viewpoint, hilbert};
use city::Visit;
use model::Caller;
use model::city::{Pose, Visitor};
use store::Db;

use crate::Rig;

store::on_both_databases!(
    guests_are_nameless_and_members_hidden_until_they_choose,
    the_nearest_128_are_shown,
    near_ones_own_places_one_leaves_no_trace,
    a_walk_counts_each_side_and_turn_once,
    a_visit_is_a_hit_that_goes_with_the_building,
);

const CORNER: &str = "65.22.1.9";
const ALL: (u32, u32) = (0, u32::MAX);

/// On foot, this far from the north-west corner of a lot.
fn pose(lot: &str, east: f64, south: f64) -> Pose {
    let lot = hilbert::lot_of(lot.parse().unwrap());
    let (x, y, distance) = (f64::from(lot.x) + east, f64::from(lot.y) + south, Viewpoint::ON_FOOT);
    let at = Some(Viewpoint { x, y, distance, heading_degrees: 0.0, tilt_degrees: 90.0 });
    Pose { at, ..Pose::default() }
}

async fn arrive(rig: &Rig, caller: &Caller, pose: Pose) -> Visit {
    let mut visit = rig.city.arrive(caller, None, Ipv4Addr::LOCALHOST.into()).await.unwrap();
    visit.report(pose).await;
    visit
}

async fn others(visit: &mut Visit) -> Vec<Visitor> {
    serde_json::from_str(&visit.others().await).unwrap()
}

async fn names(visit: &mut Visit) -> Vec<Option<String>> {
    others(visit).await.into_iter().map(|other| other.name).collect()
}

async fn guests_are_nameless_and_members_hidden_until_they_choose(db: Db) {
    let (rig, here) = (Rig::new(db).await, pose(CORNER, 0.0, 0.0));
    let mut watcher = arrive(&rig, &Caller::Guest, here.clone()).await;
    let mut member = arrive(&rig, &rig.member, here.clone()).await;
    let guest = arrive(&rig, &Caller::Guest, here.clone()).await;
    tokio::spawn(rig.city.clone().run());
    assert_eq!(names(&mut watcher).await, [None]);

    member.report(Pose { seen: true, ..here.clone() }).await;
    assert_eq!(names(&mut watcher).await, [Some("member".into()), None]);
    drop(guest);
    let followed = others(&mut watcher).await[0].id;

    watcher.report(Pose { follow: Some(followed), ..here }).await;
    let far = Pose { seen: true, ..pose("8.8.8.8", 0.0, 0.0) };
    member.report(far.clone()).await;
    assert_eq!(Some(others(&mut watcher).await[0].at), far.at);
}

async fn the_nearest_128_are_shown(db: Db) {
    let (rig, mut crowd) = (Rig::new(db).await, Vec::new());
    for east in [0.0; 129].into_iter().chain([3.0]) {
        crowd.push(arrive(&rig, &Caller::Guest, pose(CORNER, east, 0.0)).await);
    }
    tokio::spawn(rig.city.clone().run());
    let shown = others(&mut crowd[0]).await;
    assert_eq!(shown.len(), 128);
    assert!(shown.iter().all(|other| other.at == shown[0].at));
}

async fn near_ones_own_places_one_leaves_no_trace(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.member, "secret.example", CORNER, 0).await;
    let mut watcher = arrive(&rig, &Caller::Guest, pose(CORNER, 0.0, 0.0)).await;
    let mut member = arrive(&rig, &rig.member, Pose::default()).await;
    for lot in ["192.168.1.1", CORNER] {
        for east in [0.0, 1.0, 2.0] {
            member.report(Pose { seen: true, ..pose(lot, east, 0.0) }).await;
        }
    }
    let _owner = arrive(&rig, &rig.owner, Pose { seen: true, ..pose(CORNER, 0.0, 0.0) }).await;
    rig.city.store_hits(true).await.unwrap();
    assert_eq!(rig.city.worn_ways(ALL, 10).await.unwrap(), []);
    tokio::spawn(rig.city.clone().run());
    assert_eq!(names(&mut watcher).await, [Some(rig.owner.person().unwrap().name.clone())]);
}

async fn a_walk_counts_each_side_and_turn_once(db: Db) {
    let rig = Rig::new(db).await;
    // North up the right of the lot's west street, then right, along the middle of its north one.
    for caller in [&Caller::Guest, &Caller::Guest, &rig.member] {
        let mut walker = arrive(&rig, caller, pose(CORNER, 0.12, 0.7)).await;
        walker.report(pose(CORNER, 0.12, 0.0)).await;
        walker.report(pose(CORNER, 0.7, 0.0)).await;
        walker.report(pose(CORNER, 30.7, 0.0)).await;
    }
    rig.city.store_hits(false).await.unwrap();
    let ways = rig.city.worn_ways(ALL, 10).await.unwrap();
    assert!(ways.iter().all(|way| way.lot.to_string() == CORNER), "a jump wears nothing");
    assert_eq!(
        ways.iter().map(|way| (way.way, way.hits)).collect::<Vec<_>>(),
        [(Way::North, [0, 2, 0]), (Way::West, [0, 0, 2]), (Way::Intersection, [0, 0, 2])]
    );

    let mut runner = arrive(&rig, &rig.owner, Pose::default()).await;
    for step in 0..200 {
        runner.report(pose("8.8.8.8", f64::from(step) * 5.0, 0.0)).await;
    }
    rig.city.store_hits(false).await.unwrap();
    let ways = rig.city.worn_ways(ALL, 5000).await.unwrap();
    assert_eq!(ways.iter().flat_map(|way| way.hits).sum::<u64>(), 6 + 300);
}

async fn a_visit_is_a_hit_that_goes_with_the_building(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.owner, "shop.example", CORNER, 5).await;
    rig.publish(&rig.owner, CORNER, true).await;
    for lot in [CORNER, CORNER, "65.22.1.10"] {
        arrive(&rig, &Caller::Guest, Pose { opened: lot.parse().ok(), ..Pose::default() }).await;
    }
    rig.city.store_hits(true).await.unwrap();
    let hits = async || {
        let buildings = rig.world.buildings((&Caller::Guest).into(), ALL, 10).await.unwrap();
        buildings.iter().map(|building| building.hits).collect::<Vec<_>>()
    };
    assert_eq!(hits().await, [6]);
    rig.publish(&rig.owner, CORNER, false).await;
    assert!(hits().await.is_empty());
}
