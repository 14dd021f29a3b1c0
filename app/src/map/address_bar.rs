//! Keeps the address bar and the map's link the same.

use atlas::MapLink;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::MapHandle;

/// Opens each link that the page is sent to, and writes the view back as it changes. A link that
/// cannot be read is explained in `damage`. The result turns true once the first has been read.
pub(super) fn follow(map: MapHandle, damage: RwSignal<Option<String>>) -> Memo<bool> {
    let query = use_location().search;
    let opened = RwSignal::new(false);
    Effect::new(move || {
        match MapLink::from_query(&query.read()) {
            // Coming back from another page, the view is as it was left.
            Ok(link) if link == MapLink::default() => map.link.notify(),
            Ok(link) => map.open(link),
            Err(error) => {
                damage.set(Some(error.to_string()));
                map.open(MapLink::default());
            }
        }
        opened.set(true);
    });
    Effect::new(move || {
        let path = map.link.read().to_path();
        if opened.get() && location().pathname().is_ok_and(|page| page == "/") {
            _ = window().history().and_then(|history| {
                history.replace_state_with_url(&history.state()?, "", Some(&path))
            });
        }
    });
    Memo::new(move |_| opened.get())
}
