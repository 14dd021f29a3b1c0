//! Tours, the look, the base map, links and exports.

use atlas::MapLink;
use atlas::look::Look;
use futures::TryStreamExt;
use model::city::{Stop, Tour};
use model::{Caller, Paging, Problem};
use serde_json::{Value, json};
use store::Db;

use crate::Rig;

store::on_both_databases!(
    a_tour_plays_for_anyone_until_its_maker_removes_it,
    a_refused_look_names_its_field_and_the_old_one_stays,
    exports_hold_what_the_viewer_sees_and_stay_text,
    links_and_saved_files_tell_only_what_a_guest_sees,
);

fn link(path: &str) -> MapLink {
    MapLink::from_query(path.trim_start_matches('/')).unwrap()
}

async fn a_tour_plays_for_anyone_until_its_maker_removes_it(db: Db) {
    let Rig { city, owner, member, .. } = Rig::new(db).await;
    let stop = Stop { selection: "8.8.8.8".parse().ok(), caption: "<b>".into(), ..Stop::default() };
    let tour = Tour { title: "Resolvers".into(), stops: vec![stop] };
    assert!(matches!(city.add_tour(&Caller::Guest, &tour).await, Err(Problem::Unauthenticated(_))));
    let nowhere = Tour { stops: vec![Stop::default()], ..tour.clone() };
    assert_eq!(city.add_tour(&member, &nowhere).await.unwrap_err().field(), Some("stops"));

    let saved = city.add_tour(&member, &tour).await.unwrap();
    let token = link(&saved.link).tour.unwrap();
    assert_eq!(city.tour(&token).await.unwrap(), tour);
    assert_eq!(city.unfurl(&link(&saved.link)).await.unwrap().title, "Resolvers");
    let mark = city.add_bookmark(&member, "Here", "/?sel=AS1&grant=secret").await.unwrap();
    assert_eq!(mark.link, "/?sel=AS1");
    assert_eq!(
        city.bookmarks(&member, Paging::first(9)).await.unwrap().items,
        [mark, saved.clone()]
    );
    assert!(matches!(city.remove_bookmark(&owner, saved.id).await, Err(Problem::NotFound(_))));
    city.remove_bookmark(&member, saved.id).await.unwrap();
    assert!(matches!(city.tour(&token).await, Err(Problem::NotFound(_))));
}

async fn a_refused_look_names_its_field_and_the_old_one_stays(db: Db) {
    let (Rig { city, owner, member, .. }, look) = (Rig::new(db).await, Look::default());
    assert!(matches!(city.set_look(&member, &look).await, Err(Problem::Forbidden(_))));
    let edit = async |name: &str, text: &str| {
        let mut texts = city::look_as_texts(&look, "Day");
        texts.iter_mut().find(|(key, _)| key == name).unwrap().1 = text.into();
        city.set_look(&owner, &city::look_with_texts(&look, &texts)?).await
    };
    let refused = [
        ("hits", "1 10 10"),
        ("streets", ""),
        ("names", "1 two"),
        ("sky", "blue"),
        ("heights", "9000"),
    ];
    for (name, text) in refused {
        assert_eq!(edit(name, text).await.unwrap_err().field(), Some(name));
    }
    assert_eq!(city.look().await.unwrap(), look);
    edit("name", "Noon").await.unwrap();
    let themes = city.look().await.unwrap().themes;
    assert_eq!((themes.len(), themes[3].sky), (4, themes[1].sky));
}

async fn exports_hold_what_the_viewer_sees_and_stay_text(db: Db) {
    let rig = Rig::new(db).await;
    let load = async |caller, table: &'static str| {
        rig.world.replace_base_map(caller, Some(table.into())).await
    };
    let table = "11.0.0.0,11.0.0.255,7,\"=1+1 <&\"\">\"\n";
    assert!(matches!(load(&rig.member, table).await, Err(Problem::Forbidden(_))));
    assert_eq!(load(&rig.owner, table).await, Ok(1));
    assert_eq!(load(&rig.owner, "<html>\nGone").await.unwrap_err().field(), Some("table"));
    for (name, address) in
        [("a.example", "11.0.0.1"), ("b.example", "11.0.0.1"), ("c.example", "11.0.0.2")]
    {
        rig.add(&rig.owner, name, address, 6).await;
    }
    rig.publish(&rig.owner, "11.0.0.1", true).await;
    let export = async |caller: &Caller, format: &str| {
        let ranges = ["11.0.0.0/24", "11.0.0.0/8"].map(|range| range.parse().unwrap()).into();
        let pages = rig.city.export(caller.into(), ranges, format.parse().unwrap()).await.unwrap();
        String::from_utf8(pages.try_concat().await.unwrap()).unwrap()
    };
    let items = async |caller| {
        serde_json::from_str::<Value>(&export(caller, "json").await).unwrap()["items"].take()
    };
    assert_eq!(items(&rig.owner).await.as_array().unwrap().len(), 2);
    let public = items(&Caller::Guest).await;
    assert_eq!(
        json!([public[0]["names"], public[0]["hits"], public[0]["hits_class"], public[1]]),
        json!([["a.example", "b.example"], 12, 2, null])
    );
    assert!(export(&Caller::Guest, "csv").await.ends_with(",7,\"'=1+1 <&\"\">\"\r\n"));
    let xml = export(&Caller::Guest, "xml").await;
    assert!(xml.contains("network=\"=1+1 &lt;&amp;&quot;&gt;\"><name>a.example</name>"), "{xml}");

    let network = rig.world.network((&rig.owner).into(), 7).await.unwrap();
    assert_eq!((network.commons.hosts, network.mine.hosts, network.busiest[0].hits), (1, 2, 12));
    assert!(rig.world.replace_base_map(&rig.owner, None).await.unwrap() > 400_000);
}

async fn links_and_saved_files_tell_only_what_a_guest_sees(db: Db) {
    let rig = Rig::new(db).await;
    rig.world
        .replace_base_map(&rig.owner, Some("11.0.0.0,11.0.0.255,7,Seven".into()))
        .await
        .unwrap();
    rig.add(&rig.owner, "shop.example", "11.0.0.1", 0).await;
    let shared = link("/?sel=11.0.0.1");
    for (published, title) in
        [(false, "11.0.0.1 · Seven"), (true, "shop.example · 11.0.0.1 · Seven")]
    {
        rig.publish(&rig.owner, "11.0.0.1", published).await;
        assert_eq!(rig.city.unfurl(&shared).await.unwrap().title, title);
        let file = rig.city.snapshot(&shared).await.unwrap();
        assert_eq!(String::from_utf8_lossy(&file).contains("shop.example"), published);
    }
}
