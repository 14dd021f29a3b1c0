//! Notes on real servers that sync as peers and through a folder, and are killed meanwhile.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use store::Dialect;
use store::testing::{Scratch, eventually};

use crate::instance::Instance;

async fn put(server: &Instance, title: &str, text: &str) -> Value {
    server.call(Method::PUT, &format!("/notes/{title}"), json!({ "text": text })).await
}

async fn read(server: &Instance, title: &str) -> Value {
    let reply = server.request(Method::GET, &format!("/notes/{title}")).send().await.unwrap();
    reply.json().await.unwrap()
}

async fn link(from: &Instance, to: &Instance, name: &str) -> String {
    let token = to.run(&["token", "--peer", name]).await;
    from.post("/peers", json!({ "name": name, "url": to.url, "token": token, "sync_notes": true }))
        .await;
    token
}

#[tokio::test]
async fn peers_pass_on_edits_once_both_owners_agree() {
    let (a, b, c) = tokio::join!(
        Instance::running(Dialect::Sqlite),
        Instance::running(Dialect::Postgres),
        Instance::running(Dialect::Sqlite)
    );
    let base = put(&a, "8.8.8.0/24", "one\ntwo").await["version"].clone();
    put(&a, "10.0.0.1", "private").await;
    let token = link(&b, &a, "ba").await;
    eventually(async || {
        b.get("/note-sync").await["peers"][0]["error"].to_string().contains("not turned on")
    })
    .await;
    assert_eq!(read(&b, "8.8.8.0/24").await["status"], 404);
    let as_peer = a.http.get(format!("{}/api/v1/notes/10.0.0.1", a.url)).bearer_auth(token);
    assert_eq!(as_peer.send().await.unwrap().status(), StatusCode::FORBIDDEN);

    link(&a, &b, "ab").await;
    link(&b, &c, "bc").await;
    link(&c, &b, "cb").await;
    eventually(async || read(&c, "8.8.8.0%2F24").await["text"] == "one\ntwo").await;
    for (server, text) in [(&a, "ONE\ntwo"), (&c, "one\nTWO")] {
        server.call(Method::PUT, "/notes/8.8.8.0/24", json!({ "text": text, "base": base })).await;
    }
    for server in [&a, &b, &c] {
        eventually(async || read(server, "8.8.8.0/24").await["text"] == "ONE\nTWO").await;
    }
    assert_eq!(read(&b, "10.0.0.1").await["status"], 404);
    eventually(async || b.get("/note-sync").await["peers"][0]["error"].is_null()).await;
}

#[tokio::test]
async fn a_server_that_cannot_be_called_syncs_once_it_is_allowed() {
    let (office, laptop) =
        tokio::join!(Instance::running(Dialect::Sqlite), Instance::running(Dialect::Sqlite));
    let token = office.run(&["token", "--peer", "laptop"]).await;
    laptop.post("/peers", json!({ "name": "office", "url": office.url, "token": token })).await;
    put(&office, "Pier", "Wooden.").await;
    put(&laptop, "Quay", "Stone.").await;
    let caller = &office.get("/note-sync").await["callers"][0]["id"];
    office
        .post("/../decide_note_sharing", json!({ "decision": { "Allow": [caller, true] } }))
        .await;
    laptop.call(Method::PATCH, "/peers/1", json!({ "sync_notes": true })).await;
    eventually(async || read(&office, "Quay").await["text"] == "Stone.").await;
    eventually(async || read(&laptop, "Pier").await["text"] == "Wooden.").await;
}

#[tokio::test]
async fn servers_that_are_killed_lose_no_edit_and_converge() {
    let folder = tempfile::tempdir().unwrap();
    let options = ["--sync-folder", folder.path().to_str().unwrap(), "--sync-interval", "1"];
    let mut servers = Vec::new();
    for _ in 0..3 {
        let mut server = Instance::stopped(Scratch::new(Dialect::Sqlite).await).await;
        server.start(&options).await;
        servers.push(server);
    }
    for number in 0..12 {
        let server = &mut servers[number % 3];
        let seen = read(server, "Log").await;
        let text = format!("{}Edit {number}.\n", seen["text"].as_str().unwrap_or_default());
        let base = seen["version"].as_str().unwrap_or_default();
        server.call(Method::PUT, "/notes/Log", json!({ "text": text, "base": base })).await;
        if number % 2 == 1 {
            server.kill().await;
            server.start(&options).await;
        }
    }
    for server in &servers {
        eventually(async || {
            server.get("/note-changes").await["items"].as_array().unwrap().len() == 12
        })
        .await;
    }
    let note = read(&servers[0], "Log").await;
    for server in &servers {
        assert_eq!(read(server, "Log").await, note);
    }
    assert!(
        (0..12).all(|number| note["text"].as_str().unwrap().contains(&format!("Edit {number}.")))
    );
}
