//! What the event log holds and the event socket sends.

use serde::{Deserialize, Serialize};

use crate::id::WatchId;
use crate::job::Job;
use crate::watch::{Alert, Change};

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
    /// A channel was made, edited or removed, or one of its deliveries moved on.
    #[serde(rename = "channel.updated")]
    ChannelUpdated,
    /// Passes between this server's own processes, and reaches no socket.
    #[serde(rename = "chat")]
    Chat { happening: crate::chat::Happening },
    /// A note, or the state of their replication, changed. Guests hear it too, so it says no more.
    #[serde(rename = "notes.changed")]
    NotesChanged,
    #[serde(rename = "job.updated")]
    JobUpdated { job: Job },
    #[serde(rename = "watch.changed")]
    WatchChanged(Change),
    /// Several checks in a row have failed. Sent once, until the watch recovers.
    #[serde(rename = "watch.failing")]
    WatchFailing(Alert),
    #[serde(rename = "watch.recovered")]
    WatchRecovered(Alert),
    /// Made, edited, read, removed or first checked. Without an id, it concerns many watches.
    #[serde(rename = "watch.updated")]
    WatchUpdated { watch_id: Option<WatchId> },
    /// The owner changed the look or the base map.
    #[serde(rename = "map.changed")]
    MapChanged,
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
