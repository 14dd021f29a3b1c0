//! Manners. Every request of a crawl passes here: one at a time for each origin, with a pause
//! between, and only where robots.txt allows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crawl::address;
use crawl::robots_txt::Rules;
use model::robot::CrawlRequest;
use net::{Fetcher, HeaderValue, Reach, Reply, Request, StatusCode, header};
use tokio::time::Instant;

/// A host that asks for a longer pause is left alone for the rest of the crawl.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const FIRST_BACK_OFF: Duration = Duration::from_secs(2);
const MOST_RETRIES: u32 = 2;
/// Without a reply, in a row, before a host is given up.
const MOST_SILENCES: u32 = 5;

#[derive(Clone, Debug)]
pub(crate) enum Refused {
    /// The site does not want the request. That is no fault of the page.
    Unwanted(String),
    Failed(String),
}

pub(crate) struct Hosts {
    fetcher: Fetcher,
    agent: String,
    user_agent: Option<HeaderValue>,
    delay: Duration,
    by_origin: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Host>>>>,
}

#[derive(Default)]
struct Host {
    rules: Option<Rules>,
    /// Why robots.txt could not be had with this reach.
    unreachable: Option<(Reach, String)>,
    closed: Option<Refused>,
    last_reply: Option<Instant>,
    asked_pause: Duration,
    silences: u32,
    /// Once it has been, no later DNS answer may make it private.
    is_public: bool,
}

impl Hosts {
    pub fn new(fetcher: &Fetcher, request: &CrawlRequest) -> Self {
        let user_agent = format!("Mozilla/5.0 (compatible; {}; robot)", request.agent);
        Self {
            fetcher: fetcher.clone(),
            agent: request.agent.clone(),
            user_agent: user_agent.try_into().ok(),
            delay: Duration::from_millis(request.delay_ms.into()),
            by_origin: Mutex::default(),
        }
    }

    /// A redirect is the reply, so that its target is judged like any other address.
    pub async fn fetch(&self, mut request: Request) -> Result<Reply, Refused> {
        let origin = address::split(request.url.as_str()).0.to_owned();
        let host = {
            let mut all = self.by_origin.lock().unwrap_or_else(PoisonError::into_inner);
            all.entry(origin).or_default().clone()
        };
        let mut host = host.lock().await;
        request.follow_redirects = false;
        request.headers.extend(self.user_agent.clone().map(|agent| (header::USER_AGENT, agent)));
        if host.rules.is_none() {
            host.rules = Some(self.read_rules(&mut host, &request).await?);
        }
        let target = address::split(request.url.as_str()).1;
        if !host.rules.as_ref().is_some_and(|rules| rules.allow(target)) {
            return Err(Refused::Unwanted("The site's robots.txt forbids it.".into()));
        }
        self.send(&mut host, request).await
    }

    /// RFC 9309, section 2.3.1: a missing file allows everything, and an unreachable one nothing.
    async fn read_rules(&self, host: &mut Host, page: &Request) -> Result<Rules, Refused> {
        if let Some((_, why)) = host.unreachable.as_ref().filter(|(with, _)| *with == page.reach) {
            return Err(Refused::Failed(why.clone()));
        }
        let mut request = Request::get(page.url.clone(), page.reach.clone());
        request.url.set_path("/robots.txt");
        request.url.set_query(None);
        request.headers = page.headers.clone();
        let why = match self.send(host, request).await {
            Ok(reply) if reply.status.is_success() => {
                return Ok(Rules::read(&reply.body, &self.agent));
            }
            Ok(reply) if reply.status.is_server_error() || reply.status.as_u16() == 429 => {
                format!(
                    "The site's robots.txt answered {}, so nothing may be fetched.",
                    reply.status
                )
            }
            Ok(_) => return Ok(Rules::default()),
            Err(Refused::Failed(why)) => why,
            Err(unwanted) => return Err(unwanted),
        };
        host.unreachable = Some((page.reach.clone(), why.clone()));
        Err(Refused::Failed(why))
    }

    async fn send(&self, host: &mut Host, mut request: Request) -> Result<Reply, Refused> {
        let mut retries = 0;
        loop {
            self.wait_for(host).await?;
            if host.is_public {
                request.reach = Reach::Public;
            }
            let reply = self.fetcher.fetch(&request).await;
            host.last_reply = Some(Instant::now());
            let reply = reply.map_err(|error| host.note_failure(&error))?;
            (host.silences, host.is_public) = (0, host.is_public || reply.started_public);
            let pause = match reply.status {
                StatusCode::TOO_MANY_REQUESTS => {
                    reply.retry_after().or(Some(FIRST_BACK_OFF * 2_u32.pow(retries)))
                }
                StatusCode::SERVICE_UNAVAILABLE => reply.retry_after(),
                StatusCode::PAYMENT_REQUIRED => {
                    let why = "The site asks to be paid for automated visits (402).";
                    host.closed = Some(Refused::Unwanted(why.into()));
                    None
                }
                _ => None,
            };
            host.asked_pause = pause.unwrap_or_default();
            if pause.is_none_or(|pause| pause > LONGEST_PAUSE) || retries == MOST_RETRIES {
                return Ok(reply);
            }
            retries += 1;
        }
    }

    async fn wait_for(&self, host: &Host) -> Result<(), Refused> {
        if let Some(refused) = &host.closed {
            return Err(refused.clone());
        }
        let asked = host.asked_pause.max(host.rules.as_ref().map_or(Duration::ZERO, |r| r.delay));
        if asked > LONGEST_PAUSE {
            return Err(Refused::Unwanted(
                "The site asks for a pause of over 5 minutes, so it is left alone.".into(),
            ));
        }
        let pause = asked.max(self.delay);
        if let Some(last) = host.last_reply.filter(|last| last.elapsed() < pause) {
            tokio::time::sleep_until(last + pause).await;
        }
        Ok(())
    }
}

impl Host {
    fn note_failure(&mut self, error: &net::FetchError) -> Refused {
        use net::{DialError, FetchError};
        if matches!(error, FetchError::Silent(_) | FetchError::Dial(DialError::TimedOut(_))) {
            self.silences += 1;
        }
        if self.silences == MOST_SILENCES {
            self.closed = Some(Refused::Failed("The host has stopped answering.".into()));
        }
        Refused::Failed(error.to_string())
    }
}
