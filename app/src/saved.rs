//! The page inside a saved HTML file: the same map and panel, fed from the file instead of a server.

use std::sync::Arc;

use atlas::tile::wire::Reader;
use atlas::{MapLink, Selection, TileError};
use leptos::prelude::*;
use model::Timestamp;
use model::city::Snapshot;
use model::world::Details;

use crate::Viewer;
use crate::look::{PreferenceForm, Preferences};
use crate::map::{MapHandle, MapView};
use crate::places::{SelectionPanel, title_of};
use crate::tours::Player;
use crate::ui::Dialog;

struct Contents {
    snapshot: Snapshot,
    /// Each under the path that a server has it at, such as `base/0.0.0.0/0`.
    tiles: Vec<(String, Vec<u8>)>,
}

/// In the context only inside a saved file.
#[derive(Clone)]
pub struct Saved(Arc<Contents>);

impl Saved {
    pub fn read(bytes: &[u8]) -> Result<Self, TileError> {
        let mut input = Reader::new(bytes);
        let snapshot = serde_json::from_str(input.text()?).map_err(|_| TileError::Damaged)?;
        let tiles = input.list(|input| Ok((input.text()?.to_owned(), input.bytes()?.to_vec())))?;
        Ok(Self(Arc::new(Contents { snapshot, tiles })))
    }

    pub fn tile(&self, name: &str) -> Option<Vec<u8>> {
        self.0.tiles.iter().find(|(known, _)| known == name).map(|(_, bytes)| bytes.clone())
    }

    pub(crate) fn details(&self, subject: &Selection) -> Option<Details> {
        self.0
            .snapshot
            .details
            .iter()
            .find(|(known, _)| known == subject)
            .map(|(_, details)| details.clone())
    }

    /// Each described place, under its first name.
    fn places(&self) -> impl Iterator<Item = (String, &Selection)> {
        self.0.snapshot.details.iter().map(|(subject, details)| match details {
            Details::Place(place) if !place.names.is_empty() => (place.names[0].clone(), subject),
            _ => (title_of(subject), subject),
        })
    }

    pub fn page(self) -> impl IntoView {
        let Snapshot { link, look, tour, .. } = &self.0.snapshot;
        let (look, rendered_at) =
            (Arc::new(look.clone()), Timestamp::from_millis(js_sys::Date::now() as i64));
        provide_context(self.clone());
        provide_context(Viewer {
            account: None,
            outage: None,
            last_event: None,
            rendered_at,
            look,
        });
        crate::ui::provide_clock(rendered_at);
        crate::live::provide_unconnected(None);
        Preferences::provide();
        let (map, open) = (MapHandle::provide(), RwSignal::new(false));
        map.open(MapLink::from_query(link.trim_start_matches('/')).unwrap_or_default());
        let names =
            self.places().map(|(name, _)| view! { <option value=name></option> }).collect_view();
        let player = tour.clone().map(|tour| view! { <Player tour /> });
        let go = move |event| {
            let text = event_target_value(&event);
            let named = self
                .places()
                .find(|(name, _)| name == text.trim())
                .map(|(_, subject)| subject.clone());
            named.or(text.trim().parse().ok()).into_iter().for_each(|subject| map.go_to(subject));
        };
        view! {
            <header class="top-bar">
                <span class="brand">"Cyberscape"</span>
                <span class="muted">"A saved view"</span>
                <div class="top-bar-tools">
                    <div class="go-to" role="search">
                        <input aria-label="Go to" list="names" placeholder="Go to a name, address or range" on:change=go />
                        <datalist id="names">{names}</datalist>
                    </div>
                    <button type="button" on:click=move |_| open.set(true)>"Preferences"</button>
                    <Dialog title="Preferences" open><PreferenceForm /></Dialog>
                </div>
            </header>
            <main class="home">
                <h1 class="visually-hidden">"Map of the Internet"</h1>
                <MapView />
                <SelectionPanel />
                {player}
            </main>
        }
    }
}
