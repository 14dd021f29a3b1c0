//! Who may reach what. The tables only classify values; nothing in them is dialled.

use std::net::IpAddr;
use std::time::Duration;

use net::testing::{Origin, Page};
use net::{DialError, FetchError, LookupError, Proxy, Reach, Refusal, Request};

use crate::Rig;

const PATIENCE: Duration = Duration::from_secs(10);

fn ip(text: &str) -> IpAddr {
    text.parse().unwrap()
}

fn member_of(range: &str) -> Reach {
    Reach::member([range.parse().unwrap()])
}

#[test]
fn each_reach_admits_its_own_kinds_of_address() {
    let reaches = [Reach::Owner, Reach::PrivateNetwork, member_of("10.1.0.0/16"), Reach::Public];
    for (address, expected) in [
        ("11.0.0.1", "yyyy"),
        ("2a00::1", "yyyy"),
        ("10.1.2.3", "yyy-"),
        ("::ffff:10.1.2.3", "yyy-"),
        ("10.2.0.1", "yy--"),
        ("100.64.0.1", "yy--"),
        ("192.168.1.1", "yy--"),
        ("fd12::1", "yy--"),
        ("127.0.0.1", "y---"),
        ("::1", "y---"),
        ("::ffff:127.0.0.1", "y---"),
        ("64:ff9b::7f00:1", "y---"),
        ("169.254.7.7", "----"),
        ("fe80::7", "----"),
        ("0.0.0.0", "----"),
        ("::", "----"),
        ("224.0.0.9", "----"),
    ] {
        let verdict = |reach: &Reach| if reach.check(ip(address)).is_ok() { 'y' } else { '-' };
        assert_eq!(reaches.iter().map(verdict).collect::<String>(), expected, "{address}");
    }
    let link_local = ip("169.254.7.7");
    assert_eq!(member_of("0.0.0.0/0").check(link_local), Err(Refusal::LinkLocal(link_local)));
}

#[test]
fn what_starts_public_continues_public() {
    let from = |addresses: &[&str]| {
        Reach::Owner.continuing_from(&addresses.iter().map(|text| ip(text)).collect::<Vec<_>>())
    };
    assert_eq!(from(&["11.0.0.1"]), Ok(Reach::Public));
    assert_eq!(from(&["10.0.0.1", "11.0.0.1"]), Ok(Reach::Public));
    assert_eq!(from(&["10.0.0.1"]), Ok(Reach::Owner));
    assert_eq!(from(&[]), Err(Refusal::NoAddress));
}

#[test]
fn a_requester_reaches_nowhere_more_private_than_itself() {
    assert_eq!(Reach::of_callback(ip("::ffff:127.0.0.1")), Reach::Owner);
    assert_eq!(Reach::of_callback(ip("192.168.0.9")), Reach::PrivateNetwork);
    assert_eq!(Reach::of_requester(ip("11.0.0.1")), Reach::Public);
    let callback = Reach::of_callback(ip("::ffff:11.0.0.1"));
    assert_eq!(callback.continuing_from(&[ip("11.0.0.1")]), Ok(callback.clone()));
    assert_eq!(callback.check(ip("11.0.0.2")), Err(Refusal::NotOwnAddress(ip("11.0.0.2"))));
}

#[tokio::test]
async fn a_refused_host_receives_nothing_even_with_a_connection_open() {
    let rig = Rig::start().await;
    rig.dns.set("site.test", &["127.0.0.1"]);
    for host in ["127.0.0.1", "0x7f.1", "localhost", "site.test"] {
        let url = rig.origin.url_on(host, "/");
        rig.fetcher.fetch(&Request::get(url.clone(), Reach::Owner)).await.unwrap();
        let error = rig.fetcher.fetch(&Request::get(url, Reach::Public)).await.unwrap_err();
        assert!(error.to_string().contains("127.0.0.1 is a loopback address"), "{host}: {error}");
    }
    assert_eq!(rig.origin.received().len(), 4);
}

#[tokio::test]
async fn connections_are_reused_within_a_reach_but_not_across() {
    let rig = Rig::start().await;
    for reach in [Reach::Owner, Reach::Owner, member_of("127.0.0.1/32")] {
        rig.fetcher.fetch(&Request::get(rig.origin.url("/"), reach)).await.unwrap();
        tokio::task::yield_now().await;
    }
    let connections: Vec<_> = rig.origin.received().iter().map(|seen| seen.connection).collect();
    assert_eq!(connections, [0, 0, 1]);
}

#[tokio::test]
async fn a_redirect_out_of_reach_is_not_followed() {
    let (rig, other) = (Rig::start().await, Origin::start_on("127.0.0.2").await);
    rig.origin.set("/", Page::redirect(302, other.url("/")));
    let request = Request::get(rig.origin.url("/"), member_of("127.0.0.1/32"));
    let error = rig.fetcher.fetch(&request).await.unwrap_err();
    assert!(matches!(error, FetchError::RedirectDial(DialError::Refused { .. })), "{error}");
    assert_eq!((rig.origin.received().len(), other.received().len()), (1, 0));
}

#[tokio::test]
async fn only_the_allowed_addresses_of_a_name_are_dialled() {
    let rig = Rig::start().await;
    rig.dns.set("site.test", &["127.0.0.1", "127.0.0.2"]);
    let request = Request::get(rig.origin.url_on("site.test", "/"), member_of("127.0.0.2/32"));
    let error = rig.fetcher.fetch(&request).await.unwrap_err();
    assert!(matches!(error, FetchError::Dial(DialError::NotListening(_))), "{error}");
    assert!(rig.origin.received().is_empty());
}

#[tokio::test]
async fn a_proxy_and_its_target_are_both_judged() {
    let rig = Rig::start().await;
    let through = |target: &str, proxy_reach| Request {
        proxy: Some(Proxy::parse(rig.origin.url("/").as_str(), proxy_reach).unwrap()),
        ..Request::get(target.parse().unwrap(), Reach::Public)
    };
    let refused_proxy = rig.fetcher.fetch(&through("http://far.test/", Reach::Public)).await;
    assert!(matches!(refused_proxy, Err(FetchError::Proxy(_))));
    let local_page = rig.origin.url("/");
    let refused_target = rig.fetcher.fetch(&through(local_page.as_str(), Reach::Owner)).await;
    assert!(matches!(refused_target, Err(FetchError::Dial(DialError::Refused { .. }))));
    assert!(rig.origin.received().is_empty());

    rig.origin.set("http://far.test/", Page::html("proxied"));
    let reply = rig.fetcher.fetch(&through("http://far.test/", Reach::Owner)).await.unwrap();
    assert_eq!(reply.body, "proxied");
}

#[tokio::test]
async fn a_plain_connection_passes_the_same_guard() {
    let rig = Rig::start().await;
    let (guard, port) = (rig.fetcher.guard(), rig.origin.address().port());
    let stream = guard.connect("localhost", port, &Reach::Owner, PATIENCE).await.unwrap();
    assert_eq!(stream.peer_addr().unwrap(), rig.origin.address());
    let refused = guard.connect("localhost", port, &Reach::PrivateNetwork, PATIENCE).await;
    assert!(matches!(refused, Err(DialError::Refused { .. })));
}

#[tokio::test]
async fn a_form_is_stopped_by_a_refusal_but_not_by_a_missing_name() {
    let rig = Rig::start().await;
    rig.dns.set("inside.test", &["127.0.0.1"]);
    let preflight = async |host| {
        rig.fetcher.guard().preflight(&rig.origin.url_on(host, "/"), &Reach::Public, PATIENCE).await
    };
    assert_eq!(preflight("missing.test").await, Ok(None));
    let message = preflight("inside.test").await.unwrap_err().to_string();
    assert!(
        message.starts_with("inside.test is not allowed: 127.0.0.1 is a loopback"),
        "{message}"
    );
}

#[tokio::test]
async fn names_are_cached_and_localhost_is_never_asked_for() {
    let rig = Rig::start().await;
    rig.dns.set("site.test", &["::1", "127.0.0.2", "127.0.0.1"]);
    rig.dns.set_ttl_seconds(300);
    let resolver = rig.dns.resolver();
    for _ in 0..2 {
        let expected = vec![ip("127.0.0.1"), ip("127.0.0.2"), ip("::1")];
        assert_eq!(resolver.lookup("site.test").await, Ok(expected));
    }
    assert_eq!(resolver.lookup("app.localhost").await.unwrap()[0], ip("127.0.0.1"));
    assert_eq!(rig.dns.asked(), ["site.test", "site.test"], "one question for each family");
    assert_eq!(resolver.lookup("no.test").await, Err(LookupError::NotFound("no.test".into())));
}
