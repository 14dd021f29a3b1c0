//! The app's two halves. The map and the other pages are separate downloads in a release build, so
//! that the first view does not grow with every feature. Going from one to the other loads the page.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_url;
use leptos_router::path;
use wasm_bindgen::JsCast;

use crate::{
    account, frame, home, live, look, map, notes, places, search, survey, ui, viewer, watch,
};

pub fn is_map_path(path: &str) -> bool {
    path == "/"
}

#[component]
pub fn MapApp() -> impl IntoView {
    provide_contexts();
    view! {
        <Title text="Cyberscape" />
        <Router>
            <FlatRoutes fallback=OtherHalf>
                <Route path=path!("/") view=home::HomePage />
            </FlatRoutes>
        </Router>
    }
}

#[component]
pub fn PagesApp() -> impl IntoView {
    provide_contexts();
    view! {
        <Router>
            <FlatRoutes fallback=frame::NotFound>
                <Route path=path!("/") view=OtherHalf />
                <Route path=path!("/watches") view=watch::ListPage />
                <Route path=path!("/watches/changes") view=watch::InboxPage />
                <Route path=path!("/watches/new") view=watch::NewPage />
                <Route path=path!("/watches/subscribers") view=watch::SubscribersPage />
                <Route path=path!("/watches/notifications") view=watch::NotificationsPage />
                <Route path=path!("/watches/import") view=watch::MovingPage />
                <Route path=path!("/watches/tags") view=watch::TagsPage />
                <Route path=path!("/watches/tags/:name") view=watch::TagPage />
                <Route path=path!("/watches/:id") view=watch::WatchPage />
                <Route path=path!("/watches/:id/edit") view=watch::EditPage />
                <Route path=path!("/table") view=places::TablePage />
                <Route path=path!("/look") view=look::LookPage />
                <Route path=path!("/survey") view=survey::SurveyPage />
                <Route path=path!("/robot") view=crate::robot::RobotPage />
                <Route path=path!("/robot/:id") view=crate::robot::CrawlPage />
                <Route path=path!("/account") view=account::AccountPage />
                <Route path=path!("/status") view=crate::status::StatusPage />
                <Route path=path!("/login") view=account::SignInPage />
                <Route path=path!("/join/:code") view=account::JoinPage />
                <Route path=path!("/notes") view=notes::NotesPage />
                <Route path=path!("/notes/page") view=notes::NotePage />
                <Route path=path!("/notes/edit") view=notes::NoteEditPage />
                <Route path=path!("/notes/history") view=notes::NoteHistoryPage />
                <Route path=path!("/notes/changes") view=notes::NoteChangesPage />
                <Route path=path!("/notes/sharing") view=notes::NoteSharingPage />
                <Route path=path!("/search") view=search::SearchPage />
                <Route path=path!("/search/sources") view=search::SourcesPage />
                <Route path=path!("/search/peers") view=search::PeersPage />
            </FlatRoutes>
        </Router>
    }
}

fn provide_contexts() {
    provide_meta_context();
    let viewer = viewer::provide();
    ui::provide_clock(viewer.rendered_at);
    provide_context(ui::Waits::default());
    live::provide(viewer.last_event);
    watch::notify_desktop();
    look::Preferences::provide();
    map::MapHandle::provide();
    Effect::new(leave_crossing_links_to_the_browser);
}

/// The router hears of a click after this does, and passes over a link that is marked external.
fn leave_crossing_links_to_the_browser() {
    let mark = |click: web_sys::Event| {
        let link =
            click.target()?.dyn_into::<web_sys::Element>().ok()?.closest("a:not([rel])").ok()??;
        let path = link.dyn_ref::<web_sys::HtmlAnchorElement>()?.pathname();
        (is_map_path(&path) != is_map_path(&location().pathname().ok()?))
            .then(|| link.set_attribute("rel", "external"))
    };
    let listener = wasm_bindgen::closure::Closure::<dyn Fn(_)>::new(move |click| _ = mark(click));
    _ = document()
        .add_event_listener_with_callback("click", listener.into_js_value().unchecked_ref());
}

/// Reached only by navigating from code.
#[component]
fn OtherHalf() -> impl IntoView {
    let url = use_url().get_untracked();
    let address = format!("{}?{}", url.path(), url.search());
    // After the router has updated the address bar, which would cancel the load.
    set_timeout(move || _ = location().replace(&address), std::time::Duration::ZERO);
}
