//! What is known about the Internet: observations in layers, and all that is read from them.
//!
//! An observation belongs to one layer. The commons is not a copy: it is every observation that is
//! marked published, and a private address can never carry that mark.

mod base_map;
mod base_tiles;
mod go_to;
mod grants;
mod layer;
mod links;
mod observation;
mod read;
mod sources;
pub mod synthetic;
mod visits;
mod write;

use std::sync::Arc;

use net::Resolver;
use store::Db;

pub use base_tiles::{Coding, EncodedTile};
pub use layer::{Layer, Viewer};
pub use observation::{HostName, Observation, standing};
pub use read::ListedBuilding;
pub use read::records::{Record, Records};
pub use sources::Source;
pub use write::{DAY_MS, KnownName, Load, LoadProgress, Sorter};

/// The service. Clones share the base map and its tiles.
#[derive(Clone)]
pub struct World {
    db: Db,
    resolver: Resolver,
    base_map: Arc<base_map::Current>,
}

impl World {
    pub fn new(db: Db, resolver: Resolver) -> Self {
        Self { db, resolver, base_map: Arc::default() }
    }
}
