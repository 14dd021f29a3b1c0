//! The ready-made jobs, and queries that need more than one page.

use std::time::Duration;

use model::robot::{CrawlRequest, Report};
use net::testing::{Ending, Page};

use crate::{Site, linking, paths};

async fn site() -> Site {
    let file =
        |media_type, bytes| Page::new(200, vec![0; bytes]).header("Content-Type", media_type);
    Site::with([
        ("/", Page::html("<title>Home</title><link rel=alternate type=application/atom+xml href=/feed><a href=/a></a><a href=/b></a>")),
        ("/a", Page::html("<title>Zebra</title>Some jazz here.<img src=/both.png><img src=/gone.gif><a href=/far></a>")),
        ("/b", Page::html("<title>Jazz</title>Jazz, and more jazz.<img src=/both.png><audio src=/radio></audio><a href=/song.mp3></a>")),
        ("/feed", file("application/atom+xml", 1)),
        ("/both.png", file("image/png", 5000)),
        ("/song.mp3", file("audio/mpeg", 10)),
        ("/radio", file("audio/mpeg", 10).ending(Ending::Endless(Duration::from_millis(50)))),
    ])
    .await
}

#[tokio::test]
async fn each_ready_made_job_lists_its_own() {
    let site = site().await;
    let cases: [(_, _, &[&str]); 9] = [
        (Report::Links, "", &["/a", "/b", "/far", "/song.mp3"]),
        (Report::Search, "jazz", &["/b", "/a"]),
        (Report::Index, "", &["/", "/b", "/a"]),
        (Report::Pictures, "", &["/both.png", "/gone.gif"]),
        (Report::Pictures, "title:jazz", &["/both.png"]),
        (Report::Feeds, "", &["/feed"]),
        (Report::Live, "", &["/radio"]),
        (Report::Broken, "", &["/gone.gif", "/far"]),
        (Report::Pages, "join images", &["/both.png"]),
    ];
    for (report, query, expected) in cases {
        let rows = site.rows(CrawlRequest { report, query: query.into(), ..site.request(1) }).await;
        assert_eq!(paths(&rows), expected, "{report:?} {query}");
    }
}

#[tokio::test]
async fn statistics_count_pages_and_objects() {
    let site = site().await;
    let rows = site.rows(CrawlRequest { report: Report::Statistics, ..site.request(2) }).await;
    let charts = crawl::report::charts(&rows, Report::Statistics);
    let bars =
        |at: usize| Vec::from_iter(charts[at].bars.iter().map(|bar| (&*bar.label, bar.count)));
    assert_eq!(bars(1), [("200", 3), ("404", 1)]);
    assert_eq!(bars(4)[..2], [("link", 3), ("atom", 1)]);
}

#[tokio::test]
async fn a_size_is_asked_for_once_and_only_when_needed() {
    let site = site().await;
    let rows =
        site.rows(CrawlRequest { query: "list png over 4 kB".into(), ..site.request(1) }).await;
    assert_eq!((paths(&rows), rows[0].size), (vec!["/both.png"], Some(5000)));
    assert_eq!(site.asked(), ["/", "/a", "/both.png", "/b"]);
}

#[tokio::test]
async fn a_dead_host_or_bad_page_is_a_row() {
    let cut = linking(&["/x", "/y"]).ending(Ending::CutOff);
    let site = Site::with([
        ("/", linking(&["http://dead.test/dead", "/cut", "/good"])),
        ("/cut", cut),
        ("/good", linking(&[])),
    ])
    .await;
    let mut rows = site.rows(site.request(1)).await;
    rows[2..].sort_by(|a, b| a.url.cmp(&b.url));
    assert_eq!(paths(&rows), ["/", "/good", "/cut", "/dead"]);
    assert!(
        rows[2..].iter().all(|row| row.is_error() && row.pages == [site.origin.url("/").as_str()])
    );
}
