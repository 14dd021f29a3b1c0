//! What every source reports, and the lot at which a report is filed.

use std::net::{IpAddr, Ipv4Addr};

use atlas::{Place, classify};
use model::Timestamp;
use store::{Bind, Column, Row, Value};

/// A name that DNS can carry: ASCII, lower case, with no final dot, and not an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostName(String);

impl HostName {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_suffix('.').unwrap_or(text);
        let name = match text.is_ascii() {
            true => text.to_ascii_lowercase(),
            false => url::Host::parse(text).ok()?.to_string(),
        };
        let ends_in_number = name.rsplit('.').next()?.bytes().all(|byte| byte.is_ascii_digit());
        (net::is_host_name(&name) && name.len() <= 253 && !ends_in_number).then_some(Self(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A sighting of a name, an address or both. One with neither is ignored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    pub name: Option<HostName>,
    pub address: Option<IpAddr>,
    /// Visits by people or requests in a log, added to those known. Our own polls are never hits.
    pub hits: u32,
    pub at: Timestamp,
}

/// Where a host with these addresses stands: at the lowest IPv4 one, or else in the dock.
pub fn standing(host: &str, addresses: &[IpAddr]) -> Place {
    let lots = addresses.iter().filter_map(|address| match address.to_canonical() {
        IpAddr::V4(address) => Some(address),
        IpAddr::V6(_) => None,
    });
    lots.min().map_or_else(|| Place::Dock(dock_name(host)), Place::Lot)
}

/// A name or IPv6 address in the one spelling under which it is stored.
pub(crate) fn dock_name(host: &str) -> String {
    match net::literal_address(host) {
        Some(address) => address.to_string(),
        None => host.trim_end_matches('.').to_ascii_lowercase(),
    }
}

/// A place as a number. Docked hosts come after all addresses, so the same tables hold both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Lot(pub i64);

impl Lot {
    pub const FIRST_IN_DOCK: Self = Self(1 << 32);

    pub fn in_dock(host: &str) -> Self {
        let hash = blake3::hash(host.as_bytes());
        let bits = hash.as_bytes()[..8].iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
        Self(Self::FIRST_IN_DOCK.0 + (bits >> 2) as i64)
    }

    pub fn address(self) -> Option<Ipv4Addr> {
        u32::try_from(self.0).ok().map(Ipv4Addr::from_bits)
    }

    /// `host` is what the lot is called if it is in the dock.
    pub fn place(self, host: &str) -> Place {
        self.address().map_or_else(|| Place::Dock(host.into()), Place::Lot)
    }

    /// The start of the cell that holds this lot's cell of `length`.
    pub fn parent(self, length: u8) -> Self {
        Self(self.0 - self.0 % parent_size(length))
    }
}

/// Each level of cells is four bits shorter than the one below.
pub(crate) fn parent_size(length: u8) -> i64 {
    1 << (36 - length)
}

impl From<Ipv4Addr> for Lot {
    fn from(address: Ipv4Addr) -> Self {
        Self(address.to_bits().into())
    }
}

impl From<&Place> for Lot {
    fn from(place: &Place) -> Self {
        match place {
            Place::Lot(address) => (*address).into(),
            Place::Dock(host) => Self::in_dock(&dock_name(host)),
        }
    }
}

impl Bind for Lot {
    const NULL: Value = Value::Integer(None);
    fn value(&self) -> Value {
        self.0.value()
    }
}

impl Column for Lot {
    fn read(row: &Row, index: usize) -> store::Result<Option<Self>> {
        Ok(i64::read(row, index)?.map(Self))
    }
}

/// The values of `observations.exposure`.
pub(crate) mod exposure {
    pub const PRIVATE: u8 = 0;
    pub const UNPUBLISHED: u8 = 1;
    pub const PUBLISHED: u8 = 2;
}

/// An observation as it is stored, less its layer and source. Ordered as the table is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    pub lot: Lot,
    pub name: String,
    pub ipv6: String,
    pub at: Timestamp,
    pub hits: u64,
    pub exposure: u8,
}

impl Entry {
    pub fn new(observation: &Observation, publish: bool) -> Option<Self> {
        let name = observation.name.as_ref().map_or("", HostName::as_str);
        let address = observation.address.map(|address| address.to_canonical());
        let (lot, ipv6) = match address {
            Some(IpAddr::V4(address)) => (address.into(), String::new()),
            Some(address) if name.is_empty() => {
                (Lot::in_dock(&address.to_string()), address.to_string())
            }
            Some(address) => (Lot::in_dock(name), address.to_string()),
            None if name.is_empty() => return None,
            None => (Lot::in_dock(name), String::new()),
        };
        let is_public =
            address.map_or_else(|| !net::is_local_name(name), |ip| classify(ip).is_public());
        let exposure = match (is_public, publish) {
            (false, _) => exposure::PRIVATE,
            (true, false) => exposure::UNPUBLISHED,
            (true, true) => exposure::PUBLISHED,
        };
        let (at, hits) = (observation.at, observation.hits.into());
        Some(Self { lot, name: name.into(), ipv6, at, hits, exposure })
    }

    pub fn is_published(&self) -> bool {
        self.exposure == exposure::PUBLISHED
    }

    pub fn has_key_of(&self, other: &Self) -> bool {
        // Most are empty, and glibc's AVX-512 `memcmp` is slow on an empty string's dangling pointer.
        let same = |a: &str, b: &str| if a.is_empty() { b.is_empty() } else { a == b };
        self.lot == other.lot && same(&self.name, &other.name) && same(&self.ipv6, &other.ipv6)
    }

    /// The texts by which it can be found.
    pub fn search_keys(&self) -> impl Iterator<Item = &str> {
        [self.name.as_str(), self.ipv6.as_str()].into_iter().filter(|key| !key.is_empty())
    }
}
