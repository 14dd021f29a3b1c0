//! The map on the page: its canvas, what floats over it, and the handle that other components use.

mod handle;

pub use handle::{Beacon, MapHandle, use_map};
use leptos::prelude::*;

/// Fills its positioned parent. `signed_in` says whether there is a layer of one's own to show.
#[component]
pub fn MapView(#[prop(into)] signed_in: Signal<bool>) -> impl IntoView {
    let _ = signed_in;
    view! { <div class="map"><canvas data-ready="false"></canvas></div> }
}
