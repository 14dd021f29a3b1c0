//! The survey's commands as processes, and the proxy as curl uses it.

use std::process::Stdio;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{Scratch, eventually};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::instance::Instance;

/// Starts a command that runs a proxy, and returns the proxy's port.
async fn start_proxy(instance: &Instance, arguments: &[&str]) -> (Child, String) {
    let mut process = instance.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
    let line = lines.next_line().await.unwrap().unwrap();
    tokio::spawn(async move { while let Ok(Some(_)) = lines.next_line().await {} });
    (process, line.trim_end_matches("/proxy.pac").rsplit(':').next().unwrap().into())
}

/// The body, then the status of the request and of a `CONNECT` before it.
async fn curl(port: &str, options: &[&str], url: &str) -> String {
    let mut curl = Command::new("curl");
    curl.args(["-qs", "--noproxy", "", "-w", " %{http_code} %{http_connect}", "--proxy"]);
    let output =
        curl.arg(format!("127.0.0.1:{port}")).args(options).arg(url).output().await.unwrap();
    String::from_utf8(output.stdout).unwrap()
}

async fn site(instance: &Instance) -> (Origin, String) {
    let origin = Origin::start_on("127.0.0.9").await;
    origin.set("/secret", Page::new(200, "hello"));
    for name in ["site.example", "bank.example"] {
        instance.dns.set(name, &["127.0.0.9"]);
    }
    let url = origin.url_on("site.example", "/secret").into();
    (origin, url)
}

#[tokio::test]
async fn an_export_is_imported_again_in_each_format() {
    let instance = Instance::running(Dialect::Sqlite).await;
    let path = |name: &str| instance.scratch.folder.path().join(name).display().to_string();
    std::fs::write(path("a"), "ip,name,hits\n11.0.0.1,a.example b.example,5\n11.0.0.2,,1\n")
        .unwrap();
    std::fs::write(path("b"), "11.0.0.1 a.example\n11.0.0.3 c.example\nnot a line\n").unwrap();
    let counts = instance.run(&["import", "--json", &path("a"), &path("b")]).await;
    assert_eq!(
        serde_json::from_str::<Value>(&counts).unwrap(),
        json!({ "addresses": 3, "names": 3, "skipped": 1 })
    );
    assert_eq!(instance.get("/addresses/11.0.0.1").await["hits"], 5);

    let other = Instance::running(Dialect::Sqlite).await;
    for format in ["xml", "csv", "json"] {
        std::fs::write(
            path(format),
            instance.run(&["export", "11.0.0.0/24", "--format", format]).await,
        )
        .unwrap();
        let said = other.run(&["import", &path(format)]).await;
        assert_eq!(said, "Imported 3 addresses and 3 names; skipped 0 records.", "{format}");
        let place = other.get("/addresses/11.0.0.1").await;
        assert_eq!(
            (&place["hits"], &place["names"]),
            (&json!(5), &json!(["a.example", "b.example"])),
            "{format}"
        );
    }
}

#[tokio::test]
async fn the_servers_proxy_counts_hosts_and_is_not_open() {
    let instance = Instance::running(Dialect::Sqlite).await;
    let (origin, url) = site(&instance).await;
    let serve =
        |listen| ["serve", "--no-open", "--listen", "127.0.0.1:0", "--proxy-listen", listen];
    let (_process, port) = start_proxy(&instance, &serve("127.0.0.1:0")).await;
    assert_eq!(curl(&port, &[], &url).await, "hello 200 000");
    assert_eq!(curl(&port, &["--proxytunnel"], &url).await, "hello 200 200");
    let member = format!("x:{}", instance.run(&["token", "--user", "member"]).await);
    assert!(curl(&port, &["--proxy-user", &member], &url).await.ends_with("403 000"));
    assert!(curl(&port, &["--proxy-user", "x:wrong"], &url).await.ends_with("407 000"));
    let script =
        instance.http.get(format!("http://127.0.0.1:{port}/proxy.pac")).send().await.unwrap();
    assert!(script.text().await.unwrap().contains(&format!("PROXY 127.0.0.1:{port}")));

    let (_exposed, port) = start_proxy(&instance, &serve("0.0.0.0:0")).await;
    assert!(curl(&port, &[], &url).await.ends_with("407 000"));
    assert!(curl(&port, &["--proxytunnel"], &url).await.ends_with("000 407"));
    assert_eq!(
        curl(&port, &["--proxy-user", &format!("x:{}", instance.token)], &url).await,
        "hello 200 000"
    );
    assert_eq!(origin.received().len(), 3);
    assert!(
        origin.received().iter().all(|request| request.header("proxy-authorization").is_none())
    );
    eventually(async || instance.get("/addresses/127.0.0.9").await["hits"] == 3).await;
}

#[tokio::test]
async fn a_personal_proxy_keeps_its_counts_until_it_can_upload_them() {
    let instance = Instance::running(Dialect::Sqlite).await;
    let own = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let (_origin, url) = site(&own).await;
    let offline = ["proxy", "--listen", "127.0.0.1:0", "--never", "bank.example"];
    let (mut process, port) = start_proxy(&own, &offline).await;
    for url in [&url.replace("site.", "bank."), &url] {
        assert_eq!(curl(&port, &[], url).await, "hello 200 000");
    }
    let kept = || {
        std::fs::read_to_string(own.scratch.folder.path().join("proxy-counts.json"))
            .unwrap_or_default()
    };
    eventually(async || kept().contains("site.example")).await;
    assert!(!kept().contains("secret") && !kept().contains("bank"));
    process.kill().await.unwrap();

    own.run(&["proxy", "--pause"]).await;
    instance.call(Method::PUT, "/proxy/rules", json!({ "never": ["other.example"] })).await;
    let online = [&offline[..], &["--server", &instance.url, "--token", &instance.token]].concat();
    let (_process, port) = start_proxy(&own, &online).await;
    assert_eq!(curl(&port, &[], &url).await, "hello 200 000");
    eventually(async || kept().contains("other.example") && !kept().contains("site.example")).await;
    let place = instance.get("/addresses/127.0.0.9").await;
    assert_eq!((&place["hits"], &place["names"]), (&json!(1), &json!(["site.example"])));
}
