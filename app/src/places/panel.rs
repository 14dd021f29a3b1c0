//! The panel about whatever is selected on the map.

use atlas::Selection;
use leptos::prelude::*;
use model::Event;
use model::watch::WatchSummary;
use model::world::Details;

use super::calls::{Findings, describe};
use super::{export_links, place, ranges, table_path, title_of, use_grant};
use crate::Saved;
use crate::live::use_live;
use crate::map::use_map;
use crate::ui::{When, panel_header};

#[component]
pub fn SelectionPanel() -> impl IntoView {
    let selection = use_map().selection();
    move || selection.get().map(|selection| view! { <Panel selection /> })
}

#[component]
fn Panel(selection: Selection) -> impl IntoView {
    let (map, grant, title) = (use_map(), use_grant(), title_of(&selection));
    let is_live_range =
        matches!(selection, Selection::Prefix(_)) && use_context::<Saved>().is_none();
    let data = is_live_range.then(|| {
        let grant = grant.get_untracked();
        view! {
            <div class="row">
                <a class="button small" href=table_path(&title, grant.as_deref())>"Table"</a>
                {export_links(&format!("range={title}"), grant.as_deref())}
            </div>
        }
    });
    let survey = (matches!(selection, Selection::Prefix(_)) && use_context::<Saved>().is_none())
        .then(|| view! { <crate::survey::SurveyBlock range=selection.to_string() /> });
    let note = use_context::<Saved>()
        .is_none()
        .then(|| view! { <crate::notes::PlaceNote selection=selection.clone() /> });
    view! {
        <section class="panel selection" aria-label="Selection">
            {panel_header(title, "Clear selection", Callback::new(move |()| map.clear_selection()))}
            {survey}
            <Facts selection grant=grant.into() />
            {note}
            {data}
        </section>
    }
}

async fn read(selection: Selection, grant: Option<String>, saved: Option<Saved>) -> Findings {
    let troubled = |text| Findings { trouble: Some(text), ..Findings::default() };
    match saved.map(|saved| saved.details(&selection)) {
        Some(None) => troubled("This saved file holds no facts about it.".into()),
        Some(details) => Findings { details, ..Findings::default() },
        None => {
            describe(selection, grant).await.unwrap_or_else(|error| troubled(error.to_string()))
        }
    }
}

/// All that is known of a selection, kept up to date.
#[component]
pub(super) fn Facts(selection: Selection, grant: Signal<Option<String>>) -> impl IntoView {
    let (map, saved) = (use_map(), use_context::<Saved>());
    let pages_title = if matches!(selection, Selection::Place(_)) {
        "Your pages here"
    } else {
        "Recently changed"
    };
    let changes = use_live().changes(|event| {
        matches!(
            event,
            Event::WorldChanged { .. }
                | Event::MapChanged
                | Event::WatchChanged(_)
                | Event::WatchUpdated { .. }
        )
    });
    // Read after the page has come to life, so that the server renders nothing of it.
    let (findings, edits) = (RwSignal::new(Findings::default()), Trigger::new());
    Effect::new(move || {
        changes.track();
        edits.track();
        let (selection, grant, saved) = (selection.clone(), grant.get(), saved.clone());
        let is_latest = StoredValue::new(());
        leptos::task::spawn_local(async move {
            let found = read(selection, grant, saved).await;
            // Most changes to the world are elsewhere, and must not redraw what someone is reading.
            if !is_latest.is_disposed() && findings.read_untracked() != found {
                findings.set(found);
            }
        });
    });
    Effect::new(move || {
        let findings = findings.read();
        let links = match &findings.details {
            Some(Details::Place(details)) => &details.links[..],
            _ => &[],
        };
        map.set_links(
            links
                .iter()
                .filter_map(|site| Some((site.place.clone()?, site.host.clone())))
                .collect(),
        );
    });
    move || {
        let Findings { details, pages, trouble } = findings.get();
        let details = details.map(|details| match details {
            Details::Place(details) => {
                place::view(*details, Callback::new(move |()| edits.notify()))
            }
            Details::Range(details) => ranges::range_view(details),
            Details::Network(details) => ranges::network_view(details),
        });
        let page = |watch: WatchSummary| {
            view! {
                <li>
                    <a class="jump" href=format!("/watches/{}", watch.id)>{watch.title}</a>
                    <span class="muted">{watch.changed_at.map(|at| view! { <When at /> })}</span>
                </li>
            }
        };
        let pages = (!pages.is_empty()).then(|| view! {
            <h3>{pages_title}</h3><ol class="ranking">{pages.into_iter().map(page).collect_view()}</ol>
        });
        view! { {trouble.map(|text| view! { <p class="notice warning">{text}</p> })} {details} {pages} }
    }
}
