//! What every page has around it: the top bar, and notices about the connection.

use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::components::A;
use leptos_router::hooks::use_url;
use leptos_router::location::Url;

use crate::live::use_live;
use crate::ui::WaitLine;
use crate::use_viewer;

/// `children` are the page's own controls.
#[component]
pub fn TopBar(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    let (viewer, live, map) = (use_viewer(), use_live(), crate::map::way_back());
    let identity = match viewer.account.clone() {
        Some(account) => {
            view! { <A href="/account" attr:aria-label="Account">{account.name}</A> }.into_any()
        }
        None => view! { <A href="/login">"Sign in"</A> }.into_any(),
    };
    let outage = viewer.outage.is_some();
    let notice = move || {
        let text = if outage {
            "The database is not available, so watches, places and signing in are missing. The base map still works."
        } else if live.is_lost() {
            "The connection to the server was lost. Reconnecting; nothing will be missed."
        } else {
            return None;
        };
        Some(view! { <p class="notice warning">{text}</p> })
    };

    view! {
        <header class="top-bar">
            <a class="brand" href="/">"Cyberscape"</a>
            <nav aria-label="Main">
                <A href=move || map.get() exact=true>"Map"</A>
                {viewer.is_signed_in().then(|| view! {
                    <crate::watch::WatchesLink />
                    <A href="/survey">"Survey"</A>
                    <A href="/robot">"Robot"</A>
                    <A href="/search">"Search"</A>
                })}
                <A href="/notes">"Notes"</A>
            </nav>
            <div class="top-bar-tools">{children.map(|children| children())}</div>
            <nav class="identity" aria-label="Account">{identity}</nav>
        </header>
        <WaitLine />
        <div class="connection" role="status">{notice}</div>
    }
}

fn sign_in_and_return() -> String {
    let url = use_url().get_untracked();
    let here = format!("{}?{}", url.path(), url.search());
    format!("/login?next={}", Url::escape(here.trim_end_matches('?')))
}

/// A page of text and forms. With `private`, a guest is asked to sign in instead.
#[component]
pub fn Page(
    #[prop(into)] title: String,
    #[prop(optional)] private: bool,
    /// For a single small form.
    #[prop(optional)]
    narrow: bool,
    children: Children,
) -> impl IntoView {
    let content = if private && !use_viewer().is_signed_in() {
        view! { <p class="card"><a href=sign_in_and_return()>"Sign in"</a>" to see this page."</p> }
            .into_any()
    } else {
        children()
    };
    view! {
        <Title text=format!("{title} · Cyberscape") />
        <TopBar />
        <main class="page" class:narrow=narrow>
            <h1>{title.clone()}</h1>
            {content}
        </main>
    }
}

#[component]
pub fn NotFound() -> impl IntoView {
    #[cfg(feature = "ssr")]
    expect_context::<leptos_axum::ResponseOptions>().set_status(http::StatusCode::NOT_FOUND);
    view! {
        <Page title="Page not found" narrow=true>
            <p>"There is nothing at this address. "<a href="/">"Go to the map"</a>"."</p>
        </Page>
    }
}
