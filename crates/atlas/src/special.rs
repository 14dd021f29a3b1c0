//! Special-purpose address space (after IANA's registries), and what kind of address any one is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::Prefix;
use AddressClass::{LinkLocal, Loopback, NeverDial, Private, Public};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AddressClass {
    /// Reachable across the Internet.
    Public,
    /// Means something only inside one site: private, shared, benchmarking and documentation space.
    Private,
    Loopback,
    /// Valid on one link only. Cloud metadata services live here.
    LinkLocal,
    /// Names no single host: unspecified, multicast, broadcast and reserved space.
    NeverDial,
}

impl AddressClass {
    pub fn is_public(self) -> bool {
        self == Public
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SpecialRange {
    pub prefix: Prefix,
    pub name: &'static str,
    pub rfc: u16,
    pub class: AddressClass,
}

const fn range(
    [a, b, c]: [u8; 3],
    length: u8,
    name: &'static str,
    rfc: u16,
    class: AddressClass,
) -> SpecialRange {
    SpecialRange { prefix: Prefix::containing(Ipv4Addr::new(a, b, c, 0), length), name, rfc, class }
}

/// All IPv4 space that is not public, in address order and without overlaps.
pub const RANGES: [SpecialRange; 15] = [
    range([0, 0, 0], 8, "This network", 791, NeverDial),
    range([10, 0, 0], 8, "Private use", 1918, Private),
    range([100, 64, 0], 10, "Shared address space", 6598, Private),
    range([127, 0, 0], 8, "Loopback", 1122, Loopback),
    range([169, 254, 0], 16, "Link-local", 3927, LinkLocal),
    range([172, 16, 0], 12, "Private use", 1918, Private),
    range([192, 0, 0], 24, "IETF protocol assignments", 6890, NeverDial),
    range([192, 0, 2], 24, "Documentation", 5737, Private),
    range([192, 88, 99], 24, "Former 6to4 relays", 7526, NeverDial),
    range([192, 168, 0], 16, "Private use", 1918, Private),
    range([198, 18, 0], 15, "Benchmarking", 2544, Private),
    range([198, 51, 100], 24, "Documentation", 5737, Private),
    range([203, 0, 113], 24, "Documentation", 5737, Private),
    range([224, 0, 0], 4, "Multicast", 5771, NeverDial),
    range([240, 0, 0], 4, "Reserved", 1112, NeverDial),
];

/// The special-purpose range that holds `address`, if any.
pub fn range_of(address: Ipv4Addr) -> Option<&'static SpecialRange> {
    RANGES.iter().find(|range| range.prefix.contains(address))
}

/// An IPv6 address that wraps an IPv4 one is judged by the address inside.
pub fn classify(address: IpAddr) -> AddressClass {
    match address {
        IpAddr::V4(address) => range_of(address).map_or(Public, |range| range.class),
        IpAddr::V6(address) => match embedded_ipv4(address) {
            Some(inner) => classify(inner.into()),
            None => classify_native(address),
        },
    }
}

/// The IPv4 address inside an IPv4-mapped (RFC 4291), NAT64 (RFC 6052) or 6to4 (RFC 3056) address.
pub fn embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some((u32::from(high) << 16 | u32::from(low)).into()),
        _ => None,
    }
}

fn classify_native(address: Ipv6Addr) -> AddressClass {
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Loopback,
        [0xfe80..=0xfebf, ..] => LinkLocal,
        // Unique local, the former site-local space, documentation and benchmarking.
        [0xfc00..=0xfdff | 0xfec0..=0xfeff, ..]
        | [0x2001, 0xdb8, ..]
        | [0x3fff, 0..=0xfff, ..]
        | [0x2001, 2, 0, ..] => Private,
        // IETF protocol assignments, among them Teredo, which hides where it leads.
        [0x2001, 0..=0x1ff, ..] => NeverDial,
        [0x2000..=0x3fff, ..] => Public,
        // Multicast, unspecified, unassigned, and site-chosen NAT64 layouts that cannot be read.
        _ => NeverDial,
    }
}
