//! Writes the address of a link or image in one form, without its tracking, session, signature and
//! cache-busting parts.

use std::fmt::Write;

use model::rules::NoiseKind;
use url::{Position, Url};

use super::Sieve;

/// What relative addresses are relative to.
#[derive(Clone)]
pub(crate) struct Base {
    url: Url,
    /// The page's scheme and host, which are left off its own addresses.
    origin: String,
    /// Whether `url` has that origin too.
    is_local: bool,
}

impl Base {
    pub fn new(url: &Url) -> Self {
        Self { url: url.clone(), origin: url[..Position::BeforePath].to_owned(), is_local: true }
    }

    /// The base that `<base href>` sets.
    pub fn moved_to(&self, href: Option<&str>) -> Self {
        let url = href.and_then(|href| self.url.join(href).ok()).unwrap_or(self.url.clone());
        let is_local = url[..Position::BeforePath] == self.origin;
        Self { url, origin: self.origin.clone(), is_local }
    }

    /// Writes nothing for an address that leads nowhere else, such as `#top` or a script.
    pub fn write_address(&self, address: &str, out: &mut String, sieve: &mut Sieve) {
        let address = address.trim_ascii();
        if address.is_empty() || (address.starts_with('#') && !address[1..].starts_with(['/', '!']))
        {
            return;
        }
        if let Some(data) = address.strip_prefix("data:") {
            let _ = write!(out, "data:{}", &blake3::hash(data.as_bytes()).to_hex()[..12]);
        } else if let Some((_, scrambled)) = address.split_once('#')
            && address.contains("/cdn-cgi/l/email-protection")
        {
            let plain = unscramble_email(scrambled).unwrap_or_default();
            let _ = write!(out, "mailto:{}", plain.replace(char::is_whitespace, "%20"));
        } else if address.starts_with("mailto:") {
            // Some sites hide an address by escaping different characters at each load.
            let plain = regex!("(?i-u)%(2[de]|[3-7][0-9a-f])").replace_all(
                address,
                |escape: &regex::Captures| {
                    u8::from_str_radix(&escape[1], 16)
                        .map_or(String::new(), |byte| char::from(byte).to_string())
                },
            );
            out.push_str(&plain.replace(char::is_whitespace, "%20"));
        } else if let Some((folder, rest)) = self.resolve_simply(address) {
            out.push_str(folder);
            write_clean(rest, out, sieve);
        } else if let Ok(url) = self.url.join(address)
            && !matches!(url.scheme(), "javascript" | "about" | "blob")
        {
            write_clean(self.without_origin(&url.as_str().replace(' ', "%20")), out, sieve);
        }
    }

    fn without_origin<'a>(&self, url: &'a str) -> &'a str {
        url.strip_prefix(&self.origin).filter(|path| path.starts_with('/')).unwrap_or(url)
    }

    /// Resolves the usual addresses to what the URL parser would give, at a tenth of its cost.
    fn resolve_simply<'a>(&'a self, address: &'a str) -> Option<(&'a str, &'a str)> {
        let is_plain = |byte: u8| {
            byte.is_ascii_alphanumeric()
                || matches!(byte, b'#'..=b'&' | b'+'..=b'/' | b':' | b';' | b'=' | b'?' | b'_' | b'~')
        };
        if !address.bytes().fold(true, |plain, byte| plain & is_plain(byte)) {
            return None;
        }
        let has_dot_segment = |path: &str| path.as_bytes().windows(2).any(|pair| pair == b"/.");
        if let Some(rest) = address.strip_prefix("https://").or(address.strip_prefix("http://")) {
            let (host, _) = rest.split_once('/')?;
            let is_usual = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b':');
            let is_normal =
                host.bytes().all(is_usual) && !host.ends_with(":80") && !host.ends_with(":443");
            return (is_normal && !has_dot_segment(rest))
                .then(|| ("", self.without_origin(address)));
        }
        if !self.is_local || address.contains(':') || address.starts_with("//") {
            return None;
        }
        if address.starts_with('/') {
            return (!has_dot_segment(address)).then_some(("", address));
        }
        let (path, mut rest) = (self.url.path(), address);
        let mut folder = &path[..path.rfind('/')?];
        while let Some(inner) = rest.strip_prefix("../") {
            (folder, rest) = (&folder[..folder.rfind('/').unwrap_or(0)], inner);
        }
        let is_name = rest.starts_with(|first: char| first.is_ascii_alphanumeric());
        (is_name && !has_dot_segment(rest)).then(|| (&path[..=folder.len()], rest))
    }
}

/// Copies an address without its noise.
pub(super) fn write_clean(address: &str, out: &mut String, sieve: &mut Sieve) {
    if memchr::memchr3(b'?', b';', b'(', address.as_bytes()).is_none() && !address.contains('=') {
        return out.push_str(address);
    }
    let (address, fragment) = address.split_once('#').unwrap_or((address, ""));
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    let session =
        regex!(r"(?i-u);(?:jsessionid|phpsessid|sessionid|sid)=[\w.!:-]*|/\((?:[a-z]\(\w+\))+\)");
    match session.find(path).filter(|part| sieve.set_aside(NoiseKind::AddressPart, part.as_str())) {
        Some(part) => out.extend([&path[..part.start()], &path[part.end()..]]),
        None => out.push_str(path),
    }
    let context = Context {
        is_signed: regex!(r"(?i-u)(?:^|&)(?:[\w-]*signature|sig|hmac|token|md5|hdnts|oh)=").is_match(query),
        is_asset: regex!(r"(?i-u)\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js)$").is_match(path),
        is_file: regex!(r"(?i-u)\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js|pdf|docx?|xlsx?|csv|zip|mp[34]|ics|txt)$")
            .is_match(path),
    };
    let mut separator = '?';
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        if !(context.is_noise(parameter) && sieve.set_aside(NoiseKind::AddressPart, parameter)) {
            out.push(std::mem::replace(&mut separator, '&'));
            out.push_str(parameter);
        }
    }
    let is_tracking = fragment.contains('=') && context.is_noise(fragment);
    if !(fragment.is_empty() || is_tracking && sieve.set_aside(NoiseKind::AddressPart, fragment)) {
        out.extend(["#", fragment]);
    }
}

/// What the rest of an address says about a parameter whose name alone leaves doubt.
struct Context {
    is_signed: bool,
    is_asset: bool,
    is_file: bool,
}

impl Context {
    fn is_noise(&self, parameter: &str) -> bool {
        let Some((name, value)) = parameter.split_once('=') else {
            return self.is_file
                && (is_timestamp(parameter) || (self.is_asset && is_random(parameter)));
        };
        let always = regex!(
            "(?i-u)^(?:(?:utm|mtm|pk|hsa|pd_rd|pf_rd|mc|oly|vero|_hs|_ga|_nc|at|ns|wt)[_.][\\w.]+|\
             x-(?:amz|goog)-[\\w-]+|[a-z]*clid|msclkid|[gw]braid|gad_source|_ga|_gl|_hsenc|_hsmi|__hs[a-z]+|\
             igshid|igsh|mkt_tok|srsltid|spm|scm|xtor|trk|trackingid|tracking_id|click_?id|ref_src|ref_|\
             cmpid|icid|ncid|_openstat|impression_?id|request_?id|\
             phpsessid|jsessionid|aspsessionid\\w*|sessid|cfid|cftoken|oscsid|zenid|\
             _?(?:csrf|xsrf)[\\w-]*|authenticity_token|_token|_?(?:wp)?nonce|sesskey|form_?key|formhash|\
             _|_t|_ts|_dc|_cb|cache_?bust(?:er)?|cache-bust(?:er)?|no_?cache|bust|rnd|rand|\
             signature|hmac|hdnts|awsaccesskeyid|key-pair-id)$"
        );
        if always.is_match(name) {
            return true;
        }
        match &*name.to_ascii_lowercase() {
            "sid" | "session" | "sessionid" | "session_id" | "sess" | "token" | "access_token"
            | "auth" | "sig" | "si" | "state" => is_random(value),
            "s" => value.len() == 32 && value.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "expires" | "expiry" | "exp" | "e" | "se" | "st" | "sv" | "skt" | "ske" | "policy"
            | "md5" | "oh" | "oe" => self.is_signed,
            "cb" | "cache" | "random" => is_random(value) || value.parse::<f64>().is_ok(),
            "t" | "ts" | "timestamp" | "qid" => {
                is_timestamp(value) || (self.is_asset && is_random(value))
            }
            // `?v=1.3` on a download is a new release, and `watch?v=…` is another video.
            "v" | "ver" | "version" | "rev" | "r" | "time" | "hash" | "h" | "itok" | "build" => {
                // Sixteen digits may as well be an id.
                ((self.is_file || value.len() <= 13) && is_timestamp(value))
                    || (self.is_asset && is_random(value))
            }
            _ => false,
        }
    }
}

/// Unix time in seconds, milliseconds or microseconds, or a date and time run together.
fn is_timestamp(value: &str) -> bool {
    regex!(r"(?-u)^(?:[12]\d{9}(?:\d{3}|\d{6}|\.\d+)?|20\d{10}(?:\d\d)?)$").is_match(value)
}

fn is_random(value: &str) -> bool {
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    let has_letter = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    value.len() >= 16 || (has_digit && value.len() >= if has_letter { 6 } else { 9 })
}

/// Undoes Cloudflare's scrambling: hexadecimal bytes, each XORed with the first.
pub(crate) fn unscramble_email(hex: &str) -> Option<String> {
    let byte_at = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    let key = byte_at(0)?;
    let bytes = (2..hex.len()).step_by(2).map(|at| Some(byte_at(at)? ^ key));
    String::from_utf8(bytes.collect::<Option<_>>()?).ok()
}
