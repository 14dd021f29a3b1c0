//! Notes on the map: a mark on each place that has one, and the selection's notes in its panel.

use atlas::Selection;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::calls::{noted_places, notes_about};
use super::{note_changes, path};
use crate::map::use_map;
use crate::places::title_of;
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
    let own_title = title_of(&selection);
    let (notes, changes) = (RwSignal::new(Vec::new()), note_changes());
    Effect::new(move || {
        changes.track();
        let found = notes_about(selection.clone());
        spawn_local(async move { _ = found.await.map(|found| notes.try_set(found)) });
    });
    let can_write = use_viewer().is_signed_in();
    move || {
        let note = |(title, html): (String, String)| {
            let heading =
                if title == own_title { "Note".into() } else { format!("Note on {title}") };
            view! { <h3><a href=path("page", &title)>{heading}</a></h3><div class="note-text" inner_html=html></div> }
        };
        let is_unwritten = notes.read().iter().all(|(title, _)| *title != own_title);
        let write = (can_write && is_unwritten)
            .then(|| view! { <div class="row"><a class="button small" href=path("edit", &own_title)>"Write a note"</a></div> });
        view! { {notes.get().into_iter().map(note).collect_view()} {write} }
    }
}
