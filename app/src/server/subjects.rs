//! Lets the channels ask the other services about the subject of an event.

use std::sync::Arc;

use channels::{Audience, Subjects};
use futures::FutureExt;
use futures::future::BoxFuture;
use model::diff::Diff;
use model::id::{ChangeId, WatchId};
use watch::Watches;

struct Services {
    watches: Watches,
}

pub fn of(watches: &Watches) -> Arc<dyn Subjects> {
    Arc::new(Services { watches: watches.clone() })
}

impl Subjects for Services {
    fn audience(&self, watch: WatchId) -> BoxFuture<'_, store::Result<Option<Audience>>> {
        let found = self.watches.channels_and_tags(watch);
        async { Ok(found.await?.map(|(channels, tags)| Audience { channels, tags })) }.boxed()
    }

    fn whole_diff(&self, watch: WatchId, change: ChangeId) -> BoxFuture<'_, Option<Diff>> {
        self.watches.whole_diff(watch, change).boxed()
    }
}
