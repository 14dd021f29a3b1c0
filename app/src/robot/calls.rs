//! Server functions for the robot.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::id::JobId;
use model::job::Job;
use model::robot::{CrawlResults, SavedCrawl};
#[cfg(feature = "ssr")]
use {
    crate::server::visit,
    model::Paging,
    model::robot::{CrawlRequest, Finding, JOB_KIND},
};

use crate::AppError;

/// With a name, the job is saved first.
#[server(endpoint = "start_crawl", input = Json)]
pub async fn start_crawl(job: SavedCrawl) -> Result<JobId, AppError> {
    let (services, caller) = visit().await?;
    if job.name.trim().is_empty() && job.every_minutes.is_none() && !job.notify {
        return Ok(services.robot.start(&caller, job.request).await?.id);
    }
    let name = job.name.trim().to_owned();
    services.robot.save(&caller, job).await?;
    Ok(services.robot.run_saved(&caller, &name).await?.id)
}

/// What the form begins with: a saved job, an earlier crawl, or with `onward` its results as starts.
#[server(endpoint = "crawl_to_edit", input = Json)]
pub async fn crawl_to_edit(
    saved: Option<String>,
    earlier: Option<JobId>,
    onward: bool,
) -> Result<SavedCrawl, AppError> {
    let (services, caller) = visit().await?;
    let fresh = CrawlRequest { max_pages: 200, same_site: true, ..CrawlRequest::default() };
    if let Some(name) = saved {
        let found = services.robot.saved(&caller).await?.into_iter().find(|job| job.name == name);
        return Ok(found.ok_or_else(|| model::Problem::not_found("saved job"))?);
    }
    let request = match earlier {
        Some(id) if onward => {
            let rows = services.robot.rows(&caller, id).await?.into_iter();
            let pages = rows.filter(|row| row.kind == Finding::PAGE || row.kind == "link");
            CrawlRequest { urls: pages.map(|row| row.url).collect(), ..fresh }
        }
        Some(id) => services.robot.request(&caller, id).await?,
        None => fresh,
    };
    Ok(SavedCrawl { request, ..SavedCrawl::default() })
}

#[server(endpoint = "crawls_and_saved", input = Json)]
pub async fn crawls_and_saved() -> Result<(Vec<Job>, Vec<SavedCrawl>), AppError> {
    let (services, caller) = visit().await?;
    let crawls =
        store::jobs::list(&services.db, &caller, Some(JOB_KIND), Paging::first(30)).await?;
    Ok((crawls.items, services.robot.saved(&caller).await?))
}

#[server(endpoint = "run_saved_crawl", input = Json)]
pub async fn run_saved(name: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.robot.run_saved(&caller, &name).await.map(drop)?)
}

#[server(endpoint = "forget_saved_crawl", input = Json)]
pub async fn forget_saved(name: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.robot.forget(&caller, &name).await?)
}

#[server(endpoint = "crawl_results", input = Json)]
pub async fn results_of_crawl(id: JobId, after: Option<i64>) -> Result<CrawlResults, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.robot.results(&caller, id, Paging { limit: None, after }).await?)
}

#[server(endpoint = "answer_crawl", input = Json)]
pub async fn answer_crawl(id: JobId, question: String, answer: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.robot.answer(&caller, id, &question, &answer).await?)
}

#[server(endpoint = "remove_crawl", input = Json)]
pub async fn remove_crawl(id: JobId) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.robot.remove(&caller, id).await?)
}
