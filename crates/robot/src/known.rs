//! Serving other robots: the links that this server knows around a page, and asking a peer for its.

use std::collections::{HashMap, HashSet};

use crawl::address;
use crawl::frontier::{Lead, Step};
use crawl::plan::Plan;
use model::account::{Account, Role};
use model::job::Progress;
use model::robot::{Finding, KnownLink, Report};
use model::{Caller, Listing, Paging, Problem, counted};
use net::Reach;
use peers::Peer;
use serde::Deserialize;
use store::jobs::{Failure, Lease};
use store::{Packed, ROWS_PER_STATEMENT, sql};

use crate::keep::Batch;
use crate::{Robot, Tally};

const MOST_HOPS: u16 = 10;
const MOST_LINKS: usize = 50_000;

#[derive(Clone, Debug, Deserialize)]
pub struct LinksWanted {
    pub url: String,
    /// 1 if it is left out.
    pub radius: Option<u16>,
    /// A query, which sees each link as a page with only an address and a title.
    #[serde(default)]
    pub filter: String,
}

/// Whether an address shows by itself that it is not on the Internet.
fn looks_private(url: &str) -> bool {
    let host = address::host(url);
    match net::literal_address(host) {
        Some(address) => Reach::Public.check(address).is_err(),
        None => net::is_local_name(host),
    }
}

impl Robot {
    /// From a person's own crawls, or for a peer, from the public pages of crawls that are shared.
    /// Nothing is fetched.
    pub async fn known_links(
        &self,
        caller: &Caller,
        wanted: &LinksWanted,
        paging: Paging,
    ) -> Result<Listing<KnownLink>, Problem> {
        let account = match caller {
            Caller::Account(account) => account,
            guest => guest.person()?,
        };
        let filter: crawl::query::Query =
            wanted.filter.parse().map_err(|mistake| Problem::invalid("filter", mistake))?;
        let radius = Some(wanted.radius.unwrap_or(1)).filter(|radius| *radius <= MOST_HOPS);
        let radius =
            radius.ok_or_else(|| Problem::invalid("radius", "Ask for at most 10 hops."))?;
        let mut links = self.walk(account, crate::whole("url", &wanted.url)?, radius).await?;
        links.retain(|link| filter.matches_link(&link.url, &link.title));
        Ok(crate::results::part_of(links, paging))
    }

    async fn walk(
        &self,
        account: &Account,
        start: String,
        radius: u16,
    ) -> store::Result<Vec<KnownLink>> {
        let mut seen = HashSet::from([address::key(&start)]);
        let mut links = vec![KnownLink { url: start, title: String::new(), depth: 0 }];
        let mut round = 0..1;
        while !round.is_empty() {
            let urls: Vec<_> =
                links[round.clone()].iter().map(|l| address::normal_form(&l.url)).collect();
            let mut pages = self.latest_pages(account, &urls).await?;
            for (at, url) in round.clone().zip(urls) {
                let Some((title, leads)) = pages.remove(&url) else { continue };
                if !title.is_empty() {
                    links[at].title = title;
                }
                for Lead { url, text, step, .. } in leads {
                    let depth = links[at].depth + u16::from(step != Step::Forward);
                    let is_hidden = account.role == Role::Peer && looks_private(&url);
                    let fits = depth <= radius && links.len() <= MOST_LINKS;
                    if fits && !is_hidden && seen.insert(address::key(&url)) {
                        links.push(KnownLink { url, title: text, depth });
                    }
                }
            }
            round = round.end..links.len();
        }
        Ok(links.split_off(1))
    }

    async fn latest_pages(
        &self,
        account: &Account,
        urls: &[String],
    ) -> store::Result<HashMap<String, (String, Vec<Lead>)>> {
        let mut pages = HashMap::new();
        for urls in urls.chunks(ROWS_PER_STATEMENT) {
            let rows: Vec<(String, String, Packed<Vec<Lead>>)> =
                sql("SELECT url, title, leads FROM crawl_pages WHERE id IN (
                     SELECT MAX(id) FROM crawl_pages JOIN crawls USING (job_id)
                     WHERE url IN ($rows) AND (account_id = $1 OR ($2 AND is_shared AND is_public))
                     GROUP BY url)")
                .bind(account.id)
                .bind(account.role == Role::Peer)
                .rows(urls.iter().map(|url| (url,)))
                .all(&self.db)
                .await?;
            pages.extend(rows.into_iter().map(|(url, title, leads)| (url, (title, leads.0))));
        }
        Ok(pages)
    }

    pub(crate) async fn peer_for(&self, plan: &Plan, name: &str) -> Result<Peer, Problem> {
        let lists_links = matches!(plan.request.report, Report::Pages | Report::Links);
        if !lists_links
            || plan.script.is_some()
            || plan.is_join()
            || plan.request.radius > MOST_HOPS
        {
            let why = "A peer can only list links, within 10 hops and without a script or a join.";
            return Err(Problem::invalid("peer", why));
        }
        let peer = self.peers.all().await?.into_iter().find(|peer| peer.summary.name == name);
        peer.ok_or_else(|| Problem::invalid("peer", "This server has no peer of that name."))
    }

    pub(crate) async fn ask_peer(
        &self,
        lease: &Lease,
        plan: &Plan,
        name: &str,
    ) -> Result<(), Failure> {
        let (peer, mut batch) = (self.peer_for(plan, name).await?, Batch::default());
        for start in &plan.request.urls {
            let mut after = Some(0);
            while let Some(from) = after.filter(|_| batch.findings.len() < MOST_LINKS) {
                let part = self.peer_part(&peer, plan, start, from).await?;
                after = part.next.filter(|next| (from + 1..MOST_LINKS as i64).contains(next));
                // A peer's word is not trusted to be a web address.
                let finding = |KnownLink { url, title, depth }| {
                    let url = crate::whole("url", &url).ok().filter(|url| plan.admits(url))?;
                    Some(Finding { url, title, depth, kind: "link".into(), ..Finding::default() })
                };
                batch.findings.extend(part.items.into_iter().filter_map(finding));
            }
        }
        let note = format!("{name} knows {}.", counted(batch.findings.len() as u64, "link"));
        self.keep(lease, &mut batch, Tally::default(), &Progress { note, ..Progress::default() })
            .await
    }

    async fn peer_part(
        &self,
        peer: &Peer,
        plan: &Plan,
        start: &str,
        after: i64,
    ) -> Result<Listing<KnownLink>, Failure> {
        let mut request = peer.request("/api/v1/robot/links?limit=1000")?;
        let (radius, after) = (plan.request.radius.to_string(), after.to_string());
        let pairs = [
            ("url", start),
            ("radius", &radius),
            ("filter", &plan.request.query),
            ("after", &after),
        ];
        request.url.query_pairs_mut().extend_pairs(pairs);
        let failed =
            |why: String| Failure::Final(format!("{} gave no list. {why}", peer.summary.name));
        let reply =
            peers::call(&self.fetcher, &request).await.map_err(|why| failed(why.to_string()))?;
        serde_json::from_slice(&reply.body).map_err(|error| failed(error.to_string()))
    }
}
