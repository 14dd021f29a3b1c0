//! Watches, their versions, and what checks conclude.

use atlas::Place;
use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::diff::Diff;
use crate::id::{ChangeId, WatchId};
use crate::rules::{Offer, PageKind, Proposal, SetAside};
use crate::settings::Settings;

/// The built-in sample page. `?every=N` sets how many seconds lie between its changes.
pub const SAMPLE_URL: &str = "cyberscape:sample";

/// What a person sets. Only `url` is required.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WatchDraft {
    pub url: String,
    /// Replaces the page's own title.
    pub title: Option<String>,
    #[serde(default)]
    pub paused: bool,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(flatten)]
    pub settings: Settings,
}

/// A watch as lists show it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WatchSummary {
    pub id: WatchId,
    pub url: String,
    /// Its own title, or else the page's, or else its address.
    pub title: String,
    pub paused: bool,
    pub tags: Vec<String>,
    /// Where its host stands on the map.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub place: Place,
    pub checked_at: Option<Timestamp>,
    pub next_check_at: Option<Timestamp>,
    pub changed_at: Option<Timestamp>,
    /// Why the last check failed.
    pub error: Option<String>,
    /// The page is empty until its scripts run: set `browser`.
    pub needs_browser: bool,
    /// Failed checks in a row.
    pub failures: u32,
    pub unread: u32,
    /// The start of its latest change.
    pub excerpt: Option<Diff>,
    pub offer: Option<Offer>,
}

/// A watch with the settings in force, its tags' included. Secrets are masked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Watch {
    #[serde(flatten)]
    pub summary: WatchSummary,
    #[serde(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum WatchState {
    Unread,
    Failing,
    Paused,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema, utoipa::IntoParams), into_params(parameter_in = Query))]
pub struct WatchFilter {
    /// Text in the address or title.
    pub search: Option<String>,
    pub tag: Option<String>,
    #[cfg_attr(feature = "openapi", param(inline))]
    pub state: Option<WatchState>,
}

/// What the map's panel shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overview {
    /// Those most lately made or changed.
    pub recent: Vec<WatchSummary>,
    pub has_more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum VersionKind {
    /// The first text, or the first read with new rules.
    Baseline,
    Change,
    /// It differed, but a trigger, threshold or the like held the report back.
    Quiet,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Version {
    pub id: ChangeId,
    pub at: Timestamp,
    pub kind: VersionKind,
    pub has_screenshot: bool,
    pub offer: Option<Offer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Change {
    pub id: ChangeId,
    pub watch_id: WatchId,
    pub title: String,
    pub url: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub place: Place,
    pub at: Timestamp,
    pub unread: bool,
    pub excerpt: Diff,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct ChangeFilter {
    /// Text in the lines that changed.
    pub search: Option<String>,
    pub unread: bool,
}

/// A watch that has begun to fail, or has recovered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Alert {
    pub watch_id: WatchId,
    pub title: String,
    pub url: String,
    /// The latest failure.
    pub error: String,
    pub failures: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Outcome {
    Baseline,
    Unchanged,
    Changed { change_id: ChangeId, excerpt: Diff },
    Error { error: String },
}

/// What a watch would compare, from two loads of its page. Nothing is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Preview {
    pub kind: PageKind,
    pub text: String,
    pub offer: Option<Offer>,
    pub set_aside: Vec<SetAside>,
    /// Rules for the parts that differed between the two loads.
    pub proposals: Vec<Proposal>,
}

/// How an ignore rule would have treated a watch's latest changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rehearsal {
    pub proposal: Proposal,
    pub silenced: Vec<Timestamp>,
    pub still_reported: Vec<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum BulkAction {
    Pause,
    Resume,
    Check,
    MarkRead,
    Remove,
    AddTag(String),
    RemoveTag(String),
    SetIntervalSeconds(u32),
}

/// The watches that a bulk action applies to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Chosen {
    Ids(Vec<WatchId>),
    Matching(WatchFilter),
}
