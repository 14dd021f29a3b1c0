//! The robot's decisions, without a network.
#![allow(clippy::unwrap_used)]

mod addresses;
mod queries;
mod robots_txt;
mod scripts;
mod sight;

use crawl::sight::Sight;
use url::Url;

fn see_as(content_type: &str, body: &[u8]) -> Sight {
    let url = Url::parse("http://site.test/dir/page.html").unwrap();
    Sight::of(page::Fetched { url: &url, content_type: Some(content_type), body }, true)
}

fn see(html: &str) -> Sight {
    see_as("text/html", html.as_bytes())
}
