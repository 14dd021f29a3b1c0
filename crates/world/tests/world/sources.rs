//! Imports: loaded in bulk, published, withdrawn and undone.

use std::net::Ipv4Addr;

use atlas::TileId;
use model::id::SourceId;
use model::{Caller, Paging, Problem};
use store::Db;
use world::{Layer, Load, LoadProgress};

use crate::{Rig, account, layer, observation, place, totals};

store::on_both_databases!(
    an_import_is_published_withdrawn_and_undone_whole,
    undoing_one_source_leaves_the_others,
    a_withdrawn_place_stays_so_when_its_source_sees_it_again,
    visits_on_the_map_take_nothing_from_a_log_that_grows,
    the_owner_inherits_what_a_removed_member_put_in_the_commons,
);

async fn new_source(rig: &Rig, label: &str) -> SourceId {
    let mut tx = rig.db.begin().await.unwrap();
    let id = rig.world.create_source(&mut tx, &rig.ada, layer(&rig.ada), label).await.unwrap();
    tx.commit().await.unwrap();
    id
}

async fn an_import_is_published_withdrawn_and_undone_whole(db: Db) {
    const HOSTS: u32 = 1500;
    let rig = Rig::new(db).await;
    let (id, mut load) = (new_source(&rig, "history").await, Load::default());
    for number in 0..HOSTS {
        let address = Ipv4Addr::from_bits(0x0b00_0000 + number * 7919 % 100_003).to_string();
        load.push(&observation(&format!("zq{number}.example"), &address, 2)).unwrap();
    }
    load.push(&observation("zq-router.example", "192.168.0.1", 0)).unwrap();
    let mut last = None;
    rig.world.load(layer(&rig.ada), id.into(), load, |step| last = Some(step)).await.unwrap();
    assert_eq!(last, Some(LoadProgress::Indexing { done: 1501, of: 1501 }));
    assert_eq!(totals(&rig.own_tile(&rig.ada, TileId::ROOT).await), (HOSTS + 1, HOSTS + 1, 3000));

    let theirs = rig.world.set_source_published(&rig.bob, id, true).await;
    assert!(matches!(theirs, Err(Problem::NotFound(_))));
    rig.world.set_source_published(&rig.ada, id, true).await.unwrap();
    rig.observe(layer(&rig.ada), id.into(), &[("", "12.0.0.1", 1)]).await;
    assert_eq!(rig.commons().await, (HOSTS + 1, HOSTS, 3001));
    assert_eq!(rig.suggested(&Caller::Guest, "zq1499").await, ["zq1499.example"]);
    assert!(rig.suggested(&Caller::Guest, "zq-router").await.is_empty());
    assert_eq!(rig.details(&rig.bob, "12.0.0.1").await.sources, ["The commons"]);

    rig.world.set_source_published(&rig.ada, id, false).await.unwrap();
    assert_eq!(rig.commons().await, (0, 0, 0));
    rig.world.remove_source(&rig.ada, id).await.unwrap();
    rig.observe(layer(&rig.ada), id.into(), &[("", "12.0.0.1", 1)]).await;
    rig.assert_nothing_is_stored().await;
}

async fn undoing_one_source_leaves_the_others(db: Db) {
    let rig = Rig::new(db).await;
    let (first, second) = (new_source(&rig, "first").await, new_source(&rig, "second").await);
    rig.observe(layer(&rig.ada), first.into(), &[("zq.example", "11.0.0.1", 5)]).await;
    rig.observe(layer(&rig.ada), second.into(), &[("zq.example", "11.0.0.1", 2)]).await;
    rig.world.remove_source(&rig.ada, first).await.unwrap();
    assert_eq!(totals(&rig.own_tile(&rig.ada, TileId::ROOT).await), (1, 1, 2));
    assert_eq!(rig.suggested(&rig.ada, "zq.ex").await, ["zq.example"]);
    let listed = rig.world.sources(&rig.ada, Paging::default()).await.unwrap().items;
    assert_eq!(listed.iter().map(|source| source.id).collect::<Vec<_>>(), [second]);
}

async fn a_withdrawn_place_stays_so_when_its_source_sees_it_again(db: Db) {
    let rig = Rig::new(db).await;
    let (id, rows) = (
        new_source(&rig, "proxy").await,
        [("zq.example", "11.2.3.4", 1), ("zq.example", "2a00::1", 0)],
    );
    rig.world.set_source_published(&rig.ada, id, true).await.unwrap();
    rig.observe(layer(&rig.ada), id.into(), &rows).await;
    assert_eq!(rig.suggested(&Caller::Guest, "zq.ex").await[0], "zq.example");
    rig.world.set_place_published(&rig.ada, &place("11.2.3.4"), false).await.unwrap();
    rig.observe(layer(&rig.ada), id.into(), &rows).await;
    assert!(rig.suggested(&Caller::Guest, "zq.ex").await.iter().all(|label| label != "zq.example"));
    assert!(rig.world.commons_tile(TileId::ROOT).await.unwrap().docked.is_empty());
    assert_eq!(rig.commons().await, (0, 0, 0));

    rig.world.forget_place(&rig.ada, &place("11.2.3.4")).await.unwrap();
    rig.assert_nothing_is_stored().await;
}

async fn visits_on_the_map_take_nothing_from_a_log_that_grows(db: Db) {
    let rig = Rig::new(db).await;
    let id = new_source(&rig, "log").await;
    rig.world.set_source_published(&rig.ada, id, true).await.unwrap();
    let import = async |hits| {
        let mut load = Load::default();
        load.push(&observation("zq.example", "11.2.3.4", hits)).unwrap();
        rig.world.load(layer(&rig.ada), id.into(), load, |_| ()).await.unwrap();
        rig.details(&rig.ada, "11.2.3.4").await
    };
    let before = import(10).await;
    let mut tx = rig.db.begin().await.unwrap();
    rig.world.record_visits(&mut tx, [11, 2, 3, 4].into(), 5).await.unwrap();
    tx.commit().await.unwrap();
    assert_eq!(rig.details(&rig.ada, "11.2.3.4").await.last_seen, before.last_seen);
    assert_eq!(import(13).await.hits, 18);
}

async fn the_owner_inherits_what_a_removed_member_put_in_the_commons(db: Db) {
    let rig = Rig::new(db).await;
    let mut tx = rig.db.begin().await.unwrap();
    let id = rig.world.create_source(&mut tx, &rig.bob, Layer::Commons, "sweep").await.unwrap();
    tx.commit().await.unwrap();
    rig.observe(Layer::Commons, id.into(), &[("zq.example", "11.2.3.4", 1)]).await;
    rig.world.remove_account(&rig.ada, account(&rig.bob)).await.unwrap();
    rig.world.remove_source(&rig.ada, id).await.unwrap();
    rig.assert_nothing_is_stored().await;
}
