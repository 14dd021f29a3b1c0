//! Bookmarks and tours, the look, the base map and exports.

use app::server::Services;
use atlas::look::Look;
use atlas::{Prefix, Viewpoint};
use axum::body::Body;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use city::Format;
use model::city::{Bookmark, Tour};
use model::id::BookmarkId;
use model::{Listing, Paging, Problem};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use world::World;

use super::addresses::Granted;
use super::extract::{Json, Path, Query, Upload, Who};
use super::{ApiError, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(upload_base_map))
        .layer(DefaultBodyLimit::max(World::ROUTING_TABLE_LIMIT_BYTES))
        .routes(routes!(fetch_base_map, reset_base_map))
        .routes(routes!(list_bookmarks, add_bookmark))
        .routes(routes!(remove_bookmark))
        .routes(routes!(add_tour))
        .routes(routes!(get_tour))
        .routes(routes!(get_look, set_look))
        .routes(routes!(export_map))
}

#[derive(Deserialize, ToSchema)]
struct NewBookmark {
    title: String,
    /// A map link
    link: String,
}

/// List the caller's bookmarks and tours, newest first
#[utoipa::path(get, path = "/bookmarks", params(Paging), responses((status = OK, body = Listing<Bookmark>)))]
async fn list_bookmarks(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Bookmark>>> {
    Ok(Json(services.city.bookmarks(&caller, paging).await?))
}

/// Bookmark a view
#[utoipa::path(post, path = "/bookmarks", request_body = NewBookmark, responses((status = CREATED, body = Bookmark)))]
async fn add_bookmark(
    State(services): State<Services>,
    Who(caller): Who,
    Json(NewBookmark { title, link }): Json<NewBookmark>,
) -> Reply<(StatusCode, Json<Bookmark>)> {
    Ok((StatusCode::CREATED, Json(services.city.add_bookmark(&caller, &title, &link).await?)))
}

/// Remove a bookmark or a tour
#[utoipa::path(delete, path = "/bookmarks/{id}", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
async fn remove_bookmark(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<BookmarkId>,
) -> Reply<StatusCode> {
    services.city.remove_bookmark(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Save a tour, and get the link that plays it
#[utoipa::path(post, path = "/tours", request_body = Tour, responses((status = CREATED, body = Bookmark)))]
async fn add_tour(
    State(services): State<Services>,
    Who(caller): Who,
    Json(tour): Json<Tour>,
) -> Reply<(StatusCode, Json<Bookmark>)> {
    Ok((StatusCode::CREATED, Json(services.city.add_tour(&caller, &tour).await?)))
}

/// Read a tour by the token in its link
#[utoipa::path(get, path = "/tours/{token}", params(("token" = String, Path)), responses((status = OK, body = Tour)))]
async fn get_tour(
    State(services): State<Services>,
    Path(token): Path<String>,
) -> Reply<Json<Tour>> {
    Ok(Json(services.city.tour(&token).await?))
}

/// The activity levels and themes
#[utoipa::path(get, path = "/look", responses((status = OK, body = Object)))]
async fn get_look(State(services): State<Services>) -> Reply<Json<Look>> {
    Ok(Json(services.city.look().await?))
}

/// Replace the activity levels and themes
///
/// For the owner. `docs/look.md` gives the fields.
#[utoipa::path(put, path = "/look", request_body = Object, responses((status = NO_CONTENT)))]
async fn set_look(
    State(services): State<Services>,
    Who(caller): Who,
    Json(look): Json<Look>,
) -> Reply<StatusCode> {
    services.city.set_look(&caller, &look).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
struct LoadedRoutes {
    ranges: usize,
}

#[derive(Deserialize, ToSchema)]
struct TableAddress {
    url: String,
}

/// Replace the base map with the routing table in the body
#[utoipa::path(
    put, path = "/base-map", request_body(content = String, content_type = "text/csv"),
    responses((status = OK, body = LoadedRoutes))
)]
async fn upload_base_map(
    State(services): State<Services>,
    Who(caller): Who,
    request: Request,
) -> Result<Json<LoadedRoutes>, Response> {
    let refuse = |problem: Problem| ApiError(problem).into_response();
    // Before so large a body is read.
    caller.owner().map_err(refuse)?;
    let Upload(table) = Upload::from_request(request, &services).await?;
    let ranges = services.world.replace_base_map(&caller, Some(table)).await.map_err(refuse)?;
    Ok(Json(LoadedRoutes { ranges }))
}

/// Replace the base map with the routing table at a URL
#[utoipa::path(post, path = "/base-map", request_body = TableAddress, responses((status = OK, body = LoadedRoutes)))]
async fn fetch_base_map(
    State(services): State<Services>,
    Who(caller): Who,
    Json(TableAddress { url }): Json<TableAddress>,
) -> Reply<Json<LoadedRoutes>> {
    Ok(Json(LoadedRoutes { ranges: services.world.fetch_base_map(&caller, &url).await? }))
}

/// Go back to the built-in base map
#[utoipa::path(delete, path = "/base-map", responses((status = OK, body = LoadedRoutes)))]
async fn reset_base_map(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<LoadedRoutes>> {
    Ok(Json(LoadedRoutes { ranges: services.world.replace_base_map(&caller, None).await? }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Extent {
    /// One or more ranges, with commas between
    range: Option<String>,
    /// Or a view, as in a map link
    #[param(value_type = Option<String>)]
    at: Option<Viewpoint>,
    /// `xml`, `csv` or `json`
    format: String,
}

/// Export ranges or a view, as the caller sees them
#[utoipa::path(get, path = "/export", params(Extent, Granted), responses((status = OK, description = "As in docs/export.md")))]
async fn export_map(
    State(services): State<Services>,
    Who(caller): Who,
    Query(Extent { range, at, format }): Query<Extent>,
    Query(Granted { grant }): Query<Granted>,
) -> Reply<Response> {
    let format: Format = format.parse()?;
    let named = range.iter().flat_map(|list| list.split(',')).map(|range| range.trim().parse());
    let mut ranges = named
        .collect::<Result<Vec<Prefix>, _>>()
        .map_err(|error| Problem::invalid("range", error))?;
    ranges.extend(at.into_iter().flat_map(Viewpoint::ranges));
    let viewer = services.world.viewer(&caller, grant.as_deref()).await?;
    let body = Body::from_stream(services.city.export(viewer, ranges, format).await?);
    let name = format!("attachment; filename=\"cyberscape.{}\"", format.extension());
    Ok(([(CONTENT_TYPE, format.content_type()), (CONTENT_DISPOSITION, &name)], body)
        .into_response())
}
