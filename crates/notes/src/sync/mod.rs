//! Replication. Folders and peers carry the same update documents, and one door lets them in.

mod answer;
mod ask;
mod document;
mod folder;
mod receive;

pub use answer::{Call, MESSAGE_LIMIT_BYTES, Response};
pub use document::read as read_update_document;
pub use folder::FolderRound;
