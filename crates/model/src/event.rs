//! What the event log holds and the event socket sends.

use serde::{Deserialize, Serialize};

use crate::job::Job;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type")]
pub enum Event {
    /// The events after the given number are no longer kept: read the current state again.
    #[serde(rename = "reset")]
    Reset,
    /// One of the account's credentials was revoked. Sockets that used it are closed.
    #[serde(rename = "account.signed_out")]
    SignedOut,
    #[serde(rename = "job.updated")]
    JobUpdated { job: Job },
    /// Buildings appeared, grew or went: tiles of this layer are out of date.
    #[serde(rename = "world.changed")]
    WorldChanged { commons: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Frame {
    /// Grows in the order of commits. Reconnect with the last one seen as `after`.
    pub seq: i64,
    #[serde(flatten)]
    pub event: Event,
}
