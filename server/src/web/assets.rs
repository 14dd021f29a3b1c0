//! The client, styles and fonts, embedded by `build.rs` and cached for good under their version.

use std::path::PathBuf;

use app::server::Services;
use axum::Router;
use axum::extract::Path;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::get;
use tower_http::services::ServeDir;

struct Embedded {
    name: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    /// Release builds only: compressing takes longer than the rest of a development build.
    brotli_and_gzip: Option<(&'static [u8], &'static [u8])>,
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn folder() -> String {
    format!("/assets/{VERSION}")
}

/// The client that hydrates the map, or the other pages.
pub fn client(is_map: bool) -> &'static str {
    if is_map || embedded_file("pages.js").is_none() { "frontend" } else { "pages" }
}

pub fn router(client_dir: Option<PathBuf>) -> Router<Services> {
    match client_dir {
        Some(dir) => Router::new().nest_service(&folder(), ServeDir::new(dir)),
        None => Router::new().route(&format!("{}/{{*name}}", folder()), get(embedded)),
    }
}

pub fn embedded_file(name: &str) -> Option<&'static [u8]> {
    EMBEDDED.iter().find(|file| file.name == name).map(|file| file.plain)
}

pub fn accepts_coding(headers: &HeaderMap, coding: &str) -> bool {
    let accepted = headers.get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok()).unwrap_or("");
    accepted.split(',').any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, "q=1"));
        name.trim() == coding && weight.trim().trim_start_matches("q=").parse() != Ok(0.0_f32)
    })
}

async fn embedded(Path(name): Path<String>, headers: HeaderMap) -> Response {
    let Some(file) = EMBEDDED.iter().find(|file| file.name == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let accepts = |coding| accepts_coding(&headers, coding);
    let (coding, body) = match file.brotli_and_gzip {
        Some((brotli, _)) if accepts("br") => (Some("br"), brotli),
        Some((_, gzip)) if accepts("gzip") => (Some("gzip"), gzip),
        _ => (None, file.plain),
    };
    let headers = [
        (CONTENT_TYPE, file.content_type),
        (CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (VARY, "accept-encoding"),
    ];
    (headers, AppendHeaders(coding.map(|coding| (CONTENT_ENCODING, coding))), body).into_response()
}
