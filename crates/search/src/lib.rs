//! One question, answered from this server's data, from files and tables that it has been given,
//! and from its peers and theirs, with an account of who answered.
//!
//! There is one [`engine::QueryEngine`] trait and three engines: the local source, a mediator over
//! other engines, and a gateway to another server.

mod answer;
mod engine;
mod gateway;
mod local;
mod mediator;
mod saved;
mod seen;
mod sources;
mod table;
mod wire;
mod words;

use std::sync::Arc;

pub use answer::answer_from_files;
use net::Fetcher;
use peers::Peers;
pub use saved::{SAVED_KIND, saved_watch};
pub use sources::{FILE_LIMIT_BYTES, OwnDocument, ROWS_READ, add_record};
use store::Db;
pub use table::with_table;
use watch::Watches;
use world::World;

#[derive(Clone)]
pub struct Search {
    db: Db,
    fetcher: Fetcher,
    peers: Peers,
    world: World,
    watches: Watches,
    own: Vec<Arc<dyn OwnDocument>>,
    files: Arc<sources::FileCache>,
    seen: Arc<seen::Seen>,
    indexing: Arc<tokio::sync::Mutex<()>>,
}

impl Search {
    pub fn new(
        db: &Db,
        fetcher: &Fetcher,
        peers: &Peers,
        world: &World,
        watches: &Watches,
    ) -> Self {
        Self {
            db: db.clone(),
            fetcher: fetcher.clone(),
            peers: peers.clone(),
            world: world.clone(),
            watches: watches.clone(),
            own: sources::built_in(db, world, watches),
            files: Arc::default(),
            seen: Arc::default(),
            indexing: Arc::default(),
        }
    }

    /// Offers another service's data as a document. Clones made earlier do not learn of it.
    pub fn with_document(mut self, document: impl OwnDocument) -> Self {
        self.own.push(Arc::new(document));
        self
    }
}

/// Runs work that can take long off the threads that serve requests.
async fn compute<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, model::Problem> + Send + 'static,
) -> Result<T, model::Problem> {
    let crashed =
        |_| model::Problem::Internal("The search failed. The server's log has the cause.".into());
    tokio::task::spawn_blocking(work).await.map_err(crashed)?
}
