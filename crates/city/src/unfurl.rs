//! What a map link is called when it is pasted into a chat. It tells only what the link shows.

use atlas::streets::lot_at;
use atlas::{MapLink, Prefix, Selection};
use model::world::Details;
use model::{Caller, Problem};

use crate::City;

/// From further out, a view is of no one place.
const HIGHEST_NAMED_LOTS: f64 = 8192.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfurled {
    pub title: String,
    pub description: String,
}

impl Default for Unfurled {
    fn default() -> Self {
        Self { title: "Cyberscape".into(), description: "The Internet as a city.".into() }
    }
}

impl City {
    pub async fn unfurl(&self, link: &MapLink) -> Result<Unfurled, Problem> {
        if let Some(token) = &link.tour {
            let title = self.tour(token).await?.title;
            return Ok(Unfurled { title, description: "A tour of the Internet as a city.".into() });
        }
        let centre = link.camera.filter(|at| at.distance < HIGHEST_NAMED_LOTS).and_then(|at| {
            Some(Selection::Prefix(Prefix::containing(
                lot_at(at.x, at.y)?,
                at.ranges().first()?.length(),
            )))
        });
        let Some(subject) = link.selection.clone().or(centre) else {
            return Ok(Unfurled::default());
        };
        let guest = self.world.viewer(&Caller::Guest, link.grant.as_deref()).await?;
        let details = match subject {
            Selection::Place(_) => self.world.details(guest, &subject).await?,
            _ => self.world.base_details(&subject)?,
        };
        let (name, setting) = match details {
            Details::Place(place) => (
                place.names.into_iter().next(),
                place.reserved.or(place.network.map(|routing| routing.name)),
            ),
            Details::Range(range) => (
                None,
                range.reserved.or(range.networks.into_iter().next().map(|network| network.name)),
            ),
            Details::Network(network) => (Some(network.name), None),
        };
        let parts: Vec<_> =
            [name, Some(subject.to_string()), setting].into_iter().flatten().collect();
        Ok(Unfurled {
            title: parts.join(" · "),
            description: "A place on the map of the Internet.".into(),
        })
    }
}
