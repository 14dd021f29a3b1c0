//! When a channel may be sent to. Pure: the time is passed in.

use std::time::Duration;

use jiff::tz::TimeZone;
use model::channel::ChannelDraft;
use model::{Problem, Timestamp};

const DAY_MINUTES: i64 = 24 * 60;
const MINUTE_MS: i64 = 60_000;

pub(crate) struct Timing {
    digest_minutes: Option<i64>,
    /// From and until, in minutes after midnight.
    quiet: Option<(i64, i64)>,
    zone: TimeZone,
}

impl Timing {
    pub fn new(draft: &ChannelDraft) -> Result<Self, Problem> {
        let digest_minutes = draft.digest_minutes.map(i64::from);
        if digest_minutes.is_some_and(|minutes| !(1..=7 * DAY_MINUTES).contains(&minutes)) {
            return Err(Problem::invalid(
                "digest_minutes",
                "A digest gathers between a minute and a week.",
            ));
        }
        let quiet = draft.quiet_hours.as_deref().map(|hours| {
            let span = model::part_of_day(hours).map(|(from, until)| (from.into(), until.into()));
            let unreadable = || {
                Problem::invalid(
                    "quiet_hours",
                    format!("“{hours}” is not a part of the day, such as 22:00-07:00."),
                )
            };
            span.filter(|(from, until)| from != until).ok_or_else(unreadable)
        });
        let zone = draft.time_zone.as_deref().map_or(Ok(TimeZone::system()), |name| {
            let unknown = format!("“{name}” is not a time zone. Use a name such as Europe/Oslo.");
            TimeZone::get(name.trim()).map_err(|_| Problem::invalid("time_zone", unknown))
        })?;
        Ok(Self { digest_minutes, quiet: quiet.transpose()?, zone })
    }

    /// When something that happens at `now` is sent.
    pub fn due(&self, now: Timestamp) -> Timestamp {
        self.after_quiet(self.digest_minutes.map_or(now, |period| {
            // Counted from a Monday's midnight, so that a weekly digest comes on Mondays.
            self.after_local_minutes(
                now,
                period - (self.local_minute(now) + 3 * DAY_MINUTES) % period,
            )
        }))
    }

    /// `time`, or the end of the quiet hours that it falls in.
    pub fn after_quiet(&self, time: Timestamp) -> Timestamp {
        let Some((from, until)) = self.quiet else { return time };
        let left = (until - self.local_minute(time)).rem_euclid(DAY_MINUTES);
        let is_quiet = (1..=(until - from).rem_euclid(DAY_MINUTES)).contains(&left);
        if is_quiet { self.after_local_minutes(time, left) } else { time }
    }

    fn local_minute(&self, time: Timestamp) -> i64 {
        let instant = jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default();
        time.millis() / MINUTE_MS + i64::from(self.zone.to_offset(instant).seconds() / 60)
    }

    /// By the clock on the wall, which may be put forward or back meanwhile.
    fn after_local_minutes(&self, time: Timestamp, minutes: i64) -> Timestamp {
        let plain = Timestamp::from_millis((time.millis() / MINUTE_MS + minutes) * MINUTE_MS);
        let slip = self.local_minute(plain) - self.local_minute(time) - minutes;
        Some(Timestamp::from_millis(plain.millis() - slip * MINUTE_MS))
            .filter(|due| *due > time)
            .unwrap_or(plain)
    }
}

/// Doubles from two seconds to a quarter of an hour. A service's own wish counts for up to six hours.
pub(crate) fn rest_after(failures: u32, retry_after: Option<Duration>) -> Duration {
    let own = Duration::from_secs(1 << failures.min(10)).min(Duration::from_secs(15 * 60));
    own.max(retry_after.unwrap_or_default().min(Duration::from_secs(6 * 60 * 60)))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn digests_and_quiet_hours_follow_the_local_clock() {
        for (digest, quiet, now, due) in [
            (None, Some("22-7"), "2026-01-10T20:59:00Z", "2026-01-10T20:59:00Z"),
            (None, Some("22-7"), "2026-01-10T21:00:00Z", "2026-01-11T06:00:00Z"),
            (None, Some("22-7"), "2026-01-11T06:00:10Z", "2026-01-11T06:00:10Z"),
            (None, Some("22:00–07:00"), "2026-03-28T22:00:00Z", "2026-03-29T05:00:00Z"),
            (Some(60), None, "2026-01-10T12:20:30Z", "2026-01-10T13:00:00Z"),
            (Some(1440), Some("0-8"), "2026-01-10T12:00:00Z", "2026-01-11T07:00:00Z"),
            (Some(10_080), None, "2026-01-10T12:00:00Z", "2026-01-11T23:00:00Z"),
        ] {
            let draft = json!({ "digest_minutes": digest, "quiet_hours": quiet, "time_zone": "Europe/Oslo" });
            let timing = Timing::new(&from_value(draft).unwrap()).unwrap();
            assert_eq!(
                timing.due(from_value(json!(now)).unwrap()),
                from_value(json!(due)).unwrap(),
                "{now}"
            );
        }
    }
}
