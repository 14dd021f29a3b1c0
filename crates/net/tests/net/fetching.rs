//! Single requests: what is sent, and how replies and failures read.

use std::time::Duration;

use net::testing::Page;
use net::{CookieJar, FetchError, Method, Reach, Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::Rig;

#[tokio::test]
async fn a_request_arrives_as_it_was_written() {
    let rig = Rig::start().await;
    rig.dns.set("site.test", &["127.0.0.1"]);
    rig.origin.set("/form", Page::html("thanks"));
    let mut request = Request::get(rig.origin.url_on("a%40b:pw@site.test", "/form"), Reach::Owner);
    (request.method, request.body) = (Method::POST, Some("q=1".into()));
    request.headers.insert("x-key", "k".parse().unwrap());

    let reply = rig.fetcher.fetch(&request).await.unwrap();
    assert_eq!((reply.body.as_ref(), reply.started_public), (&b"thanks"[..], false));
    assert_eq!(reply.url, rig.origin.url_on("site.test", "/form"));
    assert_eq!(reply.addresses, [rig.origin.address().ip()]);
    let seen = &rig.origin.received()[0];
    assert_eq!((seen.method.as_str(), seen.body.as_slice()), ("POST", &b"q=1"[..]));
    assert_eq!(seen.header("authorization"), Some("Basic YUBiOnB3"));
    assert_eq!(seen.header("x-key"), Some("k"));
}

#[tokio::test]
async fn validators_go_only_to_the_address_that_issued_them() {
    let rig = Rig::start().await;
    for path in ["/v1", "/v2"] {
        rig.origin.respond(path, |seen| match seen.header("if-none-match") {
            Some("\"1\"") => Page::new(304, ""),
            _ => Page::html("page").header("ETag", "\"1\""),
        });
    }
    rig.origin.set("/latest", Page::redirect(302, "/v1"));
    for path in ["/v1", "/latest"] {
        let validators = rig.get(path).await.unwrap().validators();
        let again = Request { validators, ..rig.request(path) };
        assert_eq!(rig.fetcher.fetch(&again).await.unwrap().status, 304);
        if path == "/latest" {
            rig.origin.set(path, Page::redirect(302, "/v2"));
            assert_eq!(rig.fetcher.fetch(&again).await.unwrap().status, 200);
        }
    }
}

#[tokio::test]
async fn a_saved_jar_keeps_session_cookies() {
    let rig = Rig::start().await;
    rig.origin.set("/", Page::html("hello").header("Set-Cookie", "session=abc; HttpOnly"));
    let with = |jar| Request { cookies: Some(jar), ..rig.request("/") };
    let reply = rig.fetcher.fetch(&with(CookieJar::default())).await.unwrap();
    let saved = serde_json::to_string(&reply.cookies).unwrap();
    rig.fetcher.fetch(&with(serde_json::from_str(&saved).unwrap())).await.unwrap();
    rig.get("/").await.unwrap();
    let received = rig.origin.received();
    let cookies: Vec<_> = received.iter().map(|seen| seen.header("cookie")).collect();
    assert_eq!(cookies, [None, Some("session=abc"), None]);
}

#[tokio::test]
async fn retry_after_is_seconds_or_a_date_on_the_servers_clock() {
    let rig = Rig::start().await;
    for (value, seconds) in
        [("120", Some(120)), ("Sun, 06 Nov 1994 08:50:00 GMT", Some(60)), ("soon", None)]
    {
        let busy = Page::new(429, "").header("Date", "Sun, 06 Nov 1994 08:49:00 GMT");
        rig.origin.set("/", busy.header("Retry-After", value));
        let reply = rig.get("/").await.unwrap();
        assert_eq!(reply.retry_after(), seconds.map(Duration::from_secs));
        let message = reply.successful().unwrap_err().to_string();
        assert!(message.starts_with("The server answered 429 Too Many Requests."), "{message}");
    }
}

#[tokio::test]
async fn a_server_that_speaks_something_else_is_explained() {
    let rig = Rig::start().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let server = tokio::spawn(async move {
        for _ in 0..2 {
            let (mut stream, _) = listener.accept().await.unwrap();
            stream.read_u8().await.unwrap();
            stream.write_all(b"220 mail ready\r\n").await.unwrap();
            stream.read_to_end(&mut Vec::new()).await.ok();
        }
    });
    let failure = async |scheme: &str| {
        let url = format!("{scheme}://{address}/?key=secret").parse().unwrap();
        let error = rig.fetcher.fetch(&Request::get(url, Reach::Owner)).await.unwrap_err();
        assert!(!error.to_string().contains("secret"), "{error}");
        error
    };
    assert!(matches!(failure("http").await, FetchError::NoReply(_)));
    assert!(matches!(failure("https").await, FetchError::Tls { .. }));
    server.await.unwrap();
    assert!(failure("http").await.to_string().contains("refused the connection"));
}
