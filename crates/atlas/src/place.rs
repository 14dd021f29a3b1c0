//! What can be pointed at on the map, and the text that names it in links and replies.

use std::{fmt, net::Ipv4Addr, str::FromStr};

use crate::{Prefix, PrefixError};

/// The longest name that DNS allows.
const HOST_LIMIT_BYTES: usize = 253;

/// Where a host stands. As text: `192.0.2.1` or `dock:example.org`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Lot(Ipv4Addr),
    /// A host with no IPv4 address waits in the dock, under its name or its IPv6 address.
    Dock(String),
}

/// As text: a place, `192.0.2.0/24` or `AS64496`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Selection {
    Place(Place),
    Prefix(Prefix),
    /// A network, by its AS number.
    Network(u32),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SelectionError {
    #[error("That is not an IPv4 address, a range or an AS number.")]
    Unrecognised,
    #[error("That is not a host name.")]
    BadHost,
    #[error(transparent)]
    Prefix(#[from] PrefixError),
}

impl FromStr for Place {
    type Err = SelectionError;

    fn from_str(text: &str) -> Result<Self, SelectionError> {
        let Some(host) = text.strip_prefix("dock:") else {
            return text.parse().map(Self::Lot).map_err(|_| SelectionError::Unrecognised);
        };
        let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-._:[]".contains(&byte);
        if (1..=HOST_LIMIT_BYTES).contains(&host.len()) && host.bytes().all(allowed) {
            Ok(Self::Dock(host.to_ascii_lowercase()))
        } else {
            Err(SelectionError::BadHost)
        }
    }
}

impl FromStr for Selection {
    type Err = SelectionError;

    fn from_str(text: &str) -> Result<Self, SelectionError> {
        match text.split_at_checked(2) {
            Some((start, number)) if start.eq_ignore_ascii_case("AS") => {
                number.parse().map(Self::Network).map_err(|_| SelectionError::Unrecognised)
            }
            _ if text.contains('/') => Ok(Self::Prefix(text.parse()?)),
            _ => text.parse().map(Self::Place),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lot(address) => address.fmt(f),
            Self::Dock(host) => write!(f, "dock:{host}"),
        }
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Place(place) => place.fmt(f),
            Self::Prefix(prefix) => prefix.fmt(f),
            Self::Network(asn) => write!(f, "AS{asn}"),
        }
    }
}

impl From<Place> for Selection {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl From<Ipv4Addr> for Selection {
    fn from(address: Ipv4Addr) -> Self {
        Self::Place(Place::Lot(address))
    }
}

crate::serde_as_text!(Place);
crate::serde_as_text!(Selection);
