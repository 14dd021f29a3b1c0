//! Links between sites.

use model::Caller;
use store::Db;

use crate::{Rig, account, place};

store::on_both_databases!(links_are_seen_from_both_ends_by_their_finder_alone);

async fn links_are_seen_from_both_ends_by_their_finder_alone(db: Db) {
    let rig = Rig::new(db).await;
    let hosts = [("a.example", "11.0.0.1", 0), ("z.example", "12.0.0.1", 0)];
    rig.add(&rig.ada, &hosts).await;
    rig.observe(world::Layer::Commons, world::Source::LOOK_UPS, &hosts).await;
    let (mut tx, ada) = (rig.db.begin().await.unwrap(), account(&rig.ada));
    let targets = ["b.example", "Z.example.", "z.example", "a.example"];
    rig.world.link_hosts(&mut tx, ada, "a.example", &targets).await.unwrap();
    tx.commit().await.unwrap();

    let links = async |caller: &Caller, at| -> Vec<_> {
        let sites = rig.details(caller, at).await.links.into_iter();
        sites.map(|site| (site.host, site.place, site.links_to, site.links_from)).collect()
    };
    assert_eq!(
        links(&rig.ada, "11.0.0.1").await,
        [
            ("z.example".into(), Some(place("12.0.0.1")), true, false),
            ("b.example".into(), None, true, false)
        ]
    );
    assert_eq!(
        links(&rig.ada, "12.0.0.1").await,
        [("a.example".into(), Some(place("11.0.0.1")), false, true)]
    );
    assert_eq!(links(&rig.bob, "11.0.0.1").await, []);
    assert_eq!(links(&Caller::Guest, "11.0.0.1").await, []);
}
