//! What each service is sent.

use super::*;

const HOSTILE: &str = "@everyone <!channel> [x](y) & *bold* ";

/// Sends one long and hostile change, and returns the bodies that arrived at `path`.
async fn sent(url: &str, path: &str) -> (Bench, Vec<Value>) {
    let bench = Bench::on_sqlite().await;
    bench.origin.set(path, Page::new(200, "{}"));
    bench
        .try_add(json!({ "url": url.replace("MOCK", &bench.origin.address().to_string()) }))
        .await
        .unwrap();
    let _worker = bench.run();
    bench.change(1, &"é".repeat(300), &format!("{HOSTILE}{}", "😀".repeat(5000))).await;
    eventually(async || bench.log().await.first().is_some_and(|entry| entry.attempts > 0)).await;
    assert_eq!(
        bench.log().await[0].error,
        None,
        "{url}: {:?}",
        Vec::from_iter(bench.origin.received().iter().map(|request| &request.path))
    );
    let bodies = bench.bodies(path);
    (bench, bodies)
}

fn fitting(text: &Value, limit: usize) -> &str {
    let text = text.as_str().unwrap();
    assert!(text.encode_utf16().count() <= limit && text.contains('…'), "{text}");
    text
}

#[tokio::test]
async fn discord() {
    for url in ["discord://bot@12/Ab_c", "https://discord.com/api/webhooks/12/Ab_c"] {
        let (_, bodies) = sent(url, "/api/webhooks/12/Ab_c").await;
        assert_eq!(bodies[0]["allowed_mentions"], json!({ "parse": [] }));
        assert!(
            fitting(&bodies[0]["embeds"][0]["description"], 4096)
                .contains(r"\[x\]\(y\) & \*bold\*")
        );
        fitting(&bodies[0]["embeds"][0]["title"], 256);
    }
}

#[tokio::test]
async fn slack() {
    for url in ["slack://TA/B1/c2/#ops", "https://hooks.slack.com/services/TA/B1/c2"] {
        let (_, bodies) = sent(url, "/services/TA/B1/c2").await;
        let blocks = &bodies[0]["blocks"];
        assert_eq!(blocks[1]["text"]["type"], "plain_text");
        assert!(
            fitting(&blocks[1]["text"]["text"], 3000).contains("&lt;!channel&gt; [x](y) &amp;")
        );
        fitting(&blocks[0]["text"]["text"], 150);
        assert_eq!(bodies[0]["channel"].as_str(), url.ends_with("ops").then_some("#ops"));
    }
}

#[tokio::test]
async fn telegram() {
    let (_, bodies) = sent("tgram://123:Ab-c/-100/news", "/bot123:Ab-c/sendMessage").await;
    assert_eq!([&bodies[0]["chat_id"], &bodies[1]["chat_id"]], [&json!(-100), &json!("@news")]);
    assert!(
        fitting(&bodies[0]["text"], 4096).contains(HOSTILE)
            && bodies[0].get("parse_mode").is_none()
    );
}

#[tokio::test]
async fn a_chat_that_has_the_message_is_not_sent_it_again() {
    let (bench, mut calls) = (Bench::on_sqlite().await, 0);
    bench.origin.respond("/bot1:a/sendMessage", move |_| {
        calls += 1;
        if calls == 2 {
            Page::new(429, r#"{"ok": false, "parameters": {"retry_after": 900}}"#)
        } else {
            Page::new(200, "{}")
        }
    });
    bench.try_add(json!({ "url": "tgram://1:a/10/20" })).await.unwrap();
    let _worker = bench.run();
    bench.change(1, "Shop", "x").await;
    let later = Timestamp::now() + Duration::from_secs(800);
    eventually(async || bench.log().await.first().is_some_and(|entry| entry.due_at > Some(later)))
        .await;
    bench.channels.retry(&bench.owner, bench.log().await[0].id).await.unwrap();
    bench.wait_for(1, DeliveryState::Sent).await;
    assert_eq!(
        Value::from_iter(bench.bodies("/").iter().map(|body| body["chat_id"].clone())),
        json!([10, 20, 20])
    );
}

#[tokio::test]
async fn ntfy() {
    for (url, authorization) in [
        ("ntfy://Alerts", None),
        ("https://ntfy.sh/Alerts", None),
        ("ntfy://tk_1@MOCK/Alerts", Some("Bearer tk_1")),
        ("ntfy://a:b@MOCK/Alerts", Some("Basic YTpi")),
    ] {
        let (bench, bodies) = sent(url, "/").await;
        let request = &bench.origin.received()[0];
        assert_eq!(
            (&bodies[0]["topic"], request.header("authorization")),
            (&json!("Alerts"), authorization)
        );
        assert!(request.body.len() <= 4096);
    }
}

#[tokio::test]
async fn gotify_and_pushover() {
    for url in ["gotify://MOCK/base/Tok", "http://MOCK/base/message?token=Tok"] {
        let (bench, bodies) = sent(url, "/base/message").await;
        assert_eq!(bench.origin.received()[0].header("x-gotify-key"), Some("Tok"));
        assert!(bodies[0]["message"].as_str().unwrap().contains(HOSTILE));
    }
    let (_, bodies) = sent("pover://User@Tok/phone", "/1/messages.json").await;
    assert_eq!(
        ["user", "token", "device", "html"].map(|name| bodies[0][name].as_str()),
        [Some("User"), Some("Tok"), Some("phone"), None]
    );
    fitting(&bodies[0]["message"], 1024);
    fitting(&bodies[0]["title"], 250);
}

#[tokio::test]
async fn matrix_signs_in_once_and_sends_under_the_message_id() {
    let bench = Bench::on_sqlite().await;
    bench.origin.set("/_matrix/client/v3/login", Page::new(200, r#"{"access_token": "abc"}"#));
    bench.origin.set(
        "/_matrix/client/v3/join/%23ops:hs.test",
        Page::new(200, r#"{"room_id": "!r:hs.test"}"#),
    );
    let events = "/_matrix/client/v3/rooms/!r:hs.test/send/m.room.message/";
    bench
        .try_add(
            json!({ "url": format!("matrix://me:pw@{}/#ops:hs.test", bench.origin.address()) }),
        )
        .await
        .unwrap();
    let _worker = bench.run();
    bench.change(1, "Shop", HOSTILE).await;
    // The path holds the message id, so the mock can accept it only once that is known.
    bench.wait_for(1, DeliveryState::Failed).await;
    let entry = bench.log().await.remove(0);
    bench.origin.set(&format!("{events}{}", entry.message_id.unwrap()), Page::new(200, "{}"));
    bench.channels.retry(&bench.owner, entry.id).await.unwrap();
    bench.wait_for(1, DeliveryState::Sent).await;
    assert_eq!(bench.bodies("/_matrix/client/v3/login").len(), 1);
    let (request, event) = (bench.origin.received().pop().unwrap(), bench.bodies(events).remove(1));
    assert_eq!((&*request.method, request.header("authorization")), ("PUT", Some("Bearer abc")));
    assert!(event["m.mentions"] == json!({}) && event.get("formatted_body").is_none());
}

#[tokio::test]
async fn a_form_has_the_title_and_its_own_fields() {
    let bench = Bench::on_sqlite().await;
    bench.origin.set("/f", Page::new(200, ""));
    let channel = bench
        .try_add(json!({ "url": format!("form://{}/f?:room=a%26b", bench.origin.address()) }))
        .await
        .unwrap();
    assert_eq!(bench.channels.test(&bench.owner, channel.id).await.unwrap().error, None);
    let fields: HashMap<_, _> =
        url::form_urlencoded::parse(&bench.origin.received()[0].body).into_owned().collect();
    assert_eq!([&fields["title"], &fields["room"]], ["Test from Cyberscape", "a&b"]);
}

#[tokio::test]
async fn the_standardwebhooks_package_accepts_the_signature_and_no_other() {
    let bench = Bench::on_sqlite().await;
    let channel = bench.hook("signed", json!({})).await;
    let _worker = bench.run();
    bench.change(1, "Café", "größer 😀").await;
    bench.wait_for(1, DeliveryState::Sent).await;
    let request = bench.origin.received().remove(0);
    let (headers, body) =
        (Value::from_iter(request.headers).to_string(), String::from_utf8(request.body).unwrap());
    let verify = async |secret: Option<String>| {
        peer(&["verify", &secret.unwrap(), &headers, &body]).output().await.unwrap()
    };
    let accepted = verify(channel.signing_secret).await;
    assert!(accepted.status.success(), "{}", String::from_utf8_lossy(&accepted.stderr));
    let renewed = bench.channels.renew_signing_secret(&bench.owner, channel.id).await.unwrap();
    assert!(
        String::from_utf8_lossy(&verify(renewed.signing_secret).await.stderr)
            .contains("No matching signature")
    );
}
