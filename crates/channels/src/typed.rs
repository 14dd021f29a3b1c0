//! Splits an Apprise-style URL. These are not real URLs: a token may stand for the host, `#` starts
//! a room's name, and a `+` in the query is a plus.

use percent_encoding::percent_decode_str;
use url::Url;

pub(crate) struct Typed<'a> {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    /// With its port, if it has one.
    pub host: &'a str,
    pub raw_path: &'a str,
    pub segments: Vec<String>,
    pub query: Vec<(String, String)>,
}

pub(crate) fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl<'a> Typed<'a> {
    pub fn split(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, raw_path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let given = |text: &str| Some(decode(text)).filter(|text| !text.is_empty());
        let pair = |pair: &str| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            Some((given(name)?, decode(value)))
        };
        Some(Self {
            scheme: scheme.to_lowercase(),
            user: given(user),
            password: given(password),
            host,
            raw_path,
            segments: raw_path.split('/').filter_map(given).collect(),
            query: query.split('&').filter_map(pair).collect(),
        })
    }

    pub fn option(&self, name: &str) -> Option<String> {
        let found = self
            .query
            .iter()
            .find(|(key, value)| key.eq_ignore_ascii_case(name) && !value.is_empty());
        found.map(|(_, value)| value.clone())
    }

    /// `listed`, and those in `?to=`.
    pub fn recipients(&self, listed: &[String]) -> Vec<String> {
        let all = listed.iter().cloned().chain(self.option("to")).collect::<Vec<_>>().join(",");
        all.split(',').map(str::trim).filter(|one| !one.is_empty()).map(Into::into).collect()
    }

    pub fn is_secure(&self) -> bool {
        self.scheme.ends_with('s')
    }

    pub fn accepts_any_certificate(&self) -> bool {
        self.option("verify")
            .is_some_and(|verify| matches!(&*verify.to_lowercase(), "no" | "false" | "0"))
    }

    /// The HTTP address of its host, with this path.
    pub fn at<'s>(&self, path: impl IntoIterator<Item = &'s str>) -> Option<Url> {
        address(if self.is_secure() { "https" } else { "http" }, self.host, path)
    }
}

pub(crate) fn address<'s>(
    scheme: &str,
    host: &str,
    path: impl IntoIterator<Item = &'s str>,
) -> Option<Url> {
    let mut url = net::parse_page_address(&format!("{scheme}://{host}")).ok()?;
    url.path_segments_mut().ok()?.pop_if_empty().extend(path);
    Some(url)
}
