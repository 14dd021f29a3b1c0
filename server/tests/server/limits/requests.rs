//! The size and nesting of one request.

use atlas::look::{Look, Theme};
use serde_json::{Value, json};

use super::{capped, fault, letters, nested, numbered};

fn watch(field: &str, value: impl Into<Value>) -> String {
    let mut watch = json!({ "url": "cyberscape:sample", "paused": true });
    watch[field] = value.into();
    watch.to_string()
}

fn query(conditions: &str) -> String {
    json!({ "query": format!("WHERE {conditions} IN \"watches\" CONSTRUCT <r/>") }).to_string()
}

fn channel(field: &str, value: String) -> String {
    let mut channel = json!({ "url": "http://127.0.0.1:9/" });
    channel[field] = value.into();
    channel.to_string()
}

fn crawl(field: &str, value: impl Into<Value>) -> String {
    let mut request = json!({ "urls": ["http://127.0.0.1:9/"] });
    request[field] = value.into();
    json!({ "request": request }).to_string()
}

fn look(change: impl FnOnce(&mut Look)) -> String {
    let mut look = Look::default();
    change(&mut look);
    json!(look).to_string()
}

fn themes(names: Vec<String>) -> String {
    let named = |name| Theme { name, ..Look::default().themes.remove(0) };
    look(|look| look.themes = names.into_iter().map(named).collect())
}

/// Two lists, whose lengths multiply to `count`.
fn alternatives(count: usize) -> String {
    let first = (5..).find(|factor| count.is_multiple_of(*factor)).unwrap();
    format!("${:?}{:?}", vec![0; first], vec![0; count / first])
}

fn padded(text: &str, bytes: usize) -> String {
    " ".repeat(bytes - text.len()) + text
}

type Request = (&'static str, usize, &'static str, fn(usize) -> String);

#[rustfmt::skip]
const REQUESTS: &[Request] = &[
    ("a JSON request", 2 << 20, "POST /watches", |n| padded(&watch("title", "A"), n)),
    ("a name", 64, "POST /../rename", |n| json!({ "name": letters(n) }).to_string()),
    ("a token's label", 100, "POST /tokens", |n| json!({ "label": letters(n) }).to_string()),
    ("a peer's name", 64, "POST /peers", |n| json!({ "name": letters(n), "url": format!("http://127.0.0.1:{n}/"), "token": "unused" }).to_string()),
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
    ("operators in XPath", 100, "POST /watches", |n| watch("xpath", vec!["a"; n + 1].join("|"))),
    ("brackets in JSONPath", 6, "POST /watches", |n| watch("json_path", format!("$[?{}]", nested("(", "@.a", ")", n - 1)))),
    ("descents in JSONPath", 2, "POST /watches", |n| watch("json_path", format!("${}", "..a".repeat(n)))),
    ("alternatives in JSONPath", 1000, "POST /watches", |n| watch("json_path", alternatives(n))),
    ("a list of patterns", 200, "POST /watches", |n| watch("ignore_lines", numbered("line", n))),
    ("settings", 256 << 10, "POST /watches", |n| watch("body", letters(n - r#"{"body":""}"#.len()))),
    ("brackets in jq", 16, "POST /watches", |n| watch("jq", nested("(", ".a", ")", n))),
    ("a template", 4000, "POST /channels", |n| channel("body_template", letters(n))),
    ("a tag, up to its closing braces", 400, "POST /channels", |n| channel("body_template", format!("{{{{{}}}}}", padded("diff", n - 2)))),
    ("a channel's name", 100, "POST /channels", |n| channel("name", letters(n))),
    ("a channel's address", 4096, "POST /channels", |n| channel("url", format!("http://127.0.0.1/{}", letters(n - 17)))),
    ("recipients", 32, "POST /channels", |n| channel("url", format!("ntfy://127.0.0.1:9/{}", numbered("topic", n).join("/")))),
    ("themes", 12, "PUT /look", |n| themes(numbered("Theme ", n))),
    ("a theme's name", 40, "PUT /look", |n| themes(vec![letters(n)])),
    ("levels", 16, "PUT /look", |n| look(|look| look.levels.hits = (1..=n as u64).collect())),
    ("the credit for routes", 120, "PUT /look", |n| look(|look| look.route_credit = letters(n))),
    ("a destination", 2000, "POST /destinations", |n| json!({ "text": format!("http://11.0.0.1/{}", letters(n - 16)) }).to_string()),
    ("a bookmark's title", 120, "POST /bookmarks", |n| json!({ "title": letters(n), "link": "/?sel=11.0.0.1" }).to_string()),
    ("a caption", 500, "POST /tours", |n| json!({ "title": "Walk", "stops": [{ "selection": "11.0.0.1", "caption": letters(n) }] }).to_string()),
    ("places of a grant", 500, "POST /grants", |n| json!({ "places": vec![json!({ "place": "11.0.0.1", "names": ["pantry.example"] }); n] }).to_string()),
    ("names of a granted place", 20, "POST /grants", |n| json!({ "places": [{ "place": "11.0.0.1", "names": vec!["pantry.example"; n] }] }).to_string()),
    ("a tour", 2000, "POST /tours", |n| json!({ "title": "Walk", "stops": vec![json!({ "selection": "11.0.0.1" }); n] }).to_string()),
    ("a query", 64 << 10, "POST /query", |n| json!({ "query": padded("WHERE <a></> IN \"watches\" CONSTRUCT <r/>", n) }).to_string()),
    ("plain words", 1000, "POST /query", |n| json!({ "query": letters(n), "words": true }).to_string()),
    ("steps in a path", 64, "POST /query", |n| query(&format!("<{}></>", vec!["a"; n].join(".")))),
    ("patterns", 200, "POST /query", |n| query(&format!("<a>{}</>", "<b></>".repeat(n - 1)))),
    ("a block and its nested patterns", 48, "POST /query", |n| query(&nested("<a>", "", "</>", n - 1))),
    ("an XML source", 512, "PUT /sources/deep", |n| nested("<a>", "x", "</a>", n)),
    ("a JSON source", 64, "PUT /sources/deep", |n| nested("{\"a\":", "1", "}", n)),
    ("a note's title", 300, "POST /../change_note", |n| json!({ "title": letters(n), "act": { "Save": { "text": "Stone." } } }).to_string()),
    ("a crawl's starts", 50_000, "PUT /robot/saved/many", |n| crawl("urls", numbered("http://127.0.0.1:9/", n))),
    ("a crawl's address", 2048, "PUT /robot/saved/many", |n| crawl("urls", [format!("http://127.0.0.1/{}", letters(n - 17))])),
    ("a crawl's radius", 10_000, "PUT /robot/saved/many", |n| crawl("radius", n)),
    ("a crawl's pages", 5_000_000, "PUT /robot/saved/many", |n| crawl("max_pages", n)),
    ("a crawl's connections", 512, "PUT /robot/saved/many", |n| crawl("connections", n)),
    ("a crawl's patterns", 100, "PUT /robot/saved/many", |n| crawl("exclude", numbered("part", n))),
    ("a crawl's query", 4096, "PUT /robot/saved/many", |n| crawl("query", letters(n))),
    ("a script", 64 << 10, "PUT /robot/saved/many", |n| crawl("script", padded("fn keep(page) { true }", n))),
    ("a note's comment", 1000, "PUT /notes/Quay", |n| json!({ "text": "Stone.", "comment": letters(n) }).to_string()),
    ("suffixes", 1000, "POST /survey/names", |n| json!({ "names": ["www"], "suffixes": numbered("site", n) }).to_string()),
    ("hosts that the proxy passes over", 1000, "PUT /proxy/rules", |n| json!({ "never": numbered("site.example", n) }).to_string()),
    ("a batch of visits", 10_000, "POST /proxy/visits", |n| json!({ "id": n.to_string(), "visits": vec![json!({ "host": "pier.example", "address": "11.0.0.2", "count": 1 }); n] }).to_string()),
    ("days between checks", 365, "PUT /survey/refresh", |n| json!({ "every_days": n }).to_string()),
];

type Call = (&'static str, usize, fn(usize) -> String);

const CALLS: &[Call] = &[
    ("a source's name", 100, |n| format!("PUT /sources/{}", letters(n))),
    ("ranges to export", 64, |n| {
        format!("GET /export?format=csv&range={}", numbered("11.0.0.", n).join("/32,") + "/32")
    }),
];

#[tokio::test]
async fn a_request_at_a_limit_is_taken_and_one_past_it_is_refused() {
    let ((server, _process), mut faults) = (capped().await, Vec::new());
    server.add_place().await;
    for over in [0, 1] {
        let bodies = REQUESTS
            .iter()
            .map(|(what, limit, call, body)| (what, call.to_string(), body(limit + over)));
        let calls =
            CALLS.iter().map(|(what, limit, call)| (what, call(limit + over), "[1]".into()));
        for (what, call, body) in bodies.chain(calls) {
            let fault = fault(&server, &call, body, over == 0).await;
            faults.extend(fault.map(|fault| format!("{what}, {over} over: {fault}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
