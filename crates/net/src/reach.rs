//! Which addresses a request may be sent to. Pure decisions; the guard applies them.

use std::net::IpAddr;
use std::sync::Arc;

use atlas::{AddressClass, classify};
use ipnet::IpNet;

/// How far a request may go. None includes link-local addresses, or those that name no single host.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// Public, private and loopback addresses.
    Owner,
    /// Public addresses, and the ranges that the owner has listed. Made by [`Reach::member`].
    Member(Arc<[IpNet]>),
    /// Public and private addresses, but not this machine's loopback.
    PrivateNetwork,
    Public,
    /// One public address.
    Only(IpAddr),
}

/// Why an address may not be dialled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is a link-local address, and those are never contacted.")]
    LinkLocal(IpAddr),
    #[error("{0} is a reserved address that names no single host.")]
    NotAHost(IpAddr),
    #[error("{0} is a loopback address, the server's own machine. {PRIVATE_RULE}")]
    Loopback(IpAddr),
    #[error("{0} is a private address. {PRIVATE_RULE}")]
    Private(IpAddr),
    #[error("{0} is not the address that the request came from.")]
    NotOwnAddress(IpAddr),
    #[error("There is no address to contact.")]
    NoAddress,
}

const PRIVATE_RULE: &str = "It needs the owner's permission, and is never reached from a page \
                            that started at a public address.";

impl Reach {
    /// With no ranges this is [`Reach::Public`], so such members share requests and connections.
    pub fn member(listed: impl IntoIterator<Item = IpNet>) -> Self {
        let listed: Arc<[IpNet]> = listed.into_iter().collect();
        if listed.is_empty() { Self::Public } else { Self::Member(listed) }
    }

    /// For someone known only by the address they connect from: nowhere more private than that.
    pub fn of_requester(requester: IpAddr) -> Self {
        match classify(requester) {
            AddressClass::Loopback => Self::Owner,
            AddressClass::Private => Self::PrivateNetwork,
            _ => Self::Public,
        }
    }

    /// Where such a requester may ask to be called back: from the Internet, only at their own address.
    pub fn of_callback(requester: IpAddr) -> Self {
        match Self::of_requester(requester) {
            Self::Public => Self::Only(requester.to_canonical()),
            wider => wider,
        }
    }

    pub fn check(&self, address: IpAddr) -> Result<(), Refusal> {
        let address = address.to_canonical();
        match (classify(address), self) {
            (AddressClass::LinkLocal, _) => Err(Refusal::LinkLocal(address)),
            (AddressClass::NeverDial, _) => Err(Refusal::NotAHost(address)),
            (_, Self::Only(own)) if *own != address => Err(Refusal::NotOwnAddress(address)),
            (AddressClass::Public, _)
            | (_, Self::Owner)
            | (AddressClass::Private, Self::PrivateNetwork) => Ok(()),
            (_, Self::Member(listed)) if listed.iter().any(|range| range.contains(&address)) => {
                Ok(())
            }
            (AddressClass::Loopback, _) => Err(Refusal::Loopback(address)),
            (AddressClass::Private, _) => Err(Refusal::Private(address)),
        }
    }

    /// The reach for a host with these addresses, and for all that follows from it.
    ///
    /// One public address makes the host public: otherwise whoever runs its DNS could list a private
    /// address beside it, and choose which is dialled.
    pub fn continuing_from(&self, addresses: &[IpAddr]) -> Result<Self, Refusal> {
        let allowed = || addresses.iter().filter(|address| self.check(**address).is_ok());
        if allowed().next().is_none() {
            let refusal = addresses.first().and_then(|address| self.check(*address).err());
            return Err(refusal.unwrap_or(Refusal::NoAddress));
        }
        let is_public = allowed().any(|address| classify(*address).is_public());
        Ok(if is_public && !matches!(self, Self::Only(_)) { Self::Public } else { self.clone() })
    }
}
