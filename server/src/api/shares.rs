//! Grants, through which a map link shows the sender's own places.

use app::server::Services;
use atlas::Place;
use axum::extract::State;
use axum::http::StatusCode;
use model::id::GrantId;
use model::world::{Grant, GrantPreview, IssuedGrant, SharedPlace};
use model::{Listing, Paging};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_grants, create_grant))
        .routes(routes!(preview_grant))
        .routes(routes!(revoke_grant))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Near {
    /// If the layer is too large for one grant, list the places around this one
    #[param(value_type = Option<String>)]
    near: Option<Place>,
}

#[derive(Deserialize, ToSchema)]
struct NewGrant {
    /// Some or all of a preview's places
    places: Vec<SharedPlace>,
}

/// The places that the caller could share
#[utoipa::path(get, path = "/grants/preview", params(Near), responses((status = OK, body = GrantPreview)))]
async fn preview_grant(
    State(services): State<Services>,
    Who(caller): Who,
    Query(Near { near }): Query<Near>,
) -> Reply<Json<GrantPreview>> {
    Ok(Json(services.world.preview_grant(&caller, near.as_ref()).await?))
}

/// Make a grant that shows exactly these places and names
#[utoipa::path(post, path = "/grants", request_body = NewGrant, responses((status = CREATED, body = IssuedGrant)))]
async fn create_grant(
    State(services): State<Services>,
    Who(caller): Who,
    Json(NewGrant { places }): Json<NewGrant>,
) -> Reply<(StatusCode, Json<IssuedGrant>)> {
    Ok((StatusCode::CREATED, Json(services.world.create_grant(&caller, &places).await?)))
}

/// List the caller's grants, newest first
#[utoipa::path(get, path = "/grants", params(Paging), responses((status = OK, body = Listing<Grant>)))]
async fn list_grants(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Grant>>> {
    Ok(Json(services.world.grants(&caller, paging).await?))
}

/// Revoke a grant
#[utoipa::path(delete, path = "/grants/{id}", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
async fn revoke_grant(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<GrantId>,
) -> Reply<StatusCode> {
    services.world.revoke_grant(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
