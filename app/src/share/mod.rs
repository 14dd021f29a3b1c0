//! Sharing a view as a link, and the grants through which a link shows one's own places.

mod calls;
mod dialog;
mod grants;
mod outside;
mod picture;

use atlas::Place;
pub use calls::is_shown_to_guests;
pub use dialog::ShareView;
pub use grants::{GrantList, RevokedNotice};
use model::world::SharedPlace;
pub use outside::{OutsideLink, absolute};

/// All that a grant reveals of a place, in a line.
fn describe(SharedPlace { place, names }: &SharedPlace) -> String {
    match place {
        Place::Dock(host) => format!("{host} (in the dock)"),
        Place::Lot(address) if names.is_empty() => address.to_string(),
        Place::Lot(address) => format!("{} ({address})", names.join(", ")),
    }
}
