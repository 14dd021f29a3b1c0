//! Questions, their answers, and the sources that give them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Question {
    /// XML-QL, or plain words.
    pub query: String,
    /// Whether `query` is plain words.
    #[serde(default)]
    pub words: bool,
    /// 10,000 by default, and 120,000 at most.
    pub timeout_ms: Option<u32>,
    /// Hops between servers. The default, 0, asks no peer.
    #[serde(default)]
    pub max_layers: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Answer {
    pub xml: String,
    /// Whether some source did not give all that it has.
    pub partial: bool,
    pub sources: Vec<SourceReport>,
    /// For plain words, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hits: Vec<Hit>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum SourceStatus {
    #[default]
    Ok,
    /// It had this question by another route already, and answered there.
    Seen,
    /// It answered, but not from all that it has.
    Partial,
    Waiting,
    Timeout,
    Error,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SourceReport {
    pub name: String,
    pub status: SourceStatus,
    pub rows: u64,
    pub ms: u64,
    pub error: Option<String>,
    /// The names that it answers to, if it says.
    pub documents: Option<Vec<String>>,
    /// Those that it asked in turn.
    #[cfg_attr(feature = "openapi", schema(no_recursion))]
    pub sources: Vec<SourceReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Hit {
    /// `place`, `watched`, `change`, `crawled` or `note`.
    pub kind: String,
    pub title: String,
    pub snippet: String,
    /// Of the page on the web, or empty.
    pub url: String,
    /// Its path on this server, or empty.
    pub link: String,
    /// A map selection, or empty.
    pub place: String,
    /// The server that found it, or empty for this one.
    pub server: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    BuiltIn,
    Xml,
    Json,
    Csv,
    Table,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SearchSource))]
pub struct SourceSummary {
    pub name: String,
    pub kind: SourceKind,
    /// With peers. `None` if it cannot be.
    pub shared: Option<bool>,
    /// An outline of its elements and attributes.
    pub shape: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OutsideTable {
    /// `postgres://...` or `sqlite:FILE`.
    pub database_url: crate::account::Secret,
    pub table: String,
}

impl Answer {
    /// Whether more is to come.
    pub fn is_waiting(&self) -> bool {
        self.sources.iter().any(|source| source.status == SourceStatus::Waiting)
    }
}

/// The first rows of an answer, for showing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub total: u64,
}
