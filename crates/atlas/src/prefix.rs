//! IPv4 prefixes. A `Prefix` is always valid: at most 32 bits long, with no host bits set.

use std::{fmt, net::Ipv4Addr, str::FromStr};

/// An aligned block of IPv4 addresses, such as `192.0.2.0/24`. Ordered by address, then length.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Prefix {
    first: u32,
    length: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PrefixError {
    #[error("A range is an IPv4 address, a slash and a length, such as 192.0.2.0/24.")]
    Malformed,
    #[error("A range's length runs from 0 to 32.")]
    TooLong,
    #[error("That address is not the start of its range, which is {0}.")]
    HostBitsSet(Prefix),
}

impl Prefix {
    /// The whole Internet.
    pub const ALL: Self = Self { first: 0, length: 0 };

    /// The prefix that starts exactly at `address`.
    pub fn new(address: Ipv4Addr, length: u8) -> Result<Self, PrefixError> {
        if length > 32 {
            return Err(PrefixError::TooLong);
        }
        let prefix = Self::containing(address, length);
        if prefix.address() == address { Ok(prefix) } else { Err(PrefixError::HostBitsSet(prefix)) }
    }

    /// The prefix of `length` bits (32, if more) that holds `address`.
    pub const fn containing(address: Ipv4Addr, length: u8) -> Self {
        let length = if length > 32 { 32 } else { length };
        Self { first: address.to_bits() & !host_mask(length), length }
    }

    pub const fn address(self) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.first)
    }

    pub const fn length(self) -> u8 {
        self.length
    }

    pub const fn first(self) -> u32 {
        self.first
    }

    pub const fn last(self) -> u32 {
        self.first | host_mask(self.length)
    }

    /// How many addresses it holds.
    pub const fn size(self) -> u64 {
        1 << (32 - self.length)
    }

    pub const fn contains(self, address: Ipv4Addr) -> bool {
        address.to_bits() & !host_mask(self.length) == self.first
    }

    /// Whether all of `other` lies inside.
    pub const fn covers(self, other: Self) -> bool {
        self.length <= other.length && self.contains(other.address())
    }

    pub const fn overlaps(self, other: Self) -> bool {
        self.covers(other) || other.covers(self)
    }

    /// Its parts of `length` bits in address order, or itself if it is that long already.
    pub fn split(self, length: u8) -> impl Iterator<Item = Self> {
        let length = length.clamp(self.length, 32);
        (0..1u64 << (length - self.length))
            .map(move |part| Self { first: self.first | (part << (32 - length)) as u32, length })
    }

    /// The fewest prefixes that hold exactly the addresses `first..=last`, in address order.
    pub fn spanning(first: u32, last: u32) -> impl Iterator<Item = Self> {
        let (mut next, end) = (u64::from(first), u64::from(last) + 1);
        std::iter::from_fn(move || {
            let host_bits = end.checked_sub(next)?.checked_ilog2()?.min(next.trailing_zeros());
            let prefix = Self { first: next as u32, length: 32 - host_bits as u8 };
            next += prefix.size();
            Some(prefix)
        })
    }
}

const fn host_mask(length: u8) -> u32 {
    (u32::MAX as u64 >> length) as u32
}

impl From<Ipv4Addr> for Prefix {
    fn from(address: Ipv4Addr) -> Self {
        Self::containing(address, 32)
    }
}

impl FromStr for Prefix {
    type Err = PrefixError;

    fn from_str(text: &str) -> Result<Self, PrefixError> {
        let (address, length) = text.split_once('/').ok_or(PrefixError::Malformed)?;
        let address = address.parse().map_err(|_| PrefixError::Malformed)?;
        if length.is_empty() || !length.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(PrefixError::Malformed);
        }
        Self::new(address, length.parse().map_err(|_| PrefixError::TooLong)?)
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(), self.length)
    }
}

impl fmt::Debug for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::serde_as_text!(Prefix);
