//! Polls pages and records their changes: `schedule → fetch → extract → compare → record`.
//!
//! A version and its event commit together, and only if the watch has not been edited or checked
//! since that check began. So after any crash or race a change is recorded exactly once.

mod address;
mod built_in;
mod bulk;
mod check;
mod edit;
mod export;
mod health;
mod history;
mod import;
mod index;
mod list;
mod pacing;
mod places;
mod preview;
mod rows;
pub mod sample;
mod schedule;
mod scheduler;
mod secrets;
mod settings;
mod tags;
mod telling;
mod versions;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use accounts::Accounts;
use browser::Browser;
pub use built_in::{BuiltIn, parameter};
pub use check::{PDF_COMMAND, PDF_TIME_LIMIT};
pub use edit::{Confinement, NewWatch};
pub use export::{Parts, Secrets};
pub use health::Health;
use net::Fetcher;
use store::Db;
use world::World;

/// How hard one process works.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub requests_at_once: usize,
    /// The least time between two scheduled requests to one host.
    pub host_gap: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { requests_at_once: 256, host_gap: Duration::from_millis(100) }
    }
}

#[derive(Clone)]
pub struct Watches {
    db: Db,
    accounts: Accounts,
    world: World,
    fetcher: Fetcher,
    browser: Browser,
    extractor: Arc<check::Extractor>,
    built_ins: Arc<BTreeMap<&'static str, Arc<dyn BuiltIn>>>,
}

impl Watches {
    pub fn new(db: &Db, accounts: &Accounts, world: &World, fetcher: &Fetcher) -> Self {
        Self {
            db: db.clone(),
            accounts: accounts.clone(),
            world: world.clone(),
            fetcher: fetcher.clone(),
            browser: Browser::new(fetcher),
            extractor: Arc::default(),
            built_ins: Arc::default(),
        }
    }
}

/// Equal for equal parts, in every release and on every machine. Never negative.
fn fingerprint(parts: &[&[u8]]) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        // The long part comes first, where its chunks line up for the wide hashing code.
        hasher.update(part).update(&(part.len() as u64).to_le_bytes());
    }
    let mut bytes = [0; 8];
    hasher.finalize_xof().fill(&mut bytes);
    i64::from_le_bytes(bytes) & i64::MAX
}

fn no_such_watch() -> model::Problem {
    model::Problem::not_found("watch")
}
