//! How a page is watched. A tag holds the same settings, and lends them to its watches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::rules::Rules;

pub const DEFAULT_INTERVAL_SECONDS: u32 = 300;
/// Stands for a stored secret in replies. Sent back unchanged, it keeps that secret.
pub const MASK: &str = "********";

/// Every field is optional. A watch's own value wins over its tags'; lists and headers add up.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Settings {
    /// 300 by default.
    pub interval_seconds: Option<u32>,
    /// Five fields, as in a crontab. Replaces the interval.
    pub cron: Option<String>,
    /// Check only on these days: 1 is Monday and 7 is Sunday.
    pub active_days: Vec<u8>,
    /// Check only within these hours, such as `09:00-17:30`.
    pub active_hours: Option<String>,
    /// For `cron` and the days and hours, such as `Europe/Oslo`. The server's by default.
    pub time_zone: Option<String>,

    #[serde(flatten)]
    pub rules: Rules,
    /// Any difference in the body's bytes is a change, and no rule applies.
    pub exact_bytes: bool,

    #[serde(flatten)]
    pub request: RequestSettings,

    /// Keep only this many versions. By default nothing is deleted.
    pub keep_versions: Option<u32>,
    /// Delete versions older than this, except the latest.
    pub keep_days: Option<u32>,
    /// Show changes in the page, but send no notification.
    pub muted: bool,
    /// The names of the channels to tell, instead of the default ones.
    pub channels: Vec<String>,
}

/// Watches of one address share a request if these are equal.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct RequestSettings {
    pub method: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub body: Option<String>,
    /// For basic authentication.
    pub username: Option<String>,
    pub password: Option<String>,
    /// Such as `http://host:3128` or `socks5://name:password@host:1080`.
    pub proxy: Option<String>,
    /// Send back the cookies that earlier checks were given.
    pub keep_cookies: bool,
    pub accept_invalid_certificates: bool,
    pub timeout_seconds: Option<u32>,
    /// Run the page's scripts in Chromium, and read what it then shows.
    pub browser: bool,
    /// Done first, in order: `click SELECTOR`, `type SELECTOR => TEXT`, `wait SELECTOR`, `wait 2s`.
    pub browser_steps: Vec<String>,
}

/// Leaves out the request, where the secrets are.
impl std::fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Settings").field("rules", &self.rules).finish_non_exhaustive()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tag {
    pub name: String,
    pub watches: u64,
    pub settings: Settings,
}
