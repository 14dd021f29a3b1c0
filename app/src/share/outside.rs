//! Links that are meant for other people, and the warning when one would not open for them.

use leptos::prelude::*;

use super::calls::locate_server;
use crate::ui::CopyBox;

/// `path` as an address that other people can use.
pub fn absolute(path: Signal<String>) -> Signal<String> {
    let server = LocalResource::new(locate_server);
    Signal::derive(move || {
        let public_url = server.get().and_then(|server| server.ok()?.public_url);
        public_url.or_else(|| location().origin().ok()).unwrap_or_default() + path.read().as_str()
    })
}

#[component]
pub fn OutsideLink(label: &'static str, #[prop(into)] path: Signal<String>) -> impl IntoView {
    let server = LocalResource::new(locate_server);
    let reach = move || {
        let server = server.get()?.ok()?;
        let host = location().hostname().ok()?;
        if server.is_local_only {
            return Some(view! { <LocalOnlyNotice /> }.into_any());
        }
        let names_this_machine = host == "localhost" || host == "[::1]" || host.starts_with("127.");
        (names_this_machine && server.public_url.is_none()).then(|| view! {
            <p class="notice warning">
                "This link says "<code>{host}</code>", which opens only on this machine. Put the machine's name in its place, or start the server with "
                <code>"--public-url"</code>"."
            </p>
        }.into_any())
    };
    view! { <CopyBox label text=absolute(path) />{reach} }
}

#[component]
fn LocalOnlyNotice() -> impl IntoView {
    view! {
        <p class="notice warning">
            "Only this machine can reach the server, so the link opens nowhere else. To let others in, start it with "
            <code>"--listen 0.0.0.0:8420"</code>", or put it behind a reverse proxy and pass "
            <code>"--public-url"</code>"."
        </p>
    }
}
