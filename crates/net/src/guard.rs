//! The one gate for outbound connections: resolve, classify, then dial only what was classified.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use tokio::net::TcpStream;
use url::Url;

use crate::{LookupError, Reach, Refusal, Resolver};

/// Why no connection was made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DialError {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error("{}{refusal}", resolved_from(.host))]
    Refused { host: String, refusal: Refusal },
    #[error("{0} refused the connection. Check the port, and that the server is running.")]
    NotListening(String),
    #[error("{0} did not accept a connection in time. It may be down or behind a firewall.")]
    TimedOut(String),
    #[error("{target} could not be reached: {cause}.")]
    Unreachable { target: String, cause: String },
    #[error("This server could not open a connection: {0}.")]
    Local(String),
}

fn resolved_from(host: &str) -> String {
    match crate::literal_address(host) {
        Some(_) => String::new(),
        None => format!("{host} is not allowed: "),
    }
}

impl DialError {
    pub(crate) fn from_io(target: String, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::ConnectionRefused => Self::NotListening(target),
            io::ErrorKind::TimedOut => Self::TimedOut(target),
            // ENFILE and EMFILE, for which the standard library has no kind.
            _ if matches!(error.raw_os_error(), Some(23 | 24)) => Self::Local(error.to_string()),
            _ => Self::Unreachable { target, cause: error.to_string() },
        }
    }
}

/// The guard's permission to contact a host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clearance {
    /// Every address of the host, IPv4 first: where it stands on the map.
    pub addresses: Vec<IpAddr>,
    /// The reach for this host from now on, and for whatever it leads to.
    pub reach: Reach,
}

impl Clearance {
    /// How long a form waits for a look-up before it takes the address unseen.
    pub const PATIENCE: Duration = Duration::from_secs(2);

    pub fn has_public_address(&self) -> bool {
        self.addresses.iter().any(|address| Reach::Public.check(*address).is_ok())
    }

    pub(crate) fn judge(
        host: &str,
        addresses: Vec<IpAddr>,
        reach: &Reach,
    ) -> Result<Self, DialError> {
        let refused = |refusal| DialError::Refused { host: host.into(), refusal };
        Ok(Self { reach: reach.continuing_from(&addresses).map_err(refused)?, addresses })
    }

    /// The addresses that may be dialled. Never empty.
    pub fn dialable(&self) -> impl Iterator<Item = IpAddr> {
        self.addresses.iter().copied().filter(|address| self.reach.check(*address).is_ok())
    }
}

/// Decides which hosts may be contacted, and opens plain connections to them.
#[derive(Clone, Debug)]
pub struct Guard {
    resolver: Resolver,
}

impl Guard {
    pub fn new(resolver: Resolver) -> Self {
        Self { resolver }
    }

    pub fn resolver(&self) -> &Resolver {
        &self.resolver
    }

    /// Looks `host` up and judges its addresses, without connecting.
    pub async fn clear(&self, host: &str, reach: &Reach) -> Result<Clearance, DialError> {
        Clearance::judge(host, self.resolver.lookup(host).await?, reach)
    }

    /// For forms: an error only if fetching `url` would be refused. A name that does not resolve
    /// within `patience` gives `None`, as a site that is down just now can still be saved.
    pub async fn preflight(
        &self,
        url: &Url,
        reach: &Reach,
        patience: Duration,
    ) -> Result<Option<Clearance>, DialError> {
        let host = url.host_str().unwrap_or_default();
        match tokio::time::timeout(patience, self.resolver.lookup(host)).await {
            Ok(Ok(addresses)) => Clearance::judge(host, addresses, reach).map(Some),
            Ok(Err(invalid @ LookupError::Invalid(_))) => Err(invalid.into()),
            Ok(Err(_)) | Err(_) => Ok(None),
        }
    }

    /// A TCP connection, for protocols other than HTTP. The host's addresses share `timeout`.
    pub async fn connect(
        &self,
        host: &str,
        port: u16,
        reach: &Reach,
        timeout: Duration,
    ) -> Result<TcpStream, DialError> {
        let addresses: Vec<_> = self.clear(host, reach).await?.dialable().collect();
        let each = timeout.div_f64(addresses.len() as f64);
        let mut first_error = None;
        for address in addresses {
            let attempt = TcpStream::connect(SocketAddr::new(address, port));
            match tokio::time::timeout(each, attempt).await.unwrap_or_else(|late| Err(late.into()))
            {
                Ok(stream) => return Ok(stream),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        let error = first_error.unwrap_or_else(|| io::ErrorKind::AddrNotAvailable.into());
        Err(DialError::from_io(format!("{host}:{port}"), &error))
    }
}
