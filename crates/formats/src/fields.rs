//! The values that many formats hold: addresses, hosts, times and counts.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use crate::Sighting;

/// The host of a URL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Host {
    Name(String),
    Address(IpAddr),
}

impl Host {
    /// `None` unless the URL is `http` or `https`, or a WebSocket.
    pub fn of_url(url: &str) -> Option<Self> {
        let url = url::Url::parse(url).ok()?;
        matches!(url.scheme(), "http" | "https" | "ws" | "wss").then_some(())?;
        Some(match url.host()? {
            url::Host::Domain(name) => Self::Name(name.into()),
            url::Host::Ipv4(address) => Self::Address(address.into()),
            url::Host::Ipv6(address) => Self::Address(address.into()),
        })
    }

    pub fn sighting(&self) -> Sighting<'_> {
        match self {
            Self::Name(name) => Sighting { name: Some(name), ..Sighting::default() },
            Self::Address(address) => Sighting { address: Some(*address), ..Sighting::default() },
        }
    }

    /// An address, a URL or a name with a dot in it.
    pub(crate) fn of_text(text: &str) -> Option<Self> {
        match address(text) {
            Some(address) => Some(Self::Address(address)),
            None if text.contains("://") => Self::of_url(text),
            None => is_dotted_name(text).then(|| Self::Name(text.into())),
        }
    }
}

pub(crate) fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.*".contains(c);
    let last_label = text.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    text.chars().all(is_allowed) && last_label.chars().any(char::is_alphabetic)
}

pub(crate) fn is_dotted_name(text: &str) -> bool {
    is_name(text) && (text.trim_matches('.').contains('.') || text == "localhost")
}

/// With or without a port, brackets or an IPv6 zone.
pub(crate) fn address(text: &str) -> Option<IpAddr> {
    let bare = || text.trim_matches(['[', ']']).split('%').next()?.parse().ok();
    let with_port = || text.parse::<SocketAddr>().ok().map(|socket| socket.ip());
    text.parse().ok().or_else(with_port).or_else(bare).map(|address| address.to_canonical())
}

/// The address that a name under `in-addr.arpa` stands for, classless delegations included.
pub(crate) fn reversed_address(name: &str) -> Option<IpAddr> {
    let name = name.to_ascii_lowercase();
    let labels = name.trim_end_matches('.').strip_suffix(".in-addr.arpa")?.rsplit('.');
    let octets: Vec<u8> = labels.filter_map(|label| label.parse().ok()).collect();
    Some(Ipv4Addr::from(<[u8; 4]>::try_from(octets).ok()?).into())
}

/// ISO 8601, in UTC unless it says otherwise, or seconds or milliseconds since 1970.
pub(crate) fn time_ms(text: &str) -> Option<i64> {
    if let Ok(number) = text.parse::<f64>() {
        let millis = if number < 1e11 { number * 1e3 } else { number };
        return (1e11..1e13).contains(&millis).then_some(millis as i64);
    }
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(in_utc).map(Timestamp::as_millisecond)
}

/// A whole number, as a spreadsheet in any country writes it: `1,234`, `1.234`, `1 234,00`, `1.2E+3`.
pub(crate) fn count(text: &str) -> Option<u64> {
    if text.contains(['e', 'E']) {
        let number = text.replace(',', ".").parse::<f64>().ok()?;
        return (number >= 0.0 && number.fract() == 0.0).then_some(number as u64);
    }
    let whole = match text.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => text,
    };
    let mut groups = whole.split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
    let first = groups.next()?.parse().ok()?;
    groups.try_fold(first, |number: u64, group| {
        let digits = group.parse().ok().filter(|_| group.len() == 3)?;
        number.checked_mul(1000)?.checked_add(digits)
    })
}

/// One sighting for each name at an address. The hits go with the first, so they count once.
pub(crate) fn at_one_address<'a>(
    names: impl IntoIterator<Item = &'a str>,
    place: Sighting<'a>,
) -> impl Iterator<Item = Sighting<'a>> {
    let mut names = names.into_iter();
    let first = Sighting { name: names.next(), ..place };
    [first].into_iter().chain(names.map(move |name| Sighting {
        name: Some(name),
        hits: 0,
        ..place
    }))
}

/// An export also lists streets, which have an address and hits but are not hosts.
pub(crate) fn is_way(kind: &str) -> bool {
    matches!(kind, "street" | "intersection")
}
