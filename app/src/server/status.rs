//! The figures behind the status page, `/api/v1/status` and `/metrics`.

use model::status::{Figure, Status};
use model::{Caller, Problem};
use store::Dialect;

use super::Services;

const LATE: &str = "Checks are behind. See that a worker is running, and that no one host has more \
                    watches than --host-gap-ms allows.";
const RETRYING: &str = "A channel is failing. Its owner's Notifications page has the cause.";

impl Services {
    pub async fn status(&self, caller: &Caller) -> Result<Status, Problem> {
        let accounts = self.accounts.everyone(caller).await?.len() as u64;
        let watches = self.watches.health().await?;
        let figures = [
            ("accounts", "Accounts", accounts, None),
            ("watches_active", "Watches that are not paused", watches.active, None),
            ("watches_failing", "Watches that are failing", watches.failing, None),
            ("watches_late", "Checks over a minute late", watches.late, Some(LATE)),
            (
                "deliveries_retrying",
                "Notifications being tried again",
                self.channels.count_retrying().await?,
                Some(RETRYING),
            ),
            (
                "jobs_under_way",
                "Jobs under way",
                store::jobs::count_under_way(&self.db).await?,
                None,
            ),
            ("database_bytes", "Size of the database", self.db.size_bytes().await?, None),
        ];
        let figure = |(name, label, value, advice): (&str, &str, u64, Option<&str>)| Figure {
            name: name.into(),
            label: label.into(),
            value,
            advice: advice.filter(|_| value > 0).map(Into::into),
        };
        let database = match self.db.dialect() {
            Dialect::Sqlite => "SQLite",
            Dialect::Postgres => "PostgreSQL",
        };
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").into(),
            started_at: self.started_at,
            database: database.into(),
            figures: figures.map(figure).into(),
        })
    }
}
