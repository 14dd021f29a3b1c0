//! The front page: the map, with its controls and panels over it.

use leptos::prelude::*;

use crate::frame::TopBar;
use crate::map::MapView;

#[component]
pub fn HomePage() -> impl IntoView {
    view! {
        <TopBar />
        <main class="home">
            <h1 class="visually-hidden">"Map of the Internet"</h1>
            <MapView />
        </main>
    }
}
