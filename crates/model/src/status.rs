//! How the server is doing.

use serde::{Deserialize, Serialize};

use crate::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Status {
    pub version: String,
    /// Of the process that answered.
    pub started_at: Timestamp,
    /// `SQLite` or `PostgreSQL`.
    pub database: String,
    pub figures: Vec<Figure>,
}

/// A number about all accounts together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Figure {
    /// As in `/metrics`, after `cyberscape_`.
    pub name: String,
    pub label: String,
    pub value: u64,
    /// What to do, if the value is a sign of trouble.
    pub advice: Option<String>,
}
