//! What is known of addresses, ranges and networks, and publishing one's own places.

use std::net::{IpAddr, Ipv4Addr};

use app::server::Services;
use atlas::{Place, Prefix};
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use model::world::{Destination, NetworkDetails, PlaceDetails, RangeDetails};
use model::{Listing, Problem};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;
use world::Viewer;

use super::extract::{Json, Path, Query, Who};
use super::{ApiError, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_address))
        .routes(routes!(get_place, forget_place))
        .routes(routes!(publish_place, withdraw_place))
        .routes(routes!(get_range))
        .routes(routes!(get_network))
        .routes(routes!(suggest_destinations, find_destination))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct PrefixPath {
    /// The first address
    #[param(value_type = String)]
    pub ip: Ipv4Addr,
    /// The prefix length
    pub len: u8,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct PlacePath {
    /// An IPv4 address, or `dock:` and the name of a host that has none
    #[param(value_type = String)]
    place: Place,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Granted {
    /// The token in a share link
    pub grant: Option<String>,
}

#[derive(Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
struct Typed {
    /// An address, a range, an AS number, a network's name, a host name or a URL
    text: String,
}

/// The caller, with what the `grant` parameter shows them.
struct Viewing(Viewer);

impl FromRequestParts<Services> for Viewing {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, services: &Services) -> Result<Self, Response> {
        let Query(Granted { grant }) = Query::from_request_parts(parts, services).await?;
        let viewer = async {
            let Who(caller) = Who::from_request_parts(parts, services).await?;
            Ok(services.world.viewer(&caller, grant.as_deref()).await?)
        };
        viewer.await.map(Self).map_err(|error: ApiError| error.into_response())
    }
}

/// An IPv4 or IPv6 address, as far as the caller may see it
#[utoipa::path(
    get, path = "/addresses/{ip}", params(("ip" = String, Path), Granted),
    responses((status = OK, body = PlaceDetails))
)]
async fn get_address(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Path(ip): Path<IpAddr>,
) -> Reply<Json<PlaceDetails>> {
    Ok(Json(services.world.address(viewer, ip).await?))
}

/// A building or a docked host, as far as the caller may see it
#[utoipa::path(
    get, path = "/places/{place}", params(PlacePath, Granted), responses((status = OK, body = PlaceDetails))
)]
async fn get_place(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Path(PlacePath { place }): Path<PlacePath>,
) -> Reply<Json<PlaceDetails>> {
    Ok(Json(services.world.place(viewer, &place).await?))
}

/// Remove a place from the caller's layer
#[utoipa::path(delete, path = "/places/{place}", params(PlacePath), responses((status = NO_CONTENT)))]
async fn forget_place(
    State(services): State<Services>,
    Who(caller): Who,
    Path(PlacePath { place }): Path<PlacePath>,
) -> Reply<StatusCode> {
    services.world.forget_place(&caller, &place).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Publish what the caller knows of a place to the commons
#[utoipa::path(put, path = "/places/{place}/published", params(PlacePath), responses((status = NO_CONTENT)))]
async fn publish_place(
    State(services): State<Services>,
    Who(caller): Who,
    Path(PlacePath { place }): Path<PlacePath>,
) -> Reply<StatusCode> {
    services.world.set_place_published(&caller, &place, true).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Withdraw a place from the commons
#[utoipa::path(delete, path = "/places/{place}/published", params(PlacePath), responses((status = NO_CONTENT)))]
async fn withdraw_place(
    State(services): State<Services>,
    Who(caller): Who,
    Path(PlacePath { place }): Path<PlacePath>,
) -> Reply<StatusCode> {
    services.world.set_place_published(&caller, &place, false).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Who routes a range, and what is known in it
#[utoipa::path(
    get, path = "/ranges/{ip}/{len}", params(PrefixPath, Granted), responses((status = OK, body = RangeDetails))
)]
async fn get_range(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Path(PrefixPath { ip, len }): Path<PrefixPath>,
) -> Reply<Json<RangeDetails>> {
    let range = Prefix::new(ip, len).map_err(|error| Problem::invalid("ip", error))?;
    Ok(Json(services.world.range(viewer, range).await?))
}

/// A network, by its AS number
#[utoipa::path(
    get, path = "/networks/{asn}", params(("asn" = u32, Path), Granted), responses((status = OK, body = NetworkDetails))
)]
async fn get_network(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Path(asn): Path<u32>,
) -> Reply<Json<NetworkDetails>> {
    Ok(Json(services.world.network(viewer, asn).await?))
}

/// Known places that match some text
#[utoipa::path(
    get, path = "/destinations", params(Typed, Granted), responses((status = OK, body = Listing<Destination>))
)]
async fn suggest_destinations(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Query(Typed { text }): Query<Typed>,
) -> Json<Listing<Destination>> {
    Json(services.world.suggest(viewer, &text).await.into())
}

/// The one place that some text means
///
/// For the owner or a member, an unknown name is looked up in DNS and joins their layer.
#[utoipa::path(
    post, path = "/destinations", params(Granted), request_body = Typed,
    responses((status = OK, body = Destination))
)]
async fn find_destination(
    State(services): State<Services>,
    Viewing(viewer): Viewing,
    Json(Typed { text }): Json<Typed>,
) -> Reply<Json<Destination>> {
    Ok(Json(services.world.go_to(viewer, &text).await?))
}
