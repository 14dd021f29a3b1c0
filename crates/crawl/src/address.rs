//! When two addresses are one page, and which are traps. Addresses here are as `Url` writes them.
//! They are only compared in a normal form: the server is always asked for what its page wrote.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;

pub const LONGEST_BYTES: usize = 2048;
const MOST_SEGMENTS: usize = 32;
const MOST_EQUAL_SEGMENTS: usize = 3;
const MOST_EQUAL_PARAMETERS: usize = 6;
const SESSION_NAMES: [&str; 7] =
    ["phpsessid", "jsessionid", "sessid", "cfid", "cftoken", "oscsid", "zenid"];
/// These also name articles and conference sessions, so they count only with a long value.
const DOUBTFUL_SESSION_NAMES: [&str; 4] = ["sid", "session", "sessionid", "session_id"];
const CLICK_NAMES: [&str; 3] = ["gclid", "fbclid", "msclkid"];

/// The scheme with the host and port, and then the path with the query.
pub fn split(url: &str) -> (&str, &str) {
    let path = url.bytes().enumerate().filter(|(_, byte)| *byte == b'/').nth(2);
    url.split_at(path.map_or(url.len(), |(at, _)| at))
}

/// The host and any port, without a leading `www.`.
pub fn site(url: &str) -> &str {
    let authority = split(url).0.rsplit('/').next().unwrap_or_default();
    authority.strip_prefix("www.").unwrap_or(authority)
}

pub fn host(url: &str) -> &str {
    let authority = split(url).0.rsplit('/').next().unwrap_or_default();
    authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |x| x.0)
}

/// Equal for addresses of the same page. It may differ between builds, so it is never stored.
pub fn key(url: &str) -> u64 {
    match url.bytes().any(|byte| matches!(byte, b'?' | b';' | b'%')) {
        true => hash(normal_form(url).as_str()),
        false => hash(url),
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Without session and tracking parts, and with its parameters sorted and not repeated.
pub fn normal_form(url: &str) -> String {
    let url = even_escapes(url);
    let (path, query) = url.split_once('?').unwrap_or((&url, ""));
    let without_session = |segment: &str| {
        let mut parts = segment.split(';');
        let first = parts.next();
        let kept = first.into_iter().chain(parts.filter(|pair| !is_noise(pair)));
        kept.collect::<Vec<_>>().join(";")
    };
    let path = path.split('/').map(without_session).collect::<Vec<_>>().join("/");
    let mut pairs: Vec<_> =
        query.split('&').filter(|pair| !pair.is_empty() && !is_noise(pair)).collect();
    pairs.sort_unstable();
    pairs.dedup();
    if pairs.is_empty() { path } else { format!("{path}?{}", pairs.join("&")) }
}

fn is_noise(pair: &str) -> bool {
    let Some((name, value)) = pair.split_once('=') else { return false };
    let name = name.to_ascii_lowercase();
    SESSION_NAMES.contains(&&*name)
        || CLICK_NAMES.contains(&&*name)
        || name.starts_with("utm_")
        || name.starts_with("aspsessionid")
        || (DOUBTFUL_SESSION_NAMES.contains(&&*name) && value.len() >= 16)
}

/// RFC 3986, section 6.2.2: unreserved characters are never escaped, and escapes are in capitals.
pub(crate) fn even_escapes(text: &str) -> String {
    let (bytes, mut even, mut at) = (text.as_bytes(), String::with_capacity(text.len()), 0);
    while let Some(&byte) = bytes.get(at) {
        let digits = text.get(at + 1..at + 3).filter(|d| byte == b'%' && !d.starts_with('+'));
        let escaped = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
        at += if escaped.is_some() { 3 } else { 1 };
        let byte = escaped.unwrap_or(byte);
        let is_plain = match escaped {
            Some(_) => byte.is_ascii_alphanumeric() || b"-._~".contains(&byte),
            None => byte.is_ascii_graphic(),
        };
        if is_plain { even.push(byte.into()) } else { even.push_str(&format!("%{byte:02X}")) }
    }
    even
}

/// A path that grows, or a parameter that is added, with every link.
pub(crate) fn is_trap(url: &str) -> bool {
    fn repeats<'a>(parts: impl Iterator<Item = &'a str> + Clone, most: usize) -> bool {
        let times = |part| parts.clone().filter(|other| *other == part).count();
        parts.clone().nth(most).is_some() && parts.clone().any(|part| times(part) > most)
    }
    let target = split(url).1;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    url.len() > LONGEST_BYTES
        || path.split('/').count() > MOST_SEGMENTS
        || repeats(path.split('/').filter(|part| !part.is_empty()), MOST_EQUAL_SEGMENTS)
        || repeats(query.split('&').filter_map(|p| p.split('=').next()), MOST_EQUAL_PARAMETERS)
}

/// Whether it names a date and nothing after it, as the pages of a calendar do.
pub(crate) fn is_dated(url: &str) -> bool {
    static DATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i-u)[/=][12]\d{3}[-/]\d\d?(?:[-/]\d\d?)?(?:/|\.html?)?(?:$|[?&])",
            r"|[?&](?:year|month|week|day|date)=-?\d|\bcal(?:endar)?\b[a-z./?=]*-?\d",
        ))
        .expect("the pattern is valid")
    });
    DATED.is_match(split(url).1)
}

/// Whether `text` starts with `pattern`, in which `*` is any text and a final `$` is the end.
pub(crate) fn starts_like(text: &str, pattern: &str) -> bool {
    let (pattern, anchored) = pattern.strip_suffix('$').map_or((pattern, false), |p| (p, true));
    let mut pieces = pattern.split('*');
    let Some(rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return !anchored || rest.is_empty() };
    let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
    rest.is_some_and(|rest| if anchored { rest.ends_with(last) } else { rest.contains(last) })
}
