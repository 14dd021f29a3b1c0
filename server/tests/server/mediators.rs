//! Networks of real servers.

use std::time::Duration;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{Scratch, eventually};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use crate::instance::Instance;

const NAMES: &str = r#"WHERE <n>$n</> IN "names" ORDER-BY $n DESCENDING CONSTRUCT $n"#;

/// Each server shares a document that holds its own name.
async fn servers(names: &str) -> Vec<Instance> {
    let start = async |name: char| {
        let mut server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
        server.start(&["--domain", &name.to_string()]).await;
        share(&server, "names", &format!("<d><n group='{}'>{name}</n></d>", name as u8 % 2)).await;
        server
    };
    futures::future::join_all(names.chars().map(start)).await
}

async fn share(server: &Instance, name: &str, xml: &str) {
    let put =
        server.request(Method::PUT, &format!("/sources/{name}?share=peers")).body(xml.to_owned());
    put.send().await.unwrap().error_for_status().unwrap();
}

async fn link(servers: &[Instance], links: &[(usize, usize)]) {
    for (from, to) in links {
        let token = servers[*to].run(&["token", "--peer", &format!("from{from}")]).await;
        servers[*from]
            .post(
                "/peers",
                json!({ "name": format!("to{to}"), "url": servers[*to].url, "token": token }),
            )
            .await;
    }
}

async fn add_mock(server: &Instance, name: &str, address: impl std::fmt::Display) {
    server
        .post("/peers", json!({ "name": name, "url": format!("http://{address}"), "token": "t" }))
        .await;
}

async fn ask(server: &Instance, query: &str, max_layers: u32) -> Value {
    server.post("/query", json!({ "query": query, "max_layers": max_layers })).await
}

/// Accepts a gateway's call, and reads some of it.
async fn called(listener: &TcpListener) -> TcpStream {
    let mut stream = listener.accept().await.unwrap().0;
    assert!(stream.read(&mut [0; 16]).await.unwrap() > 0);
    stream
}

#[tokio::test]
async fn a_chain_a_diamond_and_a_cycle_count_each_server_once() {
    let servers = servers("abcde").await;
    link(&servers, &[(0, 1), (0, 2), (1, 3), (2, 3), (1, 2), (3, 4), (4, 0)]).await;
    for (layers, names) in [(0, "a"), (1, "cba"), (2, "dcba"), (3, "edcba"), (9, "edcba")] {
        let answer = ask(&servers[0], NAMES, layers).await;
        assert_eq!(
            (&answer["xml"], &answer["partial"]),
            (&json!(format!("<results>{names}</results>")), &json!(false))
        );
    }
    let grouped = r#"CONSTRUCT <all> { <n group=$g>$n</> IN "names" ORDER-BY $n CONSTRUCT <g ID=G($g)><n>$n</></> } </>"#;
    assert_eq!(
        ask(&servers[0], grouped, 4).await["xml"],
        "<all><g><n>a</n><n>c</n><n>e</n></g><g><n>b</n><n>d</n></g></all>"
    );

    // A join is answered where one server has it all, and refused where it would be short.
    share(&servers[3], "only", "<d><n>x</n></d>").await;
    let join = |other: &str| json!({ "query": format!(r#"<n>$n</> IN "only", <n>$n</> IN "{other}" CONSTRUCT $n"#), "max_layers": 4 });
    assert_eq!(servers[0].post("/query", join("only")).await["xml"], "<results>x</results>");
    let refusal =
        servers[0].request(Method::POST, "/query").json(&join("names")).send().await.unwrap();
    assert!(refusal.text().await.unwrap().contains("a join cannot cross servers"));
}

#[tokio::test]
async fn a_repeat_with_more_layers_is_passed_on_without_its_rows() {
    let servers = servers("ab").await;
    link(&servers, &[(0, 1)]).await;
    let token = servers[0].run(&["token", "--peer", "outside"]).await;
    let manual = include_str!("../../../docs/xml-ql.md");
    let sample = manual
        .split("```xml\n")
        .find(|block| block.starts_with("<request"))
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    for (server, story) in servers.iter().zip(["near", "far"]) {
        share(
            server,
            "db.xml",
            &format!("<archive><news><keyword>satellite</keyword><t>{story}</t></news></archive>"),
        )
        .await;
    }
    for (layers, expected) in [(0, [true, false]), (0, [false, false]), (1, [false, true])] {
        let request =
            sample.replace("<maxlayer>4", &format!("<maxlayer>{layers}")).replace("2000", "60000");
        let reply = servers[0]
            .http
            .post(format!("{}/mediator", servers[0].url))
            .bearer_auth(&token)
            .body(request);
        let reply = reply.send().await.unwrap().text().await.unwrap();
        assert!(reply.starts_with("<response partial=\"false\"><sources>"), "{reply}");
        assert_eq!(
            ["<t>near</t>", "<t>far</t>"].map(|story| reply.contains(story)),
            expected,
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_hanging_garbled_or_killed_peer_costs_only_its_own_part() {
    let mut servers = servers("abc").await;
    link(&servers, &[(0, 1), (0, 2)]).await;
    let (hanging, garbled) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), Origin::start().await);
    let stalling = TcpListener::bind("127.0.0.1:0").await.unwrap();
    garbled.set("/mediator", Page::new(200, "<response><xmlql.parts><part block='0' rows='1' xml='&lt;open>'/></xmlql.parts></response>"));
    add_mock(&servers[1], "hanging", hanging.local_addr().unwrap()).await;
    add_mock(&servers[0], "garbled", garbled.address()).await;
    add_mock(&servers[2], "stalling", stalling.local_addr().unwrap()).await;

    let asking = servers[0]
        .request(Method::POST, "/query")
        .json(&json!({ "query": NAMES, "max_layers": 2, "timeout_ms": 6000 }));
    let asking = tokio::spawn(asking.send());
    let _midway = called(&stalling).await;
    servers[2].kill().await;
    let answer: Value = asking.await.unwrap().unwrap().json().await.unwrap();
    assert_eq!(
        (&answer["xml"], &answer["partial"]),
        (&json!("<results>ba</results>"), &json!(true))
    );
    let statuses = ["/0", "/1", "/1/sources/1", "/2", "/3"]
        .map(|path| answer["sources"].pointer(path).unwrap()["status"].clone());
    assert_eq!(statuses, ["ok", "ok", "timeout", "error", "error"]);

    let saved = format!(
        "cyberscape:search?layers=1&{}",
        url::form_urlencoded::Serializer::new(String::new()).append_pair("query", NAMES).finish()
    );
    let watch = servers[0].post("/watches", json!({ "url": saved, "paused": true })).await;
    let checked = servers[0].post(&format!("/watches/{}/check", watch["id"]), Value::Null).await;
    assert!(checked["error"].as_str().unwrap().contains("partial"), "{checked}");
}

#[tokio::test]
async fn results_come_as_sources_answer_and_leaving_cancels_downstream() {
    let servers = servers("ab").await;
    link(&servers, &[(0, 1)]).await;
    let hanging = TcpListener::bind("127.0.0.1:0").await.unwrap();
    add_mock(&servers[1], "hanging", hanging.local_addr().unwrap()).await;
    let question = json!({ "query": NAMES, "max_layers": 2, "timeout_ms": 120_000 });
    let mut live =
        servers[0].request(Method::POST, "/query/live").json(&question).send().await.unwrap();
    let first: Value = serde_json::from_slice(&live.chunk().await.unwrap().unwrap()).unwrap();
    assert_eq!(
        (&first["xml"], &first["sources"][1]["status"]),
        (&json!("<results>a</results>"), &json!("waiting"))
    );

    let mut two_hops_on = called(&hanging).await;
    drop(live);
    let closed =
        tokio::time::timeout(Duration::from_secs(30), two_hops_on.read_to_end(&mut Vec::new()))
            .await;
    assert!(closed.is_ok());
}

#[tokio::test]
async fn a_gateway_goes_through_tinyproxy_and_reads_a_plain_answer() {
    let servers = servers("ab").await;
    let port = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
    let (settings, log) = (
        servers[0].scratch.folder.path().join("proxy.conf"),
        servers[0].scratch.folder.path().join("proxy.log"),
    );
    std::fs::write(
        &settings,
        format!("Port {port}\nListen 127.0.0.1\nLogFile \"{}\"\n", log.display()),
    )
    .unwrap();
    let _proxy = tokio::process::Command::new("tinyproxy")
        .args(["-d", "-c"])
        .arg(settings)
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually(async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
    let token = servers[1].run(&["token", "--peer", "a"]).await;
    servers[0].post("/peers", json!({ "name": "b", "url": servers[1].url, "token": token, "proxy": format!("http://127.0.0.1:{port}") })).await;
    let plain = Origin::start().await;
    plain.set(
        "/mediator",
        Page::new(
            200,
            "<response partial='false'><sources/><results><n>z</n></results></response>",
        ),
    );
    add_mock(&servers[0], "another implementation", plain.address()).await;

    let answer = ask(&servers[0], r#"<n>$n</> IN "names" CONSTRUCT <n>$n</>"#, 1).await;
    assert_eq!(answer["xml"], "<results><n>a</n><n>b</n><n>z</n></results>");
    assert!(std::fs::read_to_string(log).unwrap().contains("/mediator"));
    assert_eq!(servers[0].run(&["query", NAMES]).await, "<results>a</results>");
}
