//! The resolver, guard and fetcher, against tables of values and loopback servers.
#![allow(clippy::unwrap_used)]

mod bodies;
mod fetching;
mod guard;
mod page_addresses;
mod redirects;
mod tls;

use net::testing::{DnsServer, Origin};
use net::{FetchError, Fetcher, Reach, Reply, Request};

/// An origin, and a fetcher whose only DNS server is the test's own.
struct Rig {
    dns: DnsServer,
    origin: Origin,
    fetcher: Fetcher,
}

impl Rig {
    async fn start() -> Self {
        let dns = DnsServer::start().await;
        Self { fetcher: dns.fetcher(), origin: Origin::start().await, dns }
    }

    fn request(&self, path: &str) -> Request {
        Request::get(self.origin.url(path), Reach::Owner)
    }

    async fn get(&self, path: &str) -> Result<Reply, FetchError> {
        self.fetcher.fetch(&self.request(path)).await
    }
}
