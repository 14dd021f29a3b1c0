//! Cookies kept along a redirect chain, or between fetches.

use std::convert::Infallible;
use std::fmt;

use cookie_store::{Cookie, CookieStore, RawCookie};
use http::header::{COOKIE, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use url::Url;

/// RFC 6265, section 6.1, asks for room for 50 cookies a domain; a server must not grow a jar for ever.
const MOST_COOKIES: usize = 200;

/// Serialises with its session cookies: to a site, a series of checks is one long session.
#[derive(Clone, Default)]
pub struct CookieJar(CookieStore);

impl CookieJar {
    pub(super) fn keep(&mut self, from: &Url, headers: &HeaderMap) {
        let cookies = headers.get_all(SET_COOKIE).iter().filter_map(|value| {
            RawCookie::parse(String::from_utf8_lossy(value.as_bytes()).into_owned()).ok()
        });
        self.0.store_response_cookies(cookies, from);
    }

    /// Adds the cookies for `url` to any that the caller wrote as a header.
    pub(super) fn add_to(&self, headers: &mut HeaderMap, url: &Url) {
        let mut line = headers.get(COOKIE).map(|own| own.as_bytes().to_vec()).unwrap_or_default();
        for (name, value) in self.0.get_request_values(url) {
            let separator = if line.is_empty() { "" } else { "; " };
            line.extend_from_slice(format!("{separator}{name}={value}").as_bytes());
        }
        if !line.is_empty()
            && let Ok(mut value) = HeaderValue::from_bytes(&line)
        {
            value.set_sensitive(true);
            headers.insert(COOKIE, value);
        }
    }
}

impl Serialize for CookieJar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter_unexpired().take(MOST_COOKIES))
    }
}

impl<'de> Deserialize<'de> for CookieJar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cookies = Vec::<Cookie<'static>>::deserialize(deserializer)?;
        let Ok(store) =
            CookieStore::from_cookies(cookies.into_iter().map(Ok::<_, Infallible>), false);
        Ok(Self(store))
    }
}

impl fmt::Debug for CookieJar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CookieJar({} cookies)", self.0.iter_unexpired().count())
    }
}
