//! What is known about places, ranges and networks, and the grants that share places.

use std::net::IpAddr;

use atlas::{Place, Prefix, Selection};
use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::account::Secret;
use crate::id::{GrantId, SourceId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Details {
    Place(Box<PlaceDetails>),
    Range(RangeDetails),
    Network(NetworkDetails),
}

/// An address or a docked host, as far as the caller may see it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PlaceDetails {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub place: Place,
    /// Null for a host whose address is not known.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub ip: Option<IpAddr>,
    /// The busiest first, and 1,000 at most.
    pub names: Vec<String>,
    pub name_count: u64,
    pub hits: u64,
    pub network: Option<Routing>,
    /// What the address is set aside for, if it is not public.
    pub reserved: Option<String>,
    pub is_landmark: bool,
    pub site: Option<String>,
    pub first_seen: Option<Timestamp>,
    pub last_seen: Option<Timestamp>,
    pub sources: Vec<String>,
    /// The other addresses of the first name.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub other_addresses: Vec<IpAddr>,
    /// Where the first name stood before, the latest first.
    pub former_addresses: Vec<String>,
    /// The latest 90 days with hits, the oldest first.
    pub daily_hits: Vec<DailyHits>,
    /// Null unless the place is in the caller's own layer.
    pub own: Option<Publication>,
    /// Sites that the caller's watches and crawls found linked with this one.
    pub links: Vec<LinkedSite>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LinkedSite {
    pub host: String,
    /// Null if the host is not on the caller's map.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub place: Option<Place>,
    /// The selected place links to it.
    pub links_to: bool,
    pub links_from: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Routing {
    pub asn: u32,
    pub name: String,
    /// `192.0.2.0/24`, or `first-last` if the range is not one prefix.
    pub range: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DailyHits {
    /// Midnight, UTC.
    pub day: Timestamp,
    pub hits: u64,
}

/// How much of one's own place the commons shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Publication {
    /// A private address or a local name: it cannot be published.
    Private,
    Unpublished,
    /// More has been learnt since it was published.
    Partly,
    Published,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RangeDetails {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub range: Prefix,
    pub routed_addresses: u64,
    pub network_count: usize,
    /// Those that route most of the range, with how much of it.
    pub networks: Vec<NetworkShare>,
    pub reserved: Option<String>,
    pub commons: Totals,
    /// The caller's own places, and those that a grant shows them.
    pub mine: Totals,
    pub busiest: Vec<Building>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NetworkShare {
    pub asn: u32,
    pub name: String,
    pub addresses: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Totals {
    pub hosts: u64,
    pub names: u64,
    pub hits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Building {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub place: Place,
    pub name: Option<String>,
    pub hits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NetworkDetails {
    pub asn: u32,
    pub name: String,
    pub addresses: u64,
    pub range_count: usize,
    /// The largest first.
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub largest_prefixes: Vec<Prefix>,
    pub commons: Totals,
    pub mine: Totals,
    pub busiest: Vec<Building>,
}

/// Somewhere that **Go to** can fly.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Destination {
    pub label: String,
    pub detail: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub selection: Selection,
    /// For a network, the range to look at.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub home: Option<Prefix>,
}

/// An import or a sweep: observations that are published or undone together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SourceSummary {
    pub id: SourceId,
    pub label: String,
    pub published: bool,
    pub created_at: Timestamp,
}

/// All that a grant reveals of one place, apart from its hits and when it was seen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SharedPlace {
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub place: Place,
    #[serde(default)]
    pub names: Vec<String>,
}

/// What a grant could show, for the sender to read first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GrantPreview {
    pub places: Vec<SharedPlace>,
    /// How many places nearby were left out for being private.
    pub private_places: usize,
    /// Whether the layer has more places than one grant holds, so that these are the nearest.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Grant {
    pub id: GrantId,
    pub created_at: Timestamp,
    pub places: Vec<SharedPlace>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IssuedGrant {
    #[serde(flatten)]
    pub grant: Grant,
    /// The `grant` parameter of a map link. It is shown only this once.
    pub token: Secret,
}
