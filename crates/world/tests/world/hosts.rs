//! Hosts that are polled: quiet while they stand still, and followed when they move.

use atlas::{Place, TileId};
use store::Db;
use world::Source;

use crate::{Rig, account, place, totals};

store::on_both_databases!(
    polling_a_host_announces_nothing,
    a_host_that_moves_takes_its_building_along,
    an_address_is_a_host_too,
);

pub async fn poll(rig: &Rig, host: &str, addresses: &[&str]) -> Place {
    let addresses: Vec<_> = addresses.iter().map(|text| text.parse().unwrap()).collect();
    let mut tx = rig.db.begin().await.unwrap();
    let place =
        rig.world.observe_host(&mut tx, account(&rig.ada), Source::WATCHES, host, &addresses);
    let place = place.await.unwrap();
    tx.commit().await.unwrap();
    place
}

async fn forget(rig: &Rig, host: &str) {
    let mut tx = rig.db.begin().await.unwrap();
    rig.world.forget_host(&mut tx, account(&rig.ada), Source::WATCHES, host).await.unwrap();
    tx.commit().await.unwrap();
}

async fn polling_a_host_announces_nothing(db: Db) {
    let rig = Rig::new(db).await;
    let before = rig.last_event().await;
    assert_eq!(poll(&rig, "a.example", &["11.0.0.2", "11.0.0.1"]).await, place("11.0.0.1"));
    assert_eq!(rig.last_event().await, before + 1);
    for answer in [&["11.0.0.1", "11.0.0.2"][..], &["11.0.0.2", "11.0.0.3"], &[]] {
        assert_eq!(poll(&rig, "a.example", answer).await, place("11.0.0.1"));
    }
    rig.add(&rig.ada, &[("a.example", "11.0.0.1", 0)]).await;
    assert_eq!(rig.last_event().await, before + 1);
}

async fn a_host_that_moves_takes_its_building_along(db: Db) {
    let rig = Rig::new(db).await;
    assert_eq!(poll(&rig, "a.example", &[]).await, place("dock:a.example"));
    assert_eq!(poll(&rig, "a.example", &["11.0.0.1", "2a00::1"]).await, place("11.0.0.1"));
    assert_eq!(poll(&rig, "a.example", &["12.0.0.1", "2a00::1"]).await, place("12.0.0.1"));
    let root = rig.own_tile(&rig.ada, TileId::ROOT).await;
    assert_eq!((totals(&root), root.docked.len()), ((1, 1, 0), 0));
    assert_eq!(rig.details(&rig.ada, "12.0.0.1").await.former_addresses, ["11.0.0.1"]);
    forget(&rig, "a.example").await;
    rig.assert_nothing_is_stored().await;
}

async fn an_address_is_a_host_too(db: Db) {
    let rig = Rig::new(db).await;
    for (host, expected) in [("127.0.0.1", "127.0.0.1"), ("[::1]", "dock:::1")] {
        assert_eq!(poll(&rig, host, &[]).await, place(expected));
        assert_eq!(rig.details(&rig.ada, expected).await.sources, ["Watches"]);
        forget(&rig, host).await;
    }
    rig.assert_nothing_is_stored().await;
}
