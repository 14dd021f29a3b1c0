//! The browser's entry point: brings the page that the server rendered to life.

#![cfg(target_arch = "wasm32")]
// `cargo install` ignores .cargo/config.toml, and so builds the views with their full, deep types.
#![recursion_limit = "512"]

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    match leptos::prelude::location().pathname().is_ok_and(|path| app::is_map_path(&path)) {
        #[cfg(feature = "map")]
        true => leptos::mount::hydrate_body(app::MapApp),
        #[cfg(feature = "pages")]
        false => leptos::mount::hydrate_body(app::PagesApp),
        #[cfg(not(all(feature = "map", feature = "pages")))]
        _ => unreachable!("the server names the client that has the page"),
    }
}

/// Starts the page inside a saved HTML file, from the data in it.
#[cfg(feature = "map")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn open_saved(data: &[u8]) -> Result<(), wasm_bindgen::JsError> {
    console_error_panic_hook::set_once();
    let saved = app::Saved::read(data)?;
    leptos::mount::mount_to_body(|| saved.page());
    Ok(())
}
