//! Roll-ups, and who sees which layer.

use std::time::Duration;

use atlas::{PlaceTile, TileId};
use model::world::Publication;
use model::{Caller, Problem};
use store::Db;
use world::{Layer, Source};

use crate::{Rig, account, layer, observation, place, totals};

store::on_both_databases!(
    every_tile_over_an_address_has_its_totals,
    a_layer_is_seen_by_its_account_alone,
    publishing_shows_what_is_known_now_and_withdrawing_hides_it,
    private_addresses_never_reach_the_commons,
    hosts_without_ipv4_wait_in_the_dock,
    hits_are_kept_by_day,
    concurrent_writers_leave_true_totals,
    a_range_lists_its_busiest_hosts,
);

async fn every_tile_over_an_address_has_its_totals(db: Db) {
    let rig = Rig::new(db).await;
    let rows = [("a.example", "11.2.3.4", 2), ("B.example.", "11.2.3.4", 5), ("", "11.2.3.200", 1)];
    rig.add(&rig.ada, &rows).await;
    rig.add(&rig.ada, &[("a.example", "11.2.3.4", 1), ("a.example", "11.2.3.4", 1)]).await;
    for length in (0..=24).step_by(2) {
        let tile = rig.own_tile(&rig.ada, TileId::containing([11, 2, 3, 4].into(), length)).await;
        assert_eq!(totals(&tile), (2, 2, 10), "/{length}");
        assert_eq!(tile.labels[0].name, "b.example");
        assert_eq!(PlaceTile::decode(&tile.encode()), Ok(tile));
        let next_door = TileId::containing([11, 2, 4, 0].into(), length);
        assert_eq!(rig.own_tile(&rig.ada, next_door).await.cells.is_empty(), length >= 22);
    }
    let details = rig.details(&rig.ada, "11.2.3.4").await;
    assert_eq!((details.names, details.hits), (vec!["b.example".into(), "a.example".into()], 9));
    assert_eq!(details.site.as_deref(), Some("https://b.example/"));
}

async fn a_layer_is_seen_by_its_account_alone(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.bob, &[("zq-bob.example", "11.2.3.4", 1)]).await;
    for other in [&rig.ada, &Caller::Guest] {
        assert_eq!(rig.details(other, "11.2.3.4").await.first_seen, None);
        assert!(rig.suggested(other, "zq-bob").await.is_empty());
    }
    assert!(rig.own_tile(&rig.ada, TileId::ROOT).await.cells.is_empty());
    let theirs = rig.world.set_place_published(&rig.ada, &place("11.2.3.4"), true).await;
    assert!(matches!(theirs, Err(Problem::NotFound(_))));
    assert_eq!(rig.commons().await, (0, 0, 0));
}

async fn publishing_shows_what_is_known_now_and_withdrawing_hides_it(db: Db) {
    let (rig, lot) = (Rig::new(db).await, place("11.2.3.4"));
    for person in [&rig.ada, &rig.bob] {
        rig.add(person, &[("zq-shop.example", "11.2.3.4", 1)]).await;
        rig.world.set_place_published(person, &lot, true).await.unwrap();
    }
    rig.add(&rig.ada, &[("zq-shop.example", "11.2.3.4", 3), ("later.example", "11.2.3.4", 9)])
        .await;
    assert_eq!(rig.commons().await, (1, 1, 5));
    let as_guest = rig.details(&Caller::Guest, "11.2.3.4").await;
    assert_eq!((as_guest.names, as_guest.own), (vec!["zq-shop.example".into()], None));
    assert_eq!(as_guest.sources, ["The commons"]);
    let as_ada = rig.details(&rig.ada, "11.2.3.4").await;
    assert_eq!((as_ada.hits, as_ada.own), (14, Some(Publication::Partly)));

    rig.world.set_place_published(&rig.ada, &lot, false).await.unwrap();
    assert_eq!(rig.commons().await, (1, 1, 1));
    assert_eq!(rig.suggested(&Caller::Guest, "zq-sh").await, ["zq-shop.example"]);

    rig.world.remove_account(&rig.ada, account(&rig.bob)).await.unwrap();
    assert_eq!(rig.commons().await, (0, 0, 0));
    rig.world.forget_place(&rig.ada, &lot).await.unwrap();
    rig.assert_nothing_is_stored().await;
}

async fn private_addresses_never_reach_the_commons(db: Db) {
    let rig = Rig::new(db).await;
    let private = [("a.example", "10.0.0.1", 1), ("b.example", "fd00::1", 1), ("nas.lan", "", 1)];
    rig.observe(Layer::Commons, Source::LOOK_UPS, &private).await;
    rig.assert_nothing_is_stored().await;
    rig.add(&rig.ada, &private).await;
    for at in ["10.0.0.1", "dock:b.example", "dock:nas.lan"] {
        assert_eq!(rig.details(&rig.ada, at).await.own, Some(Publication::Private));
        let refused = rig.world.set_place_published(&rig.ada, &place(at), true).await;
        assert!(matches!(refused, Err(Problem::Invalid { .. })), "{at}");
    }
}

async fn hosts_without_ipv4_wait_in_the_dock(db: Db) {
    let rig = Rig::new(db).await;
    let both = [("both.example", "2a00::2", 0), ("both.example", "11.0.0.2", 0)];
    rig.add(&rig.ada, &[("six.example", "2a00::1", 4), ("", "2a00::3", 0), both[0], both[1]]).await;
    let root = rig.own_tile(&rig.ada, TileId::ROOT).await;
    let docked: Vec<_> = root.docked.iter().map(|host| (host.name.as_str(), host.hits)).collect();
    assert_eq!((docked, totals(&root).0), (vec![("2a00::3", 0), ("six.example", 4)], 1));
    assert_eq!(rig.details(&rig.ada, "dock:six.example").await.ip, "2a00::1".parse().ok());
    let ipv6 = "2a00::2".parse().unwrap();
    assert_eq!(rig.details(&rig.ada, "11.0.0.2").await.other_addresses, [ipv6]);
    assert_eq!(rig.world.address((&rig.ada).into(), ipv6).await.unwrap().names, ["both.example"]);
    let standing = rig.world.place_of(layer(&rig.ada), "[2a00:0::2]").await.unwrap();
    assert_eq!(standing, Some(place("11.0.0.2")));
}

async fn hits_are_kept_by_day(db: Db) {
    let rig = Rig::new(db).await;
    let today = observation("a.example", "11.0.0.1", 2);
    let mut earlier = today.clone();
    earlier.at = today.at - Duration::from_secs(3 * 86_400);
    let mut tx = rig.db.begin().await.unwrap();
    for seen in [&today, &earlier, &today] {
        let seen = std::slice::from_ref(seen);
        rig.world.observe(&mut tx, layer(&rig.ada), Source::LOOK_UPS, seen).await.unwrap();
    }
    tx.commit().await.unwrap();
    let details = rig.details(&rig.ada, "11.0.0.1").await;
    assert_eq!(details.daily_hits.iter().map(|day| day.hits).collect::<Vec<_>>(), [2, 4]);
    assert_eq!((details.first_seen, details.last_seen), (Some(earlier.at), Some(today.at)));
}

async fn concurrent_writers_leave_true_totals(db: Db) {
    let rig = std::sync::Arc::new(Rig::new(db).await);
    let mut writers = tokio::task::JoinSet::new();
    for host in 0..12 {
        let (rig, address) = (rig.clone(), format!("11.0.0.{host}"));
        writers.spawn(async move {
            rig.observe(Layer::Commons, Source::LOOK_UPS, &[("", &address, 1)]).await
        });
    }
    writers.join_all().await;
    assert_eq!(rig.commons().await, (12, 0, 12));
}

async fn a_range_lists_its_busiest_hosts(db: Db) {
    let rig = Rig::new(db).await;
    let rows = [
        ("a.example", "11.0.0.1", 9),
        ("", "11.0.0.2", 8),
        ("", "11.9.0.1", 1),
        ("", "12.0.0.1", 99),
    ];
    rig.add(&rig.ada, &rows).await;
    let range = rig.world.range((&rig.ada).into(), "11.0.0.0/9".parse().unwrap()).await.unwrap();
    assert_eq!((range.mine.hosts, range.mine.hits, range.commons.hosts), (3, 18, 0));
    let busiest: Vec<_> =
        range.busiest.iter().map(|host| (host.name.as_deref(), host.hits)).collect();
    assert_eq!(busiest, [(Some("a.example"), 9), (None, 8), (None, 1)]);
}
