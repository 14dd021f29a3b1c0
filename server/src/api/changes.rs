//! What watches have recorded: changes, versions, texts and diffs.

use app::server::Services;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use model::watch::{Change, ChangeFilter, Version};
use model::{Listing, Paging};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_changes))
        .routes(routes!(mark_change))
        .routes(routes!(list_changes_of_watch))
        .routes(routes!(list_versions))
        .routes(routes!(get_text))
        .routes(routes!(get_diff))
        .routes(routes!(get_screenshot))
}

/// List the changes of all the caller's watches, newest first
#[utoipa::path(get, path = "/changes", params(ChangeFilter, Paging), responses((status = OK, body = Listing<Change>)))]
async fn list_changes(
    State(services): State<Services>,
    Who(caller): Who,
    Query(filter): Query<ChangeFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Change>>> {
    Ok(Json(services.watches.changes(&caller, None, &filter, paging).await?))
}

#[derive(Deserialize, ToSchema)]
struct ReadState {
    unread: bool,
}

/// Mark a change as read or unread
#[utoipa::path(patch, path = "/changes/{id}", params(("id" = i64, Path)), request_body = ReadState, responses((status = OK)))]
async fn mark_change(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChangeId>,
    Json(state): Json<ReadState>,
) -> Reply<()> {
    Ok(services.watches.set_unread(&caller, id, state.unread).await?)
}

/// List a watch's changes, newest first. The baseline is not a change
#[utoipa::path(
    get, path = "/watches/{id}/changes", params(("id" = i64, Path), ChangeFilter, Paging),
    responses((status = OK, body = Listing<Change>))
)]
async fn list_changes_of_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
    Query(filter): Query<ChangeFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Change>>> {
    Ok(Json(services.watches.changes(&caller, Some(id), &filter, paging).await?))
}

/// List a watch's stored versions, newest first. A change and its version have the same id
#[utoipa::path(
    get, path = "/watches/{id}/versions", params(("id" = i64, Path), Paging),
    responses((status = OK, body = Listing<Version>))
)]
async fn list_versions(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Version>>> {
    Ok(Json(services.watches.versions(&caller, id, paging).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct WhichVersion {
    /// The latest by default.
    version: Option<i64>,
}

/// The compared text of a stored version
#[utoipa::path(
    get, path = "/watches/{id}/text", params(("id" = i64, Path), WhichVersion),
    responses((status = OK, body = String, content_type = "text/plain"))
)]
async fn get_text(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
    Query(which): Query<WhichVersion>,
) -> Reply<String> {
    Ok(services.watches.text(&caller, id, which.version.map(ChangeId)).await?)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Between {
    /// The version before `to` by default.
    from: Option<i64>,
    to: i64,
}

/// The word-level difference between two versions
#[utoipa::path(get, path = "/watches/{id}/diff", params(("id" = i64, Path), Between), responses((status = OK, body = Diff)))]
async fn get_diff(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
    Query(Between { from, to }): Query<Between>,
) -> Reply<Json<Diff>> {
    Ok(Json(services.watches.diff(&caller, id, from.map(ChangeId), ChangeId(to)).await?))
}

/// The screenshot of a version that was read in the browser
#[utoipa::path(
    get, path = "/changes/{id}/screenshot", params(("id" = i64, Path)),
    responses((status = OK, content_type = "image/jpeg"))
)]
async fn get_screenshot(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<ChangeId>,
) -> Reply<impl IntoResponse> {
    Ok(([(CONTENT_TYPE, "image/jpeg")], services.watches.screenshot(&caller, id).await?))
}
