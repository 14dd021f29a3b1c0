use std::collections::BTreeSet;
use std::time::Duration;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{PostgresServer, Scratch, eventually};

use crate::instance::Instance;

const WATCHES: usize = 12;
const KILLS: u64 = 8;

/// Each round changes every page, and kills the server while it checks them and takes new watches.
#[tokio::test]
async fn a_kill_loses_no_watch_and_neither_loses_nor_doubles_a_change() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let (mut server, origin) = (Instance::running(dialect).await, Origin::start().await);
        let add = |server: &Instance, page: String| {
            server
                .request(Method::POST, "/watches")
                .json(&json!({ "url": origin.url(&page), "paused": true }))
                .send()
        };
        let check = |server: &Instance, id: usize| {
            server.request(Method::POST, &format!("/watches/{id}/check")).send()
        };
        origin.set("/", Page::html("<p>Edition 0"));
        for id in 1..=WATCHES {
            add(&server, format!("/?{id}")).await.unwrap();
            check(&server, id).await.unwrap();
        }

        let mut acknowledged = BTreeSet::new();
        for round in 1..=KILLS {
            origin.set("/", Page::html(format!("<p>Edition {round}")));
            let adds = Vec::from_iter(
                (0..5).map(|n| tokio::spawn(add(&server, format!("/new/{round}/{n}")))),
            );
            (1..=WATCHES).for_each(|id| _ = tokio::spawn(check(&server, id)));
            tokio::time::sleep(Duration::from_millis(round * round * 3)).await;
            server.kill().await;
            for added in futures::future::join_all(adds).await {
                if let Ok(reply) = added.unwrap() {
                    acknowledged.extend(
                        reply.json::<Value>().await.ok().map(|watch| watch["url"].to_string()),
                    );
                }
            }
            server.start(&[]).await;
            for id in 1..=WATCHES {
                check(&server, id).await.unwrap().error_for_status().unwrap();
            }
        }

        let stored = server.get("/watches?limit=1000").await;
        let stored = BTreeSet::from_iter(
            stored["items"].as_array().unwrap().iter().map(|watch| watch["url"].to_string()),
        );
        assert!(stored.is_superset(&acknowledged));
        let changes = server.get("/changes?limit=1000").await["items"].as_array().unwrap().clone();
        assert_eq!(changes.len(), WATCHES * KILLS as usize);
        let mut events = server.events(&server.token, 0).await;
        let mut untold = BTreeSet::from_iter(changes.iter().map(|change| change["id"].as_i64()));
        while !untold.is_empty() {
            assert!(untold.remove(&events.next_of("watch.changed").await.unwrap()["id"].as_i64()));
        }
    }
}

#[tokio::test]
async fn the_base_map_outlives_the_database() {
    let postgres = PostgresServer::start();
    let scratch =
        Scratch { url: postgres.create_database().await, folder: tempfile::tempdir().unwrap() };
    let mut server = Instance::stopped(scratch).await;
    server.start(&[]).await;
    drop(postgres);

    let status = async |path| server.request(Method::GET, path).send().await.unwrap().status();
    eventually(async || status("/watches").await == 503).await;
    assert_eq!(status("/tiles/base/0.0.0.0/0").await, 200);
    let page = server.http.get(&server.url).send().await.unwrap().error_for_status().unwrap();
    assert!(page.text().await.unwrap().contains("The database is not available"));
}
