//! What a watched page may answer.

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};

use super::{TIME_CAP, capped, letters, nested};

type Reply = (&'static str, usize, &'static str, fn(usize) -> String);

const REPLIES: &[Reply] = &[
    ("a page", 20_000_000, "application/octet-stream", |n| "\0".repeat(n)),
    ("nested XML", 256, "application/xml", |n| nested("<a>", "x", "</a>", n)),
    ("nested JSON", 128, "application/json", |n| nested("[", "1", "]", n)),
    ("nested HTML", 2048, "text/html", |n| nested("<div>", "x", "</div>", n)),
];

#[tokio::test]
async fn a_page_at_a_limit_is_read_and_one_past_it_fails_the_check() {
    let ((server, _process), origin, mut faults) =
        (capped().await, Origin::start().await, Vec::new());
    let mut judge = async |what: &str, limit: usize, size: usize, path: &str| {
        let id = &server.post("/watches", json!({ "url": origin.url(path), "paused": true })).await
            ["id"];
        let check = server.request(Method::POST, &format!("/watches/{id}/check")).timeout(TIME_CAP);
        let outcome: Value = check.send().await.unwrap().json().await.unwrap();
        if outcome["outcome"] != if size > limit { "error" } else { "baseline" } {
            faults.push(format!("{what} at {size}: {outcome}"));
        }
    };
    for (what, limit, kind, body) in REPLIES {
        for size in [*limit, limit + 1] {
            origin.set("/", Page::new(200, body(size)).header("Content-Type", kind));
            judge(what, *limit, size, "/").await;
        }
    }
    origin.respond("/hops", |asked| match asked.path["/hops?".len()..].parse::<usize>().unwrap() {
        0 => Page::html("<p>Here"),
        left => Page::redirect(302, format!("/hops?{}", left - 1)),
    });
    for hops in [20, 21] {
        judge("redirects", 20, hops, &format!("/hops?{hops}")).await;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn the_first_64_kib_of_a_change_are_searched() {
    let ((server, _process), origin) = (capped().await, Origin::start().await);
    let text = |text: String| Page::new(200, text).header("Content-Type", "text/plain");
    for (id, bytes, word, found) in [(1, 64 << 10, "harbor", 1), (2, (64 << 10) + 1, "island", 0)] {
        server
            .post("/watches", json!({ "url": origin.url(&format!("/{id}")), "paused": true }))
            .await;
        for page in ["Old".into(), letters(bytes - "- Old\n+ ".len() - word.len()) + word] {
            origin.set(&format!("/{id}"), text(page));
            server.post(&format!("/watches/{id}/check"), Value::Null).await;
        }
        let changes = server.get(&format!("/changes?search={word}")).await;
        assert_eq!(changes["items"].as_array().unwrap().len(), found, "{bytes}");
    }
}
