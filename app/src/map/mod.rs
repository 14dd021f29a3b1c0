//! The map on the page: its canvas, what floats over it, and the handle that other components use.

mod address_bar;
mod handle;
#[cfg(all(feature = "hydrate", target_arch = "wasm32"))]
mod stage;

pub use address_bar::way_back;
pub use handle::{Beacon, MapHandle, use_map};
use leptos::prelude::*;

/// Fills its positioned parent.
#[component]
pub fn MapView() -> impl IntoView {
    let damage = RwSignal::new(None::<String>);
    let trouble = RwSignal::new(None::<&'static str>);
    // The camera comes from the address, so the stage waits until that has been read.
    let opened = match use_context::<crate::Saved>() {
        Some(_) => Memo::new(|_| true),
        None => address_bar::follow(use_map(), damage),
    };
    let look = crate::look::use_preferences().look;
    let credit = move || match look.read().route_credit.clone() {
        own if !own.is_empty() => own.into_any(),
        _ => view! {
            <a href="https://www.routeviews.org" rel="noreferrer">"RouteViews"</a> ", "
            <a href="https://www.nro.net" rel="noreferrer">"NRO"</a> ", "
            <a href="https://db-ip.com" rel="noreferrer">"DB-IP"</a> " (CC BY 4.0)"
        }
        .into_any(),
    };
    let stage = move || {
        #[cfg(all(feature = "hydrate", target_arch = "wasm32"))]
        return opened.get().then(|| view! { <stage::Stage trouble /> });
        #[cfg(not(all(feature = "hydrate", target_arch = "wasm32")))]
        opened.get().then_some(())
    };
    let damaged = move |text| {
        view! {
            <p class="notice warning">
                {text} " Showing the default view instead. "
                <button class="quiet small" on:click=move |_| damage.set(None)>"Dismiss"</button>
            </p>
        }
    };

    view! {
        <div class="map">
            {stage}
            <div class="map-notices" role="status">
                {move || damage.get().map(damaged)}
                {move || trouble.get().map(|text| view! { <p class="notice warning">{text}</p> })}
            </div>
            <p class="map-credit">"Routes: " {credit}</p>
        </div>
    }
}
