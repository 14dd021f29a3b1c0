//! Server functions for share links and grants.

use atlas::Place;
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::account::Secret;
use model::id::GrantId;
use model::world::{Grant, GrantPreview, IssuedGrant, SharedPlace};
use serde::{Deserialize, Serialize};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{request, visit};

/// How other people reach this server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub public_url: Option<String>,
    pub is_local_only: bool,
}

#[server(endpoint = "locate_server", input = Json)]
pub async fn locate_server() -> Result<Whereabouts, AppError> {
    let site = &request().0.site;
    let public_url = site.public_url.is_some().then(|| site.address());
    Ok(Whereabouts { public_url, is_local_only: site.is_local_only() })
}

/// Whether someone with no account, and only this grant, would see the place.
#[server(endpoint = "is_shown_to_guests", input = Json)]
pub async fn is_shown_to_guests(place: Place, grant: Option<String>) -> Result<bool, AppError> {
    let world = &request().0.world;
    let guest = world.viewer(&model::Caller::Guest, grant.as_deref()).await?;
    Ok(world.place(guest, &place).await?.first_seen.is_some())
}

#[server(endpoint = "is_granted", input = Json)]
pub async fn is_granted(token: Secret) -> Result<bool, AppError> {
    Ok(request().0.world.is_granted(&token.0).await?)
}

#[server(endpoint = "preview_grant", input = Json)]
pub async fn preview_grant(near: Option<Place>) -> Result<GrantPreview, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.preview_grant(&caller, near.as_ref()).await?)
}

#[server(endpoint = "create_grant", input = Json)]
pub async fn create_grant(places: Vec<SharedPlace>) -> Result<IssuedGrant, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.create_grant(&caller, &places).await?)
}

#[server(endpoint = "list_grants", input = Json)]
pub async fn list_grants() -> Result<Vec<Grant>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.grants(&caller, model::Paging::first(u32::MAX)).await?.items)
}

#[server(endpoint = "revoke_grant", input = Json)]
pub async fn revoke_grant(id: GrantId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.revoke_grant(&caller, id).await?)
}
