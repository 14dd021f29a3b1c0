//! How the map looks: each visitor's preferences, and the owner's page for levels, themes and routes.

mod calls;
mod editor;
mod preferences;

pub use editor::LookPage;
pub use preferences::{PreferenceForm, Preferences, use_preferences};
