//! The front page: the map, with its controls and panels over it.

use leptos::prelude::*;

use crate::frame::TopBar;
use crate::map::MapView;
use crate::places::{GoTo, SelectionPanel};
use crate::share::{RevokedNotice, ShareView};
use crate::watch::WatchPanel;

#[component]
pub fn HomePage() -> impl IntoView {
    view! {
        <TopBar>
            <GoTo />
            <ShareView />
        </TopBar>
        <main class="home">
            <h1 class="visually-hidden">"Map of the Internet"</h1>
            <MapView />
            <SelectionPanel />
            <RevokedNotice />
            <WatchPanel />
        </main>
    }
}
