//! A grant shows what its sender read, and nothing else, until it is revoked.

use atlas::TileId;
use model::world::SharedPlace;
use model::{Caller, Paging, Problem};
use store::Db;

use crate::{Rig, place, totals};

store::on_both_databases!(
    a_grant_shows_exactly_what_was_previewed,
    a_grant_cannot_be_made_to_show_more,
    a_revoked_grant_shows_nothing,
);

fn shared(at: &str, names: &[&str]) -> SharedPlace {
    SharedPlace { place: place(at), names: names.iter().map(|&name| name.into()).collect() }
}

async fn a_grant_shows_exactly_what_was_previewed(db: Db) {
    let rig = Rig::new(db).await;
    let site = [("a.example", "11.0.0.1", 3), ("a.example", "2a00::1", 0)];
    rig.add(
        &rig.ada,
        &[site[0], site[1], ("six.example", "2a00::2", 0), ("nas.example", "10.0.0.1", 0)],
    )
    .await;
    let preview = rig.world.preview_grant(&rig.ada, None).await.unwrap();
    let expected =
        [shared("11.0.0.1", &["a.example"]), shared("dock:six.example", &["six.example"])];
    assert_eq!((&preview.places[..], preview.private_places), (&expected[..], 1));

    rig.add(&rig.ada, &[("between.example", "11.0.0.1", 1)]).await;
    let issued = rig.world.create_grant(&rig.ada, &preview.places).await.unwrap();
    rig.add(&rig.ada, &[("after.example", "11.0.0.1", 1), ("", "12.0.0.1", 1)]).await;
    assert_eq!(issued.grant.places, expected);

    let holder = rig.world.viewer(&Caller::Guest, Some(&issued.token.0)).await.unwrap();
    let root = rig.world.granted_tile(holder, TileId::ROOT).await.unwrap();
    assert_eq!((totals(&root), root.docked.len()), ((1, 1, 3), 1));
    let details = rig.world.place(holder, &place("11.0.0.1")).await.unwrap();
    assert_eq!((details.names, details.own), (vec!["a.example".into()], None));
    assert_eq!(rig.commons().await, (0, 0, 0));
}

async fn a_grant_cannot_be_made_to_show_more(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.ada, &[("nas.example", "10.0.0.1", 0)]).await;
    rig.add(&rig.bob, &[("bob.example", "11.0.0.1", 0)]).await;
    let wanted = [shared("10.0.0.1", &["nas.example"]), shared("11.0.0.1", &["bob.example"])];
    let refused = rig.world.create_grant(&rig.ada, &wanted).await;
    assert!(matches!(refused, Err(Problem::Invalid { .. })));
    assert!(rig.world.grants(&rig.ada, Paging::default()).await.unwrap().items.is_empty());
}

async fn a_revoked_grant_shows_nothing(db: Db) {
    let rig = Rig::new(db).await;
    rig.add(&rig.ada, &[("a.example", "11.0.0.1", 0)]).await;
    let places = [shared("11.0.0.1", &["a.example"])];
    let issued = rig.world.create_grant(&rig.ada, &places).await.unwrap();
    let (id, token) = (issued.grant.id, issued.token.0.as_str());
    assert!(matches!(rig.world.revoke_grant(&rig.bob, id).await, Err(Problem::NotFound(_))));
    assert!(rig.world.is_granted(token).await.unwrap());

    rig.world.revoke_grant(&rig.ada, id).await.unwrap();
    assert!(!rig.world.is_granted(token).await.unwrap());
    let holder = rig.world.viewer(&Caller::Guest, Some(token)).await.unwrap();
    assert!(rig.world.granted_tile(holder, TileId::ROOT).await.unwrap().cells.is_empty());
    rig.world.forget_place(&rig.ada, &places[0].place).await.unwrap();
    rig.assert_nothing_is_stored().await;
}
