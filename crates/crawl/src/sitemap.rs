//! The addresses in a sitemap, which is told by its content since servers label them anyhow.

use std::io::Read;
use std::sync::LazyLock;

use flate2::read::MultiGzDecoder;
use page::html::unescape;
use regex::Regex;

/// The limit of the sitemap protocol.
const LARGEST_BYTES: u64 = 50 << 20;
const SNIFF_BYTES: usize = 2048;

/// What a gzip file holds, as far as it can be read.
pub(crate) fn gunzip(body: &[u8]) -> Option<Vec<u8>> {
    body.starts_with(&[0x1f, 0x8b]).then(|| {
        let mut plain = Vec::new();
        _ = MultiGzDecoder::new(body).take(LARGEST_BYTES).read_to_end(&mut plain);
        plain
    })
}

/// Of an XML sitemap or index, a list of addresses, or the `Sitemap` lines of a robots.txt.
pub(crate) fn addresses(text: &str, path: &str) -> Option<Vec<String>> {
    static LOCATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(?:([A-Za-z0-9]+):)?loc>[ \t\r\n]*(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*))")
            .expect("the pattern is valid")
    });
    let head = text[..text.floor_char_boundary(SNIFF_BYTES)].trim_start();
    if ["<urlset", ":urlset", "<sitemapindex", ":sitemapindex"].iter().any(|r| head.contains(r)) {
        let is_page = |found: &regex::Captures| found.get(1).is_none_or(|p| p.as_str() != "image");
        let address = |found: regex::Captures| match found.get(2) {
            Some(literal) => literal.as_str().into(),
            None => unescape(&found[3]).into_owned(),
        };
        return Some(LOCATION.captures_iter(text).filter(is_page).map(address).collect());
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    if path == "/robots.txt" {
        let records = lines.filter_map(|line| line.split_once(':'));
        let sitemaps = records.filter(|(name, _)| name.eq_ignore_ascii_case("sitemap"));
        return Some(sitemaps.map(|(_, address)| address.into()).collect());
    }
    let is_address = |line: &str| line.starts_with("http://") || line.starts_with("https://");
    let all: Option<Vec<_>> = lines.map(|line| is_address(line).then(|| line.into())).collect();
    all.filter(|all| !all.is_empty())
}
