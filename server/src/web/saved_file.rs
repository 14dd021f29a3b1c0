//! A view as one HTML file, which holds the client and its data and so needs no server.

use std::io::Write;

use app::server::Services;
use atlas::MapLink;
use axum::extract::{RawQuery, State};
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::{Html, IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use model::Problem;
use tokio::sync::Semaphore;

use super::assets::embedded_file;
use crate::api::ApiError;

/// Guests may ask too, and each file takes a core for a second or so.
static TURN: Semaphore = Semaphore::const_new(1);

pub async fn download(
    State(services): State<Services>,
    RawQuery(query): RawQuery,
) -> Result<Response, ApiError> {
    let link = MapLink::from_query(&query.unwrap_or_default());
    let link = link.map_err(|error| Problem::invalid("link", error))?;
    let turn = TURN.acquire().await;
    let data = services.city.snapshot(&link).await?;
    // The turn lasts as long as the work, even if the download is cancelled.
    let html = tokio::task::spawn_blocking(move || (page(&data), turn).0)
        .await
        .map_err(std::io::Error::from)
        .flatten();
    let html =
        html.map_err(|error| Problem::Internal(format!("The file could not be made: {error}.")))?;
    Ok(([(CONTENT_DISPOSITION, "attachment; filename=\"cyberscape.html\"")], Html(html))
        .into_response())
}

/// All that visitors wrote is inside `data`, which goes in as Base64 and so cannot end the script.
fn page(data: &[u8]) -> std::io::Result<String> {
    let file = |name| embedded_file(name).ok_or(std::io::Error::other("this build has no client"));
    let packed = |bytes: &[u8]| {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(bytes)?;
        gzip.finish().map(|gzipped| BASE64_STANDARD.encode(gzipped))
    };
    let font =
        format!("data:font/woff2;base64,{}", BASE64_STANDARD.encode(file("fonts/inter.woff2")?));
    let styles = String::from_utf8_lossy(file("main.css")?).replace("fonts/inter.woff2", &font);
    Ok(format!(
        include_str!("saved_file.html"),
        styles = styles,
        script = BASE64_STANDARD.encode(file("frontend.js")?),
        program = packed(file("frontend_bg.wasm")?)?,
        data = packed(data)?,
    ))
}
