//! The presence socket: tells where this visitor is, and hears of the others.

use std::time::Duration;

use leptos::prelude::*;
use model::city::{Pose, Visitor};

use crate::ui::Socket;

const POSE_GAP_MS: f64 = 60.0;
/// Still often enough for a walk to wear its path.
const FRUGAL_POSE_GAP_MS: f64 = 400.0;
const RETRY: Duration = Duration::from_secs(5);

/// Dropping it leaves the map.
pub(super) struct Presence {
    socket: Socket,
    told: Pose,
    told_ms: f64,
}

impl Presence {
    /// `reconnect` is notified a while after the socket closes.
    pub(super) fn connect(
        grant: Option<String>,
        others: RwSignal<Vec<Visitor>>,
        reconnect: Trigger,
        on_open: impl Fn() + 'static,
    ) -> Option<Self> {
        let query = grant.map(|token| format!("?grant={token}")).unwrap_or_default();
        let heard = move |text: String| {
            others.try_set(serde_json::from_str(&text).unwrap_or_default());
        };
        let closed = move || {
            others.try_set(Vec::new());
            set_timeout(move || reconnect.notify(), RETRY);
        };
        let socket = Socket::open(&format!("/api/v1/presence{query}"), on_open, heard, closed)?;
        Some(Self { socket, told: Pose::default(), told_ms: 0.0 })
    }

    /// Says whether `pose` is still owed, because it is too soon to tell.
    pub(super) fn tell(&mut self, pose: &Pose, now_ms: f64) -> bool {
        if *pose == self.told || !self.socket.is_open() {
            return false;
        }
        let gap_ms = if pose.frugal { FRUGAL_POSE_GAP_MS } else { POSE_GAP_MS };
        if (now_ms - self.told_ms).abs() < gap_ms {
            return true;
        }
        _ = serde_json::to_string(pose).map(|text| self.socket.send(&text));
        (self.told, self.told_ms) = (Pose { opened: None, ..pose.clone() }, now_ms);
        false
    }
}
