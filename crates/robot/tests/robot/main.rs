//! The robot against servers on loopback, with a DNS server of the tests' own.
#![allow(clippy::unwrap_used)]

mod jobs;
mod manners;
mod reports;

use model::robot::{CrawlRequest, Finding};
use net::Reach;
use net::testing::{DnsServer, Origin, Page};
use robot::{Crawler, News, Visit};

struct Site {
    origin: Origin,
    dns: DnsServer,
}

fn linking(targets: &[&str]) -> Page {
    Page::html(String::from_iter(targets.iter().map(|to| format!("<a href='{to}'>{to}</a>"))))
}

impl Site {
    async fn with(pages: impl IntoIterator<Item = (&str, Page)>) -> Self {
        let origin = Origin::start().await;
        pages.into_iter().for_each(|(path, page)| origin.set(path, page));
        Self { origin, dns: DnsServer::start().await }
    }

    fn request(&self, radius: u16) -> CrawlRequest {
        CrawlRequest {
            urls: vec![self.origin.url("/").into()],
            radius,
            delay_ms: 0,
            ..CrawlRequest::default()
        }
    }

    fn crawler(&self, request: CrawlRequest) -> Crawler {
        Crawler::new(robot::plan(request).unwrap(), &self.dns.fetcher(), Reach::Owner)
    }

    async fn crawl(&self, request: CrawlRequest) -> Vec<Visit> {
        visits(self.crawler(request)).await
    }

    async fn rows(&self, request: CrawlRequest) -> Vec<Finding> {
        let (report, crawler) = (request.report, self.crawler(request));
        let is_join = crawler.plan().is_join();
        let found = visits(crawler).await.into_iter().flat_map(|visit| visit.found).collect();
        crawl::report::arrange(found, report, is_join)
    }

    /// The paths requested, in order, without robots.txt.
    fn asked(&self) -> Vec<String> {
        let paths = self.origin.received().into_iter().map(|request| request.path);
        paths.filter(|path| path != "/robots.txt").collect()
    }
}

async fn visits(mut crawler: Crawler) -> Vec<Visit> {
    let mut visits = Vec::new();
    while let Some(News::Visited(visit)) = crawler.next().await {
        visits.push(*visit);
    }
    visits
}

fn paths(rows: &[Finding]) -> Vec<&str> {
    rows.iter().map(|row| crawl::address::split(&row.url).1).collect()
}
