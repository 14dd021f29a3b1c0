//! Files on their way to and from the person's own machine.

use model::Problem;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;

/// Through the REST API, where the file is the body and so is never copied into this program.
pub async fn upload<T: DeserializeOwned>(
    request: gloo_net::http::RequestBuilder,
    file: web_sys::File,
) -> Result<T, Problem> {
    let cut_off = |_| {
        Problem::Unavailable(
            "The upload did not finish. Send the file again; nothing is made twice.".into(),
        )
    };
    let reply = request.body(file).map_err(cut_off)?.send().await.map_err(cut_off)?;
    let text = reply.text().await.map_err(cut_off)?;
    serde_json::from_str(&text).ok().filter(|_| reply.ok()).ok_or_else(|| {
        let problem: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        Problem::invalid(
            "file",
            problem["detail"].as_str().unwrap_or("The server refused the file."),
        )
    })
}

pub fn download(name: &str, text: &str) -> Option<()> {
    let blob = web_sys::Blob::new_with_str_sequence(&js_sys::Array::of1(&text.into())).ok()?;
    let link: web_sys::HtmlAnchorElement =
        leptos::prelude::document().create_element("a").ok()?.unchecked_into();
    link.set_href(&web_sys::Url::create_object_url_with_blob(&blob).ok()?);
    link.set_download(name);
    link.click();
    web_sys::Url::revoke_object_url(&link.href()).ok()
}
