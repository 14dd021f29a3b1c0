//! A real Chromium against loopback servers.

#![allow(clippy::unwrap_used)]

use browser::{Browser, Error, Rendered, Step};
use net::testing::{DnsServer, Origin, Page};
use net::{Reach, Request};

async fn render(request: Request, steps: &[&str]) -> Result<Rendered, Error> {
    let steps: Vec<Step> = steps.iter().map(|step| step.parse().unwrap()).collect();
    let dns = DnsServer::start().await;
    let rendered = Browser::new(&dns.fetcher()).render(request, &steps).await;
    assert_eq!(dns.asked(), [""; 0], "the browser asked for something that the page did not");
    rendered
}

#[tokio::test]
async fn steps_sign_in_and_scripts_fill_the_page() {
    let origin = Origin::start().await;
    origin.set("/", Page::html("<script>alert(1)</script><form method=post action=/enter><input name=who value=old><button>Go</button></form>"));
    origin.respond("/enter", |sent| {
        Page::redirect(303, "/inside").header("set-cookie", &String::from_utf8_lossy(&sent.body))
    });
    origin.set("/inside", Page::html("<body><script>fetch('/data').then(r => r.text()).then(t => document.body.innerHTML = `<p id=late>${t}`)</script>"));
    origin.respond("/data", |sent| {
        Page::new(200, format!("Hello {}", sent.header("cookie").unwrap_or("nobody")))
    });

    let steps = ["type input => a b", "click button", "wait #late"];
    let rendered = render(Request::get(origin.url("/"), Reach::Owner), &steps).await.unwrap();
    assert!(rendered.html.contains("Hello who=a+b"), "{}", rendered.html);
    assert_eq!(rendered.reply.url.path(), "/inside");
    assert!(rendered.screenshot_jpeg.starts_with(&[0xff, 0xd8]));
}

#[tokio::test]
async fn nothing_reaches_past_the_guard_and_secrets_stay_at_home() {
    let (home, other, barred) = (
        Origin::start().await,
        Origin::start_on("127.0.0.2").await,
        Origin::start_on("127.0.0.3").await,
    );
    let (allowed, target) = (other.url("/"), barred.address());
    home.set("/hop", Page::redirect(302, barred.url("/")));
    home.set("/", Page::html(format!(
        "<link rel=preconnect href=http://{target}><img src={allowed}><img src=http://{target}/><img src=/hop>
         <iframe src=http://{target}/></iframe><script>new WebSocket('ws://{target}'); navigator.sendBeacon('http://{target}');
         new Worker(URL.createObjectURL(new Blob([`fetch('http://{target}')`])))</script>"
    )));
    let mut request = Request::get(
        home.url("/"),
        Reach::member(["127.0.0.1/32", "127.0.0.2/32"].map(|range| range.parse().unwrap())),
    );
    request.headers.insert("x-key", "secret".parse().unwrap());
    render(request, &[]).await.unwrap();

    assert_eq!(home.received()[0].header("x-key"), Some("secret"));
    assert_eq!(other.received()[0].header("x-key"), None);
    assert!(barred.received().is_empty());
}

#[tokio::test]
async fn a_page_makes_1000_requests() {
    let origin = Origin::start().await;
    origin.set("/", Page::html(
        "<link rel=icon href=data:,><body><script>Promise.allSettled(Array.from({ length: 1010 }, (_, n) => fetch(`/${n}`)))
         .then(() => document.body.innerHTML = '<p id=done>Done')</script>",
    ));
    render(Request::get(origin.url("/"), Reach::Owner), &["wait #done"]).await.unwrap();
    // Chromium's own requests count too, and are refused.
    let count = origin.received().len();
    assert!((990..=1000).contains(&count), "{count}");
}

#[tokio::test]
async fn a_refused_page_and_a_bad_step_say_why() {
    let origin = Origin::start().await;
    origin.set("/", Page::html("<p>Open"));
    let refused = render(Request::get(origin.url("/"), Reach::Public), &[]).await.err().unwrap();
    assert!(refused.to_string().contains("loopback"), "{refused}");
    let bad = render(Request::get(origin.url("/"), Reach::Owner), &["wait 0.1s", "click p["])
        .await
        .err()
        .unwrap();
    assert_eq!(bad.to_string(), "Step 2 failed: `p[` is not a CSS selector.");
}

#[test]
fn malformed_steps_are_refused() {
    for line in ["", "click", "click  ", "type input", "wait 31s", "wait -1s", "press a"] {
        assert!(line.parse::<Step>().is_err(), "{line}");
    }
    assert_eq!("wait .items".parse(), Ok(Step::WaitFor(".items".into())));
}
