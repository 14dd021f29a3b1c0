//! Following and steering background jobs.

use app::server::Services;
use axum::extract::State;
use model::id::JobId;
use model::job::{Job, JobAction};
use model::{Listing, Paging};
use store::jobs;
use utoipa_axum::routes;

use super::extract::{Json, Path, Query, Who};
use super::{Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_jobs)).routes(routes!(get_job)).routes(routes!(control_job))
}

/// List the caller's jobs, newest first
#[utoipa::path(get, path = "/jobs", params(Paging), responses((status = OK, body = Listing<Job>)))]
async fn list_jobs(
    State(services): State<Services>,
    Who(caller): Who,
    Query(paging): Query<Paging>,
) -> Reply<Json<Listing<Job>>> {
    Ok(Json(jobs::list(&services.db, &caller, None, paging).await?))
}

/// A job and its progress
#[utoipa::path(get, path = "/jobs/{id}", params(("id" = i64, Path)), responses((status = OK, body = Job)))]
async fn get_job(
    State(services): State<Services>,
    Who(caller): Who,
    Path(id): Path<JobId>,
) -> Reply<Json<Job>> {
    Ok(Json(jobs::get(&services.db, &caller, id).await?))
}

/// Pause, resume or cancel a job
#[utoipa::path(
    post, path = "/jobs/{id}/{action}", params(("id" = i64, Path), ("action" = inline(JobAction), Path)),
    responses((status = OK, body = Job))
)]
async fn control_job(
    State(services): State<Services>,
    Who(caller): Who,
    Path((id, action)): Path<(JobId, JobAction)>,
) -> Reply<Json<Job>> {
    Ok(Json(jobs::control(&services.db, &caller, id, action).await?))
}
