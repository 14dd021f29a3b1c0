//! Tours, bookmarks and other visitors.

use atlas::{Selection, Viewpoint};
use serde::{Deserialize, Serialize};

use crate::id::BookmarkId;

/// A view on a tour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Stop {
    /// As in a map link. Without it, the map frames the selection.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub at: Option<Viewpoint>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    pub selection: Option<Selection>,
    pub caption: String,
    /// A point on a recorded path, which the tour glides through without waiting.
    pub passing: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tour {
    pub title: String,
    pub stops: Vec<Stop>,
}

impl Tour {
    pub const MOST_STOPS: usize = 2000;
}

/// A bookmark or a tour, as its owner's list shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Bookmark {
    pub id: BookmarkId,
    pub title: String,
    /// The path and query of a map link.
    pub link: String,
}

/// Someone else on the map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Visitor {
    /// New for each connection.
    pub id: u64,
    /// Null for a guest.
    pub name: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub at: Viewpoint,
}

/// What a visitor says on the presence socket. Each message replaces the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pose {
    pub at: Option<Viewpoint>,
    /// Whether a member agrees to be seen.
    pub seen: bool,
    /// The visitor to keep hearing of, however far away.
    pub follow: Option<u64>,
    /// Asks for one update a second.
    pub frugal: bool,
    /// The building just entered or opened.
    pub opened: Option<Selection>,
}

/// All that a saved file knows, apart from its tiles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub link: String,
    pub look: atlas::look::Look,
    pub tour: Option<Tour>,
    pub details: Vec<(Selection, crate::world::Details)>,
}
