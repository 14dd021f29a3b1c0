//! Everything served over HTTP, and the layers that every request passes.

mod assets;
pub mod forwarded;
pub mod monitoring;
mod origin;
mod pages;
mod render_tasks;
mod saved_file;

use std::path::PathBuf;

use app::server::Services;
pub use assets::accepts_coding;
use axum::http::HeaderValue;
use axum::http::header::{CACHE_CONTROL, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::{Extension, Router, middleware};
use tokio_util::sync::CancellationToken;
use tower_http::CompressionLevel;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{DefaultPredicate, Predicate, SizeAbove};
use tower_http::set_header::SetResponseHeaderLayer;

use crate::api;

pub fn router(
    services: &Services,
    client_dir: Option<PathBuf>,
    shutdown: &CancellationToken,
) -> Router {
    let default =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Precise(4))
        .compress_when(DefaultPredicate::new().and(SizeAbove::new(1024)));
    api::router()
        .merge(pages::router())
        .layer(compression)
        .merge(assets::router(client_dir))
        .layer(Extension(shutdown.clone()))
        .layer(middleware::from_fn_with_state(services.clone(), origin::check))
        .layer(default(CACHE_CONTROL, "no-store"))
        // A map link can hold a grant, which must not reach the sites that it is used to open.
        .layer(default(REFERRER_POLICY, "same-origin"))
        .layer(default(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn(monitoring::observe))
        .with_state(services.clone())
}
