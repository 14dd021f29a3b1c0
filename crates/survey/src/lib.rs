//! Fills the world: sweeps, lists of names, imports, the spool folder and the proxy's counts.
//!
//! Each feeds a source of its own, which can be published or undone whole. All of them can be
//! interrupted and repeated without counting anything twice.

mod background;
mod import;
mod lookups;
mod names;
mod refresh;
mod sources;
mod spool;
mod sweep;
mod visits;
mod watchable;

use accounts::Accounts;
pub use import::{Census, Import, Imported};
use model::counted;
use model::job::Progress;
use net::Resolver;
pub use spool::{Spool, Spooled};
use store::Db;
pub use sweep::Swept;
pub use watchable::{NameAddresses, RangeHosts, watch_of};
use world::World;

/// Where long work leaves its latest progress.
pub type Reporter = tokio::sync::watch::Sender<Progress>;

#[derive(Clone)]
pub struct Survey {
    db: Db,
    accounts: Accounts,
    world: World,
    resolver: Resolver,
}

impl Survey {
    pub fn new(db: &Db, accounts: &Accounts, world: &World, resolver: &Resolver) -> Self {
        Self {
            db: db.clone(),
            accounts: accounts.clone(),
            world: world.clone(),
            resolver: resolver.clone(),
        }
    }
}
