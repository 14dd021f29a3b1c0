//! Filling the world: imports, sweeps, names, their sources, and the proxy's counts.

use app::server::Services;
use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use futures::{StreamExt, TryStreamExt};
use model::id::SourceId;
use model::job::Job;
use model::survey::{
    ImportOptions, NamesRequest, ProxyRules, RefreshSchedule, SurveyedSource, SweepPlan,
    SweepRequest, VisitBatch,
};
use model::{Listing, Paging};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

type Started = Reply<(StatusCode, Json<Job>)>;

fn started(job: Job) -> Started {
    Ok((StatusCode::ACCEPTED, Json(job)))
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_import))
        .routes(routes!(start_sweep))
        .routes(routes!(plan_sweep))
        .routes(routes!(start_names))
        .routes(routes!(list_surveyed))
        .routes(routes!(publish_surveyed, undo_surveyed))
        .routes(routes!(refresh_schedule, schedule_refresh, start_refresh))
        .routes(routes!(proxy_rules, set_proxy_rules))
        .routes(routes!(record_visits))
}

/// Import the file that is the body, whatever its format
#[utoipa::path(
    post, path = "/survey/imports", params(ImportOptions),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = ACCEPTED, body = Job))
)]
async fn start_import(
    State(services): State<Services>,
    Who(caller): Who,
    Query(options): Query<ImportOptions>,
    body: Body,
) -> Started {
    let stated_bytes = body.size_hint().lower();
    let file = body.into_data_stream().map_err(std::io::Error::other).boxed();
    started(services.survey.start_import(&caller, options, stated_bytes, file).await?)
}

/// Start a reverse DNS sweep, or resume an unfinished one
#[utoipa::path(post, path = "/survey/sweeps", request_body = SweepRequest, responses((status = ACCEPTED, body = Job)))]
async fn start_sweep(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<SweepRequest>,
) -> Started {
    started(services.survey.start_sweep(&caller, &request).await?)
}

/// How large a sweep would be, and how long it would take
#[utoipa::path(post, path = "/survey/sweeps/plan", request_body = SweepRequest, responses((status = OK, body = SweepPlan)))]
async fn plan_sweep(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<SweepRequest>,
) -> Reply<Json<SweepPlan>> {
    Ok(Json(services.survey.plan_sweep(&caller, &request).await?))
}

/// Look up a list of names, words before suffixes, or the well-known sites
#[utoipa::path(post, path = "/survey/names", request_body = NamesRequest, responses((status = ACCEPTED, body = Job)))]
async fn start_names(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<NamesRequest>,
) -> Started {
    started(services.survey.start_names(&caller, request).await?)
}

/// List the caller's imports, sweeps and other sources of places, newest first
#[utoipa::path(get, path = "/survey/sources", params(Paging), responses((status = OK, body = Listing<SurveyedSource>)))]
async fn list_surveyed(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<SurveyedSource>>> {
    Ok(Json(services.survey.sources(&caller, paging).await?))
}

#[derive(Deserialize, ToSchema)]
struct SourceChange {
    published: bool,
}

/// Publish a source to the commons, or withdraw it
#[utoipa::path(
    patch, path = "/survey/sources/{id}", params(("id" = i64, Path)), request_body = SourceChange,
    responses((status = NO_CONTENT))
)]
async fn publish_surveyed(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<SourceId>,
    Json(change): Json<SourceChange>,
) -> Reply<StatusCode> {
    services.world.set_source_published(&caller, id, change.published).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Take all that a source added off the map
#[utoipa::path(delete, path = "/survey/sources/{id}", params(("id" = i64, Path)), responses((status = NO_CONTENT)))]
async fn undo_surveyed(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<SourceId>,
) -> Reply<StatusCode> {
    services.survey.undo(&caller, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// How often names and sweeps are checked again
#[utoipa::path(get, path = "/survey/refresh", responses((status = OK, body = RefreshSchedule)))]
async fn refresh_schedule(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<RefreshSchedule>> {
    Ok(Json(services.survey.refresh_schedule(&caller).await?))
}

/// Set how often names and sweeps are checked again
#[utoipa::path(put, path = "/survey/refresh", request_body = RefreshSchedule, responses((status = OK, body = RefreshSchedule)))]
async fn schedule_refresh(
    State(services): State<Services>,
    Who(caller): Who,
    Json(schedule): Json<RefreshSchedule>,
) -> Reply<Json<RefreshSchedule>> {
    Ok(Json(services.survey.schedule_refresh(&caller, schedule.every_days).await?))
}

/// Check names and sweeps again now
#[utoipa::path(post, path = "/survey/refresh", responses((status = ACCEPTED, body = Job)))]
async fn start_refresh(State(services): State<Services>, Who(caller): Who) -> Started {
    started(services.survey.start_refresh(&caller).await?)
}

/// What the caller's proxies leave unrecorded
#[utoipa::path(get, path = "/proxy/rules", responses((status = OK, body = ProxyRules)))]
async fn proxy_rules(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<ProxyRules>> {
    Ok(Json(services.survey.proxy_rules(&caller).await?))
}

/// Pause the caller's proxies, or list hosts that they never record
#[utoipa::path(put, path = "/proxy/rules", request_body = ProxyRules, responses((status = OK, body = ProxyRules)))]
async fn set_proxy_rules(
    State(services): State<Services>,
    Who(caller): Who,
    Json(rules): Json<ProxyRules>,
) -> Reply<Json<ProxyRules>> {
    Ok(Json(services.survey.set_proxy_rules(&caller, rules).await?))
}

/// Add the counts of a proxy that runs elsewhere
#[utoipa::path(post, path = "/proxy/visits", request_body = VisitBatch, responses((status = OK, body = ProxyRules)))]
async fn record_visits(
    State(services): State<Services>,
    Who(caller): Who,
    Json(batch): Json<VisitBatch>,
) -> Reply<Json<ProxyRules>> {
    Ok(Json(services.survey.record_visits(&caller, &batch).await?))
}
