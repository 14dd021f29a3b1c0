//! Limits of `docs/limits.md` from both sides, on a server whose memory is capped.

use std::time::Duration;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::Scratch;

use crate::instance::{Instance, Process};

const MEMORY_CAP_BYTES: u64 = 1 << 30;
const TIME_CAP: Duration = Duration::from_secs(120);

async fn capped() -> (Instance, Process) {
    let mut server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let process = Process::start(&mut server.serve()).await;
    #[cfg(target_os = "linux")]
    rlimit::prlimit(
        process.child.id().unwrap() as _,
        rlimit::Resource::DATA,
        Some((MEMORY_CAP_BYTES, MEMORY_CAP_BYTES)),
        None,
    )
    .unwrap();
    server.url = process.url.clone();
    (server, process)
}

fn letters(count: usize) -> String {
    "a".repeat(count)
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn numbered(start: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{start}{n}")).collect()
}

fn watch(field: &str, value: impl Into<Value>) -> String {
    let mut watch = json!({ "url": "cyberscape:sample", "paused": true });
    watch[field] = value.into();
    watch.to_string()
}

fn query(conditions: &str) -> String {
    json!({ "query": format!("WHERE {conditions} IN \"watches\" CONSTRUCT <r/>") }).to_string()
}

type Request = (&'static str, usize, &'static str, fn(usize) -> String);

#[rustfmt::skip]
const REQUESTS: &[Request] = &[
    ("a JSON request", 2 << 20, "POST /watches", |n| { let body = watch("title", "A"); " ".repeat(n - body.len()) + body.as_str() }),
    ("a name", 64, "POST /../rename", |n| json!({ "name": letters(n) }).to_string()),
    ("an address", 8000, "POST /watches", |n| watch("url", format!("http://127.0.0.1/{}", letters(n - 17)))),
    ("a title", 300, "POST /watches", |n| watch("title", "é".repeat(n))),
    ("a time-out", 300, "POST /watches", |n| watch("timeout_seconds", n)),
    ("an interval", 366 * 86_400, "POST /watches", |n| watch("interval_seconds", n)),
    ("tags", 50, "POST /watches", |n| watch("tags", numbered("tag", n))),
    ("a tag", 100, "POST /watches", |n| watch("tags", [letters(n)])),
    ("browser steps", 30, "POST /watches", |n| watch("browser_steps", vec!["click a"; n])),
    ("a selector", 2000, "POST /watches", |n| watch("selector", letters(n))),
    ("brackets in CSS", 8, "POST /watches", |n| watch("selector", nested(":not(", "a", ")", n))),
    ("brackets in XPath", 16, "POST /watches", |n| watch("xpath", nested("(", "//a", ")", n))),
    ("brackets in jq", 16, "POST /watches", |n| watch("jq", nested("(", ".a", ")", n))),
    ("a template", 4000, "POST /channels", |n| json!({ "url": "http://127.0.0.1:9/", "body_template": letters(n) }).to_string()),
    ("a tour", 2000, "POST /tours", |n| json!({ "title": "Walk", "stops": vec![json!({ "selection": "11.0.0.1" }); n] }).to_string()),
    ("plain words", 1000, "POST /query", |n| json!({ "query": letters(n), "words": true }).to_string()),
    ("steps in a path", 64, "POST /query", |n| query(&format!("<{}></>", vec!["a"; n].join(".")))),
    ("patterns", 200, "POST /query", |n| query(&format!("<a>{}</>", "<b></>".repeat(n - 1)))),
    ("a block and its nested patterns", 48, "POST /query", |n| query(&nested("<a>", "", "</>", n - 1))),
    ("an XML source", 512, "PUT /sources/deep", |n| nested("<a>", "x", "</a>", n)),
    ("a JSON source", 64, "PUT /sources/deep", |n| nested("{\"a\":", "1", "}", n)),
    ("a note's title", 300, "POST /../change_note", |n| json!({ "title": letters(n), "act": { "Save": { "text": "Stone." } } }).to_string()),
    ("a crawl's starts", 50_000, "PUT /robot/saved/many", |n| json!({ "request": { "urls": numbered("http://127.0.0.1:9/", n) } }).to_string()),
    ("days between checks", 365, "PUT /survey/refresh", |n| json!({ "every_days": n }).to_string()),
];

#[tokio::test]
async fn a_request_at_a_limit_is_taken_and_one_past_it_is_refused() {
    let ((server, _process), mut faults) = (capped().await, Vec::new());
    for (what, limit, call, body) in REQUESTS {
        let (method, path) = call.split_once(' ').unwrap();
        for (size, expected) in [(*limit, 2), (limit + 1, 4)] {
            let request = server
                .request(method.parse().unwrap(), path)
                .header("content-type", "application/json");
            let reply = request.body(body(size)).timeout(TIME_CAP).send().await.unwrap();
            if reply.status().as_u16() / 100 != expected {
                faults.push(format!(
                    "{what} at {size}: {} {:.200}",
                    reply.status(),
                    reply.text().await.unwrap()
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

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
async fn guessing_a_password_is_stopped() {
    let (server, _process) = capped().await;
    let guess = json!({ "name": "owner", "password": "not the password" });
    let guesses = [(); 11]
        .map(|()| server.http.post(format!("{}/api/sign_in", server.url)).json(&guess).send());
    let replies = futures::future::join_all(guesses).await;
    let mut statuses =
        Vec::from_iter(replies.into_iter().map(|reply| reply.unwrap().status().as_u16()));
    statuses.sort_unstable();
    assert_eq!(statuses, [&[401; 10][..], &[429]].concat());
}
