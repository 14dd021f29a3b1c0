//! Stores what a crawl has seen, with its checkpoint: pages, findings, buildings, arcs and text.

use std::collections::{BTreeMap, HashSet};
use std::net::IpAddr;

use crawl::address;
use crawl::frontier::Lead;
use model::job::Progress;
use model::robot::Finding;
use store::jobs::{Failure, Lease};
use store::text_index::{self, Entry, Prepared};
use store::{Packed, sql};
use world::Source;

use crate::{News, Robot, Tally, Visit};

/// These keep a transaction short, and the pages that wait for it few.
const MOST_BYTES: u64 = 32 << 20;
const MOST_TEXTS: usize = 100;

#[derive(Default)]
struct Host {
    addresses: Vec<IpAddr>,
    links_to: Vec<String>,
}

/// What has not been stored yet.
#[derive(Default)]
pub(crate) struct Batch {
    pub findings: Vec<Finding>,
    pages: Vec<(String, String, bool, Vec<Lead>)>,
    texts: Vec<Prepared>,
    questions: Vec<String>,
    hosts: BTreeMap<String, Host>,
    bytes: u64,
    /// Hashes of the hosts, and pairs of hosts, that this run has put on the map.
    mapped: HashSet<u64>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty() && self.questions.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES || self.texts.len() >= MOST_TEXTS
    }

    pub fn add(&mut self, lease: &Lease, news: News) -> store::Result<()> {
        match news {
            News::Question(question) => self.questions.push(question),
            News::Visited(visit) => self.add_visit(lease, *visit)?,
        }
        Ok(())
    }

    fn add_visit(&mut self, lease: &Lease, visit: Visit) -> store::Result<()> {
        let (url, name) = (address::normal_form(&visit.url), address::host(&visit.url));
        if visit.status.is_some() {
            let host = self.hosts.entry(name.into()).or_default();
            if self.mapped.insert(address::hash(name)) {
                host.addresses = visit.addresses.clone();
            }
            let linked = visit.leads.iter().map(|lead| address::host(&lead.url));
            let new = linked.filter(|to| self.mapped.insert(address::hash((name, to))));
            host.links_to.extend(new.map(String::from));
        }
        if !visit.text.is_empty() {
            let entry = Entry {
                kind: "crawled",
                key: format!("{} {url}", lease.account),
                account: Some(lease.account),
                job: Some(lease.id),
                title: visit.title.clone(),
                url: visit.url.clone(),
                link: format!("/robot/{}", lease.id),
                place: Some(
                    atlas::Selection::from(world::standing(name, &visit.addresses)).to_string(),
                ),
                text: visit.text,
                ..Entry::default()
            };
            self.texts.push(entry.prepare()?);
        }
        self.bytes += visit.bytes;
        self.findings.extend(visit.found);
        self.pages.push((url, visit.title, visit.is_public, visit.leads));
        Ok(())
    }
}

impl Robot {
    pub(crate) async fn keep(
        &self,
        lease: &Lease,
        batch: &mut Batch,
        tally: Tally,
        progress: &Progress,
    ) -> Result<(), Failure> {
        let emptied = Batch { mapped: std::mem::take(&mut batch.mapped), ..Batch::default() };
        let Batch { findings, pages, texts, questions, hosts, .. } =
            std::mem::replace(batch, emptied);
        let page =
            |(url, title, is_public, leads)| (lease.id, url, title, is_public, Packed(leads));
        let inserts = [
            sql("INSERT INTO crawl_pages (job_id, url, title, is_public, leads) VALUES $rows")
                .rows(pages.into_iter().map(page)),
            sql("INSERT INTO crawl_findings (job_id, findings) VALUES $rows")
                .rows((!findings.is_empty()).then_some((lease.id, Packed(findings)))),
            sql("INSERT INTO crawl_questions (job_id, question) VALUES $rows ON CONFLICT DO NOTHING")
                .rows(questions.into_iter().map(|question| (lease.id, question))),
        ];
        let mut tx = self.db.begin().await?;
        lease.save(&mut tx, tally, progress).await?;
        for insert in inserts {
            insert.execute(&mut tx).await?;
        }
        text_index::put(&mut tx, &texts).await?;
        for (name, Host { addresses, links_to }) in hosts {
            if !addresses.is_empty() {
                self.world
                    .observe_host(&mut tx, lease.account, Source::ROBOT, &name, &addresses)
                    .await?;
            }
            self.world.link_hosts(&mut tx, lease.account, &name, &links_to).await?;
        }
        Ok(tx.commit().await?)
    }
}
