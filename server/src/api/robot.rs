//! The robot: crawls, their results, saved jobs, and the links that other robots may ask for.
//! A crawl is a job, so `/jobs/{id}` pauses, resumes and cancels it.

use app::server::Services;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use crawl::export::{CONTENT_POLICY, Format};
use model::id::JobId;
use model::job::Job;
use model::robot::{CrawlRequest, CrawlResults, JOB_KIND, KnownLink, SavedCrawl};
use model::{Listing, Paging};
use robot::LinksWanted;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_crawl, list_crawls))
        .routes(routes!(crawl_results, remove_crawl))
        .routes(routes!(export_crawl))
        .routes(routes!(answer_crawl))
        .routes(routes!(saved_crawls))
        .routes(routes!(save_crawl, forget_crawl))
        .routes(routes!(run_saved_crawl))
        .routes(routes!(known_links))
}

/// Start a crawl
#[utoipa::path(post, path = "/robot/crawls", request_body = CrawlRequest, responses((status = CREATED, body = Job)))]
async fn start_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Json(request): Json<CrawlRequest>,
) -> Reply<(StatusCode, Json<Job>)> {
    Ok((StatusCode::CREATED, Json(services.robot.start(&caller, request).await?)))
}

/// List the caller's crawls, newest first
#[utoipa::path(get, path = "/robot/crawls", params(Paging), responses((status = OK, body = Listing<Job>)))]
async fn list_crawls(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Job>>> {
    Ok(Json(store::jobs::list(&services.db, &caller, Some(JOB_KIND), paging).await?))
}

/// A crawl's progress, open questions and results so far
#[utoipa::path(
    get, path = "/robot/crawls/{id}", params(("id" = i64, Path), Paging),
    responses((status = OK, body = CrawlResults))
)]
async fn crawl_results(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<JobId>,
    Query(paging): Query<Paging>,
) -> Reply<Json<CrawlResults>> {
    Ok(Json(services.robot.results(&caller, id, paging).await?))
}

/// Stop a crawl, and remove its results and its searchable text
#[utoipa::path(delete, path = "/robot/crawls/{id}", params(("id" = i64, Path)), responses((status = OK)))]
async fn remove_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<JobId>,
) -> Reply<()> {
    Ok(services.robot.remove(&caller, id).await?)
}

/// All of a crawl's results as a file
#[utoipa::path(
    get, path = "/robot/crawls/{id}/export/{format}",
    params(("id" = i64, Path), ("format" = String, Path, description = "`html`, `csv` or `json`")),
    responses((status = OK, body = String))
)]
async fn export_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path((id, format)): Path<(JobId, Format)>,
) -> Reply<impl IntoResponse> {
    let headers = [(CONTENT_TYPE, format.media_type()), (CONTENT_SECURITY_POLICY, CONTENT_POLICY)];
    Ok((headers, services.robot.export(&caller, id, format).await?))
}

#[derive(Deserialize, ToSchema)]
struct CrawlAnswer {
    question: String,
    answer: String,
}

/// Answer a question of a crawl's script
#[utoipa::path(
    post, path = "/robot/crawls/{id}/answers", params(("id" = i64, Path)),
    request_body = CrawlAnswer, responses((status = OK))
)]
async fn answer_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<JobId>,
    Json(given): Json<CrawlAnswer>,
) -> Reply<()> {
    Ok(services.robot.answer(&caller, id, &given.question, &given.answer).await?)
}

/// List the caller's saved jobs
#[utoipa::path(get, path = "/robot/saved", responses((status = OK, body = Listing<SavedCrawl>)))]
async fn saved_crawls(
    State(services): State<Services>,
    Who(caller): Who,
) -> Reply<Json<Listing<SavedCrawl>>> {
    Ok(Json(services.robot.saved(&caller).await?.into()))
}

/// Save a job under a name, and schedule it if `every_minutes` is given
#[utoipa::path(
    put, path = "/robot/saved/{name}", params(("name" = String, Path)),
    request_body = SavedCrawl, responses((status = OK))
)]
async fn save_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
    Json(saved): Json<SavedCrawl>,
) -> Reply<()> {
    Ok(services.robot.save(&caller, SavedCrawl { name, ..saved }).await?)
}

/// Remove a saved job
#[utoipa::path(delete, path = "/robot/saved/{name}", params(("name" = String, Path)), responses((status = OK)))]
async fn forget_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
) -> Reply<()> {
    Ok(services.robot.forget(&caller, &name).await?)
}

/// Run a saved job now
#[utoipa::path(
    post, path = "/robot/saved/{name}/run", params(("name" = String, Path)),
    responses((status = CREATED, body = Job))
)]
async fn run_saved_crawl(
    State(services): State<Services>,
    Who(caller): Who,
    Path(name): Path<String>,
) -> Reply<(StatusCode, Json<Job>)> {
    Ok((StatusCode::CREATED, Json(services.robot.run_saved(&caller, &name).await?)))
}

/// The links that this server knows around a page, as far as the caller may see
#[utoipa::path(
    get, path = "/robot/links",
    params(
        ("url" = String, Query), ("radius" = Option<u16>, Query),
        ("filter" = Option<String>, Query, description = "A query over titles and addresses"), Paging
    ),
    responses((status = OK, body = Listing<KnownLink>))
)]
async fn known_links(
    State(services): State<Services>,
    Who(caller): Who,
    Query(wanted): Query<LinksWanted>,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<KnownLink>>> {
    Ok(Json(services.robot.known_links(&caller, &wanted, paging).await?))
}
