//! How many of a thing one person may have, and how often they may ask.

use std::time::{Duration, Instant};

use net::testing::{Origin, Page};
use reqwest::Method;
use serde_json::{Value, json};

use super::{capped, fault, letters};
use crate::instance::Socket;

#[tokio::test]
async fn an_account_holds_as_many_as_it_may_and_no_more() {
    let ((server, _process), origin, mut faults) =
        (capped().await, Origin::start().await, Vec::new());
    server.add_place().await;
    origin.set("/robots.txt", Page::html("").after(Duration::from_secs(600)));
    let crawl = json!({ "urls": [origin.url("/")] });
    for (limit, call, body) in [
        (1000, "POST /bookmarks", json!({ "title": "NUMBER", "link": "/?sel=11.0.0.1" })),
        (
            200,
            "POST /grants",
            json!({ "places": [{ "place": "11.0.0.1", "names": ["pantry.example"] }] }),
        ),
        (200, "POST /channels", json!({ "name": "NUMBER", "url": "http://127.0.0.1:9/NUMBER" })),
        (200, "PUT /sources/NUMBER", json!({ "a": 1 })),
        (200, "PUT /robot/saved/NUMBER", json!({ "request": crawl })),
        (8, "POST /robot/crawls", crawl.clone()),
    ] {
        for count in 1..=limit + 1 {
            let [call, body] =
                [call, &body.to_string()].map(|text| text.replace("NUMBER", &count.to_string()));
            if let Some(fault) = fault(&server, &call, body, count <= limit).await {
                faults.push(format!("{call} at {count}: {fault}"));
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn chat_takes_as_much_as_it_may_and_no_more() {
    let (server, _process) = capped().await;
    let mut socket = Socket::open(&server.url, "/chat", Some(&server.token)).await;
    let mut answer = async |say: Value, wanted: &str| {
        socket.send(say).await;
        let frame = socket
            .next_where(|frame| [wanted, "refused"].iter().any(|key| frame.get(key).is_some()));
        frame.await.unwrap().get(wanted).is_some()
    };
    for count in 1..=51 {
        assert_eq!(answer(json!({ "open": format!("#11.{count}") }), "opened").await, count <= 50);
    }
    for (text, is_taken) in [
        (letters(2000), true),
        (letters(2001), false),
        ("a\n".repeat(20), true),
        ("a\n".repeat(21), false),
    ] {
        assert_eq!(answer(json!({ "send": ["#11.1", text] }), "message").await, is_taken);
    }

    for (bytes, is_taken) in [(64 << 10, true), ((64 << 10) + 1, false)] {
        let mut socket = Socket::open(&server.url, "/chat", Some(&server.token)).await;
        socket
            .send(json!({ "open": format!("{:>1$}", "#lobby", bytes - r#"{"open":""}"#.len()) }))
            .await;
        let frame =
            socket.next_where(|frame| frame.get("opened").or(frame.get("refused")).is_some());
        assert_eq!(frame.await.is_some(), is_taken);
    }

    server.post("/../allow_guests_in_chat", json!({ "allowed": true })).await;
    let mut guests = Vec::new();
    for count in 1..=51 {
        let mut guest = Socket::open(&server.url, &format!("/chat?nick=guest{count}"), None).await;
        let first = guest.next_where(|_| true).await.unwrap();
        assert_eq!(first.get("welcome").is_some(), count <= 50, "{first}");
        guests.push(guest);
    }
}

#[tokio::test]
async fn an_edit_joins_1000_versions() {
    let (server, _process) = capped().await;
    server.call(Method::PUT, "/notes/Quay", json!({ "text": "Stone." })).await;
    let version = server.get("/notes/Quay").await["version"].as_str().unwrap().to_owned();
    for count in [1000, 1001] {
        let edit = json!({ "text": "Wood.", "base": vec![&*version; count].join(".") });
        assert_eq!(fault(&server, "PUT /notes/Quay", edit.to_string(), count == 1000).await, None);
    }
}

#[tokio::test]
async fn a_visitor_is_heard_40_times_a_second() {
    let ((server, _process), start) = (capped().await, Instant::now());
    let mut socket = Socket::open(&server.url, "/presence", None).await;
    for _ in 0..80 {
        socket.send(json!({})).await;
    }
    socket.send(json!("No pose, which closes the socket.")).await;
    socket.next_where(|_| false).await;
    assert!(start.elapsed() >= Duration::from_secs(1));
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
