//! The front page: the map, with its controls and panels over it.

use leptos::prelude::*;

use crate::chat::{ChatButton, ChatPanel};
use crate::frame::TopBar;
use crate::map::MapView;
use crate::menu::MapMenu;
use crate::places::{GoTo, SelectionPanel};
use crate::share::{RevokedNotice, ShareView};
use crate::tours::{LinkedTour, Recorder};
use crate::watch::WatchPanel;

#[component]
pub fn HomePage() -> impl IntoView {
    let recording = RwSignal::new(false);
    let chatting = RwSignal::new(false);
    crate::notes::mark_noted_places();
    view! {
        <TopBar>
            <GoTo />
            <MapMenu recording />
            <ChatButton open=chatting />
            <ShareView />
        </TopBar>
        <main class="home">
            <h1 class="visually-hidden">"Map of the Internet"</h1>
            <MapView />
            <SelectionPanel />
            <RevokedNotice />
            <LinkedTour />
            {move || recording.get().then(|| view! { <Recorder open=recording /> })}
            <WatchPanel />
            {move || chatting.get().then(|| view! { <ChatPanel open=chatting /> })}
        </main>
    }
}
