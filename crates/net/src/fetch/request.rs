//! What to fetch, and within which limits.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{CookieJar, FetchError};
use crate::Reach;

/// One fetch. It has no `Debug`, as nearly any part of it can hold a secret.
#[derive(Clone)]
pub struct Request {
    pub url: Url,
    pub reach: Reach,
    pub method: Method,
    /// Apart from `User-Agent`, `Accept` and `Accept-Language`, these go only to `url`'s origin.
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    pub basic_auth: Option<BasicAuth>,
    pub proxy: Option<Proxy>,
    /// Cookies to send, which the reply gives back updated. Without a jar, cookies last one fetch.
    pub cookies: Option<CookieJar>,
    /// Makes the request conditional, so the reply may be a 304.
    pub validators: Option<Validators>,
    /// If false, a redirect is the reply: see [`Reply::redirect_target`](super::Reply).
    pub follow_redirects: bool,
    /// For devices with self-signed certificates.
    pub accept_invalid_certificates: bool,
    /// How many connections to the origin may stay open afterwards. Each keeps its read buffer.
    pub idle_connections: usize,
    /// None is kept if this many other origins have one. Each holds a buffer as large as a page.
    pub idle_origins: usize,
    /// Given the reply's headers. If false, the body is not read and counts as empty.
    pub wants_body: fn(&HeaderMap) -> bool,
    pub limits: Limits,
}

impl Request {
    /// A plain `GET`. A name and password in `url` become basic authentication.
    pub fn get(mut url: Url, reach: Reach) -> Self {
        Self {
            basic_auth: BasicAuth::take_from(&mut url),
            url,
            reach,
            method: Method::GET,
            headers: HeaderMap::new(),
            body: None,
            proxy: None,
            cookies: None,
            validators: None,
            follow_redirects: true,
            accept_invalid_certificates: false,
            idle_connections: usize::MAX,
            idle_origins: 128,
            wants_body: |_| true,
            limits: Limits::default(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// For the whole fetch: look-ups, redirects and the body.
    pub total: Duration,
    /// The longest the server may stay silent.
    pub idle: Duration,
    /// Applies both before and after decompression.
    pub body_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            total: Duration::from_secs(30),
            idle: Duration::from_secs(20),
            body_bytes: 20_000_000,
        }
    }
}

/// What a server said identifies a version of a page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
    /// Where redirects led, if any did. Validators mean nothing at any other address.
    pub redirected_to: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BasicAuth {
    pub user: String,
    pub password: String,
}

impl BasicAuth {
    /// Moves the name and password out of `url`, which is then safe to show.
    pub fn take_from(url: &mut Url) -> Option<Self> {
        if url.username().is_empty() && url.password().is_none() {
            return None;
        }
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let taken =
            Self { user: decode(url.username()), password: decode(url.password().unwrap_or("")) };
        url.set_password(None).and_then(|()| url.set_username("")).ok()?;
        Some(taken)
    }

    pub(super) fn header(&self) -> Option<HeaderValue> {
        let encoded = BASE64_STANDARD.encode(format!("{}:{}", self.user, self.password));
        let mut value = HeaderValue::try_from(format!("Basic {encoded}")).ok()?;
        value.set_sensitive(true);
        Some(value)
    }
}

impl fmt::Debug for BasicAuth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BasicAuth").field("user", &self.user).finish_non_exhaustive()
    }
}

/// An HTTP or SOCKS proxy. It has its own reach, as a public page may be read through a local proxy.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub(super) url: Url,
    pub(super) reach: Reach,
}

impl Proxy {
    /// `reach` is that of the person who named the proxy.
    pub fn parse(address: &str, reach: Reach) -> Result<Self, FetchError> {
        let url = Url::parse(address.trim()).map_err(|_| FetchError::BadProxy)?;
        let supported = matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h");
        if supported && url.has_host() {
            Ok(Self { url, reach })
        } else {
            Err(FetchError::BadProxy)
        }
    }

    pub(super) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    /// `socks5h` is how people ask that names not be looked up on their own machine.
    pub(super) fn keeps_names_private(&self) -> bool {
        self.url.scheme() == "socks5h"
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy").field("host", &self.host()).finish_non_exhaustive()
    }
}
