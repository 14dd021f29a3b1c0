//! Server functions for finding and reading about places.

use atlas::{Place, Selection};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::watch::WatchSummary;
use model::world::{Destination, Details};
use serde::{Deserialize, Serialize};

use crate::AppError;
#[cfg(feature = "ssr")]
use crate::server::{request, visit};

/// While the database is down everyone is a guest, and still gets what the base map knows.
#[cfg(feature = "ssr")]
async fn view_world(grant: Option<String>) -> (world::World, world::Viewer) {
    let world = request().0.world.clone();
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
    /// The caller's watches at a place, or those that changed last in a range or network.
    pub pages: Vec<WatchSummary>,
    pub trouble: Option<String>,
}

#[server(endpoint = "describe_selection", input = Json)]
pub async fn describe(selection: Selection, grant: Option<String>) -> Result<Findings, AppError> {
    let (world, viewer) = view_world(grant).await;
    Ok(match world.details(viewer, &selection).await {
        Ok(details) => Findings {
            details: Some(details),
            pages: pages(&selection).await.unwrap_or_default(),
            trouble: None,
        },
        Err(problem) => Findings {
            details: world.base_details(&selection).ok(),
            pages: Vec::new(),
            trouble: Some(problem.to_string()),
        },
    })
}

#[cfg(feature = "ssr")]
async fn pages(selection: &Selection) -> Result<Vec<WatchSummary>, model::Problem> {
    let (services, caller) = visit().await?;
    let routes = services.world.base_map();
    let is_within = |place: &Place| match (selection, place) {
        (Selection::Prefix(range), Place::Lot(lot)) => range.contains(*lot),
        (Selection::Network(asn), Place::Lot(lot)) => {
            routes.route_of(*lot).is_some_and(|route| route.network.asn == *asn)
        }
        _ => false,
    };
    match selection {
        Selection::Place(place) => services.watches.at_place(&caller, place).await,
        _ => services.watches.lately_changed(&caller, is_within).await,
    }
}

/// One table of the table view. The first cell of a row names what the row is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sheet {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// The address after which the next page starts.
    pub next: Option<String>,
}

/// Looks nothing up in DNS, since any page can link here.
#[server(endpoint = "tabulate", input = Json)]
pub async fn tabulate(
    text: Option<String>,
    after: Option<String>,
    grant: Option<String>,
) -> Result<(Selection, Vec<Sheet>), AppError> {
    let (services, text) = (request().0, text.unwrap_or("0.0.0.0/0".into()));
    let (world, viewer) = view_world(grant).await;
    let selection = match text.parse() {
        Ok(selection) => selection,
        Err(_) => {
            let unknown =
                || model::Problem::NotFound(format!("Nothing on the map matches “{text}”."));
            world.suggest(viewer, &text).await.into_iter().next().ok_or_else(unknown)?.selection
        }
    };
    let Selection::Prefix(range) = selection else { return Ok((selection, Vec::new())) };
    let after = after.and_then(|after| after.parse().ok());
    Ok((selection, super::sheets::of_range(&services, viewer, range, after).await?))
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
