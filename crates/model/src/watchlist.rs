//! What an import of watches reports.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ImportReport {
    /// What the file was taken to be.
    pub format: String,
    /// How many watches were made.
    pub imported: u64,
    /// How many stored versions came with them.
    pub versions: u64,
    pub skipped: Vec<Skipped>,
}

/// An item, or one of its settings, that was not carried over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Skipped {
    pub item: String,
    /// Given if the item itself was imported, without this setting.
    pub setting: Option<String>,
    pub reason: String,
}
