//! Map tiles. Base tiles ask neither who is calling nor the database.

use app::server::Services;
use atlas::{PlaceTile, TileId};
use axum::extract::State;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use model::Problem;
use utoipa_axum::routes;
use world::Coding;

use super::addresses::{Granted, PrefixPath};
use super::extract::{Path, Query, Who};
use super::{Reply, Routes};
use crate::web::accepts_coding;

const TILE_TYPE: &str = "application/octet-stream";

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(base_tile))
        .routes(routes!(commons_tile))
        .routes(routes!(own_tile))
        .routes(routes!(path_tile))
}

fn tile_id(PrefixPath { ip, len }: PrefixPath) -> Result<TileId, Problem> {
    TileId::new(ip, len).map_err(|error| Problem::NotFound(error.to_string()))
}

fn send(tile: &PlaceTile) -> Response {
    ([(CONTENT_TYPE, TILE_TYPE)], tile.encode()).into_response()
}

/// A tile of the base map
///
/// Every even length from 0 to 24 exists. `docs/tiles.md` gives the format.
#[utoipa::path(
    get, path = "/tiles/base/{ip}/{len}", params(PrefixPath),
    responses((status = OK, content_type = "application/octet-stream"), (status = NOT_MODIFIED))
)]
async fn base_tile(
    State(services): State<Services>,
    Path(path): Path<PrefixPath>,
    sent: HeaderMap,
) -> Reply<Response> {
    let offered = [("br", Coding::Brotli), ("gzip", Coding::Gzip)];
    let (name, coding) = offered.into_iter().find(|(name, _)| accepts_coding(&sent, name)).unzip();
    let tile = services.world.base_tile(tile_id(path)?, coding.unwrap_or(Coding::Identity)).await?;
    // Checked on every use, since an upgrade can change both the map and the format.
    let caching = [
        (ETAG, tile.etag.as_str()),
        (CACHE_CONTROL, "public, no-cache"),
        (VARY, "accept-encoding"),
    ];
    let known = sent.get(IF_NONE_MATCH).and_then(|tags| tags.to_str().ok());
    if known.is_some_and(|tags| tags.contains(&tile.etag)) {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let coding = AppendHeaders(name.map(|name| (CONTENT_ENCODING, name)));
    Ok((caching, [(CONTENT_TYPE, TILE_TYPE)], coding, tile.body).into_response())
}

/// A tile of the commons
#[utoipa::path(
    get, path = "/tiles/commons/{ip}/{len}", params(PrefixPath),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn commons_tile(
    State(services): State<Services>,
    Path(path): Path<PrefixPath>,
) -> Reply<Response> {
    Ok(send(&services.world.commons_tile(tile_id(path)?).await?))
}

/// A tile of the caller's own places
///
/// With `grant`, it holds the places which that grant shows instead: none, once it is revoked.
#[utoipa::path(
    get, path = "/tiles/mine/{ip}/{len}", params(PrefixPath, Granted),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn own_tile(
    State(services): State<Services>,
    Who(caller): Who,
    Path(path): Path<PrefixPath>,
    Query(granted): Query<Granted>,
) -> Reply<Response> {
    let (world, id) = (&services.world, tile_id(path)?);
    Ok(send(&match granted.grant {
        Some(token) => world.granted_tile(world.viewer(&caller, Some(&token)).await?, id).await?,
        None => world.own_tile(&caller, id).await?,
    }))
}

/// A tile of the worn paths
///
/// Only length 22 exists.
#[utoipa::path(
    get, path = "/tiles/paths/{ip}/{len}", params(PrefixPath),
    responses((status = OK, content_type = "application/octet-stream"))
)]
async fn path_tile(
    State(services): State<Services>,
    Path(path): Path<PrefixPath>,
) -> Reply<Response> {
    let tile = services.city.path_tile(tile_id(path)?).await?;
    Ok(([(CONTENT_TYPE, TILE_TYPE)], tile.encode()).into_response())
}
