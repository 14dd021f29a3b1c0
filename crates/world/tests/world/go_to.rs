//! Suggestions and destinations.

use atlas::Selection;
use model::{Caller, Problem};
use store::Db;

use crate::{Rig, place};

store::on_both_databases!(
    only_a_persons_unknown_name_is_looked_up,
    names_are_suggested_by_their_start_and_then_by_any_part,
    the_base_map_answers_without_the_database,
);

async fn only_a_persons_unknown_name_is_looked_up(db: Db) {
    let rig = Rig::new(db).await;
    rig.dns.set("zq.example", &["11.0.0.1"]);
    let as_guest = rig.world.go_to((&Caller::Guest).into(), "zq.example").await;
    assert!(matches!(as_guest, Err(Problem::NotFound(message)) if message.contains("Sign in")));
    assert!(rig.suggested(&rig.ada, "zq.example").await.is_empty());
    assert!(rig.dns.asked().is_empty());

    for _ in 0..2 {
        let found = rig.world.go_to((&rig.ada).into(), "https://ZQ.example/news").await.unwrap();
        assert_eq!(found.selection, place("11.0.0.1").into());
    }
    assert_eq!(rig.dns.asked().len(), 2, "one question for each family, once");
    let missing = rig.world.go_to((&rig.ada).into(), "zq-gone.example").await.unwrap_err();
    assert!(missing.to_string().contains("not found in DNS"), "{missing}");
}

async fn names_are_suggested_by_their_start_and_then_by_any_part(db: Db) {
    let rig = Rig::new(db).await;
    let names = ["mail.zq_x.example", "www.zq_x.example", "zq_x.example", "zq-x.example"];
    rig.add(&rig.ada, &names.map(|name| (name, "11.0.0.1", 0))).await;
    assert_eq!(rig.suggested(&rig.ada, "ZQ_X").await, [names[2], names[1], names[0]]);
}

async fn the_base_map_answers_without_the_database(db: Db) {
    let rig = Rig::new(db).await;
    rig.db.close().await;
    let (guest, map) = ((&Caller::Guest).into(), rig.world.base_map());
    let landmark = &map.landmarks()[0];
    let found = rig.world.go_to(guest, &landmark.name).await.unwrap();
    assert_eq!(found.selection, landmark.address.into());

    let network = map.route_of(landmark.address).unwrap().network;
    let found = rig.world.go_to(guest, &format!("as{}", network.asn)).await.unwrap();
    assert_eq!(
        (found.selection, found.home),
        (Selection::Network(network.asn), map.home_of(network.asn))
    );
    assert!(rig.suggested(&Caller::Guest, network.name).await.contains(&network.name.to_owned()));
}
