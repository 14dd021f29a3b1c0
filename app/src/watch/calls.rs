//! Server functions for watches. Settings travel as JSON objects, which the form reads by name.

use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use model::Listing;
use model::diff::{Diff, Row};
use model::id::{ChangeId, WatchId};
use model::rules::Proposal;
use model::watch::{
    BulkAction, Change, Chosen, Outcome, Overview, Preview, Rehearsal, Version, WatchFilter,
    WatchSummary,
};
#[cfg(feature = "ssr")]
use {
    crate::server::visit,
    ::watch::Watches,
    model::watch::ChangeFilter,
    model::{Paging, Problem},
};

use crate::AppError;

pub type Object = serde_json::Map<String, serde_json::Value>;

#[cfg(feature = "ssr")]
const LISTED_AT_ONCE: u32 = 50;

#[cfg(feature = "ssr")]
fn object(value: impl serde::Serialize) -> Object {
    serde_json::to_value(value).and_then(serde_json::from_value).unwrap_or_default()
}

#[server(endpoint = "add_watch", input = Json)]
pub async fn add_watch(fields: Object) -> Result<WatchSummary, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.create(&caller, Watches::draft_from(fields)?).await?.summary)
}

#[server(endpoint = "add_sample_watch", input = Json)]
pub async fn add_sample_watch() -> Result<WatchSummary, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.create(&caller, ::watch::sample::draft()).await?.summary)
}

#[server(endpoint = "edit_watch", input = Json)]
pub async fn edit_watch(id: WatchId, fields: Object) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.patch(&caller, id, fields).await.map(drop)?)
}

#[server(endpoint = "watch_fields", input = Json)]
pub async fn watch_fields(id: WatchId) -> Result<Object, AppError> {
    let (services, caller) = visit().await?;
    Ok(object(services.watches.draft(&caller, id).await?))
}

#[server(endpoint = "get_watch", input = Json)]
pub async fn get_watch(id: WatchId) -> Result<WatchSummary, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.get(&caller, id).await?.summary)
}

#[server(endpoint = "watch_overview", input = Json)]
pub async fn watch_overview() -> Result<Overview, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.overview(&caller).await?)
}

#[server(endpoint = "unread_count", input = Json)]
pub async fn unread_count() -> Result<u64, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.unread_count(&caller).await?)
}

/// Also returns how many match.
#[server(endpoint = "list_watches", input = Json)]
pub async fn list_watches(
    filter: WatchFilter,
    after: Option<i64>,
) -> Result<(Listing<WatchSummary>, u64), AppError> {
    let (services, caller) = visit().await?;
    let paging = Paging { limit: Some(LISTED_AT_ONCE), after };
    let (Listing { items, next }, count) = futures::try_join!(
        services.watches.list(&caller, &filter, paging),
        services.watches.count(&caller, &filter)
    )?;
    Ok((Listing { items: items.into_iter().map(|watch| watch.summary).collect(), next }, count))
}

#[server(endpoint = "apply_to_watches", input = Json)]
pub async fn apply_to_watches(chosen: Chosen, action: BulkAction) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.apply(&caller, chosen, action).await.map(drop)?)
}

pub async fn apply_to_watch(id: WatchId, action: BulkAction) -> Result<(), AppError> {
    apply_to_watches(Chosen::Ids(vec![id]), action).await
}

#[server(endpoint = "check_watch", input = Json)]
pub async fn check_watch(id: WatchId) -> Result<Outcome, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.check_now(&caller, id).await?)
}

#[server(endpoint = "list_changes", input = Json)]
pub async fn list_changes(
    search: Option<String>,
    unread: bool,
    after: Option<i64>,
) -> Result<Listing<Change>, AppError> {
    let (services, caller) = visit().await?;
    let paging = Paging { limit: Some(LISTED_AT_ONCE), after };
    Ok(services.watches.changes(&caller, None, &ChangeFilter { search, unread }, paging).await?)
}

#[server(endpoint = "set_unread", input = Json)]
pub async fn set_unread(change: ChangeId, unread: bool) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.set_unread(&caller, change, unread).await?)
}

#[server(endpoint = "list_versions", input = Json)]
pub async fn list_versions(id: WatchId, after: Option<i64>) -> Result<Listing<Version>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.versions(&caller, id, Paging { limit: Some(200), after }).await?)
}

#[server(endpoint = "version_diff", input = Json)]
pub async fn version_diff(
    id: WatchId,
    from: Option<ChangeId>,
    to: ChangeId,
) -> Result<Diff, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.diff(&caller, id, from, to).await?)
}

#[server(endpoint = "version_text", input = Json)]
pub async fn version_text(id: WatchId, version: ChangeId) -> Result<String, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.text(&caller, id, Some(version)).await?)
}

#[server(endpoint = "preview_watch", input = Json)]
pub async fn preview_watch(
    of: Option<WatchId>,
    fields: Object,
    twice: bool,
) -> Result<Preview, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.preview(&caller, of, Watches::draft_from(fields)?, twice).await?)
}

#[server(endpoint = "picker_copy", input = Json)]
pub async fn picker_copy(of: Option<WatchId>, fields: Object) -> Result<String, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.picker_copy(&caller, of, Watches::draft_from(fields)?).await?)
}

#[server(endpoint = "rehearse_ignoring", input = Json)]
pub async fn rehearse_ignoring(id: WatchId, line: Row) -> Result<Rehearsal, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.rehearse(&caller, id, &line).await?)
}

#[server(endpoint = "restless_parts", input = Json)]
pub async fn restless_parts(id: WatchId) -> Result<Vec<Proposal>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.restless_parts(&caller, id).await?)
}

#[server(endpoint = "ignore_part", input = Json)]
pub async fn ignore_part(id: WatchId, proposal: Proposal) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.ignore(&caller, id, &proposal).await?)
}

/// Each tag with its number of watches.
#[server(endpoint = "list_tags", input = Json)]
pub async fn list_tags() -> Result<Vec<(String, u64)>, AppError> {
    let (services, caller) = visit().await?;
    Ok(services
        .watches
        .tags(&caller)
        .await?
        .into_iter()
        .map(|tag| (tag.name, tag.watches))
        .collect())
}

#[server(endpoint = "tag_fields", input = Json)]
pub async fn tag_fields(name: String) -> Result<Object, AppError> {
    let (services, caller) = visit().await?;
    let tag = services.watches.tags(&caller).await?.into_iter().find(|tag| tag.name == name);
    Ok(object(tag.ok_or_else(|| Problem::not_found("tag"))?.settings))
}

#[server(endpoint = "set_tag", input = Json)]
pub async fn set_tag(name: String, fields: Object) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.set_tag(&caller, &name, Watches::settings_from(fields)?).await?)
}

#[server(endpoint = "remove_tag", input = Json)]
pub async fn remove_tag(name: String) -> Result<(), AppError> {
    let (services, caller) = visit().await?;
    Ok(services.watches.remove_tag(&caller, &name).await?)
}
