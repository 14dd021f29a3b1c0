//! Turns names into addresses, with a cache, through the system's DNS servers or one given server.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use hickory_proto::rr::Name;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::{ResolverBuilder, TokioResolver};

/// Someone who has just created a missing name should not wait out the zone's negative TTL.
const LONGEST_REMEMBERED_ABSENCE: Duration = Duration::from_secs(30);

/// Why a name has no address.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    #[error("“{0}” is not a valid host name.")]
    Invalid(String),
    #[error("The name {0} was not found in DNS. Check its spelling.")]
    NotFound(String),
    #[error("The DNS server did not answer for {0}. Check this machine's network connection.")]
    NoAnswer(String),
    #[error("The name {name} could not be looked up: {cause}.")]
    Failed { name: String, cause: String },
}

/// A caching DNS client. Clones share the cache.
#[derive(Clone, Debug)]
pub struct Resolver {
    client: Arc<Result<TokioResolver, NetError>>,
    given: Option<SocketAddr>,
}

impl Resolver {
    /// Asks `server` and nothing else, not even the hosts file; or, given none, what the system asks.
    ///
    /// A machine with no DNS configuration gets a resolver whose look-ups fail and say why.
    pub fn new(server: Option<SocketAddr>) -> Self {
        let builder = match server {
            Some(server) => Ok(asking_only(server)),
            None => TokioResolver::builder_tokio(),
        };
        let client = Arc::new(builder.and_then(|mut builder| {
            let options = builder.options_mut();
            // A host stands at its IPv4 addresses whichever family is dialled, so ask for both.
            options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
            options.negative_max_ttl = Some(LONGEST_REMEMBERED_ABSENCE);
            options.preserve_intermediates = false;
            builder.build()
        }));
        Self { client, given: server }
    }

    /// The server that is asked first, for callers that send their own queries.
    pub fn server(&self) -> Option<SocketAddr> {
        self.given.or_else(|| {
            let (config, _) = hickory_resolver::system_conf::read_system_conf().ok()?;
            Some(SocketAddr::new(config.name_servers.first()?.ip, 53))
        })
    }

    /// The addresses of a name or address literal, IPv4 first and in order. Never empty.
    #[inline(never)] // Boxed here, so that no caller holds or compiles a copy of the client's futures.
    pub fn lookup<'a>(&'a self, host: &'a str) -> BoxFuture<'a, Result<Vec<IpAddr>, LookupError>> {
        Box::pin(self.addresses_of(host))
    }

    async fn addresses_of(&self, host: &str) -> Result<Vec<IpAddr>, LookupError> {
        if let Some(addresses) = known_without_asking(host) {
            return Ok(addresses);
        }
        let name = Name::from_str_relaxed(host).map_err(|_| LookupError::Invalid(host.into()))?;
        let resolver = self.client.as_ref().as_ref().map_err(|error| LookupError::Failed {
            name: host.into(),
            cause: format!("this machine has no usable DNS settings ({error}); give --resolver"),
        })?;
        let answer = resolver.lookup_ip(name).await.map_err(|error| match error {
            NetError::Timeout | NetError::NoConnections => LookupError::NoAnswer(host.into()),
            error if error.is_no_records_found() => LookupError::NotFound(host.into()),
            error => LookupError::Failed { name: host.into(), cause: error.to_string() },
        })?;
        let mut addresses: Vec<_> = answer.iter().map(|address| address.to_canonical()).collect();
        addresses.sort_unstable();
        addresses.dedup();
        if addresses.is_empty() { Err(LookupError::NotFound(host.into())) } else { Ok(addresses) }
    }
}

fn asking_only(server: SocketAddr) -> ResolverBuilder<TokioRuntimeProvider> {
    let mut name_server = NameServerConfig::udp_and_tcp(server.ip());
    for connection in &mut name_server.connections {
        connection.port = server.port();
    }
    let config = ResolverConfig::from_name_servers(vec![name_server]);
    let mut builder = TokioResolver::builder_with_config(config, TokioRuntimeProvider::default());
    builder.options_mut().use_hosts_file = ResolveHosts::Never;
    builder
}

/// Address literals, and `localhost` with the names under it (RFC 6761, section 6.3).
pub(crate) fn known_without_asking(host: &str) -> Option<Vec<IpAddr>> {
    if let Some(address) = crate::literal_address(host) {
        return Some(vec![address.to_canonical()]);
    }
    let last_label = host.trim_end_matches('.').rsplit('.').next()?;
    last_label
        .eq_ignore_ascii_case("localhost")
        .then(|| vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()])
}
