//! The presence socket: tells where this visitor is, and hears of the others.

use std::time::Duration;

use leptos::prelude::*;
use model::city::{Pose, Visitor};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, WebSocket};

const POSE_GAP_MS: f64 = 60.0;
/// Still often enough for a walk to wear its path.
const FRUGAL_POSE_GAP_MS: f64 = 400.0;
const RETRY: Duration = Duration::from_secs(5);

/// Dropping it leaves the map.
pub(super) struct Presence {
    socket: WebSocket,
    told: Pose,
    told_ms: f64,
    _handlers: [Closure<dyn Fn(MessageEvent)>; 3],
}

impl Presence {
    /// `reconnect` is notified a while after the socket closes.
    pub(super) fn connect(
        grant: Option<String>,
        others: RwSignal<Vec<Visitor>>,
        reconnect: Trigger,
        on_open: impl Fn() + 'static,
    ) -> Option<Self> {
        let server = location().origin().ok()?.replacen("http", "ws", 1);
        let query = grant.map(|token| format!("?grant={token}")).unwrap_or_default();
        let socket = WebSocket::new(&format!("{server}/api/v1/presence{query}")).ok()?;
        let handlers: [Box<dyn Fn(MessageEvent)>; 3] = [
            Box::new(move |_| on_open()),
            Box::new(move |message| {
                let text = message.data().as_string().unwrap_or_default();
                others.try_set(serde_json::from_str(&text).unwrap_or_default());
            }),
            Box::new(move |_| {
                others.try_set(Vec::new());
                set_timeout(move || reconnect.notify(), RETRY);
            }),
        ];
        let handlers = handlers.map(Closure::wrap);
        socket.set_onopen(Some(handlers[0].as_ref().unchecked_ref()));
        socket.set_onmessage(Some(handlers[1].as_ref().unchecked_ref()));
        socket.set_onclose(Some(handlers[2].as_ref().unchecked_ref()));
        Some(Self { socket, told: Pose::default(), told_ms: 0.0, _handlers: handlers })
    }

    /// Says whether `pose` is still owed, because it is too soon to tell.
    pub(super) fn tell(&mut self, pose: &Pose, now_ms: f64) -> bool {
        if *pose == self.told || self.socket.ready_state() != WebSocket::OPEN {
            return false;
        }
        let gap_ms = if pose.frugal { FRUGAL_POSE_GAP_MS } else { POSE_GAP_MS };
        if (now_ms - self.told_ms).abs() < gap_ms {
            return true;
        }
        _ = serde_json::to_string(pose).map(|text| self.socket.send_with_str(&text));
        (self.told, self.told_ms) = (Pose { opened: None, ..pose.clone() }, now_ms);
        false
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.socket.set_onopen(None);
        self.socket.set_onmessage(None);
        self.socket.set_onclose(None);
        _ = self.socket.close();
    }
}
