//! Keeps the address bar and the map's link the same.

use atlas::MapLink;
use leptos::prelude::*;
use leptos_router::hooks::use_location;

use super::MapHandle;

const LAST_VIEW: &str = "cyberscape.last-view";

fn tab_storage() -> Option<web_sys::Storage> {
    window().session_storage().ok()?
}

/// For other pages: a link to the map as this tab left it.
pub fn way_back() -> ReadSignal<String> {
    let (path, set_path) = signal("/".to_owned());
    Effect::new(move || {
        let is_elsewhere = location().pathname().is_ok_and(|page| page != "/");
        let last = tab_storage().and_then(|storage| storage.get_item(LAST_VIEW).ok()?);
        if let Some(last) = last.filter(|_| is_elsewhere) {
            set_path.set(last);
        }
    });
    path
}

/// Opens each link that the page is sent to, and writes the view back as it changes. A link that
/// cannot be read is explained in `damage`. The result turns true once the first has been read.
pub(super) fn follow(map: MapHandle, damage: RwSignal<Option<String>>) -> Memo<bool> {
    let query = use_location().search;
    let opened = RwSignal::new(false);
    Effect::new(move || {
        match MapLink::from_query(&query.read()) {
            // A bare link to the map, followed on the map, changes nothing.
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
            _ = tab_storage().map(|storage| storage.set_item(LAST_VIEW, &path));
            _ = window().history().and_then(|history| {
                history.replace_state_with_url(&history.state()?, "", Some(&path))
            });
        }
    });
    Memo::new(move |_| opened.get())
}
