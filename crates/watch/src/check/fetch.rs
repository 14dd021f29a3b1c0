//! Turns a watch's settings into a request, and the reply into a page or a failure.

use std::net::IpAddr;
use std::time::Duration;

use browser::{Rendered, Step};
use bytes::Bytes;
use model::account::Role;
use model::id::AccountId;
use model::settings::RequestSettings;
use model::{Caller, Problem, Timestamp};
use net::{
    BasicAuth, CookieJar, HeaderName, HeaderValue, Method, Proxy, Reach, Request, StatusCode,
    Validators,
};
use url::Url;

use super::{Group, Memo, Urgency};
use crate::{Watches, built_in, fingerprint, sample};

const LONGEST_TIMEOUT_SECONDS: u32 = 300;
const MOST_STEPS: usize = 30;

pub(crate) struct Loaded {
    /// `None` if the server says that the page is as it was.
    pub body: Option<Body>,
    pub validators: Option<Validators>,
    pub cookies: Option<CookieJar>,
    pub site: Site,
}

#[derive(Clone)]
pub(crate) struct Body {
    pub url: Url,
    pub content_type: Option<String>,
    pub bytes: Bytes,
    pub fingerprint: i64,
    pub screenshot: Option<Bytes>,
}

/// Where the page's host was found.
pub(crate) struct Site {
    pub addresses: Vec<IpAddr>,
    pub is_public: bool,
    /// Filled in only when the page has a new version.
    pub linked_hosts: Vec<String>,
}

pub(crate) struct Failure {
    pub message: String,
    pub retry_after: Option<Duration>,
    pub too_many_requests: bool,
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { message: error.to_string(), retry_after: None, too_many_requests: false }
    }
}

impl Loaded {
    pub fn into_site(self) -> Site {
        self.site
    }
}

impl Body {
    fn new(url: Url, content_type: Option<String>, bytes: Bytes) -> Self {
        // The same bytes read differently under another declared encoding.
        let fingerprint =
            fingerprint(&[&bytes, content_type.as_deref().unwrap_or_default().as_bytes()]);
        Self { url, content_type, bytes, fingerprint, screenshot: None }
    }

    pub fn as_fetched(&self) -> page::Fetched<'_> {
        page::Fetched {
            url: &self.url,
            content_type: self.content_type.as_deref(),
            body: &self.bytes,
        }
    }
}

impl Site {
    pub fn fingerprint(&self) -> i64 {
        fingerprint(&[format!("{:?}", self.addresses).as_bytes()])
    }
}

/// Also how settings are checked before they are saved. `own_reach` is for the proxy.
pub(crate) fn build_request(
    url: &Url,
    settings: &RequestSettings,
    reach: Reach,
    own_reach: Reach,
) -> Result<Request, Problem> {
    let mut request = Request::get(url.clone(), reach);
    if let Some(method) = &settings.method {
        let known = [
            Method::GET,
            Method::POST,
            Method::PUT,
            Method::PATCH,
            Method::DELETE,
            Method::OPTIONS,
        ];
        let unknown =
            format!("“{method}” is not one of GET, POST, PUT, PATCH, DELETE and OPTIONS.");
        let found =
            known.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(method.trim()));
        request.method = found.ok_or_else(|| Problem::invalid("method", unknown))?;
    }
    for (name, value) in &settings.headers {
        let bad = |what| Problem::invalid("headers", format!("The header “{name}” has {what}."));
        let name =
            HeaderName::try_from(name.trim()).map_err(|_| bad("a space or symbol in its name"))?;
        let value = HeaderValue::try_from(value.trim())
            .map_err(|_| bad("a control character in its value"))?;
        request.headers.insert(name, value);
    }
    request.body = settings.body.clone().map(Bytes::from);
    if settings.username.is_some() || settings.password.is_some() {
        let [user, password] =
            [&settings.username, &settings.password].map(|part| part.clone().unwrap_or_default());
        request.basic_auth = Some(BasicAuth { user, password });
    }
    let proxy = settings.proxy.as_deref().map(|proxy| Proxy::parse(proxy, own_reach));
    request.proxy = proxy.transpose().map_err(|error| Problem::invalid("proxy", error))?;
    (request.idle_connections, request.idle_origins) = (1, 16);
    request.accept_invalid_certificates = settings.accept_invalid_certificates;
    if let Some(seconds) = settings.timeout_seconds {
        if !(1..=LONGEST_TIMEOUT_SECONDS).contains(&seconds) {
            let rule = format!("The time limit must be 1 to {LONGEST_TIMEOUT_SECONDS} seconds.");
            return Err(Problem::invalid("timeout_seconds", rule));
        }
        request.limits.total = Duration::from_secs(seconds.into());
        request.limits.idle = request.limits.total;
    }
    Ok(request)
}

pub(crate) fn browser_steps(settings: &RequestSettings) -> Result<Vec<Step>, Problem> {
    let refuse = |why: String| Problem::invalid("browser_steps", why);
    if settings.browser_steps.len() > MOST_STEPS {
        return Err(refuse(format!("A watch takes at most {MOST_STEPS} steps.")));
    }
    let parse = |(index, line): (usize, &String)| {
        line.parse().map_err(|why| refuse(format!("In step {}: {why}.", index + 1)))
    };
    settings.browser_steps.iter().enumerate().map(parse).collect()
}

impl Watches {
    pub(super) async fn fetch(&self, group: &Group, urgency: Urgency) -> Result<Loaded, Failure> {
        let (first, now) = (&group.watches[0], Timestamp::now());
        let validators = first.memo.trusted_validators(now).filter(|first| {
            let all_agree =
                group.watches.iter().all(|watch| watch.memo.trusted_validators(now) == Some(first));
            all_agree && urgency == Urgency::Scheduled
        });
        let memo = Memo {
            validators: validators.cloned(),
            cookies: first.memo.cookies.clone(),
            ..Memo::default()
        };
        self.load(
            &first.url,
            &first.settings.request,
            (first.account, first.role),
            group.reach.clone(),
            memo,
        )
        .await
    }

    /// Sends the validators and cookies in `memo`.
    pub(crate) async fn load(
        &self,
        url: &Url,
        settings: &RequestSettings,
        (account, role): (AccountId, Role),
        reach: Reach,
        memo: Memo,
    ) -> Result<Loaded, Failure> {
        if built_in::is_built_in(url) {
            let (content_type, text) = if sample::is_sample(url) {
                ("text/html", sample::html(url.query(), Timestamp::now()))
            } else {
                let caller = Caller::Account(self.accounts.get(account).await?);
                ("text/plain; charset=utf-8", self.built_in_text(&caller, url).await?)
            };
            let body = Body::new(url.clone(), Some(content_type.into()), text.into());
            let site = Site {
                linked_hosts: Vec::new(),
                addresses: vec![sample::ADDRESS],
                is_public: false,
            };
            return Ok(Loaded { body: Some(body), validators: None, cookies: None, site });
        }
        let own_reach = match settings.proxy {
            Some(_) => self.accounts.reach(role).await.map_err(Problem::from)?,
            None => Reach::Public,
        };
        let mut request = build_request(url, settings, reach, own_reach)?;
        request.validators =
            memo.validators.filter(|_| request.method == Method::GET && !settings.browser);
        request.cookies = settings.keep_cookies.then(|| memo.cookies.unwrap_or_default());

        let is_conditional = request.validators.is_some();
        let (reply, rendered) = if settings.browser {
            let Rendered { reply, html, screenshot_jpeg } =
                self.browser.render(request, &browser_steps(settings)?).await?;
            let page =
                Body::new(reply.url.clone(), Some("text/html; charset=utf-8".into()), html.into());
            (reply, Some(Body { screenshot: Some(screenshot_jpeg.into()), ..page }))
        } else {
            (self.fetcher.fetch(&request).await?, None)
        };
        let not_modified = reply.status == StatusCode::NOT_MODIFIED;
        if let Err(error) = reply.successful() {
            let too_many_requests = reply.status == StatusCode::TOO_MANY_REQUESTS;
            return Err(Failure {
                retry_after: reply.retry_after(),
                too_many_requests,
                ..error.into()
            });
        }
        if not_modified && !is_conditional {
            let why =
                "The server answered 304 Not Modified, although it was asked for the whole page.";
            return Err(Problem::Unavailable(why.into()).into());
        }
        let (validators, content_type) = (reply.validators(), reply.content_type().map(Into::into));
        Ok(Loaded {
            body: rendered.or_else(|| {
                (!not_modified).then(|| Body::new(reply.url, content_type, reply.body))
            }),
            validators,
            cookies: reply.cookies,
            site: Site {
                linked_hosts: Vec::new(),
                addresses: reply.addresses,
                is_public: reply.started_public,
            },
        })
    }
}
