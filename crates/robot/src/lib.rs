//! The robot. A [`Crawler`] needs only a fetcher; [`Robot`] runs crawls as jobs and keeps what
//! they find.

mod crawler;
mod hosts;
mod job;
mod keep;
mod known;
mod results;
mod saved;
mod visit;

use accounts::Accounts;
use crawl::plan::Plan;
pub use crawler::{Crawler, News, Tally};
pub use job::Onlooker;
pub use known::LinksWanted;
use model::Problem;
use model::robot::CrawlRequest;
use net::{BasicAuth, Fetcher};
use peers::Peers;
pub use saved::SavedResults;
use store::Db;
pub use visit::Visit;
use watch::Watches;
use world::World;

const MOST_STARTS: usize = 50_000;

#[derive(Clone)]
pub struct Robot {
    db: Db,
    accounts: Accounts,
    world: World,
    fetcher: Fetcher,
    peers: Peers,
    watches: Watches,
}

impl Robot {
    /// `watches` must know [`SavedResults`].
    pub fn new(db: &Db, world: &World, fetcher: &Fetcher, watches: &Watches) -> Self {
        Self {
            db: db.clone(),
            accounts: Accounts::new(db),
            world: world.clone(),
            fetcher: fetcher.clone(),
            peers: Peers::new(db, fetcher),
            watches: watches.clone(),
        }
    }
}

/// Checks a request as someone typed it. Nothing is fetched.
pub fn plan(mut request: CrawlRequest) -> Result<Plan, Problem> {
    let typed = request.urls.iter().filter(|typed| !typed.trim().is_empty());
    let mut starts = typed.map(|typed| whole("urls", typed)).collect::<Result<Vec<_>, _>>()?;
    let bookmarks = std::mem::take(&mut request.bookmarks);
    if !bookmarks.is_empty() {
        let list = watchlists::read(bookmarks.as_bytes())
            .map_err(|problem| Problem::invalid("bookmarks", problem))?;
        // Browsers also keep scripts and their own pages as bookmarks.
        starts
            .extend(list.items.iter().filter_map(|item| whole("bookmarks", &item.draft.url).ok()));
    }
    if !(1..=MOST_STARTS).contains(&starts.len()) {
        return Err(Problem::invalid("urls", "Give 1 to 50,000 pages to start from."));
    }
    Plan::new(CrawlRequest { urls: starts, ..request })
}

fn whole(field: &str, typed: &str) -> Result<String, Problem> {
    let refuse = |why: &dyn std::fmt::Display| {
        Problem::invalid(field, format!("{}: {why}", watchlists::item_name(typed.trim())))
    };
    let mut url = net::parse_page_address(typed).map_err(|error| refuse(&error))?;
    if BasicAuth::take_from(&mut url).is_some() {
        return Err(refuse(&"The robot does not sign in. Leave out the name and password."));
    }
    if url.as_str().len() > crawl::address::LONGEST_BYTES {
        return Err(refuse(&"An address is at most 2,048 bytes."));
    }
    url.set_fragment(None);
    Ok(url.into())
}

pub fn title_of(request: &CrawlRequest) -> String {
    let site = request.urls.first().map_or("", |url| crawl::address::site(url));
    match request.urls.len() {
        0 | 1 => format!("{}: {site}", request.report.label()),
        starts => format!("{}: {site} and {} more", request.report.label(), starts - 1),
    }
}
