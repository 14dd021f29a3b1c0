//! The chat socket.

use std::net::SocketAddr;

use app::server::Services;
use axum::Extension;
use axum::extract::ws::{Message, WebSocket};
use axum::extract::{ConnectInfo, State};
use axum::http::HeaderMap;
use axum::response::Response;
use chat::PageSession;
use model::chat::Hear;
use serde::Deserialize;
use tokio::time::{Instant, interval_at, timeout};
use tokio_util::sync::CancellationToken;
use utoipa_axum::routes;

use super::events::{PING_EVERY, SEND_TIMEOUT};
use super::extract::{Query, Upgrade, Who};
use super::{Reply, Routes};

const FRAME_LIMIT_BYTES: usize = 64 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(chat_socket))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Guest {
    /// For a guest.
    nick: Option<String>,
}

/// Chat over a WebSocket
///
/// `docs/chat.md` gives the messages.
#[utoipa::path(get, path = "/chat", params(Guest), responses((status = 101, description = "JSON text frames")))]
async fn chat_socket(
    State(services): State<Services>,
    Who(caller): Who,
    Query(Guest { nick }): Query<Guest>,
    ConnectInfo(from): ConnectInfo<SocketAddr>,
    Extension(shutdown): Extension<CancellationToken>,
    headers: HeaderMap,
    Upgrade(upgrade): Upgrade,
) -> Reply<Response> {
    let proof = services.proof(&headers).await?.filter(|_| caller != model::Caller::Guest);
    let session = services.chat.enter_page(proof, &nick.unwrap_or_default(), from.ip()).await;
    Ok(upgrade.max_message_size(FRAME_LIMIT_BYTES).on_upgrade(
        async move |mut socket| match session {
            Ok(session) => _ = shutdown.run_until_cancelled(relay(socket, session)).await,
            // A browser cannot read why a socket was refused, so the reason goes over it.
            Err(problem) => {
                _ = socket
                    .send(Message::text(
                        serde_json::json!(Hear::Closed(problem.to_string())).to_string(),
                    ))
                    .await
            }
        },
    ))
}

async fn relay(mut socket: WebSocket, mut session: PageSession) -> Option<()> {
    let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    loop {
        let message = tokio::select! {
            frame = session.next_frame() => Message::text(&*frame?),
            _ = pings.tick() => Message::Ping(Default::default()),
            received = socket.recv() => {
                if let Message::Text(text) = received?.ok()? {
                    session.receive(&text).await;
                }
                continue;
            }
        };
        timeout(SEND_TIMEOUT, socket.send(message)).await.ok()?.ok()?;
    }
}
