//! Keeps other sites from using a visitor's browser against this server: by sending their cookie
//! (`Origin`), or by pointing a name of their own at a loopback server (`Host`).

use app::server::{Services, Site, bearer_token};
use axum::extract::{Request, State};
use axum::http::header::{COOKIE, HOST, ORIGIN, UPGRADE};
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;
use model::Problem;
use url::{Host, Url};

use crate::api::ApiError;

pub async fn check(
    State(services): State<Services>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    judge(&services.site, request.method(), request.headers())
        .map_err(|why| Problem::Forbidden(why.into()))?;
    Ok(next.run(request).await)
}

fn judge(site: &Site, method: &Method, headers: &HeaderMap) -> Result<(), &'static str> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(HOST).unwrap_or_default();
    if site.listen.ip().is_loopback() && !is_expected_host(site, host) {
        return Err("This server does not go by that name. Start it with --public-url to add one.");
    }
    let only_reads = method.is_safe() && !headers.contains_key(UPGRADE);
    if only_reads || bearer_token(headers).is_some() {
        return Ok(());
    }
    match text(ORIGIN) {
        None if headers.contains_key(COOKIE) => {
            Err("A request signed in by cookie must state its Origin.")
        }
        Some(origin) if !is_own_origin(site, origin, host) => {
            Err("This request came from another site. Behind a reverse proxy, set --public-url.")
        }
        _ => Ok(()),
    }
}

fn is_expected_host(site: &Site, host: &str) -> bool {
    let Ok(url) = Url::parse(&format!("http://{host}")) else { return false };
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    is_loopback || site.public_url.as_ref().is_some_and(|public| public.host() == url.host())
}

fn is_own_origin(site: &Site, origin: &str, host: &str) -> bool {
    origin.split_once("://").is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
        || site
            .public_url
            .as_ref()
            .is_some_and(|public| public.origin().ascii_serialization() == origin)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_own_hosts_and_origins_pass() {
        let public_url = Some("https://map.example".parse().unwrap());
        let site = Site { listen: "127.0.0.1:8420".parse().unwrap(), public_url };
        for (request, allowed) in [
            ("GET host=localhost:9000", true),
            ("GET host=[::1]:8420", true),
            ("GET host=map.example", true),
            ("GET host=rebound.example:8420", false),
            ("GET host=127.0.0.1.rebound.example", false),
            ("GET host=localhost cookie=a origin=http://other.example", true),
            ("GET host=localhost cookie=a origin=http://other.example upgrade=websocket", false),
            ("POST host=localhost:1 cookie=a origin=http://localhost:1", true),
            ("POST host=localhost:1 cookie=a origin=https://map.example", true),
            ("POST host=localhost:1 cookie=a origin=http://localhost:2", false),
            ("POST host=localhost:1 cookie=a origin=null", false),
            ("POST host=localhost:1 cookie=a", false),
            ("POST host=localhost:1 origin=http://other.example", false),
            ("POST host=localhost:1 cookie=a authorization=Bearer_x", true),
            ("POST host=localhost:1 cookie=a authorization=Basic_x", false),
        ] {
            let (method, fields) = request.split_once(' ').unwrap();
            let fields = fields.split(' ').map(|field| field.split_once('=').unwrap());
            let headers =
                fields.map(|(k, v)| (k.parse().unwrap(), v.replace('_', " ").parse().unwrap()));
            let verdict = judge(&site, &method.parse().unwrap(), &headers.collect());
            assert_eq!(verdict.is_ok(), allowed, "{request}");
        }
    }
}
