//! Making, editing, checking and removing watches.

use app::server::Services;
use axum::extract::State;
use axum::http::StatusCode;
use model::id::WatchId;
use model::settings::{Settings, Tag};
use model::watch::{BulkAction, Chosen, Outcome, Preview, Watch, WatchDraft, WatchFilter};
use model::{Listing, Paging};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;
use watch::Watches;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

type Object = serde_json::Map<String, serde_json::Value>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_watches, create_watch))
        .routes(routes!(get_watch, patch_watch, remove_watch))
        .routes(routes!(check_watch))
        .routes(routes!(check_all_watches))
        .routes(routes!(apply_to_watches))
        .routes(routes!(preview_watch))
        .routes(routes!(list_tags))
        .routes(routes!(set_tag, remove_tag))
}

/// List the caller's watches, newest first
#[utoipa::path(get, path = "/watches", params(WatchFilter, Paging), responses((status = OK, body = Listing<Watch>)))]
async fn list_watches(
    State(services): State<Services>,
    Who(caller): Who,
    Query(filter): Query<WatchFilter>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Watch>>> {
    Ok(Json(services.watches.list(&caller, &filter, paging).await?))
}

/// Watch a page. Unless it is paused, the first check starts at once
#[utoipa::path(post, path = "/watches", request_body = WatchDraft, responses((status = CREATED, body = Watch)))]
async fn create_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Json(fields): Json<Object>,
) -> Reply<(StatusCode, Json<Watch>)> {
    Ok((
        StatusCode::CREATED,
        Json(services.watches.create(&caller, Watches::draft_from(fields)?).await?),
    ))
}

/// A watch, with the settings in force
#[utoipa::path(get, path = "/watches/{id}", params(("id" = i64, Path)), responses((status = OK, body = Watch)))]
async fn get_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
) -> Reply<Json<Watch>> {
    Ok(Json(services.watches.get(&caller, id).await?))
}

/// Change the given fields of a watch. A null resets one
#[utoipa::path(
    patch, path = "/watches/{id}", params(("id" = i64, Path)),
    request_body(content = Object, description = "Any of the fields of `WatchDraft`"),
    responses((status = OK, body = Watch))
)]
async fn patch_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
    Json(fields): Json<Object>,
) -> Reply<Json<Watch>> {
    Ok(Json(services.watches.patch(&caller, id, fields).await?))
}

/// Remove a watch and its history
#[utoipa::path(delete, path = "/watches/{id}", params(("id" = i64, Path)), responses((status = OK)))]
async fn remove_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
) -> Reply<()> {
    Ok(services.watches.apply_to_one(&caller, id, BulkAction::Remove).await?)
}

/// Check now, even if paused, and wait for the outcome
#[utoipa::path(post, path = "/watches/{id}/check", params(("id" = i64, Path)), responses((status = OK, body = Outcome)))]
async fn check_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<WatchId>,
) -> Reply<Json<Outcome>> {
    Ok(Json(services.watches.check_now(&caller, id).await?))
}

/// Start a check of every watch that is not paused
#[utoipa::path(post, path = "/watches/check", responses((status = ACCEPTED)))]
async fn check_all_watches(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<StatusCode> {
    services
        .watches
        .apply(&caller, Chosen::Matching(WatchFilter::default()), BulkAction::Check)
        .await?;
    Ok(StatusCode::ACCEPTED)
}

#[derive(Deserialize, ToSchema)]
struct BulkRequest {
    watches: Chosen,
    action: BulkAction,
}

#[derive(Serialize, ToSchema)]
struct BulkReply {
    chosen: usize,
}

/// Apply one action to many watches
#[utoipa::path(post, path = "/watches/bulk", request_body = BulkRequest, responses((status = OK, body = BulkReply)))]
async fn apply_to_watches(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<BulkRequest>,
) -> Reply<Json<BulkReply>> {
    Ok(Json(BulkReply {
        chosen: services.watches.apply(&caller, request.watches, request.action).await?,
    }))
}

/// Load a page twice, and show what a watch would compare. Nothing is stored
#[utoipa::path(post, path = "/watches/preview", request_body = WatchDraft, responses((status = OK, body = Preview)))]
async fn preview_watch(
    State(services): State<Services>,
    Who(caller): Who,
    Json(fields): Json<Object>,
) -> Reply<Json<Preview>> {
    Ok(Json(services.watches.preview(&caller, None, Watches::draft_from(fields)?, true).await?))
}

/// List the caller's tags
#[utoipa::path(get, path = "/tags", responses((status = OK, body = Listing<Tag>)))]
async fn list_tags(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<Tag>>> {
    Ok(Json(services.watches.tags(&caller).await?.into()))
}

/// Make a tag or replace the settings that it lends to its watches
#[utoipa::path(put, path = "/tags/{name}", params(("name" = String, Path)), request_body = Settings, responses((status = OK)))]
async fn set_tag(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
    Json(fields): Json<Object>,
) -> Reply<()> {
    Ok(services.watches.set_tag(&caller, &name, Watches::settings_from(fields)?).await?)
}

/// Remove a tag. Its watches stay
#[utoipa::path(delete, path = "/tags/{name}", params(("name" = String, Path)), responses((status = OK)))]
async fn remove_tag(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
) -> Reply<()> {
    Ok(services.watches.remove_tag(&caller, &name).await?)
}
