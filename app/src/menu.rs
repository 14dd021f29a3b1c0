//! The map's menu: bookmarks and tours, the view as data, and preferences.

use atlas::{MapLink, Selection};
use leptos::prelude::*;

use crate::look::PreferenceForm;
use crate::map::use_map;
use crate::places::{export_links, table_path};
use crate::tours::Bookmarks;
use crate::ui::{Dialog, use_clock};
use crate::use_viewer;

/// `recording` is turned on to make a tour.
#[component]
pub fn MapMenu(recording: RwSignal<bool>) -> impl IntoView {
    let (open, clock) = (RwSignal::new(false), use_clock());
    view! {
        <button type="button" disabled=move || !clock.is_hydrated() on:click=move |_| open.set(true)>"Menu"</button>
        <Dialog title="Menu" open>{sections(open, recording)}</Dialog>
    }
}

fn sections(open: RwSignal<bool>, recording: RwSignal<bool>) -> AnyView {
    let viewer = use_viewer();
    let MapLink { camera, selection, grant, .. } = use_map().link().get_untracked();
    let in_view = camera.and_then(|at| {
        let centre = atlas::streets::lot_at(at.x, at.y)?;
        at.ranges().into_iter().find(|range| range.contains(centre))
    });
    let subject = selection.unwrap_or(Selection::Prefix(in_view.unwrap_or(atlas::Prefix::ALL)));
    let extent = camera.map_or("range=0.0.0.0/0".into(), |at| format!("at={at}"));
    let record = move |_| {
        recording.set(true);
        open.set(false);
    };
    let own = match viewer.is_signed_in() {
        true => view! {
            <Bookmarks open />
            <div class="row"><button type="button" on:click=record>"Make a tour"</button></div>
        }
        .into_any(),
        false => view! { <p class="hint"><a href="/login">"Sign in"</a>" to keep bookmarks and make tours."</p> }.into_any(),
    };
    view! {
        <h3>"Bookmarks and tours"</h3>
        {own}
        <h3>"This view as data"</h3>
        <div class="row">
            <a class="button small" href=table_path(&subject.to_string(), grant.as_deref())>"Table"</a>
            {export_links(&extent, grant.as_deref())}
        </div>
        <h3>"Preferences"</h3>
        <PreferenceForm />
        {viewer.is_owner().then(|| view! { <a href="/look">"Edit levels, themes and the base map"</a> })}
    }
    .into_any()
}
