//! Tours and bookmarks: playing, recording and listing them.

mod calls;
mod list;
mod player;
mod recorder;

pub use list::Bookmarks;
pub use player::{LinkedTour, Player};
pub use recorder::Recorder;
