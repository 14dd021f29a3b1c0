//! What `robot` is asked to do.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{FalseyValueParser, PossibleValuesParser};
use model::robot::{CrawlRequest, Report};

#[derive(clap::Args)]
pub struct Asked {
    /// Pages or sitemaps to start from
    #[arg(value_name = "URL", required_unless_present = "bookmarks")]
    urls: Vec<String>,
    /// Also start from each page in a bookmark file or list of addresses
    #[arg(long, env = "CYBERSCAPE_BOOKMARKS", value_name = "FILE")]
    bookmarks: Option<PathBuf>,
    /// How many links to go from a start; 0 is the starts only
    #[arg(long, env = "CYBERSCAPE_RADIUS", value_name = "N", default_value_t = CrawlRequest::default().radius)]
    radius: u16,
    /// The ready-made job
    #[arg(long, env = "CYBERSCAPE_REPORT", default_value = "pages", value_parser = PossibleValuesParser::new(Report::ALL.map(|entry| entry.1)))]
    report: String,
    /// Which pages to choose and what to list, such as 'jazz and not rock list mp3 over 1 MB'
    #[arg(long, short, env = "CYBERSCAPE_QUERY")]
    query: Option<String>,
    /// A Rhai script that decides what to follow and what to keep
    #[arg(long, env = "CYBERSCAPE_SCRIPT", value_name = "FILE")]
    script: Option<PathBuf>,
    /// Stay on the sites of the starts
    #[arg(long, env = "CYBERSCAPE_SAME_SITE", value_parser = FalseyValueParser::new())]
    same_site: bool,
    /// Follow only addresses that hold this; * is any text
    #[arg(long, env = "CYBERSCAPE_INCLUDE", value_name = "PATTERN")]
    include: Vec<String>,
    /// Never request addresses that hold this
    #[arg(long, env = "CYBERSCAPE_EXCLUDE", value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Stop after this many pages
    #[arg(long, env = "CYBERSCAPE_MAX_PAGES", value_name = "N", default_value_t = CrawlRequest::default().max_pages)]
    max_pages: u32,
    /// Start no request once this much has been read
    #[arg(long, env = "CYBERSCAPE_MAX_BYTES", value_name = "N")]
    max_bytes: Option<u64>,
    /// Stop after this long
    #[arg(long, env = "CYBERSCAPE_MAX_SECONDS", value_name = "N")]
    max_seconds: Option<u32>,
    /// The pause between two requests to one host
    #[arg(long, env = "CYBERSCAPE_DELAY_MS", value_name = "N", default_value_t = CrawlRequest::default().delay_ms)]
    delay_ms: u32,
    /// How many hosts to visit at once
    #[arg(long, env = "CYBERSCAPE_CONNECTIONS", value_name = "N", default_value_t = 256)]
    connections: u16,
    /// Follow first the links that promise most for the query
    #[arg(long, env = "CYBERSCAPE_BEST_FIRST", value_parser = FalseyValueParser::new())]
    best_first: bool,
    /// The name to go by, in User-Agent and in robots.txt
    #[arg(long, env = "CYBERSCAPE_AGENT", value_name = "TOKEN", default_value_t = CrawlRequest::default().agent)]
    agent: String,
    /// Keep the crawl and make its text searchable, as any kept crawl with a query does
    #[arg(long, env = "CYBERSCAPE_INDEX", value_parser = FalseyValueParser::new())]
    index: bool,
    /// Keep the crawl, and let peers ask for the links of its public pages
    #[arg(long, env = "CYBERSCAPE_SHARE", value_parser = FalseyValueParser::new())]
    share: bool,
    /// Ask this peer for the links that it knows, and fetch no page
    #[arg(long, env = "CYBERSCAPE_PEER", value_name = "NAME")]
    peer: Option<String>,
}

fn text_of(file: Option<PathBuf>) -> Result<String> {
    let Some(file) = file else { return Ok(String::new()) };
    std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))
}

impl Asked {
    pub fn needs_storage(&self) -> bool {
        self.index || self.share || self.peer.is_some()
    }

    pub fn request(self, is_kept: bool) -> Result<CrawlRequest> {
        Ok(CrawlRequest {
            urls: self.urls,
            bookmarks: text_of(self.bookmarks)?,
            radius: self.radius,
            report: Report::named(&self.report).unwrap_or_default(),
            index: self.index || (is_kept && self.query.is_some()),
            query: self.query.unwrap_or_default(),
            script: text_of(self.script)?,
            same_site: self.same_site,
            include: self.include,
            exclude: self.exclude,
            max_pages: self.max_pages,
            max_bytes: self.max_bytes,
            max_seconds: self.max_seconds,
            delay_ms: self.delay_ms,
            connections: self.connections,
            best_first: self.best_first,
            agent: self.agent,
            share: self.share,
            peer: self.peer,
        })
    }
}
