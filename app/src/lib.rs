//! Routes, components and server functions, by feature. Rendered on the server, then hydrated.

#![recursion_limit = "256"]

mod account;
mod error;
mod frame;
mod home;
pub mod live;
mod look;
pub mod map;
mod menu;
mod places;
mod saved;
#[cfg(feature = "ssr")]
pub mod server;
mod share;
mod survey;
mod tours;
pub mod ui;
mod viewer;
mod watch;

pub use error::{AppError, Reply};
use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;
pub use saved::Saved;
pub use viewer::{Viewer, use_viewer};

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    let viewer = viewer::provide();
    ui::provide_clock(viewer.rendered_at);
    live::provide(viewer.last_event);
    watch::notify_desktop();
    look::Preferences::provide();
    map::MapHandle::provide();

    view! {
        <Title text="Cyberscape" />
        <Router>
            <FlatRoutes fallback=frame::NotFound>
                <Route path=path!("/") view=home::HomePage />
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
                <Route path=path!("/account") view=account::AccountPage />
                <Route path=path!("/login") view=account::SignInPage />
                <Route path=path!("/join/:code") view=account::JoinPage />
            </FlatRoutes>
        </Router>
    }
}
