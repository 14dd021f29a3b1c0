//! The changes of all watches, newest first, with their read state.

use leptos::prelude::*;
use model::watch::{BulkAction, Change, Chosen, WatchFilter, WatchState};

use super::calls::{apply_to_watches, list_changes, set_unread};
use super::{Tabs, diff, summary, watch_events};
use crate::frame::Page;
use crate::ui::{ActionButton, Loaded, Pager, QueryParam, SearchBox, When};

#[component]
pub fn InboxPage() -> impl IntoView {
    view! { <Page title="Watches" private=true><Tabs /><Inbox /></Page> }
}

#[component]
fn Inbox() -> impl IntoView {
    let [search, only, after] = ["search", "only", "after"].map(QueryParam::new);
    let events = watch_events(None);
    let changes = Resource::new(
        move || (search.get(), only.get().is_some(), after.number(), events.get()),
        |(search, unread, after, _)| list_changes(search, unread, after),
    );
    let mark_all = || {
        let unread = WatchFilter { state: Some(WatchState::Unread), ..WatchFilter::default() };
        apply_to_watches(Chosen::Matching(unread), BulkAction::MarkRead)
    };
    view! {
        <section class="card">
            <div class="row filters">
                <SearchBox label="Search what changed" param=search />
                {only.choice("Show", "Read and unread", vec![("unread".into(), "Unread only".into())])}
                <ActionButton label="Mark all read" action=mark_all />
            </div>
            <Loaded from=changes let:changes>
                {changes.items.is_empty().then(|| view! { <p class="muted">"No changes here."</p> })}
                <ul class="watch-rows">{changes.items.into_iter().map(row).collect_view()}</ul>
                <Pager after next=changes.next />
            </Loaded>
        </section>
    }
}

fn row(change: Change) -> impl IntoView {
    let Change { id, watch_id, title, url, place, at, unread, excerpt } = change;
    view! {
        <li>
            <div>
                <div class="heading">
                    <a href=format!("/watches/{watch_id}?version={id}")>{title}</a>
                    <span class="status" class:unread=unread><When at /></span>
                </div>
                {diff::excerpt(&excerpt)}
                <div class="footing">
                    <span class="muted">{summary::site_name(&url)}</span>
                    <ActionButton class="quiet small" label=if unread { "Mark read" } else { "Mark unread" }
                        action=move || set_unread(id, !unread) />
                    <a class="button quiet small" href=summary::map_link(&place)>"Show on map"</a>
                </div>
            </div>
        </li>
    }
}
