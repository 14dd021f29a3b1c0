//! The built-in sample page. It is read without a request, so it needs no network and no reach.

use std::net::{IpAddr, Ipv4Addr};

use model::Timestamp;
use model::watch::{SAMPLE_URL, WatchDraft};
use url::Url;

pub(crate) const HOST: &str = "sample.localhost";
pub(crate) const ADDRESS: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const DEFAULT_PERIOD_SECONDS: u32 = 20;

const COLOURS: [&str; 7] = ["red", "orange", "yellow", "green", "blue", "indigo", "violet"];
const SHAPES: [&str; 5] = ["circle", "triangle", "square", "pentagon", "hexagon"];

pub fn draft() -> WatchDraft {
    let mut draft = WatchDraft { url: SAMPLE_URL.into(), ..WatchDraft::default() };
    draft.settings.interval_seconds = Some(2);
    draft.settings.keep_versions = Some(20);
    draft
}

pub(crate) fn is_sample(url: &Url) -> bool {
    url[..url::Position::AfterPath] == *SAMPLE_URL
}

/// `query` may hold `every=SECONDS`.
pub fn html(query: Option<&str>, now: Timestamp) -> String {
    let every = query.and_then(|query| query.strip_prefix("every=")?.parse().ok());
    let seconds = every.unwrap_or(DEFAULT_PERIOD_SECONDS).max(1);
    let round = (now.millis() / 1000 / i64::from(seconds)) as usize;
    let (colour, shape) = (COLOURS[round % COLOURS.len()], SHAPES[round % SHAPES.len()]);
    format!(
        "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><title>Sample page</title>\
         <h1>Sample page</h1><p>This page is built into Cyberscape. It changes every {seconds} seconds.</p>\
         <p>The colour is {colour} and the shape is a {shape}.</p></html>"
    )
}
