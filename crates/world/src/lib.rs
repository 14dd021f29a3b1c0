//! What is known about the Internet: observations in layers, and all that is read from them.
//!
//! An observation belongs to one layer. The commons is not a copy: it is every observation that is
//! marked published, and a private address can never carry that mark.

mod base_tiles;
mod go_to;
mod grants;
mod layer;
mod links;
mod observation;
mod read;
mod sources;
mod write;

use std::sync::Arc;

use basemap::BaseMap;
use net::Resolver;
use store::Db;

pub use base_tiles::{Coding, EncodedTile};
pub use layer::{Layer, Viewer};
pub use observation::{HostName, Observation, standing};
pub use sources::Source;
pub use write::{Load, LoadProgress};

/// The service. Clones share the cache of base tiles.
#[derive(Clone)]
pub struct World {
    db: Db,
    resolver: Resolver,
    base_tiles: Arc<base_tiles::Cache>,
}

impl World {
    pub fn new(db: Db, resolver: Resolver) -> Self {
        Self { db, resolver, base_tiles: Arc::default() }
    }

    pub fn base_map(&self) -> &'static BaseMap {
        BaseMap::embedded()
    }
}
