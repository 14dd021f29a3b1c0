//! The event socket. It reads from the log at its own pace, so a slow client delays nobody.

use std::time::Duration;

use accounts::Proof;
use app::server::Services;
use axum::Extension;
use axum::extract::State;
use axum::extract::ws::{Message, WebSocket};
use axum::http::HeaderMap;
use axum::response::Response;
use model::{Caller, Event, Frame};
use serde::Deserialize;
use store::events::{Follower, Scope};
use tokio::time::{Instant, interval_at, timeout};
use tokio_util::sync::CancellationToken;
use utoipa_axum::routes;

use super::extract::{Query, Upgrade, Who};
use super::{Reply, Routes};

/// Under the 60 s after which nginx closes a quiet connection.
pub const PING_EVERY: Duration = Duration::from_secs(25);
pub const SEND_TIMEOUT: Duration = Duration::from_secs(60);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(events))
}

#[derive(Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
struct Resume {
    /// The last `seq` seen. 0 replays all that is kept; without it, only new events are sent.
    after: Option<i64>,
}

/// Follow events over a WebSocket
#[utoipa::path(
    get, path = "/events", params(Resume),
    responses((status = 101, description = "One text frame for each event", body = Frame))
)]
async fn events(
    State(services): State<Services>,
    Who(caller): Who,
    Query(Resume { after }): Query<Resume>,
    Extension(shutdown): Extension<CancellationToken>,
    headers: HeaderMap,
    Upgrade(upgrade): Upgrade,
) -> Reply<Response> {
    let follower =
        Follower::start(&services.db, Scope::VisibleTo(caller.person_id()), after).await?;
    // Not the headers, which would keep the request's whole buffer.
    let proof = services.proof(&headers).await?.filter(|_| caller != Caller::Guest);
    let connection = Connection { services, proof, follower };
    Ok(upgrade.on_upgrade(async move |socket| {
        let open = metrics::gauge!("cyberscape_event_sockets");
        open.increment(1);
        shutdown.run_until_cancelled(connection.relay(socket)).await;
        open.decrement(1);
    }))
}

struct Connection {
    services: Services,
    proof: Option<Proof>,
    follower: Follower,
}

impl Connection {
    /// Ends on any fault: the client reconnects from the last event that it saw.
    async fn relay(mut self, mut socket: WebSocket) -> Option<()> {
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        loop {
            let (message, recheck) = tokio::select! {
                logged = self.follower.next() => {
                    let frame = &logged.ok()?.frame;
                    (Message::text(serde_json::to_string(frame).ok()?), frame.event == Event::SignedOut)
                }
                _ = pings.tick() => (Message::Ping(Default::default()), false),
                received = socket.recv() => {
                    received?.ok()?;
                    continue;
                }
            };
            timeout(SEND_TIMEOUT, socket.send(message)).await.ok()?.ok()?;
            if let Some(proof) = self.proof.as_ref().filter(|_| recheck)
                && self.services.accounts.authenticate(proof).await.ok()?.is_none()
            {
                return socket.send(Message::Close(None)).await.ok();
            }
        }
    }
}
