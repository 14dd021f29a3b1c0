//! The panel about whatever is selected on the map.

use atlas::Selection;
use leptos::prelude::*;
use model::Event;
use model::world::Details;

use super::calls::{Findings, describe};
use super::{place, ranges, title_of, use_grant};
use crate::live::use_live;
use crate::map::use_map;

#[component]
pub fn SelectionPanel() -> impl IntoView {
    let selection = use_map().selection();
    move || selection.get().map(|selection| view! { <Panel selection /> })
}

#[component]
fn Panel(selection: Selection) -> impl IntoView {
    let (map, grant, title) = (use_map(), use_grant(), title_of(&selection));
    let changes = use_live().changes(|event| matches!(event, Event::WorldChanged { .. }));
    let loaded = LocalResource::new(move || {
        changes.track();
        describe(selection.clone(), grant.get())
    });
    // Most changes to the world are elsewhere, and must not redraw what someone is reading.
    let findings = Memo::new(move |_| match loaded.get() {
        None => Findings::default(),
        Some(Ok(findings)) => findings,
        Some(Err(error)) => Findings { details: None, trouble: Some(error.to_string()) },
    });
    let content = move || {
        let Findings { details, trouble } = findings.get();
        let details = details.map(|details| match details {
            Details::Place(details) => {
                place::view(*details, Callback::new(move |()| loaded.refetch()))
            }
            Details::Range(details) => ranges::range_view(details),
            Details::Network(details) => ranges::network_view(details),
        });
        view! { {trouble.map(|text| view! { <p class="notice warning">{text}</p> })} {details} }
    };
    view! {
        <section class="panel selection" aria-label="Selection">
            <header>
                <h2 aria-live="polite">{title}</h2>
                <button type="button" class="quiet small" aria-label="Clear selection"
                    on:click=move |_| map.clear_selection()>"×"</button>
            </header>
            {content}
        </section>
    }
}
