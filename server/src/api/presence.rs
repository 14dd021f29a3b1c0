//! The presence socket. It is apart from the event socket, so a slow client loses only positions.

use std::net::SocketAddr;
use std::num::NonZeroU32;

use app::server::Services;
use axum::Extension;
use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use axum::response::Response;
use city::Visit;
use governor::{Quota, RateLimiter};
use model::Caller;
use model::city::Visitor;
use tokio::time::{Instant, interval_at, timeout};
use tokio_util::sync::CancellationToken;
use utoipa_axum::routes;

use super::addresses::Granted;
use super::events::{PING_EVERY, SEND_TIMEOUT};
use super::extract::{Query, Upgrade, Who};
use super::{Reply, Routes};

const POSES: Quota = Quota::per_second(NonZeroU32::new(40).unwrap());

pub fn routes() -> Routes {
    Routes::new().routes(routes!(presence))
}

/// See other visitors, and be seen, over a WebSocket
///
/// `docs/visitors.md` gives the messages.
#[utoipa::path(
    get, path = "/presence", params(Granted),
    responses((status = 101, description = "Each text frame lists those in sight", body = Vec<Visitor>))
)]
async fn presence(
    State(services): State<Services>,
    Who(caller): Who,
    Query(Granted { grant }): Query<Granted>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    Extension(shutdown): Extension<CancellationToken>,
    headers: HeaderMap,
    Upgrade(upgrade): Upgrade,
) -> Reply<Response> {
    let visit = services.city.arrive(&caller, grant.as_deref(), peer.ip()).await?;
    Ok(upgrade.on_upgrade(async move |socket| {
        shutdown.run_until_cancelled(relay(socket, visit, services, headers, caller)).await;
    }))
}

async fn relay(
    mut socket: WebSocket,
    mut visit: Visit,
    services: Services,
    headers: HeaderMap,
    caller: Caller,
) -> Option<()> {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    let (mut heard_at, poses) = (Instant::now(), RateLimiter::direct(POSES));
    loop {
        let message = tokio::select! {
            others = visit.others() => Message::text(others),
            _ = pings.tick() => {
                // Someone who has gone, signed out or been renamed must not stay on the map.
                let is_current = services.identify(&headers).await.ok()? == caller;
                (is_current && heard_at.elapsed() < PING_EVERY * 2).then(|| Message::Ping(Default::default()))?
            }
            received = socket.recv() => {
                heard_at = Instant::now();
                poses.until_ready().await;
                let Message::Text(text) = received?.ok()? else { continue };
                match serde_json::from_str(&text) {
                    Ok(pose) => {
                        visit.report(pose).await;
                        continue;
                    }
                    Err(_) => Message::Close(Some(CloseFrame {
                        code: close_code::INVALID,
                        reason: "That is not a pose.".into(),
                    })),
                }
            }
        };
        timeout(SEND_TIMEOUT, socket.send(message)).await.ok()?.ok()?;
    }
}
