//! What the robot is asked to do, and what it finds.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::job::Job;

pub const JOB_KIND: &str = "crawl";

/// The ready-made jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = CrawlReport))]
#[serde(rename_all = "snake_case")]
pub enum Report {
    #[default]
    Pages,
    Links,
    Search,
    Index,
    Statistics,
    Pictures,
    Broken,
    Feeds,
    Live,
}

impl Report {
    /// Each with its name and its label.
    pub const ALL: [(Self, &str, &str); 9] = [
        (Self::Pages, "pages", "Pages"),
        (Self::Links, "links", "All links"),
        (Self::Search, "search", "Keyword search"),
        (Self::Index, "index", "Index"),
        (Self::Statistics, "statistics", "Site statistics"),
        (Self::Pictures, "pictures", "Picture portfolio"),
        (Self::Broken, "broken", "Broken links"),
        (Self::Feeds, "feeds", "Feeds"),
        (Self::Live, "live", "Live audio and video"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn label(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CrawlRequest {
    /// Pages or sitemaps to start from.
    pub urls: Vec<String>,
    /// The text of a browser's bookmark file, whose pages are starts too.
    pub bookmarks: String,
    /// How many links to go from a start. 0 is the starts only.
    pub radius: u16,
    pub report: Report,
    pub query: String,
    /// In Rhai.
    pub script: String,
    pub same_site: bool,
    /// If there are any, only addresses that hold one of these are followed. `*` is any text.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub max_pages: u32,
    pub max_bytes: Option<u64>,
    pub max_seconds: Option<u32>,
    /// Between two requests to one host.
    pub delay_ms: u32,
    /// How many hosts are visited at once.
    pub connections: u16,
    /// Follow first the links that promise most for the query's keywords.
    pub best_first: bool,
    /// The name to go by, in `User-Agent` and in robots.txt.
    pub agent: String,
    /// Make the text of the pages searchable.
    pub index: bool,
    /// Let peers ask for the links of the public pages that this crawl sees.
    pub share: bool,
    /// Ask the peer of this name for the links that it knows, and fetch no page.
    pub peer: Option<String>,
}

impl Default for CrawlRequest {
    fn default() -> Self {
        Self {
            urls: Vec::new(),
            bookmarks: String::new(),
            radius: 1,
            report: Report::Pages,
            query: String::new(),
            script: String::new(),
            same_site: false,
            include: Vec::new(),
            exclude: Vec::new(),
            max_pages: 10_000,
            max_bytes: None,
            max_seconds: None,
            delay_ms: 500,
            connections: 64,
            best_first: false,
            agent: "Cyberscape".into(),
            index: true,
            share: false,
            peer: None,
        }
    }
}

/// A row of the results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    pub url: String,
    pub title: String,
    /// `page`, `error`, or a type of object such as `link` or `jpeg`.
    pub kind: String,
    /// The pages that it was found on.
    pub pages: Vec<String>,
    pub depth: u16,
    pub status: Option<u16>,
    /// In bytes.
    pub size: Option<u64>,
    /// A snippet, what a script said, or what went wrong.
    pub note: String,
    pub score: f32,
}

impl Finding {
    pub const PAGE: &str = "page";
    pub const ERROR: &str = "error";

    pub fn is_error(&self) -> bool {
        self.kind == Self::ERROR
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Chart {
    pub title: String,
    pub bars: Vec<ChartBar>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChartBar {
    pub label: String,
    pub count: u64,
}

/// A crawl as it stands, with a part of its results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CrawlResults {
    pub job: Job,
    /// What its script is waiting to be told.
    pub questions: Vec<String>,
    pub charts: Vec<Chart>,
    pub total: u64,
    pub items: Vec<Finding>,
    /// Pass as `after` to read on; null at the end.
    pub next: Option<i64>,
}

/// A request kept under a name, to be run again by hand or on a schedule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct SavedCrawl {
    pub name: String,
    pub request: CrawlRequest,
    pub every_minutes: Option<u32>,
    /// Watch its results, so that a change in them is notified like any other.
    pub notify: bool,
    /// Set by the server.
    pub next_run_at: Option<Timestamp>,
}

/// A link that a server knows of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KnownLink {
    pub url: String,
    pub title: String,
    pub depth: u16,
}
