//! Server functions for finding and reading about places.

use atlas::{Place, Selection};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::world::{Destination, Details};
use serde::{Deserialize, Serialize};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{request, visit};

/// While the database is down everyone is a guest, and still gets what the base map knows.
#[cfg(feature = "ssr")]
async fn view_world(grant: Option<String>) -> (world::World, world::Viewer) {
    let world = request().0.world;
    let viewer = async { world.viewer(&visit().await?.1, grant.as_deref()).await }.await;
    (world, viewer.unwrap_or_default())
}

#[server(endpoint = "suggest_destinations", input = Json)]
pub async fn suggest(text: String, grant: Option<String>) -> Result<Vec<Destination>, AppError> {
    let (world, viewer) = view_world(grant).await;
    Ok(world.suggest(viewer, &text).await)
}

/// Finding nothing is an answer, with its reason, rather than a failed request.
#[server(endpoint = "find_destination", input = Json)]
pub async fn find(
    text: String,
    grant: Option<String>,
) -> Result<Result<Destination, String>, AppError> {
    let (world, viewer) = view_world(grant).await;
    Ok(world.go_to(viewer, &text).await.map_err(|problem| problem.to_string()))
}

/// What could be learnt about a selection, and why anything is missing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub details: Option<Details>,
    pub trouble: Option<String>,
}

#[server(endpoint = "describe_selection", input = Json)]
pub async fn describe(selection: Selection, grant: Option<String>) -> Result<Findings, AppError> {
    let (world, viewer) = view_world(grant).await;
    Ok(match world.details(viewer, &selection).await {
        Ok(details) => Findings { details: Some(details), trouble: None },
        Err(problem) => Findings {
            details: world.base_details(&selection).ok(),
            trouble: Some(problem.to_string()),
        },
    })
}

#[server(endpoint = "set_place_published", input = Json)]
pub async fn set_published(place: Place, published: bool) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.set_place_published(&caller, &place, published).await?)
}

#[server(endpoint = "forget_place", input = Json)]
pub async fn forget(place: Place) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.world.forget_place(&caller, &place).await?)
}
