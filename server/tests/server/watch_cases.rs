//! Replays the recorded kinds of fault through the whole product, with default settings.

use base64::Engine;
use net::testing::{Ending, Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;

use crate::instance::Instance;

fn page(step: &Value) -> Page {
    let body = match step["body_base64"].as_str() {
        Some(encoded) => base64::engine::general_purpose::STANDARD.decode(encoded).unwrap(),
        None => step["body"].as_str().unwrap().into(),
    };
    let mut page = Page::new(step["status"].as_u64().unwrap() as u16, body);
    for (name, value) in step["headers"].as_object().unwrap() {
        // A case states the length only to claim more than it sends.
        page = if name == "content-length" {
            page.ending(Ending::CutOff)
        } else {
            page.header(name, value.as_str().unwrap())
        };
    }
    page
}

#[tokio::test]
async fn every_case_ends_as_it_should() {
    let server = Instance::running(Dialect::Sqlite).await;
    let files =
        std::fs::read_dir("../crates/page/tests/cases").unwrap().map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(
        files.filter(|path| path.extension().is_some_and(|extension| extension == "json")),
    );
    assert!(files.len() >= 28);
    for file in files {
        let case: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        let origin = Origin::start().await;
        let mut watch = case["watch"].clone();
        (watch["url"], watch["paused"]) = (json!(origin.url("/page")), json!(true));
        let path = format!("/watches/{}", server.post("/watches", watch).await["id"]);
        for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
            origin.set("/page", page(step));
            let checked = server.post(&format!("{path}/check"), Value::Null).await;
            assert_eq!(checked["outcome"], step["expect"], "{file:?}, step {number}: {checked}");
            let text = server
                .request(Method::GET, &format!("{path}/text"))
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            for (list, wanted) in [("text_contains", true), ("text_lacks", false)] {
                for words in step[list].as_array().into_iter().flatten() {
                    assert_eq!(
                        text.contains(words.as_str().unwrap()),
                        wanted,
                        "{file:?}, step {number}: {words}"
                    );
                }
            }
        }
    }
}
