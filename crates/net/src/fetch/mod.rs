//! The one HTTP client. Redirects are followed here, hop by hop, so that each passes the guard.

mod body;
mod clients;
mod cookies;
mod error;
mod reply;
mod request;

use std::sync::Arc;

use futures::future::BoxFuture;
use http::header::{self, HeaderMap, HeaderValue};
use http::{Method, StatusCode};
use url::Url;

use self::clients::{Clients, Route};
pub use self::cookies::CookieJar;
pub use self::error::FetchError;
pub use self::reply::Reply;
pub use self::request::{BasicAuth, Limits, Proxy, Request, Validators};
use crate::resolver::known_without_asking;
use crate::{Clearance, Guard, Reach, Resolver};

/// As in the Fetch standard.
const MOST_REDIRECTS: usize = 20;
const USER_AGENT: &str =
    concat!("Mozilla/5.0 (compatible; Cyberscape/", env!("CARGO_PKG_VERSION"), ")");
const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";

/// Fetches pages through the guard. Clones share connections.
#[derive(Clone)]
pub struct Fetcher {
    guard: Guard,
    clients: Arc<Clients>,
}

/// The part of a request that changes from one redirect to the next.
struct Hop {
    url: Url,
    method: Method,
    sends_body: bool,
    number: usize,
}

impl Fetcher {
    pub fn new(resolver: Resolver) -> Self {
        let guard = Guard::new(resolver);
        Self { clients: Arc::new(Clients::new(guard.clone())), guard }
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    /// Any complete reply is `Ok`, whatever its status.
    pub async fn fetch(&self, request: &Request) -> Result<Reply, FetchError> {
        tokio::time::timeout(request.limits.total, self.boxed_follow(request))
            .await
            .map_err(|_| FetchError::TooSlow(request.limits.total))?
    }

    #[inline(never)] // Boxed here, so that tasks which only sometimes fetch stay small.
    fn boxed_follow<'a>(
        &'a self,
        request: &'a Request,
    ) -> BoxFuture<'a, Result<Reply, FetchError>> {
        Box::pin(self.follow(request))
    }

    async fn follow(&self, request: &Request) -> Result<Reply, FetchError> {
        let mut hop = Hop::first(request);
        let mut jar = request.cookies.clone().unwrap_or_default();
        let first = self.clear(&hop.url, &request.reach, request).await?;
        let mut reach = first.reach.clone();
        loop {
            let mut response = self.send(request, &hop, &reach, &jar).await?;
            let status = response.status();
            let target = match request.follow_redirects {
                true => reply::redirect_target(&hop.url, status, response.headers())?,
                false => None,
            };
            if target.is_some() || request.cookies.is_some() {
                jar.keep(&hop.url, response.headers());
            }
            let Some(target) = target else {
                return Ok(Reply {
                    status,
                    body: match (request.wants_body)(response.headers()) {
                        true => body::read(&mut response, &request.limits).await?,
                        false => bytes::Bytes::new(),
                    },
                    headers: std::mem::take(response.headers_mut()),
                    url: hop.url,
                    redirects: hop.number,
                    started_public: first.reach == Reach::Public,
                    addresses: first.addresses,
                    onward_reach: reach,
                    cookies: request.cookies.is_some().then_some(jar),
                });
            };
            hop = hop.next(request, status, target)?;
            reach = match self.clear(&hop.url, &reach, request).await {
                Ok(clearance) => clearance.reach,
                Err(FetchError::Dial(error)) => return Err(FetchError::RedirectDial(error)),
                Err(other) => return Err(other),
            };
        }
    }

    /// Address literals never reach the connector's resolver, so every hop is judged here too.
    async fn clear(
        &self,
        url: &Url,
        reach: &Reach,
        request: &Request,
    ) -> Result<Clearance, FetchError> {
        let host = url.host_str().unwrap_or_default();
        let Some(proxy) = &request.proxy else {
            return Ok(self.guard.clear(host, reach).await?);
        };
        let proxy_cleared = self.guard.clear(proxy.host(), &proxy.reach).await;
        proxy_cleared.map_err(|error| FetchError::Proxy(error.to_string()))?;
        let addresses = match proxy.keeps_names_private() {
            true => known_without_asking(host),
            false => self.guard.resolver().lookup(host).await.ok(),
        };
        match addresses {
            Some(addresses) => Ok(Clearance::judge(host, addresses, reach)?),
            None => Ok(Clearance { addresses: Vec::new(), reach: Reach::Public }),
        }
    }

    async fn send(
        &self,
        request: &Request,
        hop: &Hop,
        reach: &Reach,
        jar: &CookieJar,
    ) -> Result<reqwest::Response, FetchError> {
        let route = Route {
            reach: reach.clone(),
            proxy: request.proxy.clone(),
            accept_invalid_certificates: request.accept_invalid_certificates,
            idle_connections: request.idle_connections,
            idle_origins: request.idle_origins,
        };
        let client = self.clients.get(route, &hop.url)?;
        let mut outgoing = reqwest::Request::new(hop.method.clone(), hop.url.clone());
        *outgoing.headers_mut() = hop.headers(request);
        jar.add_to(outgoing.headers_mut(), &hop.url);
        *outgoing.body_mut() = request.body.clone().filter(|_| hop.sends_body).map(Into::into);
        tokio::time::timeout(request.limits.idle, client.execute(outgoing))
            .await
            .map_err(|_| FetchError::Silent(request.limits.idle))?
            .map_err(|error| {
                FetchError::from_send(&error.without_url(), &hop.url, request.proxy.is_some())
            })
    }
}

impl Hop {
    fn first(request: &Request) -> Self {
        let (url, method) = (request.url.clone(), request.method.clone());
        Self { url, method, sends_body: request.body.is_some(), number: 0 }
    }

    /// The rules of the Fetch standard's "HTTP-redirect fetch", except that a body stays at home.
    fn next(self, request: &Request, status: StatusCode, url: Url) -> Result<Self, FetchError> {
        if self.number == MOST_REDIRECTS {
            return Err(FetchError::TooManyRedirects);
        }
        let becomes_get = match status.as_u16() {
            301 | 302 => self.method == Method::POST,
            303 => self.method != Method::HEAD,
            _ => false,
        };
        let sends_body = self.sends_body && !becomes_get;
        if sends_body && !may_see_secrets(&request.url, &url) {
            return Err(FetchError::BodyToOtherOrigin(url.origin().ascii_serialization()));
        }
        let method = if becomes_get { Method::GET } else { self.method };
        Ok(Self { url, method, sends_body, number: self.number + 1 })
    }

    fn headers(&self, request: &Request) -> HeaderMap {
        let mut headers = HeaderMap::with_capacity(8);
        if self.number == 0 || may_see_secrets(&request.url, &self.url) {
            headers.extend(request.headers.clone());
            let basic_auth = request.basic_auth.as_ref().and_then(BasicAuth::header);
            headers.extend(basic_auth.map(|value| (header::AUTHORIZATION, value)));
        } else {
            for name in [header::USER_AGENT, header::ACCEPT, header::ACCEPT_LANGUAGE] {
                headers.extend(request.headers.get(&name).map(|value| (name, value.clone())));
            }
        }
        // Headers copied from a browser's tools describe the framing of another request.
        headers.remove(header::CONTENT_LENGTH);
        headers.remove(header::TRANSFER_ENCODING);
        if !self.sends_body {
            headers.remove(header::CONTENT_TYPE);
        }
        for (name, value) in [
            (header::USER_AGENT, USER_AGENT),
            (header::ACCEPT, ACCEPT),
            (header::ACCEPT_ENCODING, body::ACCEPTED_CODINGS),
        ] {
            headers.entry(name).or_insert(HeaderValue::from_static(value));
        }
        if let Some(validators) = request.validators.as_ref().filter(|known| self.issued(known)) {
            for (name, text) in [
                (header::IF_NONE_MATCH, &validators.etag),
                (header::IF_MODIFIED_SINCE, &validators.last_modified),
            ] {
                let value = text.as_deref().and_then(|text| HeaderValue::from_str(text).ok());
                headers.extend(value.map(|value| (name, value)));
            }
        }
        headers
    }

    fn issued(&self, validators: &Validators) -> bool {
        validators.redirected_to.as_deref().map_or(self.number == 0, |url| url == self.url.as_str())
    }
}

/// The same origin, or the same site after the usual move from `http` to `https`.
fn may_see_secrets(asked: &Url, hop: &Url) -> bool {
    let upgraded = (asked.scheme(), hop.scheme()) == ("http", "https")
        && asked.host() == hop.host()
        && (asked.port(), hop.port()) == (None, None);
    upgraded || asked.origin() == hop.origin()
}
