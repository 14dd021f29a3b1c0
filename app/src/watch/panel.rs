//! The panel beside the map: start a watch, see changes arrive, and fly to them.

use atlas::Selection;
use leptos::prelude::*;
use model::Event;
use model::watch::{BulkAction, Change, Overview, WatchSummary};

use super::add::{AddForm, SampleOffer};
use super::calls::{apply_to_watch, watch_overview};
use super::{summary, watch_events};
use crate::live::use_live;
use crate::map::{Beacon, use_map};
use crate::ui::{ActionButton, Loaded};
use crate::use_viewer;

#[component]
pub fn WatchPanel() -> impl IntoView {
    let viewer = use_viewer();
    let content = match (viewer.is_signed_in(), viewer.outage) {
        (true, _) => view! { <AddForm /><Recent /> }.into_any(),
        (false, Some(outage)) => view! { <p class="hint">{outage.to_string()}</p> }.into_any(),
        (false, None) => view! {
            <p class="hint"><a href="/login">"Sign in"</a>" to be told when pages change, and see them light up here."</p>
        }
        .into_any(),
    };
    let folded = RwSignal::new(false);
    view! {
        <section class="panel watch-panel" class:folded=folded aria-label="Watched pages">
            <header>
                <h2>"Watch a page"</h2>
                <button type="button" class="quiet small" aria-expanded=move || (!folded.get()).to_string()
                    on:click=move |_| folded.update(|folded| *folded = !*folded)>
                    {move || if folded.get() { "Show" } else { "Hide" }}
                </button>
            </header>
            {content}
        </section>
    }
}

/// Shows a change straight from its event; the reload that follows confirms it.
fn show_change(overview: &mut Overview, change: Change) {
    if let Some(at) = overview.recent.iter().position(|watch| watch.id == change.watch_id) {
        let watch = &mut overview.recent[at];
        (watch.excerpt, watch.changed_at, watch.error) =
            (Some(change.excerpt), Some(change.at), None);
        watch.unread += 1;
        overview.recent[..=at].rotate_right(1);
    }
}

#[component]
fn Recent() -> impl IntoView {
    let (map, events) = (use_map(), watch_events(None));
    let overview = Resource::new(move || events.get(), |_| watch_overview());
    use_live().on(move |event| {
        if let Event::WatchChanged(change) = event {
            overview.update(|overview| {
                if let Some(Ok(overview)) = overview {
                    show_change(overview, change);
                }
            });
        }
    });
    Effect::new(move || {
        let Some(Ok(Overview { recent, .. })) = overview.get() else { return };
        let mut beacons = Vec::<Beacon>::new();
        for watch in recent.into_iter().filter(|watch| watch.unread > 0) {
            if beacons.iter().all(|beacon| beacon.place != watch.place) {
                beacons.push(Beacon {
                    label: format!("{} changed", summary::site_name(&watch.url)),
                    place: watch.place,
                });
            }
        }
        map.set_beacons(beacons);
    });
    view! {
        <Loaded from=overview let:overview>
            {overview.recent.is_empty().then(|| view! { <SampleOffer /> })}
            <ul class="watch-cards" aria-live="polite">{overview.recent.into_iter().map(card).collect_view()}</ul>
            {overview.has_more.then(|| view! { <a href="/watches">"All watched pages"</a> })}
        </Loaded>
    }
}

fn card(watch: WatchSummary) -> impl IntoView {
    let (map, id, place) = (use_map(), watch.id, watch.place.clone());
    let mark_read = (watch.unread > 0).then(|| view! {
        <ActionButton label="Mark read" class="quiet small" action=move || apply_to_watch(id, BulkAction::MarkRead) />
    });
    view! {
        <li>
            <div class="heading">
                <button type="button" class="fly" title="Fly there" on:click=move |_| map.go_to(Selection::Place(place.clone()))>
                    {watch.title.clone()}
                </button>
                {summary::status(&watch)}
            </div>
            {summary::news(&watch)}
            <div class="footing">
                <span class="muted">{summary::site_name(&watch.url)}</span>
                {mark_read}
                <a class="button quiet small" href=format!("/watches/{id}")>"History"</a>
            </div>
        </li>
    }
}
