//! Notes, their histories, and the state of their replication.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::id::{AccountId, PeerId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoteFormat {
    #[default]
    Markdown,
    Plain,
    Html,
    Wikitext,
    /// Deleted, or never written.
    Absent,
    /// Renamed. The text is the new title.
    Moved,
}

impl NoteFormat {
    pub const ALL: [Self; 6] =
        [Self::Markdown, Self::Plain, Self::Html, Self::Wikitext, Self::Absent, Self::Moved];

    pub fn name(self) -> &'static str {
        ["markdown", "plain", "html", "wikitext", "absent", "moved"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    pub fn has_text(self) -> bool {
        !matches!(self, Self::Absent | Self::Moved)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Note {
    pub title: String,
    pub text: String,
    /// The same on every server that has the same history. Pass it as an edit's `base`.
    pub version: String,
    pub format: NoteFormat,
    /// The text holds both sides of a clash, between marks.
    pub clash: bool,
    /// It is about a private address or name, so it stays with this server's members.
    pub private: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NoteEdit {
    pub text: String,
    /// The version that was edited: by default the latest, and empty for a note that was not there.
    pub base: Option<String>,
    /// By default the note's own, or Markdown.
    pub format: Option<NoteFormat>,
    #[serde(default)]
    pub comment: String,
}

/// A note as its page shows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoteView {
    pub note: Note,
    /// Sanitised.
    pub html: String,
    pub backlinks: Vec<String>,
    /// Who can read it, in a sentence.
    pub readers: String,
    pub map_link: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NoteSummary {
    pub id: i64,
    pub title: String,
    pub clash: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NoteRevision {
    /// The order of arrival at this server.
    pub id: i64,
    pub hash: String,
    pub title: String,
    /// `name@domain`.
    pub author: String,
    /// It came from a MediaWiki export, so no server vouches for its author.
    pub imported: bool,
    /// By its author's clock.
    pub at: Timestamp,
    pub comment: String,
    pub format: NoteFormat,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NoteSharing {
    pub domain: String,
    pub guests_read: bool,
    pub peers: Vec<PeerSync>,
    pub callers: Vec<SyncCaller>,
    pub set_aside: Vec<SetAsideRevision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PeerSync {
    pub id: PeerId,
    pub name: String,
    pub on: bool,
    /// When the two last came to agree.
    pub agreed_at: Option<Timestamp>,
    pub error: Option<String>,
    pub sent: u64,
    pub received: u64,
}

/// A server that holds a peer's token for this one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SyncCaller {
    pub id: AccountId,
    pub name: String,
    pub allowed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SetAsideRevision {
    pub id: i64,
    pub title: String,
    pub domain: String,
    pub reason: String,
    /// It is sound but for its key, which the owner may decide to trust.
    pub new_key: bool,
    pub at: Timestamp,
}
