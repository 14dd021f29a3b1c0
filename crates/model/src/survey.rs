//! Filling the world: imports, sweeps, lists of names and the proxy.

use std::net::IpAddr;

use atlas::Prefix;
use serde::{Deserialize, Serialize};

use crate::world::SourceSummary;
use crate::{Timestamp, counted};

/// Queries a second. Any resolver bears this, and a /24 takes three seconds.
pub const GENTLE_RATE: u32 = 100;
/// The kinds of job that fill the world.
pub const JOB_KINDS: [&str; 4] = ["import", "sweep", "names", "refresh"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(default)]
pub struct ImportOptions {
    /// The file's name, which labels the source.
    pub name: String,
    /// Publish it to the commons.
    pub commons: bool,
    /// Leave names without an address in the dock.
    pub no_resolve: bool,
    /// For a zone file that does not name its zone.
    pub origin: Option<String>,
}

/// A source, and what its latest run found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SurveyedSource {
    #[serde(flatten)]
    pub source: SourceSummary,
    pub summary: String,
    /// False for what went straight to the commons.
    pub is_own: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SweepRequest {
    /// Such as `192.0.2.0/24`, or one address.
    pub range: String,
    /// Queries a second; 0 is unlimited.
    #[serde(default)]
    pub rate: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SweepPlan {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub range: Prefix,
    pub rate: u32,
    /// Without the reserved space that is left out.
    pub addresses: u64,
    /// If every address has to be asked for. Unknown at an unlimited rate.
    pub seconds: Option<u64>,
    pub is_public: bool,
}

impl SweepPlan {
    /// Whether to say so before starting.
    pub fn is_large(&self) -> bool {
        self.addresses > 4096
    }
}

impl std::fmt::Display for SweepPlan {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "{} has {} to ask for. ",
            self.range,
            counted(self.addresses, "address")
        )?;
        let time = match self.seconds {
            None => return formatter.write_str("They are asked as fast as the resolver answers."),
            Some(seconds @ ..120) => counted(seconds, "second"),
            Some(seconds @ ..7200) => counted(seconds.div_ceil(60), "minute"),
            Some(seconds @ ..172_800) => counted(seconds.div_ceil(3600), "hour"),
            Some(seconds) => counted(seconds.div_ceil(86_400), "day"),
        };
        write!(
            formatter,
            "At {} a second that takes up to {time}.",
            crate::thousands(self.rate.into())
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct NamesRequest {
    /// Names or URLs; with `suffixes`, words to put before each of those.
    pub names: Vec<String>,
    pub suffixes: Vec<String>,
    /// Instead, the 500 well-known sites, for the commons.
    pub well_known: bool,
}

/// What an account's proxies leave unrecorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct ProxyRules {
    pub paused: bool,
    /// Each stands for the names under it too.
    pub never: Vec<String>,
}

impl ProxyRules {
    pub fn records(&self, host: &str) -> bool {
        let covers = |never: &String| {
            host.strip_suffix(never.as_str())
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        !self.paused && !self.never.iter().any(covers)
    }
}

/// All that a proxy records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Visits {
    pub host: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub address: IpAddr,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VisitBatch {
    /// Chosen by the sender. A batch that is sent again is recorded once.
    pub id: String,
    pub visits: Vec<Visits>,
}

/// How often names and sweeps are checked again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct RefreshSchedule {
    /// Never, if absent.
    pub every_days: Option<u32>,
    /// Set by the server.
    pub last_started: Option<Timestamp>,
}
