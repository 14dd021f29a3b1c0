//! Notes on the map: a mark on each building that has one, and the selection's note in its panel.

use atlas::{Place, Selection};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::calls::{note_html, noted_places};
use super::{note_changes, path};
use crate::map::use_map;
use crate::use_viewer;

pub fn mark_noted_places() {
    let (map, changes) = (use_map(), note_changes());
    Effect::new(move || {
        changes.track();
        spawn_local(async move {
            if let Ok(places) = noted_places().await {
                map.set_noted(places);
            }
        });
    });
}

#[component]
pub fn PlaceNote(selection: Selection) -> impl IntoView {
    let title = match selection {
        Selection::Place(Place::Dock(host)) => host,
        other => other.to_string(),
    };
    let (page, edit) = (path("page", &title), path("edit", &title));
    let (html, changes) = (RwSignal::new(String::new()), note_changes());
    Effect::new(move || {
        changes.track();
        let found = note_html(title.clone());
        spawn_local(async move { _ = found.await.map(|found| html.try_set(found)) });
    });
    let can_write = use_viewer().is_signed_in();
    move || {
        match html.get() {
        html if html.is_empty() => can_write.then(|| view! { <a href=edit.clone()>"Write a note"</a> }).into_any(),
        html => view! { <h3><a href=page.clone()>"Note"</a></h3><div class="note-text" inner_html=html></div> }.into_any(),
    }
    }
}
