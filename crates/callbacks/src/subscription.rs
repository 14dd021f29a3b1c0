//! A subscription, and its line in `subs.txt`: `IP PORT URL [REQUESTER]`.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;

use net::{Reach, Url};
use watch::Confinement;

const URL_LIMIT_BYTES: usize = 8000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key {
    pub callback: SocketAddr,
    /// Exactly as it was subscribed, since that is what is sent back.
    pub url: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subscription {
    pub key: Key,
    /// Who asked, which decides what may be reached.
    pub requester: IpAddr,
}

/// What is polled. Subscribers share a page only if they may reach equally far.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Page {
    pub url: Arc<str>,
    pub confinement: Option<Confinement>,
}

pub(crate) fn web_address(text: &str) -> Option<Url> {
    // The scheme is required here, so that a slip is refused rather than guessed at.
    Url::parse(text).ok().filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.as_str().len() <= URL_LIMIT_BYTES
    })?;
    net::parse_page_address(text).ok()
}

impl Subscription {
    pub fn page(&self) -> Page {
        let confinement = match Reach::of_requester(self.requester) {
            Reach::Owner => None,
            Reach::PrivateNetwork => Some(Confinement::PrivateNetwork),
            _ => Some(Confinement::Public),
        };
        Page { url: self.key.url.clone(), confinement }
    }
}

impl fmt::Display for Subscription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Key { callback, url } = &self.key;
        write!(formatter, "{} {} ", callback.ip(), callback.port())?;
        if url.contains(|c: char| c.is_whitespace() || c.is_control()) {
            write!(formatter, "{}", serde_json::Value::from(&**url))?;
        } else {
            formatter.write_str(url)?;
        }
        write!(formatter, " {}", self.requester)
    }
}

impl FromStr for Subscription {
    type Err = &'static str;

    /// A line without a requester was written by someone on this machine.
    fn from_str(line: &str) -> Result<Self, Self::Err> {
        fn word(text: &str) -> (&str, &str) {
            let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
            (word, rest.trim_start())
        }
        let (ip, rest) = word(line.trim());
        let (port, rest) = word(rest);
        let (url, requester) = match rest.rfind('"').filter(|_| rest.starts_with('"')) {
            Some(end) => {
                (serde_json::from_str(&rest[..=end]).unwrap_or_default(), rest[end + 1..].trim())
            }
            None => (word(rest).0.to_owned(), word(rest).1),
        };
        let ip: IpAddr = ip.parse().map_err(|_| "it does not start with an IP address")?;
        let port =
            port.parse().ok().filter(|port| *port != 0).ok_or("its port is not 1 to 65535")?;
        web_address(&url).ok_or("it has no http or https address")?;
        let requester = match requester {
            "" => Ipv4Addr::LOCALHOST.into(),
            text => text.parse().map_err(|_| "what follows the page is not an IP address")?,
        };
        Ok(Self {
            key: Key { callback: SocketAddr::new(ip.to_canonical(), port), url: url.into() },
            requester,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_stays_on_its_line_and_comes_back_exactly() {
        for url in ["http://a.test/%7e?\"", "http://a.test/a b\n127.0.0.1 1 http://b.test/"] {
            let key = Key { callback: "[::1]:10001".parse().unwrap(), url: url.into() };
            let subscription = Subscription { key, requester: "192.0.2.7".parse().unwrap() };
            let line = subscription.to_string();
            assert_eq!((line.lines().count(), line.parse()), (1, Ok(subscription)));
        }
    }
}
