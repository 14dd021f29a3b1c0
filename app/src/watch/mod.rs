//! Watching pages: the map's panel, the list, the inbox, a watch's history, and its settings.

mod add;
mod calls;
pub(crate) mod diff;
mod editor;
mod history;
mod ignore;
mod inbox;
mod list;
mod moving;
mod notifications;
mod page;
mod panel;
mod prices;
mod subscribers;
mod summary;
mod tags;

pub use editor::{EditPage, NewPage};
pub use inbox::InboxPage;
use leptos::prelude::*;
use leptos_router::components::A;
use leptos_router::hooks::use_params_map;
pub use list::ListPage;
use model::Event;
use model::id::WatchId;
pub use moving::MovingPage;
pub use notifications::{NotificationsPage, notify_desktop};
pub use page::WatchPage;
pub use panel::WatchPanel;
pub use subscribers::SubscribersPage;
pub use tags::{TagPage, TagsPage};

use crate::live::use_live;

/// A source for resources that show the given watch, or with `None`, any.
fn watch_events(of: Option<WatchId>) -> Signal<u32> {
    use_live().changes(move |event| {
        let concerned = match event {
            Event::WatchChanged(change) => Some(change.watch_id),
            Event::WatchFailing(alert) | Event::WatchRecovered(alert) => Some(alert.watch_id),
            Event::WatchUpdated { watch_id } => *watch_id,
            _ => return false,
        };
        of.zip(concerned).is_none_or(|(of, concerned)| of == concerned)
    })
}

/// The watch that the page's path names. Anything else is a watch that does not exist.
fn id_in_path() -> Memo<WatchId> {
    let params = use_params_map();
    Memo::new(move |_| {
        WatchId(params.read().get("id").and_then(|id| id.parse().ok()).unwrap_or_default())
    })
}

/// The top bar's link, with the number of unread changes.
#[component]
pub fn WatchesLink() -> impl IntoView {
    let events = watch_events(None);
    let unread = Resource::new(move || events.get(), |_| calls::unread_count());
    let badge = move || {
        let count = unread.get()?.ok().filter(|count| *count > 0)?;
        Some(
            view! { <span class="badge">{crate::ui::thousands(count)}<span class="visually-hidden">" unread"</span></span> },
        )
    };
    view! { <A href="/watches">"Watches"<Transition>{badge}</Transition></A> }
}

#[component]
fn Tabs() -> impl IntoView {
    view! {
        <nav class="tabs" aria-label="Watching">
            <A href="/watches" exact=true>"Pages"</A>
            <A href="/watches/changes">"Changes"</A>
            <A href="/watches/tags">"Tags"</A>
            {crate::use_viewer().is_owner().then(|| view! { <A href="/watches/subscribers">"Subscribers"</A> })}
            <A href="/watches/notifications">"Notifications"</A>
            <A href="/watches/import">"Import and export"</A>
        </nav>
    }
}
