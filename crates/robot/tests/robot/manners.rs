//! Where the robot goes, and where and when it does not.

use std::time::{Duration, Instant};

use model::robot::CrawlRequest;
use net::Reach;
use net::testing::{Origin, Page};
use robot::{Crawler, News};

use crate::{Site, linking, visits};

#[tokio::test]
async fn each_page_within_the_radius_is_asked_for_once_and_as_it_was_written() {
    let links = ["/a?z=%7e&b&PHPSESSID=1", "/a?b&z=~&PHPSESSID=2#x", "/#top", "/film.mp4"];
    let site =
        Site::with([("/", linking(&links)), ("/a", linking(&["/b"])), ("/b", linking(&["/c"]))])
            .await;
    let depths: Vec<_> =
        site.crawl(site.request(2)).await.iter().map(|visit| visit.depth).collect();
    assert_eq!(site.asked(), ["/", links[0], "/b"]);
    assert_eq!(depths, [0, 1, 2]);
}

#[tokio::test]
async fn a_slow_short_route_still_gives_the_true_depth() {
    let slow = Origin::start_on("127.0.0.2").await;
    let site = Site::with([
        ("/", linking(&[slow.url("/").as_str(), "/one"])),
        ("/one", linking(&["/two"])),
        ("/two", linking(&["/target"])),
        ("/target", linking(&["/beyond"])),
    ])
    .await;
    slow.set(
        "/",
        linking(&[site.origin.url("/target").as_str()]).after(Duration::from_millis(300)),
    );
    let visits = site.crawl(site.request(3)).await;
    let depth =
        |path| visits.iter().find(|visit| visit.url.ends_with(path)).map(|visit| visit.depth);
    assert_eq!((depth("/target"), depth("/beyond")), (Some(2), Some(3)));
}

#[tokio::test]
async fn robots_txt_and_the_limits_apply_to_every_redirect() {
    let other = Origin::start_on("127.0.0.2").await;
    let site = Site::with([
        ("/robots.txt", Page::new(200, "User-agent: OurBot\nDisallow: /private")),
        ("/", linking(&["/private/1", "/r1", "/r2", "/r3", "/r4", "/nofollow"])),
        ("/r1", Page::redirect(302, "/private/2")),
        ("/r2", Page::redirect(301, "/logout")),
        ("/r3", Page::redirect(307, other.url("/"))),
        ("/r4", Page::redirect(302, "/refresh")),
        ("/refresh", Page::html("<meta http-equiv=refresh content='0;url=/end'>")),
        (
            "/nofollow",
            Page::html("<meta http-equiv=refresh content='0;url=/never'>")
                .header("X-Robots-Tag", "nofollow, max-snippet:-1"),
        ),
    ])
    .await;
    let (agent, exclude) = ("OurBot".into(), vec!["log*t".into()]);
    site.crawl(CrawlRequest { agent, exclude, same_site: true, ..site.request(1) }).await;
    assert_eq!(site.asked(), ["/", "/r1", "/r2", "/r3", "/r4", "/nofollow", "/refresh", "/end"]);
    assert!(other.received().is_empty());
    assert!(
        site.origin
            .received()
            .iter()
            .all(|got| got.header("user-agent").unwrap().contains("OurBot"))
    );
}

#[tokio::test]
async fn the_guard_applies_to_redirects_and_links() {
    let other = Origin::start_on("127.0.0.2").await;
    let site = Site::with([
        ("/", linking(&["/away", other.url("/b").as_str()])),
        ("/away", Page::redirect(302, other.url("/a"))),
    ])
    .await;
    let reach = Reach::member(["127.0.0.1/32".parse().unwrap()]);
    let visits =
        visits(Crawler::new(robot::plan(site.request(1)).unwrap(), &site.dns.fetcher(), reach))
            .await;
    assert_eq!(
        visits
            .iter()
            .filter(|v| v.error.as_ref().is_some_and(|why| why.contains("loopback")))
            .count(),
        2
    );
    assert!(other.received().is_empty());
}

#[tokio::test]
async fn a_redirect_that_adds_a_session_id_is_followed() {
    let site = Site::with([
        ("/", Page::redirect(302, "/;jsessionid=1")),
        ("/;jsessionid=1", linking(&["/a"])),
    ])
    .await;
    site.crawl(site.request(1)).await;
    assert_eq!(site.asked(), ["/", "/;jsessionid=1", "/a"]);
}

#[tokio::test]
async fn a_failing_robots_txt_forbids_everything() {
    let site = Site::with([("/robots.txt", Page::new(500, "")), ("/", linking(&[]))]).await;
    assert!(site.crawl(site.request(1)).await[0].error.as_ref().unwrap().contains("robots.txt"));
    assert!(site.asked().is_empty());
}

#[tokio::test]
async fn it_stops_at_a_host_that_wants_payment() {
    let site = Site::with([("/", linking(&["/a", "/b", "/c"])), ("/a", Page::new(402, ""))]).await;
    site.crawl(site.request(1)).await;
    assert_eq!(site.asked(), ["/", "/a"]);
}

#[tokio::test]
async fn it_waits_as_long_as_it_is_asked_to() {
    let site = Site::with([]).await;
    let mut first = None;
    site.origin.respond("/", move |_| {
        match first.get_or_insert_with(Instant::now).elapsed().as_secs() {
            0 => Page::new(429, "").header("Retry-After", "1"),
            _ => linking(&["/a"]),
        }
    });
    assert_eq!(site.crawl(site.request(0)).await[0].status, Some(200));
    assert_eq!(site.asked(), ["/", "/"]);

    for (robots_txt, delay_ms) in [("", 150), ("User-agent: *\nCrawl-delay: 0.15", 0)] {
        site.origin.set("/robots.txt", Page::new(200, robots_txt));
        let start = Instant::now();
        site.crawl(CrawlRequest { delay_ms, ..site.request(1) }).await;
        assert!(start.elapsed() >= Duration::from_millis(300));
    }
}

#[tokio::test]
async fn limits_of_pages_bytes_time_and_pattern_hold() {
    let stuck = linking(&[]).after(Duration::from_secs(60));
    let site = Site::with([("/", linking(&["/a", "/b", "/stuck"])), ("/stuck", stuck)]).await;
    let count = async |request| site.crawl(request).await.len();
    assert_eq!(count(CrawlRequest { max_pages: 2, ..site.request(1) }).await, 2);
    assert_eq!(count(CrawlRequest { max_bytes: Some(10), ..site.request(1) }).await, 1);
    assert_eq!(count(CrawlRequest { include: vec!["/b$".into()], ..site.request(1) }).await, 2);
    assert_eq!(count(CrawlRequest { max_seconds: Some(3), ..site.request(1) }).await, 3);
}

#[tokio::test]
async fn nested_sitemaps_and_bookmarks_give_starts() {
    let site = Site::with([
        ("/", Page::html("<sitemapindex><sitemap><loc>/inner.xml</loc></sitemap></sitemapindex>")),
        ("/inner.xml", Page::new(200, "<urlset><url><loc>/a</loc></url></urlset>")),
        ("/a", linking(&["/b"])),
    ])
    .await;
    let bookmarks = format!(
        "<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><DT><A HREF=\"{}\">M</A></DL>",
        site.origin.url("/marked")
    );
    site.crawl(CrawlRequest { bookmarks, ..site.request(0) }).await;
    assert_eq!(site.asked(), ["/", "/marked", "/inner.xml", "/a"]);
}

#[tokio::test]
async fn the_best_matches_can_go_first() {
    let site = Site::with([("/", linking(&["/a", "/b", "/jazz"]))]).await;
    site.crawl(CrawlRequest {
        query: "jazz".into(),
        best_first: true,
        max_pages: 2,
        ..site.request(1)
    })
    .await;
    assert_eq!(site.asked(), ["/", "/jazz"]);
}

#[tokio::test]
async fn other_branches_go_on_while_a_question_waits() {
    let site = Site::with([
        ("/", linking(&["/a", "/b"])),
        ("/a", linking(&["/door"])),
        ("/b", linking(&["/c"])),
        ("/c", linking(&["/d"])),
    ])
    .await;
    let script =
        r#"fn follow(page, link) { link.text != "/door" || ask("Enter?") == "yes" }"#.into();
    let (mut crawler, mut question) =
        (site.crawler(CrawlRequest { script, ..site.request(3) }), None);
    while let Some(news) = crawler.next().await {
        match news {
            News::Question(asked) => question = Some(asked),
            News::Visited(visit) if visit.url.ends_with("/d") => {
                crawler.answer(question.take().unwrap(), "yes".into())
            }
            News::Visited(_) => {}
        }
    }
    assert_eq!(site.asked(), ["/", "/a", "/b", "/c", "/d", "/door"]);
}
