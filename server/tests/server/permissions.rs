//! Walks every route, page and server function in `permissions.txt` as each kind of caller.

use std::collections::BTreeSet;

use app as _;
use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::eventually;

use crate::instance::Instance;

/// In everything that the member owns, and so in no reply to anyone else.
const PRIVATE_WORD: &str = "hushhush";
/// The member comes last, so that nobody is refused merely because a thing has gone.
const CALLERS: [&str; 5] = ["guest", "peer", "other", "owner", "member"];

struct Entry {
    allowed: &'static [&'static str],
    method: Method,
    path: &'static str,
    body: &'static str,
}

fn entries() -> impl Iterator<Item = Entry> {
    let lines = include_str!("permissions.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| {
        let (who, rest) = line.split_once(' ').unwrap();
        let mut words = rest.trim_start().splitn(3, ' ');
        let allowed: &[_] = match who {
            "anyone" => &CALLERS,
            "people" => &["other", "owner", "member"],
            "holder" => &["member"],
            "owner" => &["owner"],
            "peer" => &["peer"],
            "account" => &["peer", "other", "owner", "member"],
            "nobody" => &[],
            _ => panic!("{line}"),
        };
        let (method, path) = (words.next().unwrap().parse().unwrap(), words.next().unwrap());
        Entry { allowed, method, path, body: words.next().unwrap_or("{}") }
    })
}

/// Each as `METHOD /path/{parameter}`.
async fn routes(server: &Instance) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for (path, methods) in server.get("/openapi.json").await["paths"].as_object().unwrap() {
        routes.extend(
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(|method| format!("{} {path}", method.to_uppercase())),
        );
    }
    routes.extend(
        leptos::server_fn::axum::server_fn_paths().map(|(path, method)| format!("{method} {path}")),
    );
    assert!(routes.contains("POST /api/add_watch"), "the server functions were not linked");
    for (source, call) in [
        (include_str!("../../../app/src/routes.rs"), "path!("),
        (include_str!("../../src/web/pages.rs"), ".route("),
        (include_str!("../../src/web/monitoring.rs"), ".route("),
        (include_str!("../../src/api/mod.rs"), ".route("),
    ] {
        let paths = source.split(call).skip(1).filter_map(|rest| rest.split('"').nth(1));
        routes.extend(
            paths.filter(|path| *path != "/api/{function}").map(|path| format!("GET {path}")),
        );
    }
    routes
}

/// A literal route wins over one with a parameter, as it does in the router.
fn route_of<'r>(routes: &'r BTreeSet<String>, entry: &Entry) -> Option<&'r String> {
    let asked = format!("{} {}", entry.method, entry.path.split('?').next().unwrap());
    let fits = |route: &&String| {
        route.split('/').count() == asked.split('/').count()
            && route
                .split('/')
                .zip(asked.split('/'))
                .all(|(part, given)| part == given || part.starts_with(['{', ':']))
    };
    routes.get(&asked).or_else(|| routes.iter().find(fits))
}

/// Makes two of each thing, numbered 1 and 2, since each door removes one.
async fn furnish(server: &mut Instance, origin: &Origin, member: &str) {
    server.post("/../set_member_ranges", json!({ "ranges": "127.0.0.0/8" })).await;
    let owner = std::mem::replace(&mut server.token, member.into());
    for n in 1..=2 {
        let (name, url) =
            (format!("{PRIVATE_WORD}{n}"), origin.url(&format!("/?{PRIVATE_WORD}{n}")));
        server.post("/watches", json!({ "url": url, "tags": [name], "paused": true })).await;
        for edition in ["first", "second"] {
            origin.set("/", Page::html(format!("<title>{name}</title><p>The {edition} {name}")));
            server.post(&format!("/watches/{n}/check"), Value::Null).await;
        }
        server
            .post(
                "/channels",
                json!({ "name": name, "url": origin.url("/missing"), "only_when_chosen": true }),
            )
            .await;
        server.post(&format!("/channels/{n}/test"), Value::Null).await;
        server.post("/bookmarks", json!({ "title": name, "link": "/?sel=11.0.0.1" })).await;
        server.post("/tokens", json!({ "label": name })).await;
        server.post("/robot/crawls", json!({ "urls": [url], "radius": 0 })).await;
        let saved = json!({ "request": { "urls": [url] } });
        server.call(Method::PUT, &format!("/robot/saved/saved{n}"), saved).await;
        server.call(Method::PUT, &format!("/sources/file{n}"), json!([{ "word": name }])).await;
    }
    for n in 1..=2 {
        let hosts = format!("11.0.0.{n} {PRIVATE_WORD}{n}.example\n");
        let import = server
            .request(Method::POST, &format!("/survey/imports?name={PRIVATE_WORD}{n}"))
            .body(hosts);
        import.send().await.unwrap().error_for_status().unwrap();
        eventually(async || {
            server.get("/jobs").await["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|job| job["state"] == "done")
        })
        .await;
        server.post("/grants", json!({ "places": [{ "place": format!("11.0.0.{n}"), "names": [format!("{PRIVATE_WORD}{n}.example")] }] })).await;
    }
    server.token = owner;
    server.call(Method::PUT, "/notes/Pier", json!({ "text": "Wooden." })).await;
    for name in ["north", "south"] {
        server
            .post("/peers", json!({ "name": name, "url": origin.url("/"), "token": "unused" }))
            .await;
    }
}

async fn tokens(server: &Instance) -> [Option<String>; 5] {
    let member = server.run(&["token", "--user", "member"]).await;
    let other = server.run(&["token", "--user", "other"]).await;
    let peer = server.run(&["token", "--peer", "peer"]).await;
    [None, Some(peer), Some(other), Some(server.token.clone()), Some(member)]
}

#[tokio::test]
async fn every_route_admits_whom_it_should_and_shows_nobody_anothers_data() {
    let (mut server, origin) = (Instance::running(Dialect::Sqlite).await, Origin::start().await);
    let routes = routes(&server).await;
    let listed = BTreeSet::from_iter(
        entries().map(|entry| route_of(&routes, &entry).expect(entry.path).clone()),
    );
    assert_eq!(Vec::from_iter(routes.difference(&listed)), [""; 0], "these have no entry");

    let mut callers = tokens(&server).await;
    furnish(&mut server, &origin, callers[4].as_ref().unwrap()).await;
    let (look, mut faults) = (server.get("/look").await.to_string(), Vec::new());
    for Entry { allowed, method, path, body } in entries() {
        for (who, token) in CALLERS.iter().zip(&callers) {
            let mut request = server.http.request(method.clone(), format!("{}{path}", server.url));
            if method != Method::GET {
                let body = body.replace("ORIGIN/", origin.url("/").as_str()).replace("LOOK", &look);
                request = request.header("content-type", "application/json").body(body);
            }
            let reply = token
                .iter()
                .fold(request, |request, token| request.bearer_auth(token))
                .send()
                .await
                .unwrap();
            let (status, text) = (reply.status().as_u16(), reply.text().await.unwrap());
            let is_right = match allowed.contains(who) {
                true => {
                    !matches!(status, 401 | 403 | 500..) && (status != 404 || allowed != ["member"])
                }
                false => matches!(status, 401 | 403 | 404),
            };
            if !is_right || (*who != "member" && text.contains(PRIVATE_WORD)) {
                faults.push(format!("{method} {path} as {who}: {status} {text:.160}"));
            }
        }
        if method == Method::DELETE && path == "/api/v1/account" {
            callers = tokens(&server).await;
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
