//! Where notes meet the map: a note's title names a place, and the world knows where that is.

use atlas::{Place, Selection};
use model::world::Details;
use model::{Caller, Problem};

use super::Services;
use crate::places::title_of;

impl Services {
    /// With their labels. A range is marked at its first address, and a network at its largest range.
    pub(crate) async fn note_marks(
        &self,
        caller: &Caller,
    ) -> Result<Vec<(Place, String)>, Problem> {
        let mut marks = Vec::new();
        for title in self.notes.places(caller).await? {
            let place = match title.parse() {
                Ok(Selection::Place(place)) => Some(place),
                Ok(Selection::Prefix(range)) => Some(Place::Lot(range.address())),
                Ok(network) => match self.world.base_details(&network) {
                    Ok(Details::Network(details)) => {
                        details.largest_prefixes.first().map(|range| Place::Lot(range.address()))
                    }
                    _ => None,
                },
                Err(_) => self.world.place_named(caller.into(), &title).await?,
            };
            marks.extend(place.map(|place| (place, format!("Note on {title}"))));
        }
        Ok(marks)
    }

    /// The title and HTML of the selection's own note, and of the marked notes on its names.
    pub(crate) async fn notes_about(
        &self,
        caller: &Caller,
        selection: &Selection,
    ) -> Result<Vec<(String, String)>, Problem> {
        let mut titles = vec![title_of(selection)];
        if let Selection::Place(place @ Place::Lot(_)) = selection {
            let noted = self.notes.places(caller).await?;
            let names = self.world.place(caller.into(), place).await?.names;
            titles.extend(names.into_iter().filter(|name| noted.contains(name)));
        }
        let mut notes = Vec::new();
        for title in titles {
            let html = self.notes.view(caller, &title).await?.html;
            notes.extend((!html.is_empty()).then_some((title, html)));
        }
        Ok(notes)
    }
}
