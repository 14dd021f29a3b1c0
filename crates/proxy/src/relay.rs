//! Accepts clients, and relays their requests and tunnels.

use std::convert::Infallible;
use std::error::Error;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::header::{
    CONNECTION, CONTENT_TYPE, HOST, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, UPGRADE, VIA,
};
use http::uri::Authority;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Version};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::client::legacy::connect::HttpInfo;
use hyper_util::rt::{TokioIo, TokioTimer};
use model::Problem;
use net::{DialError, Guard};
use tokio::net::TcpListener;

use crate::upstream::Upstream;
use crate::{Gate, Pass};

const TUNNEL_BUFFER_BYTES: usize = 32 << 10;

type Reply = Response<Either<Incoming, Full<Bytes>>>;

struct Relay {
    gate: Arc<dyn Gate>,
    upstream: Upstream,
}

/// Serves until it is dropped.
pub async fn serve(listener: TcpListener, guard: Guard, gate: Arc<dyn Gate>) -> Infallible {
    let relay = Arc::new(Relay { gate, upstream: Upstream::new(guard) });
    loop {
        let (stream, client) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!(%error, "the proxy cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        _ = stream.set_nodelay(true);
        let (relay, client) = (relay.clone(), client.ip().to_canonical());
        let service = hyper::service::service_fn(move |request| {
            let relay = relay.clone();
            async move { Ok::<_, Infallible>(relay.answer(client, request).await) }
        });
        let mut server = http1::Builder::new();
        server.timer(TokioTimer::new());
        tokio::spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

impl Relay {
    async fn answer(&self, client: IpAddr, request: Request<Incoming>) -> Reply {
        let Some(host) = request.uri().host().map(str::to_owned) else { return own_page(&request) };
        let pass = match self.gate.admit(client, token(request.headers()).as_deref()).await {
            Ok(pass) => pass,
            Err(problem) => return refusal(&problem),
        };
        match (request.method(), request.uri().scheme_str()) {
            (&Method::CONNECT, _) if request.uri().port().is_some() => {
                self.tunnel(&host, &pass, request).await
            }
            (_, Some("http")) => self.forward(&host, &pass, request).await,
            _ => text(
                StatusCode::BAD_REQUEST,
                "Ask for an http:// address, or CONNECT to HOST:PORT.",
            ),
        }
    }

    async fn tunnel(&self, host: &str, pass: &Pass, request: Request<Incoming>) -> Reply {
        let mut site = match self.upstream.dialler(&pass.reach).dial(request.uri().clone()).await {
            Ok(site) => site,
            Err(error) => return failure(&error),
        };
        if let Ok(address) = site.peer_addr() {
            pass.tally.count(host, address.ip());
        }
        tokio::spawn(async move {
            let mut client = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            let size = TUNNEL_BUFFER_BYTES;
            tokio::io::copy_bidirectional_with_sizes(&mut client, &mut site, size, size).await.ok()
        });
        Response::new(Either::Right(Full::default()))
    }

    async fn forward(&self, host: &str, pass: &Pass, mut request: Request<Incoming>) -> Reply {
        // The target decides where a request goes, so `Host` is made from it (RFC 9112, 3.2.2).
        request.headers_mut().remove(HOST);
        pass_on(request.headers_mut());
        *request.version_mut() = Version::HTTP_11;
        let mut reply = match self.upstream.pool(&pass.reach).request(request).await {
            Ok(reply) => reply,
            Err(error) => return failure(error.source().unwrap_or(&error)),
        };
        if let Some(connection) = reply.extensions().get::<HttpInfo>() {
            pass.tally.count(host, connection.remote_addr().ip());
        }
        pass_on(reply.headers_mut());
        *reply.version_mut() = Version::HTTP_11;
        reply.map(Either::Left)
    }
}

/// Removes the headers that concern one connection only (RFC 9110, section 7.6.1).
fn pass_on(headers: &mut HeaderMap) {
    let listed: Vec<_> = headers.get_all(CONNECTION).iter().cloned().collect();
    let listed =
        listed.iter().filter_map(|value| value.to_str().ok()).flat_map(|value| value.split(','));
    for name in listed.chain(["proxy-connection", "keep-alive"]) {
        headers.remove(name.trim());
    }
    for name in [CONNECTION, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION, TE, UPGRADE] {
        headers.remove(name);
    }
    headers.append(VIA, HeaderValue::from_static("1.1 cyberscape"));
}

fn token(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(PROXY_AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.into());
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    Some(pair.split_once(':')?.1.into())
}

/// The answer to a request for the proxy itself.
fn own_page(request: &Request<Incoming>) -> Reply {
    let host =
        request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(host) = host.filter(|_| request.uri().path() == "/proxy.pac") else {
        return text(
            StatusCode::NOT_FOUND,
            "This is a proxy. Give a browser the address of /proxy.pac.",
        );
    };
    // An authority holds no double quote. `DIRECT` keeps a browser working while the proxy is off.
    let script = format!(
        "function FindProxyForURL(url, host) {{\n  \
         return isPlainHostName(host) ? \"DIRECT\" : \"PROXY {host}; DIRECT\";\n}}"
    );
    let mut reply = text(StatusCode::OK, script);
    let kind = HeaderValue::from_static("application/x-ns-proxy-autoconfig");
    reply.headers_mut().insert(CONTENT_TYPE, kind);
    reply
}

fn refusal(problem: &Problem) -> Reply {
    let Problem::Unauthenticated(_) = problem else {
        return text(
            StatusCode::from_u16(problem.http_status()).unwrap_or(StatusCode::FORBIDDEN),
            problem,
        );
    };
    let mut reply = text(StatusCode::PROXY_AUTHENTICATION_REQUIRED, problem);
    let challenge =
        HeaderValue::from_static("Basic realm=\"Cyberscape: the password is an API token\"");
    reply.headers_mut().insert(PROXY_AUTHENTICATE, challenge);
    reply
}

fn failure(error: &(dyn Error + 'static)) -> Reply {
    let status = match error.downcast_ref() {
        Some(DialError::Refused { .. }) => StatusCode::FORBIDDEN,
        Some(DialError::TimedOut(_)) => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::BAD_GATEWAY,
    };
    text(status, error)
}

fn text(status: StatusCode, message: impl std::fmt::Display) -> Reply {
    let mut reply = Response::new(Either::Right(format!("{message}\n").into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    reply
}
