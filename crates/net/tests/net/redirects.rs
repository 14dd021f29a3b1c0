//! What a redirect carries along, and what it leaves behind.

use net::testing::{Origin, Page};
use net::{BasicAuth, FetchError, Method, Request};

use crate::Rig;

fn post(rig: &Rig, path: &str) -> Request {
    Request { method: Method::POST, body: Some("pin=1".into()), ..rig.request(path) }
}

#[tokio::test]
async fn a_chain_that_needs_a_cookie_ends() {
    let rig = Rig::start().await;
    rig.origin.respond("/", |seen| match seen.header("cookie") {
        Some("ok=1") => Page::html("let in"),
        _ => Page::redirect(302, "/consent"),
    });
    rig.origin.set("/consent", Page::redirect(302, "/").header("Set-Cookie", "ok=1; Path=/"));
    let reply = rig.get("/").await.unwrap();
    assert_eq!((reply.body.as_ref(), reply.redirects), (&b"let in"[..], 2));
}

#[tokio::test]
async fn secrets_stay_with_their_origin() {
    let (rig, other) = (Rig::start().await, Origin::start().await);
    rig.origin.set("/", Page::redirect(301, "/moved"));
    rig.origin.set("/moved", Page::redirect(302, other.url("/")));
    let mut request = rig.request("/");
    request.basic_auth = Some(BasicAuth { user: "name".into(), password: "secret".into() });
    for name in ["x-api-key", "cookie", "user-agent"] {
        request.headers.insert(name, "mine=1".parse().unwrap());
    }
    rig.fetcher.fetch(&request).await.unwrap();
    for name in ["authorization", "x-api-key", "cookie"] {
        assert!(rig.origin.received()[1].header(name).is_some(), "{name}");
        assert_eq!(other.received()[0].header(name), None, "{name}");
    }
    assert_eq!(other.received()[0].header("user-agent"), Some("mine=1"));
}

#[tokio::test]
async fn a_body_is_repeated_only_when_asked_and_only_at_home() {
    let (rig, other) = (Rig::start().await, Origin::start().await);
    for (status, method, body) in [(302, "GET", ""), (303, "GET", ""), (307, "POST", "pin=1")] {
        rig.origin.set("/", Page::redirect(status, "/next"));
        rig.fetcher.fetch(&post(&rig, "/")).await.unwrap();
        let last = rig.origin.received().pop().unwrap();
        assert_eq!((last.method.as_str(), last.body.as_slice()), (method, body.as_bytes()));
    }
    rig.origin.set("/", Page::redirect(308, other.url("/")));
    let outcome = rig.fetcher.fetch(&post(&rig, "/")).await;
    assert!(matches!(outcome, Err(FetchError::BodyToOtherOrigin(_))));
    assert!(other.received().is_empty());
}

#[tokio::test]
async fn loops_and_other_schemes_are_errors() {
    let rig = Rig::start().await;
    rig.origin.set("/loop", Page::redirect(302, "/loop"));
    rig.origin.set("/app", Page::redirect(302, "app://open"));
    assert_eq!(rig.get("/loop").await.unwrap_err(), FetchError::TooManyRedirects);
    assert_eq!(rig.get("/app").await.unwrap_err(), FetchError::BadRedirect("app://open".into()));
}

#[tokio::test]
async fn a_caller_can_take_each_hop_itself() {
    let rig = Rig::start().await;
    rig.origin.set("/a/", Page::redirect(301, "grüße"));
    let request = Request { follow_redirects: false, ..rig.request("/a/") };
    let reply = rig.fetcher.fetch(&request).await.unwrap();
    assert_eq!(reply.redirect_target(), Ok(Some(rig.origin.url("/a/gr%C3%BC%C3%9Fe"))));
    assert_eq!(rig.origin.received().len(), 1);
}
