//! How all accounts' watches are doing, in numbers that name nobody.

use std::time::Duration;

use model::Timestamp;
use store::sql;

use crate::Watches;

const LATE_AFTER: Duration = Duration::from_secs(60);

pub struct Health {
    pub active: u64,
    pub failing: u64,
    /// Due over a minute ago.
    pub late: u64,
}

impl Watches {
    pub async fn health(&self) -> store::Result<Health> {
        let count = sql("SELECT (SELECT COUNT(*) FROM watches WHERE next_check_at IS NOT NULL),
                    (SELECT COUNT(*) FROM watches WHERE failures > 0),
                    (SELECT COUNT(*) FROM watches WHERE next_check_at < $1)");
        let (active, failing, late) =
            count.bind(Timestamp::now() - LATE_AFTER).one(&self.db).await?;
        Ok(Health { active, failing, late })
    }
}
