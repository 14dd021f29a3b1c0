//! What someone meant by the text they typed into **Go to**.

use std::net::{IpAddr, Ipv4Addr};

use atlas::{Prefix, PrefixError, Selection};
use url::Host;

use crate::HostName;

const LONGEST_BYTES: usize = 2000;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Typed {
    /// An IPv4 address, a range or an AS number.
    Exact(Selection),
    /// An IPv6 address, or a name with a dot in it, perhaps out of a URL.
    Host(String),
    /// Part of a network's or a host's name.
    Words(String),
}

impl Typed {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.is_empty() {
            return Err("Type an address, a range, a network or a name.".into());
        }
        if text.len() > LONGEST_BYTES {
            return Err("That is too long to be an address or a name.".into());
        }
        let packed = text.replace(' ', "");
        if packed.bytes().all(|byte| byte.is_ascii_digit() || b"./-*".contains(&byte)) {
            return numeric(&packed).map(Self::Exact);
        }
        if let Ok(network @ Selection::Network(_)) = packed.parse() {
            return Ok(Self::Exact(network));
        }
        let url = match net::parse_page_address(text) {
            Ok(url) => url,
            Err(error) if text.contains("://") => return Err(error.to_string()),
            Err(_) => return Ok(Self::Words(text.into())),
        };
        Ok(match url.host() {
            Some(Host::Ipv4(address)) => Self::Exact(address.into()),
            Some(Host::Ipv6(address)) => match address.to_canonical() {
                IpAddr::V4(address) => Self::Exact(address.into()),
                IpAddr::V6(address) => Self::Host(address.to_string()),
            },
            Some(Host::Domain(name)) if name == "localhost" || text.contains(['.', ':']) => {
                Self::Host(HostName::parse(name).map_or(name.into(), |name| name.as_str().into()))
            }
            _ => Self::Words(text.into()),
        })
    }
}

/// `8.8.8.8`, `8.8.8.0/24`, `8.8.8.0-8.8.9.255`, the start of an address, or an AS number.
fn numeric(text: &str) -> Result<Selection, String> {
    let malformed =
        || "An IPv4 address is four numbers from 0 to 255, such as 192.0.2.1.".to_owned();
    let range = if let Some((start, length)) = text.split_once('/') {
        let start = leading_octets(start).ok_or_else(malformed)?.address();
        match format!("{start}/{length}").parse() {
            Ok(range) | Err(PrefixError::HostBitsSet(range)) => range,
            Err(error) => return Err(error.to_string()),
        }
    } else if let Some((first, last)) = text.split_once('-') {
        let (first, last) =
            leading_octets(first).zip(leading_octets(last)).ok_or_else(malformed)?;
        Prefix::containing(first.address(), (first.first() ^ last.last()).leading_zeros() as u8)
    } else if let Some(range) = leading_octets(text) {
        range
    } else {
        return text.parse().map(Selection::Network).map_err(|_| malformed());
    };
    Ok(if range.length() == 32 { range.address().into() } else { Selection::Prefix(range) })
}

/// `10`, `10.1.` and `10.1.*.*` each stand for all addresses that start so.
fn leading_octets(text: &str) -> Option<Prefix> {
    let (mut octets, mut length) = ([0; 4], 0);
    for (index, part) in text.trim_end_matches(['.', '*']).split('.').enumerate() {
        *octets.get_mut(index)? = part.parse().ok()?;
        length += 8;
    }
    Some(Prefix::containing(Ipv4Addr::from(octets), length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_ranges_and_numbers_are_exact() {
        for (typed, expected) in [
            (" 192.0.2.1 ", "192.0.2.1"),
            ("192.0.2.1:8080", "192.0.2.1"),
            ("http://192.0.2.1/x", "192.0.2.1"),
            ("192.0.2.1/32", "192.0.2.1"),
            ("192.0.2.77/24", "192.0.2.0/24"),
            ("10/8", "10.0.0.0/8"),
            ("10.1.", "10.1.0.0/16"),
            ("10.1.*.*", "10.1.0.0/16"),
            ("10.0.0.0 - 10.0.1.255", "10.0.0.0/23"),
            ("as 64496", "AS64496"),
            ("64496", "AS64496"),
        ] {
            assert_eq!(Typed::parse(typed), Ok(Typed::Exact(expected.parse().unwrap())), "{typed}");
        }
    }

    #[test]
    fn names_are_told_from_words() {
        let host = |name: &str| Ok(Typed::Host(name.into()));
        assert_eq!(Typed::parse("https://Example.org./a?b"), host("example.org"));
        assert_eq!(Typed::parse("bücher.example"), host("xn--bcher-kva.example"));
        assert_eq!(Typed::parse("2001:DB8:0::1"), host("2001:db8::1"));
        assert_eq!(Typed::parse("Example Net"), Ok(Typed::Words("Example Net".into())));
    }

    #[test]
    fn mistakes_are_explained() {
        for (typed, part) in
            [("300.1.1.1", "0 to 255"), ("10.0.0.0/40", "0 to 32"), ("ftp://x", "ftp")]
        {
            assert!(Typed::parse(typed).unwrap_err().contains(part), "{typed}");
        }
    }
}
