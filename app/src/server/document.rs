//! The HTML document around the app, and the policy that keeps it to this server's own files.

use http::HeaderValue;
use http::header::CONTENT_SECURITY_POLICY;
use leptos::nonce::use_nonce;
use leptos::prelude::*;
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use crate::{MapApp, PagesApp};

/// `assets` is the path of the folder that holds the styles and `client`, which hydrates this page.
pub fn document(assets: String, client: &str, is_map: bool) -> impl IntoView + use<> {
    let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
    let policy = format!(
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval' 'nonce-{nonce}'; \
         style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; \
         base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    );
    if let Ok(policy) = HeaderValue::try_from(policy) {
        expect_context::<ResponseOptions>().insert_header(CONTENT_SECURITY_POLICY, policy);
    }
    let start = format!(
        "import init, {{ hydrate }} from '{assets}/{client}.js'; await init({{ module_or_path: '{assets}/{client}_bg.wasm' }}); hydrate();"
    );

    let city::Unfurled { title, description } = use_context().unwrap_or_default();
    // Before the first paint, which would otherwise be dark for those who chose a light theme.
    let light = "try { document.documentElement.classList.toggle('daylight', localStorage.daylight == 'on') } catch {}";

    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover" />
                <meta name="description" content=description.clone() />
                <meta name="twitter:card" content="summary" />
                {leptos::html::meta().attr("property", "og:title").content(title)}
                {leptos::html::meta().attr("property", "og:description").content(description)}
                <script nonce=nonce.clone() inner_html=light></script>
                <link rel="icon" href=format!("{assets}/icon.svg") />
                <link rel="stylesheet" href=format!("{assets}/main.css") />
                <link rel="preload" href=format!("{assets}/{client}_bg.wasm") r#as="fetch" crossorigin="" />
                <script type="module" nonce=nonce inner_html=start></script>
                <MetaTags />
            </head>
            <body>
                {if is_map { view! { <MapApp /> }.into_any() } else { view! { <PagesApp /> }.into_any() }}
            </body>
        </html>
    }
}
