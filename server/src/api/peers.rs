//! The servers that this one calls. For the owner.

use app::server::Services;
use axum::extract::State;
use axum::http::StatusCode;
use model::Listing;
use model::id::PeerId;
use model::peer::{NewPeer, PeerSummary};
use utoipa_axum::routes;

use super::extract::{Json, Path, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_peers, add_peer)).routes(routes!(change_peer, remove_peer))
}

/// List the peers
#[utoipa::path(get, path = "/peers", responses((status = OK, body = Listing<PeerSummary>)))]
async fn list_peers(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<PeerSummary>>> {
    Ok(Json(services.peers.list(&caller).await?.into()))
}

/// Add a peer
#[utoipa::path(post, path = "/peers", request_body = NewPeer, responses((status = CREATED, body = PeerSummary)))]
async fn add_peer(
    State(services): State<Services>,
    Who(caller): Who,
    Json(peer): Json<NewPeer>,
) -> Reply<(StatusCode, Json<PeerSummary>)> {
    Ok((StatusCode::CREATED, Json(services.peers.add(&caller, peer).await?)))
}

#[derive(serde::Deserialize, utoipa::ToSchema)]
struct PeerChange {
    sync_notes: bool,
}

/// Turn the sync of notes with a peer on or off
#[utoipa::path(patch, path = "/peers/{id}", params(("id" = i64, Path)), request_body = PeerChange, responses((status = OK)))]
async fn change_peer(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<PeerId>,
    Json(change): Json<PeerChange>,
) -> Reply<()> {
    Ok(services.peers.set_sync_notes(&caller, id, change.sync_notes).await?)
}

/// Remove a peer
#[utoipa::path(delete, path = "/peers/{id}", params(("id" = i64, Path)), responses((status = OK)))]
async fn remove_peer(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<PeerId>,
) -> Reply<()> {
    Ok(services.peers.remove(&caller, id).await?)
}
