//! `import`, `spool`, `sweep` and `proxy`: filling the world from the command line, as the owner.

mod import;
mod proxy;
mod serving;
mod sweep;

use anyhow::Result;
pub use import::{Import, Spool};
use model::Caller;
pub use serving::Serving;
use store::Db;
use survey::{Reporter, Survey};
pub use sweep::Sweep;

pub use self::proxy::Proxy;
use super::progress::Bar;
use crate::options::{Dns, Output, Storage};

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    dns: Dns,
    #[command(flatten)]
    output: Output,
}

impl Common {
    async fn open(&self) -> Result<(Db, Survey, Caller)> {
        let (db, world, owner) = super::map::open(&self.storage, self.dns.resolver()).await?;
        let survey = Survey::new(&db, &accounts::Accounts::new(&db), &world, &self.dns.resolver());
        Ok((db, survey, owner))
    }
}

/// Shows what `work` reports as a bar, until it ends.
async fn with_bar<T>(title: &str, work: impl AsyncFnOnce(&Reporter) -> T) -> Result<T> {
    let (bar, reporter) = (Bar::new(title)?, Reporter::default());
    let mut news = reporter.subscribe();
    let mut work = std::pin::pin!(work(&reporter));
    loop {
        tokio::select! {
            outcome = &mut work => return Ok(outcome),
            _ = news.changed() => bar.show(&news.borrow_and_update()),
        }
    }
}
