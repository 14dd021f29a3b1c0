//! One page, from its request to its findings.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};

use crawl::address;
use crawl::frontier::{Lead, Step, Turn};
use crawl::kinds::Kind;
use crawl::plan::{Plan, object_row};
use crawl::script::{Answers, Halt, Verdict};
use crawl::sight::Sight;
use futures::StreamExt;
use model::robot::Finding;
use net::{HeaderMap, Method, Reach, Reply, Request, Url, header};
use page::Fetched;
use serde::Serialize;
use tokio::sync::OnceCell;

use crate::hosts::{Hosts, Refused};

const PROBES_AT_ONCE: usize = 4;
const PROBES_FOR_EACH_PAGE_ALLOWED: usize = 100;
const MOST_PROBE_REDIRECTS: usize = 10;

/// What came of one address. As JSON it is a line of `cyberscape robot --json`.
#[derive(Debug, Default, Serialize)]
pub struct Visit {
    pub url: String,
    pub depth: u16,
    pub status: Option<u16>,
    pub title: String,
    pub content_type: Option<String>,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What it adds to the results.
    pub found: Vec<Finding>,
    /// The site did not want it fetched, as `error` says, and it was not.
    #[serde(skip)]
    pub is_skipped: bool,
    #[serde(skip)]
    pub(crate) leads: Vec<Lead>,
    /// Its leads may go to public addresses only.
    #[serde(skip)]
    pub(crate) is_public: bool,
    #[serde(skip)]
    pub(crate) addresses: Vec<IpAddr>,
    /// If it is to be indexed.
    #[serde(skip)]
    pub(crate) text: String,
}

/// A page that has been fetched, and is yet to be judged.
pub(crate) struct Seen {
    visit: Visit,
    sight: Arc<Sight>,
}

pub(crate) enum Outcome {
    Done(Visit),
    Asks(String, Seen),
}

/// What an object's server says of it.
#[derive(Clone, Default)]
struct Probe {
    status: Option<u16>,
    size: Option<u64>,
    kind: Option<&'static Kind>,
    fault: Option<String>,
}

/// By the key of the address, and whether only public addresses may be dialled for it.
type Probes = HashMap<(u64, bool), Arc<OnceCell<Probe>>>;

/// What the tasks of a crawl share.
pub(crate) struct Visitor {
    pub plan: Plan,
    hosts: Hosts,
    reach: Reach,
    probes: Mutex<Probes>,
}

fn text_of(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn is_readable(headers: &HeaderMap) -> bool {
    let kind = text_of(headers, header::CONTENT_TYPE).and_then(Kind::of_media_type);
    kind.is_none_or(|kind| kind.is("feed"))
}

impl Visit {
    fn row(&self) -> Finding {
        Finding {
            url: self.url.clone(),
            title: self.title.clone(),
            kind: Finding::PAGE.into(),
            depth: self.depth,
            status: self.status,
            size: Some(self.bytes).filter(|bytes| *bytes > 0),
            ..Finding::default()
        }
    }

    pub(crate) fn failed(mut self, why: String, found_on: Option<String>) -> Self {
        let (kind, pages) = (Finding::ERROR.into(), Vec::from_iter(found_on));
        self.found.push(Finding { kind, pages, note: why.clone(), ..self.row() });
        Self { error: Some(why), ..self }
    }
}

impl Visitor {
    pub fn new(plan: Plan, fetcher: &net::Fetcher, reach: Reach) -> Self {
        Self { hosts: Hosts::new(fetcher, &plan.request), plan, reach, probes: Mutex::default() }
    }

    fn request(&self, url: &str, public_only: bool) -> Result<Request, Refused> {
        let url = Url::parse(url).map_err(|error| Refused::Failed(error.to_string()))?;
        Ok(Request::get(url, if public_only { Reach::Public } else { self.reach.clone() }))
    }

    pub async fn visit(self: Arc<Self>, turn: Turn, answers: Answers) -> Outcome {
        let Turn { url, depth, found_on, public_only, .. } = turn;
        let mut visit = Visit { url, depth, is_public: public_only, ..Visit::default() };
        match self.fetch(&mut visit).await {
            Ok(Some(mut sight)) => {
                self.probe_objects(&mut visit, &mut sight).await;
                self.judge(Seen { visit, sight: Arc::new(sight) }, answers).await
            }
            Ok(None) => Outcome::Done(visit),
            Err(Refused::Failed(why)) => Outcome::Done(visit.failed(why, found_on)),
            // Someone who names a page is owed the reason for getting nothing.
            Err(Refused::Unwanted(why)) if depth == 0 => {
                Outcome::Done(Visit { is_skipped: true, ..visit.failed(why, found_on) })
            }
            Err(Refused::Unwanted(why)) => {
                Outcome::Done(Visit { is_skipped: true, error: Some(why), ..visit })
            }
        }
    }

    /// A redirect that only adds a session id leads to the same page, so it is followed here.
    async fn reply_for(&self, visit: &Visit) -> Result<Reply, Refused> {
        let request =
            Request { wants_body: is_readable, ..self.request(&visit.url, visit.is_public)? };
        let reply = self.hosts.fetch(request.clone()).await?;
        let is_same_page = |target: &Url| {
            address::key(target.as_str()) == address::key(&visit.url)
                && !self.plan.excludes(target.as_str())
        };
        match reply.redirect_target().ok().flatten().filter(is_same_page) {
            Some(url) => self.hosts.fetch(Request { url, ..request }).await,
            None => Ok(reply),
        }
    }

    /// `None` for a redirect.
    async fn fetch(&self, visit: &mut Visit) -> Result<Option<Sight>, Refused> {
        let mut reply = self.reply_for(visit).await?;
        visit.status = Some(reply.status.as_u16());
        visit.content_type = reply.content_type().map(Into::into);
        visit.bytes = reply.body.len() as u64;
        visit.is_public = reply.onward_reach == Reach::Public;
        visit.addresses = std::mem::take(&mut reply.addresses);
        let failed = |error: net::FetchError| Refused::Failed(error.to_string());
        if let Some(mut target) = reply.redirect_target().map_err(failed)? {
            target.set_fragment(None);
            let url = String::from(target);
            visit.redirect = Some(url.clone());
            if address::key(&url) == address::key(&visit.url) {
                return Err(failed(net::FetchError::TooManyRedirects));
            }
            let is_start = visit.depth == 0;
            let admitted =
                if is_start { self.plan.admits_site(&url) } else { self.plan.admits(&url) };
            if is_start && !admitted {
                return Err(Refused::Failed(format!("It redirects to {url}, outside the limits.")));
            }
            let step = if admitted { Step::Forward } else { Step::None };
            visit.leads.push(Lead { url, text: String::new(), step, promise: u16::MAX });
            return Ok(None);
        }
        reply.successful().map_err(failed)?;
        let fetched =
            Fetched { url: &reply.url, content_type: reply.content_type(), body: &reply.body };
        let mut sight = Sight::of(fetched, self.plan.reads_text());
        for directives in reply.headers.get_all("x-robots-tag") {
            let directives = directives.to_str().unwrap_or_default();
            // Rules such as `max-snippet:-1` have a colon too.
            let is_agent = |start: &str| {
                let start = start.trim().to_ascii_lowercase();
                !(start.contains([',', ' '])
                    || start.starts_with("max-")
                    || start == "unavailable_after")
            };
            let for_one = directives.split_once(':').filter(|(start, _)| is_agent(start));
            let (agent, rules) = for_one.unwrap_or(("", directives));
            if agent.is_empty() || agent.trim().eq_ignore_ascii_case(&self.plan.request.agent) {
                sight.obey(rules);
            }
        }
        visit.title = sight.title.clone();
        Ok(Some(sight))
    }

    async fn probe_objects(&self, visit: &mut Visit, sight: &mut Sight) {
        let is_needed = |at: &usize| self.plan.needs_probe(sight, visit.depth, &sight.objects[*at]);
        let needed: Vec<_> = (0..sight.objects.len()).filter(is_needed).collect();
        let (objects, is_public) = (&sight.objects, visit.is_public);
        let probes: Vec<_> = futures::stream::iter(needed)
            .map(|at| async move { (at, self.probe(&objects[at].url, is_public).await) })
            .buffered(PROBES_AT_ONCE)
            .collect()
            .await;
        for (at, Probe { status, size, kind, fault }) in probes {
            let object = &mut sight.objects[at];
            object.size = size;
            object.kind = kind.unwrap_or(object.kind);
            if let Some(note) = fault {
                let (row, kind) = (object_row(object, &visit.row()), Finding::ERROR.into());
                visit.found.push(Finding { kind, status, note, ..row });
            }
        }
    }

    /// Each address is asked about once, however many pages show it.
    async fn probe(&self, url: &str, public_only: bool) -> Probe {
        let most =
            (self.plan.request.max_pages as usize).saturating_mul(PROBES_FOR_EACH_PAGE_ALLOWED);
        let known = {
            let mut probes = self.probes.lock().unwrap_or_else(PoisonError::into_inner);
            let key = (address::key(url), public_only);
            (probes.len() < most || probes.contains_key(&key))
                .then(|| probes.entry(key).or_default().clone())
        };
        let Some(known) = known else { return Probe::default() };
        let ask = async || match self.headers_of(url, public_only).await {
            Ok(reply) => Probe::of(&reply),
            Err(Refused::Failed(why)) => Probe { fault: Some(why), ..Probe::default() },
            Err(Refused::Unwanted(_)) => Probe::default(),
        };
        known.get_or_init(ask).await.clone()
    }

    async fn headers_of(&self, url: &str, public_only: bool) -> Result<Reply, Refused> {
        let mut request = Request { wants_body: |_| false, ..self.request(url, public_only)? };
        for _ in 0..MOST_PROBE_REDIRECTS {
            let mut reply =
                self.hosts.fetch(Request { method: Method::HEAD, ..request.clone() }).await?;
            // Many servers refuse HEAD, or leave the length out of their answer to it.
            let tells =
                reply.status.is_success() && reply.headers.contains_key(header::CONTENT_LENGTH);
            if !tells && !reply.status.is_redirection() {
                reply = self.hosts.fetch(request.clone()).await?;
            }
            match reply.redirect_target().map_err(|error| Refused::Failed(error.to_string()))? {
                None => return Ok(reply),
                Some(target) if self.plan.excludes(target.as_str()) => {
                    return Err(Refused::Unwanted("It is excluded.".into()));
                }
                Some(target) => (request.url, request.reach) = (target, reply.onward_reach),
            }
        }
        Err(Refused::Failed(net::FetchError::TooManyRedirects.to_string()))
    }

    pub async fn judge(self: Arc<Self>, seen: Seen, answers: Answers) -> Outcome {
        let Seen { mut visit, sight } = seen;
        let verdict = match self.run_script(&sight, visit.depth, answers).await {
            Ok(verdict) => verdict,
            Err(Halt::Question(question)) => return Outcome::Asks(question, Seen { visit, sight }),
            Err(Halt::Failed(mistake)) => {
                return Outcome::Done(visit.failed(mistake.to_string(), None));
            }
        };
        let mut sight = Arc::unwrap_or_clone(sight);
        let (found, leads) = self.plan.conclude(&mut sight, visit.row(), verdict);
        visit.found.extend(found);
        let text =
            if self.plan.request.index && !sight.noindex { sight.text } else { String::new() };
        Outcome::Done(Visit { leads, text, ..visit })
    }

    async fn run_script(
        self: &Arc<Self>,
        sight: &Arc<Sight>,
        depth: u16,
        answers: Answers,
    ) -> Result<Verdict, Halt> {
        if self.plan.script.is_none() {
            return Ok(Verdict::default());
        }
        let (visitor, sight) = (self.clone(), sight.clone());
        let judging =
            tokio::task::spawn_blocking(move || visitor.plan.run_script(sight, depth, answers));
        judging.await.unwrap_or_else(|error| {
            Err(Halt::Failed(crawl::Mistake { line: 1, column: 1, message: error.to_string() }))
        })
    }
}

impl Probe {
    fn of(reply: &Reply) -> Self {
        let status = Some(reply.status.as_u16());
        if let Err(error) = reply.successful() {
            return Self { status, fault: Some(error.to_string()), ..Self::default() };
        }
        let size = text_of(&reply.headers, header::CONTENT_LENGTH).and_then(|n| n.parse().ok());
        let kind = reply.content_type().and_then(Kind::of_media_type);
        let is_endless = size.is_none() && kind.is_some_and(|k| k.is("audio") || k.is("video"));
        let is_icecast = reply.headers.keys().any(|name| name.as_str().starts_with("icy-"));
        let kind = if is_endless || is_icecast { Kind::named("live") } else { kind };
        Self { status, size, kind, fault: None }
    }
}
