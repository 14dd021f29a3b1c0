//! Life on the map: who is there, the paths they wear, their tours and bookmarks, how it all looks,
//! and its export.

mod bookmarks;
mod crowd;
mod export;
mod look;
mod snapshot;
mod unfurl;
mod visit;
mod wear;

use std::sync::Arc;
use std::time::Duration;

pub use export::Format;
pub use look::{look_as_texts, look_with_texts};
use model::{Event, Problem};
use store::Db;
use store::events::{Follower, Scope};
pub use unfurl::Unfurled;
pub use visit::Visit;
pub use wear::WornWay;
use world::World;

const RETRY_EVERY: Duration = Duration::from_secs(1);

/// The service. Clones share the crowd, and the hits that are not yet stored.
#[derive(Clone)]
pub struct City {
    db: Db,
    world: World,
    crowd: Arc<crowd::Crowd>,
    tally: Arc<wear::Tally>,
}

impl City {
    pub fn new(db: &Db, world: &World) -> Self {
        let (crowd, tally) = Default::default();
        Self { db: db.clone(), world: world.clone(), crowd, tally }
    }

    /// The background work of every server process.
    pub async fn run(self) {
        let keep_base_map = async {
            while let Err(problem) = self.follow_base_map().await {
                tracing::debug!(%problem, "cannot follow the base map");
                tokio::time::sleep(RETRY_EVERY).await;
            }
        };
        tokio::join!(self.crowd.run(&self.db), self.keep_storing_hits(), keep_base_map);
    }

    async fn follow_base_map(&self) -> Result<(), Problem> {
        let mut events = Follower::start(&self.db, Scope::VisibleTo(None), None).await?;
        loop {
            self.world.reload_base_map().await?;
            while !matches!(events.next().await?.frame.event, Event::MapChanged | Event::Reset) {}
        }
    }
}
