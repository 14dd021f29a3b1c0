//! The page's event socket. It starts from the event at which the page was rendered and resumes
//! from the last one seen, so nothing is missed while offline.

use std::sync::{Arc, Weak};
use std::time::Duration;

use leptos::prelude::*;
use model::{Event, Frame};

use crate::ui::Socket;

/// A burst of events causes at most one reload in this time.
const RELOAD_GAP: Duration = Duration::from_millis(400);
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(4);

type Listener = dyn Fn(Event) + Send + Sync;

#[derive(Clone, Copy)]
pub struct Live {
    listeners: StoredValue<Vec<Weak<Listener>>>,
    last_seen: StoredValue<Option<i64>>,
    lost: RwSignal<bool>,
}

/// For a saved file, which has no server to hear from.
pub(crate) fn provide_unconnected(last_event: Option<i64>) -> Live {
    let live = Live {
        listeners: StoredValue::default(),
        last_seen: StoredValue::new(last_event),
        lost: RwSignal::new(false),
    };
    provide_context(live);
    live
}

pub(crate) fn provide(last_event: Option<i64>) {
    let live = provide_unconnected(last_event);
    Effect::new(move || {
        let socket = StoredValue::new_local(None::<Socket>);
        live.connect(socket, FIRST_RETRY);
        // A socket can look open long after the network under it has gone.
        window_event_listener(leptos::ev::offline, move |_| {
            socket.with_value(|socket| socket.as_ref().map(Socket::close));
        });
    });
}

pub fn use_live() -> Live {
    expect_context()
}

impl Live {
    /// Calls `listener` with each event for as long as the calling component lives.
    pub fn on(self, listener: impl Fn(Event) + Send + Sync + 'static) {
        if cfg!(feature = "hydrate") {
            let listener: Arc<Listener> = Arc::new(listener);
            self.listeners.update_value(|listeners| listeners.push(Arc::downgrade(&listener)));
            on_cleanup(move || drop(listener));
        }
    }

    /// A source for resources: it changes soon after each event that matters, and after a reset.
    pub fn changes(self, matters: impl Fn(&Event) -> bool + Send + Sync + 'static) -> Signal<u32> {
        let count = RwSignal::new(0);
        let owed = StoredValue::new(None);
        self.on(move |event| {
            if event == Event::Reset || matters(&event) {
                match owed.get_value() {
                    None => bump(count, owed),
                    Some(_) => owed.set_value(Some(true)),
                }
            }
        });
        count.into()
    }

    /// Whether the connection has dropped and is being tried again.
    pub fn is_lost(self) -> bool {
        self.lost.get()
    }

    fn connect(self, slot: StoredValue<Option<Socket>, LocalStorage>, retry_in: Duration) {
        let after =
            self.last_seen.get_value().map(|seq| format!("?after={seq}")).unwrap_or_default();
        let retry_in = std::rc::Rc::new(std::cell::Cell::new(retry_in));
        let next_retry = retry_in.clone();
        let opened = move || {
            next_retry.set(FIRST_RETRY);
            self.lost.set(false);
            if self.last_seen.get_value().is_none() {
                // The page was rendered while the database was down, and now it is back.
                _ = location().reload();
            }
        };
        let heard = move |text: String| {
            serde_json::from_str(&text).into_iter().for_each(|frame| self.dispatch(frame))
        };
        let closed = move || {
            let wait = retry_in.get();
            self.lost.set(wait > FIRST_RETRY);
            set_timeout(move || self.connect(slot, (wait * 2).min(LONGEST_RETRY)), wait);
        };
        slot.set_value(Socket::open(&format!("/api/v1/events{after}"), opened, heard, closed));
    }

    fn dispatch(self, Frame { seq, event }: Frame) {
        self.last_seen.set_value(Some(seq));
        self.listeners
            .update_value(|listeners| listeners.retain(|listener| listener.strong_count() > 0));
        for listener in self.listeners.get_value().iter().filter_map(Weak::upgrade) {
            listener(event.clone());
        }
    }
}

/// `owed` is `None` when idle, and during the gap says whether another bump is due after it.
fn bump(count: RwSignal<u32>, owed: StoredValue<Option<bool>>) {
    count.update(|count| *count += 1);
    owed.set_value(Some(false));
    let after_gap = move || match owed.try_get_value() {
        Some(Some(true)) => bump(count, owed),
        _ => _ = owed.try_set_value(None),
    };
    set_timeout(after_gap, RELOAD_GAP);
}
