//! HTTP clients, one for each way of connecting, so a pooled connection never crosses reaches.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Client;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::crypto::CryptoProvider;
use rustls::{ClientConfig, RootCertStore};
use url::Url;

use super::{FetchError, Proxy};
use crate::{Guard, Reach};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const MOST_CLIENTS: usize = 64;

/// Read once: parsing the system's authorities costs as much as many fetches.
static AUTHORITIES: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
fn crypto() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn verifying_tls() -> Result<ClientConfig, rustls::Error> {
    let mut config = ClientConfig::builder_with_provider(crypto().into())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(AUTHORITIES.clone())
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// Everything that decides whether two requests may share a connection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub reach: Reach,
    pub proxy: Option<Proxy>,
    pub accept_invalid_certificates: bool,
    pub idle_connections: usize,
    pub idle_origins: usize,
}

pub(super) struct Clients {
    guard: Guard,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    by_route_and_keep_alive: HashMap<(Route, bool), Client>,
    origins_last_used: HashMap<u64, Instant>,
    hasher: RandomState,
}

impl Clients {
    pub fn new(guard: Guard) -> Self {
        // An error means that a provider is installed already.
        crypto().install_default().ok();
        Self { guard, state: Mutex::default() }
    }

    pub fn get(&self, route: Route, url: &Url) -> Result<Client, FetchError> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let keep_alive = state.may_keep_alive(url, route.idle_origins, Instant::now());
        let key = (route, keep_alive);
        let clients = &mut state.by_route_and_keep_alive;
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let client =
            self.build(&key.0, key.1).map_err(|error| FetchError::Unsendable(error.to_string()))?;
        if clients.len() >= MOST_CLIENTS {
            clients.clear();
        }
        clients.insert(key, client.clone());
        Ok(client)
    }

    fn build(&self, route: &Route, keep_alive: bool) -> Result<Client, Box<dyn std::error::Error>> {
        let dialling = route.proxy.as_ref().map_or(&route.reach, |proxy| &proxy.reach);
        let mut builder = Client::builder()
            .no_proxy()
            .no_decompression()
            .redirect(reqwest::redirect::Policy::none())
            .dns_resolver(GuardedDns { guard: self.guard.clone(), reach: dialling.clone() })
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(None)
            .pool_idle_timeout(KEEP_ALIVE)
            .pool_max_idle_per_host(if keep_alive { route.idle_connections } else { 0 })
            // Browsers send and forgive these, so servers have come to depend on it.
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        if let Some(proxy) = &route.proxy {
            builder = builder.proxy(reqwest::Proxy::all(proxy.url.clone())?);
        }
        if route.accept_invalid_certificates {
            Ok(builder.tls_danger_accept_invalid_certs(true).build()?)
        } else {
            Ok(builder.tls_backend_preconfigured(verifying_tls()?).build()?)
        }
    }
}

impl State {
    /// reqwest caps idle connections per origin but not in all, so the origins are counted here.
    fn may_keep_alive(&mut self, url: &Url, most: usize, now: Instant) -> bool {
        let origin = self.hasher.hash_one((url.host_str(), url.port_or_known_default()));
        let origins = &mut self.origins_last_used;
        if origins.len() >= most && !origins.contains_key(&origin) {
            origins.retain(|_, used| now.duration_since(*used) < KEEP_ALIVE);
            if origins.len() >= most {
                return false;
            }
        }
        origins.insert(origin, now);
        true
    }
}

/// Hands the connector only addresses that the guard has just cleared, whatever DNS said earlier.
struct GuardedDns {
    guard: Guard,
    reach: Reach,
}

impl Resolve for GuardedDns {
    fn resolve(&self, name: Name) -> Resolving {
        let (guard, reach) = (self.guard.clone(), self.reach.clone());
        Box::pin(async move {
            let clearance = guard.clear(name.as_str(), &reach).await?;
            let sockets: Vec<_> = clearance.dialable().map(|ip| SocketAddr::new(ip, 0)).collect();
            Ok(Box::new(sockets.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_so_many_origins_keep_connections_until_some_go_quiet() {
        let (mut state, now) = (State::default(), Instant::now());
        let site = |number| Url::parse(&format!("http://site{number}.test/")).unwrap();
        let kept = (0..1000).filter(|&number| state.may_keep_alive(&site(number), 24, now)).count();
        assert_eq!(kept, 24);
        assert!(state.may_keep_alive(&site(0), 24, now));
        assert!(state.may_keep_alive(&site(999), 24, now + KEEP_ALIVE));
    }
}
