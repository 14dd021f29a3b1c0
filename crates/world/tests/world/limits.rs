//! How much is shown and kept, from both sides of each limit.

use atlas::TileId;
use store::{Db, sql};

use crate::hosts::poll;
use crate::{Rig, account, totals};

store::on_both_databases!(
    a_tile_labels_24_places_and_docks_256_hosts,
    the_dock_chooses_among_1024_hosts,
    a_place_lists_1000_names,
    a_watched_host_stands_at_32_addresses,
    a_host_keeps_256_links_and_shows_24,
);

fn hosts(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("h{n}.example")).collect()
}

async fn add(rig: &Rig, count: usize, address: impl Fn(usize) -> String) {
    let pairs = Vec::from_iter(hosts(count).into_iter().zip((0..).map(address)));
    rig.add(&rig.ada, &Vec::from_iter(pairs.iter().map(|(name, at)| (&**name, &**at, 1)))).await;
}

async fn a_tile_labels_24_places_and_docks_256_hosts(db: Db) {
    let rig = Rig::new(db).await;
    for count in [256, 257] {
        add(&rig, count, |_| String::new()).await;
        assert_eq!(rig.own_tile(&rig.ada, TileId::ROOT).await.docked.len(), 256);
    }
    for count in [24, 25] {
        add(&rig, count, |n| format!("{}.0.0.1", 11 + n)).await;
        assert_eq!(rig.own_tile(&rig.ada, TileId::ROOT).await.labels.len(), 24);
    }
}

async fn the_dock_chooses_among_1024_hosts(db: Db) {
    let rig = Rig::new(db).await;
    let mut hosts = hosts(1025);
    // The sample is taken in this order.
    hosts.sort_by_key(|host| *blake3::hash(host.as_bytes()).as_bytes());
    let busiest = &hosts[1024];
    for (more, is_shown) in [(&hosts[1..], true), (&hosts[..1], false)] {
        let rows = more.iter().map(|host| (&**host, "", if host == busiest { 9 } else { 1 }));
        rig.add(&rig.ada, &Vec::from_iter(rows)).await;
        let docked = rig.own_tile(&rig.ada, TileId::ROOT).await.docked;
        assert_eq!(docked.iter().any(|host| host.name == *busiest), is_shown);
    }
}

async fn a_place_lists_1000_names(db: Db) {
    let rig = Rig::new(db).await;
    for count in [1000, 1001] {
        add(&rig, count, |_| "11.0.0.1".into()).await;
        assert_eq!(rig.details(&rig.ada, "11.0.0.1").await.names.len(), 1000);
    }
}

async fn a_watched_host_stands_at_32_addresses(db: Db) {
    let rig = Rig::new(db).await;
    for (host, count, standing) in [(11, 32, 32), (12, 33, 64)] {
        let addresses = Vec::from_iter((1..=count).map(|n| format!("{host}.0.0.{n}")));
        let addresses = Vec::from_iter(addresses.iter().map(String::as_str));
        poll(&rig, &format!("h{host}.example"), &addresses).await;
        assert_eq!(totals(&rig.own_tile(&rig.ada, TileId::ROOT).await).0, standing);
    }
}

async fn a_host_keeps_256_links_and_shows_24(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.ada, &[("a.example", "11.0.0.1", 0)]).await;
    for (count, kept) in [(24, 24), (25, 25), (256, 256), (257, 256)] {
        let mut tx = rig.db.begin().await.unwrap();
        rig.world.link_hosts(&mut tx, account(&rig.ada), "a.example", &hosts(count)).await.unwrap();
        tx.commit().await.unwrap();
        let stored: i64 = sql("SELECT COUNT(*) FROM host_links").one(&rig.db).await.unwrap();
        assert_eq!((stored, rig.details(&rig.ada, "11.0.0.1").await.links.len()), (kept, 24));
    }
}
