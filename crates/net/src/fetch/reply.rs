//! What a fetch brought back, and readings of its headers.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::header::{self, HeaderName};
use http::{HeaderMap, StatusCode};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

use super::{BasicAuth, CookieJar, FetchError, Validators};
use crate::Reach;

/// A complete reply, whatever its status.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The address that answered, after any redirects.
    pub url: Url,
    pub redirects: usize,
    /// Decompressed.
    pub body: Bytes,
    /// Of the host first asked, IPv4 first. Empty if only a proxy could look it up.
    pub addresses: Vec<IpAddr>,
    /// Whether that host was public. If so, ask for this page with [`Reach::Public`] from now on.
    pub started_public: bool,
    /// The reach for links and redirects found in this reply.
    pub onward_reach: Reach,
    /// The request's jar, if it had one, with what the servers set.
    pub cookies: Option<CookieJar>,
}

impl Reply {
    pub fn content_type(&self) -> Option<&str> {
        self.text_of(header::CONTENT_TYPE)
    }

    /// What to send next time to be told "not modified", if the server offers that.
    pub fn validators(&self) -> Option<Validators> {
        let etag = self.text_of(header::ETAG).map(String::from);
        let last_modified = self.text_of(header::LAST_MODIFIED).map(String::from);
        (etag.is_some() || last_modified.is_some()).then(|| Validators {
            etag,
            last_modified,
            redirected_to: (self.redirects > 0).then(|| self.url.to_string()),
        })
    }

    /// How long the server asks to be left alone. A date is read against the server's own clock.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.text_of(header::RETRY_AFTER)?.trim();
        if let Ok(seconds) = text.parse::<u32>() {
            return Some(Duration::from_secs(seconds.into()));
        }
        let sent = self.text_of(header::DATE).and_then(|date| httpdate::parse_http_date(date).ok());
        let until = httpdate::parse_http_date(text).ok()?;
        Some(until.duration_since(sent.unwrap_or_else(SystemTime::now)).unwrap_or_default())
    }

    /// Where this reply redirects to, if it is a redirect that was not followed.
    pub fn redirect_target(&self) -> Result<Option<Url>, FetchError> {
        redirect_target(&self.url, self.status, &self.headers)
    }

    /// The reply if its status is 2xx or 304, and otherwise an error that explains the status.
    pub fn successful(&self) -> Result<&Self, FetchError> {
        let good = self.status.is_success() || self.status == StatusCode::NOT_MODIFIED;
        if good { Ok(self) } else { Err(FetchError::Status(self.status)) }
    }

    fn text_of(&self, name: HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

pub(super) fn redirect_target(
    from: &Url,
    status: StatusCode,
    headers: &HeaderMap,
) -> Result<Option<Url>, FetchError> {
    let (301 | 302 | 303 | 307 | 308, Some(location)) =
        (status.as_u16(), headers.get(header::LOCATION))
    else {
        return Ok(None);
    };
    // Servers send raw UTF-8 and Latin-1 here; escaping the bytes gives them back what they sent.
    let location = percent_encode(location.as_bytes(), CONTROLS).to_string();
    match from.join(&location) {
        Ok(mut target) if matches!(target.scheme(), "http" | "https") => {
            BasicAuth::take_from(&mut target);
            Ok(Some(target))
        }
        _ => Err(FetchError::BadRedirect(location.chars().take(200).collect())),
    }
}
