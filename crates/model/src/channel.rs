//! Notification channels, and the log of what was sent through them.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::id::{ChannelId, DeliveryId};

/// What a person sets. Only `url` is required.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ChannelDraft {
    /// What watches and tags call it, so it cannot be changed. By default the service's name.
    pub name: String,
    /// An Apprise-style URL or a webhook address. It is never shown again: replies leave it empty,
    /// and an edit that does so keeps it.
    pub url: String,
    /// Tell it only of the watches that name it.
    pub only_when_chosen: bool,
    /// Leave out failures and recoveries.
    pub changes_only: bool,
    pub title_template: Option<String>,
    pub body_template: Option<String>,
    /// Gather what happens into one message this often.
    pub digest_minutes: Option<u32>,
    /// Hold messages within these hours, such as `22:00-07:00`.
    pub quiet_hours: Option<String>,
    /// For digests and quiet hours. The server's by default.
    pub time_zone: Option<String>,
}

/// Leaves out the address, which is a secret.
impl std::fmt::Debug for ChannelDraft {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("ChannelDraft").field("name", &self.name).finish_non_exhaustive()
    }
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Channel {
    pub id: ChannelId,
    /// The service and its host, without any secret.
    pub destination: String,
    /// Why the latest attempt failed.
    pub error: Option<String>,
    /// A webhook's key, only in the reply that made it.
    pub signing_secret: Option<String>,
    pub settings: ChannelDraft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    Waiting,
    Sent,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Delivery {
    pub id: DeliveryId,
    pub channel: String,
    pub title: String,
    pub at: Timestamp,
    pub state: DeliveryState,
    pub attempts: u32,
    /// While it waits: when it is next tried.
    pub due_at: Option<Timestamp>,
    pub error: Option<String>,
    /// The same on every attempt, and for all that went into one digest.
    pub message_id: Option<String>,
}
