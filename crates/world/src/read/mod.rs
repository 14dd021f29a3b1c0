//! Reading the world: tiles, and the facts about a selection.

mod buildings;
mod hosts;
mod names;
mod places;
mod ranges;
pub(crate) mod records;
mod tiles;

use atlas::{Prefix, Selection};
pub use buildings::ListedBuilding;
use model::Problem;
use model::world::Details;

use crate::{Viewer, World};

impl World {
    pub async fn details(&self, viewer: Viewer, selection: &Selection) -> Result<Details, Problem> {
        Ok(match selection {
            Selection::Place(place) => Details::Place(self.place(viewer, place).await?.into()),
            Selection::Prefix(range) => Details::Range(self.range(viewer, *range).await?),
            Selection::Network(asn) => Details::Network(self.network(viewer, *asn).await?),
        })
    }

    /// What the base map alone says, for when the database is down.
    pub fn base_details(&self, selection: &Selection) -> Result<Details, Problem> {
        Ok(match selection {
            Selection::Place(place) => Details::Place(self.bare_place(place).into()),
            Selection::Prefix(range) => Details::Range(self.bare_range(*range)),
            Selection::Network(asn) => Details::Network(self.bare_network(*asn)?),
        })
    }
}

/// What all of `range` is set aside for, if anything.
pub(crate) fn reserved_for(range: Prefix) -> Option<String> {
    let special = atlas::special::range_of(range.address())?;
    special.prefix.covers(range).then(|| format!("{} (RFC {})", special.name, special.rfc))
}
