//! What an operator sees and does, and a member's rights over their own data.

use std::io::{Cursor, Read};
use std::process::Stdio;

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};
use store::testing::Scratch;
use store::{Dialect, sql};

use crate::instance::{Instance, Process};

#[tokio::test]
async fn the_status_and_the_metrics_count_what_happened() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let (server, origin) = (Instance::running(dialect).await, Origin::start().await);
        server.post("/watches", json!({ "url": origin.url("/missing"), "paused": true })).await;
        server.post("/watches/1/check", Value::Null).await;
        let failing = json!(["watches_failing", 1]);
        let status = server.get("/status").await;
        assert!(
            status["figures"]
                .as_array()
                .unwrap()
                .iter()
                .any(|figure| json!([figure["name"], figure["value"]]) == failing)
        );

        let scrape = server.http.get(format!("{}/metrics", server.url)).bearer_auth(&server.token);
        let metrics = scrape.send().await.unwrap().text().await.unwrap();
        for line in [
            "cyberscape_watches_failing 1",
            r#"cyberscape_checks_total{found="error"} 1"#,
            r#"cyberscape_request_seconds_count{route="/api/v1/watches/{id}/check",status="200"} 1"#,
        ] {
            assert!(metrics.lines().any(|found| found == line), "{line} is not in:\n{metrics}");
        }
    }
}

#[tokio::test]
async fn the_log_is_json_without_secrets_and_a_signal_ends_it_cleanly() {
    let (mut server, origin) =
        (Instance::stopped(Scratch::new(Dialect::Sqlite).await).await, Origin::start().await);
    let log = server.scratch.folder.path().join("log");
    let mut command = server.serve();
    command.args(["--log-json", "--log", "debug"]).stderr(std::fs::File::create(&log).unwrap());
    let mut process = Process::start(&mut command).await;
    server.url = process.url.clone();

    origin.set("/", Page::html("<p>Open"));
    let watch =
        json!({ "url": origin.url("/"), "password": "hunter2", "headers": { "X-Key": "hunter2" } });
    server.post("/watches", watch).await;
    server.post("/watches/1/check", Value::Null).await;
    server.post("/channels", json!({ "url": origin.url("/hunter2") })).await;
    server.post("/channels/1/test", Value::Null).await;
    let link = server.run(&["login"]).await;
    server.http.get(&link).send().await.unwrap();

    process.signal("TERM").await;
    assert!(process.child.wait().await.unwrap().success());
    assert!(!server.scratch.folder.path().join("test.db-wal").exists());
    let log = std::fs::read_to_string(log).unwrap();
    let lines =
        Vec::from_iter(log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(lines.iter().any(|line| line["route"] == "/login/{code}"));
    for secret in ["hunter2", &server.token, link.rsplit('/').next().unwrap()] {
        assert!(!log.contains(secret), "{secret} was logged");
    }
}

#[tokio::test]
async fn bash_completes_a_command() {
    let server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
    let script = server.scratch.folder.path().join("completions");
    std::fs::write(&script, server.run(&["completions", "bash"]).await).unwrap();
    let complete = r#"source "$1"; COMP_WORDS=(cyberscape bac) COMP_CWORD=1; _cyberscape cyberscape bac cyberscape; echo "$COMPREPLY""#;
    let mut bash = tokio::process::Command::new("bash");
    let output = bash.args(["-c", complete, "bash"]).arg(script).stderr(Stdio::inherit()).output();
    assert_eq!(output.await.unwrap().stdout, b"backup\n");
}

#[tokio::test]
async fn a_member_takes_their_data_and_leaves_none_behind() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let mut server = Instance::running(dialect).await;
        server
            .post(
                "/watches",
                json!({ "url": "cyberscape:sample", "title": "The owner's", "paused": true }),
            )
            .await;
        let member = server.run(&["token", "--user", "member"]).await;
        server.token = member;
        server
            .post(
                "/watches",
                json!({ "url": "cyberscape:sample", "title": "Pantry", "paused": true }),
            )
            .await;
        server.post("/watches/2/check", Value::Null).await;
        server.post("/tours", json!({ "title": "Walk", "stops": [{ "selection": "11.0.0.1", "caption": "Larder" }] })).await;
        server.add_place().await;

        let source = server.request(Method::PUT, "/sources/..%2Fjars").body("<jar>Quince</jar>");
        source.send().await.unwrap().error_for_status().unwrap();
        let db = server.scratch.open().await;
        let mut tx = db.begin().await.unwrap();
        let shot = sql("INSERT INTO watch_screenshots VALUES (1, $1)").bind(b"Picture".to_vec());
        shot.execute(&mut tx).await.unwrap();
        tx.commit().await.unwrap();

        let export = server.request(Method::GET, "/account/export").send().await.unwrap();
        let mut archive = zip::ZipArchive::new(Cursor::new(export.bytes().await.unwrap())).unwrap();
        for (name, word) in [
            ("watches.json", "Pantry"),
            ("account.json", "Larder"),
            ("places.jsonl", "pantry.example"),
            ("sources/1----jars.xml", "Quince"),
            ("screenshots/2/1.jpg", "Picture"),
        ] {
            let mut text = String::new();
            archive.by_name(name).unwrap().read_to_string(&mut text).unwrap();
            assert!(text.contains(word) && !text.contains("The owner's"), "{name}: {text}");
        }

        server.call(Method::DELETE, "/account", Value::Null).await;
        assert_eq!(server.request(Method::GET, "/account").send().await.unwrap().status(), 401);
        let left = sql("SELECT (SELECT COUNT(*) FROM watches), (SELECT COUNT(*) FROM watch_versions),
                (SELECT COUNT(*) FROM observations WHERE layer = 2), (SELECT COUNT(*) FROM host_names WHERE layer = 2),
                (SELECT COUNT(*) FROM bookmarks), (SELECT COUNT(*) FROM events WHERE account_id = 2)");
        let left: (i64, i64, i64, i64, i64, i64) = left.one(&db).await.unwrap();
        assert_eq!(
            left,
            (1, 0, 0, 0, 0, 2),
            "the owner's watch, and the two events of the deletion itself"
        );
    }
}
