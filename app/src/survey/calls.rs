//! Server functions for the survey. Replies are worded here, so that the client stays small.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::id::SourceId;
use model::job::Job;
use model::survey::SurveyedSource;
#[cfg(feature = "ssr")]
use {
    crate::server::visit,
    model::survey::{NamesRequest, ProxyRules, SweepRequest},
    model::{Paging, Problem},
};

use crate::AppError;

#[cfg(feature = "ssr")]
fn number(field: &str, typed: &str) -> Result<Option<u32>, Problem> {
    let typed = Some(typed.trim()).filter(|typed| !typed.is_empty());
    typed.map(str::parse).transpose().map_err(|_| Problem::invalid(field, "Give a whole number."))
}

/// Starts it, unless it is large and not `confirmed`: then the reply says what it would take.
#[server(endpoint = "start_sweep", input = Json)]
pub async fn start_sweep(
    range: String,
    rate: String,
    confirmed: bool,
) -> Result<Result<Job, String>, AppError> {
    let (services, caller) = visit().await?;
    let request = SweepRequest { range, rate: number("rate", &rate)? };
    let plan = services.survey.plan_sweep(&caller, &request).await?;
    if plan.is_large() && !confirmed {
        return Ok(Err(plan.to_string()));
    }
    Ok(Ok(services.survey.start_sweep(&caller, &request).await?))
}

#[server(endpoint = "start_names", input = Json)]
pub async fn start_names(
    names: Vec<String>,
    suffixes: Vec<String>,
    well_known: bool,
) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services
        .survey
        .start_names(&caller, NamesRequest { names, suffixes, well_known })
        .await
        .map(drop)?)
}

#[server(endpoint = "surveyed_sources", input = Json)]
pub async fn surveyed_sources(most: u32) -> Result<Vec<SurveyedSource>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.survey.sources(&caller, Paging::first(most)).await?.items)
}

/// Publishes or withdraws a source, or with `None` undoes it.
#[server(endpoint = "change_surveyed_source", input = Json)]
pub async fn change_source(id: SourceId, published: Option<bool>) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(match published {
        Some(published) => services.world.set_source_published(&caller, id, published).await,
        None => services.survey.undo(&caller, id).await,
    }?)
}

/// Whether the proxy is paused, the hosts it never records, and for the owner the days between checks.
#[server(endpoint = "survey_settings", input = Json)]
pub async fn survey_settings() -> Result<(bool, String, Option<String>), AppError> {
    let (services, caller) = visit().await?;
    let ProxyRules { paused, never } = services.survey.proxy_rules(&caller).await?;
    let schedule = services.survey.refresh_schedule(&caller).await.ok();
    let days = schedule
        .map(|schedule| schedule.every_days.map(|days| days.to_string()).unwrap_or_default());
    Ok((paused, never.join("\n"), days))
}

#[server(endpoint = "set_proxy_rules", input = Json)]
pub async fn set_proxy_rules(paused: bool, never: Vec<String>) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.survey.set_proxy_rules(&caller, ProxyRules { paused, never }).await.map(drop)?)
}

/// With `None`, checks now and leaves the schedule.
#[server(endpoint = "refresh_names", input = Json)]
pub async fn refresh_names(every_days: Option<String>) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(match every_days {
        Some(days) => {
            services.survey.schedule_refresh(&caller, number("every_days", &days)?).await.map(drop)
        }
        None => services.survey.start_refresh(&caller).await.map(drop),
    }?)
}

/// Watches a range for new hosts, or a name for moves. Returns the watch's path.
#[server(endpoint = "watch_surveyed", input = Json)]
pub async fn watch_surveyed(subject: String) -> Result<String, AppError> {
    let (services, caller) = visit().await?;
    let watch = services.watches.create(&caller, ::survey::watch_of(&subject)?).await?;
    Ok(format!("/watches/{}", watch.summary.id))
}
