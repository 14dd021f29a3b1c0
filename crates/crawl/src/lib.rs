//! What the robot sees, is asked, and may visit. Nothing here does I/O.

pub mod address;
pub mod export;
pub mod frontier;
pub mod kinds;
pub mod plan;
pub mod query;
pub mod report;
pub mod robots_txt;
pub mod script;
pub mod sight;
mod sitemap;

/// A mistake in a query or a script. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Line {line}, column {column}: {message}")]
pub struct Mistake {
    pub line: usize,
    pub column: usize,
    pub message: String,
}
