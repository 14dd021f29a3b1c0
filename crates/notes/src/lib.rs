//! A wiki that every server accepts edits to.
//!
//! A note is a graph of signed revisions, and its text is a pure function of the graph's heads.
//! Servers that hold the same revisions therefore show the same wiki, however those reached them.

mod batch;
mod delta;
mod edit;
mod export;
pub mod history;
mod import;
mod index;
mod kept;
mod mediawiki;
pub mod merge;
mod read;
mod render;
pub mod replay;
pub mod revision;
mod sharing;
mod sync;
mod title;
mod xml;

use std::sync::{Arc, Mutex};

pub use delta::Delta;
pub use import::Imported;
use model::Problem;
use net::Fetcher;
use peers::Peers;
pub use render::to_html;
use store::Db;
pub use sync::{Call, FolderRound, MESSAGE_LIMIT_BYTES, Response, read_update_document};

/// Twice what MediaWiki allows by default.
pub const TEXT_LIMIT_BYTES: usize = 4 << 20;

type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone)]
pub struct Notes {
    db: Db,
    peers: Peers,
    fetcher: Fetcher,
    /// The sum of all digests, with the newest revision at the time.
    root: Arc<Mutex<Option<(i64, i64)>>>,
    histories: kept::KeptHistories,
}

impl Notes {
    pub fn new(db: &Db, peers: &Peers, fetcher: &Fetcher) -> Self {
        let (db, peers, fetcher) = (db.clone(), peers.clone(), fetcher.clone());
        Self { db, peers, fetcher, root: Arc::default(), histories: Default::default() }
    }

    /// Keeps the search index and the peers up to date, for ever.
    pub async fn run(self) {
        // A failure of storage is in the log already.
        _ = self.hide_private().await;
        tokio::join!(self.keep_indexed(), self.keep_peers_in_sync());
    }
}

/// For work that would hold up other requests.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Problem::Internal(error.to_string()))
}

fn file_problem(path: &std::path::Path, error: impl std::fmt::Display) -> Problem {
    Problem::Unavailable(format!("cannot use {}: {error}", path.display()))
}
