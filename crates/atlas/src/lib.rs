//! The geography that the server and the browser agree on: addresses, prefixes, where each lies on
//! the map, and the tiles and links that describe it. No I/O.

pub mod hilbert;
mod link;
pub mod look;
mod place;
mod prefix;
pub mod special;
pub mod streets;
pub mod tile;

pub use link::{LinkError, MapLink, Viewpoint};
pub use place::{Place, Selection, SelectionError};
pub use prefix::{Prefix, PrefixError};
pub use special::{AddressClass, SpecialRange, classify};
pub use tile::{BaseTile, PathTile, PlaceTile, TileError, TileId};

/// Serialises a type as the text that it displays and parses.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
use serde_as_text;
