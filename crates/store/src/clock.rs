//! Leases and schedules are stored as times of day. If the clock is set back, they would all wait
//! for it to catch up, so each service can mend those that lie impossibly far ahead.

use std::time::Duration;

use model::Timestamp;
use tokio::time::sleep;

use crate::Result;

/// Longer than any lease, and than the clocks of two workers should differ by.
pub const SLACK: Duration = Duration::from_secs(30);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// Work that was under way still stores times from before the step.
const STRAGGLERS: Duration = Duration::from_secs(5);

/// Runs `mend` at once, as the step may have come before this process, and after each later step.
pub async fn after_each_setback<F: Future<Output = Result<()>>>(mend: impl Fn() -> F) {
    let mut latest = Timestamp::now();
    loop {
        while let Err(error) = mend().await {
            tracing::warn!(%error, "cannot mend the schedules");
            sleep(LOOK_EVERY).await;
        }
        while Timestamp::now() + SLACK > latest {
            latest = latest.max(Timestamp::now());
            sleep(LOOK_EVERY).await;
        }
        tracing::warn!("the clock was set back");
        latest = Timestamp::now();
        sleep(STRAGGLERS).await;
    }
}
