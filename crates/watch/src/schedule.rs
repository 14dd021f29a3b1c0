//! When a watch is next checked. Pure: the time is passed in.

use std::time::Duration;

use croner::Cron;
use jiff::civil::Time;
use jiff::tz::TimeZone;
use model::settings::{DEFAULT_INTERVAL_SECONDS, Settings};
use model::{Problem, Timestamp};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(60 * 60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 24 * 60 * 60);
/// This many failures in a row raise the alert.
pub(crate) const FAILURES_BEFORE_ALERT: u32 = 3;

pub(crate) struct Schedule {
    pub interval: Duration,
    cron: Option<Cron>,
    window: Option<Window>,
    zone: Option<TimeZone>,
}

/// Hours that run past midnight belong to the day on which they start.
struct Window {
    days: Vec<u8>,
    opens: Time,
    closes: Time,
}

impl Schedule {
    pub fn new(settings: &Settings) -> Result<Self, Problem> {
        let interval = Duration::from_secs(
            settings.interval_seconds.unwrap_or(DEFAULT_INTERVAL_SECONDS).into(),
        );
        if interval.is_zero() || interval > LONGEST_INTERVAL {
            return Err(Problem::invalid(
                "interval_seconds",
                "The interval must be between a second and a year.",
            ));
        }
        let zone = settings.time_zone.as_deref().map(|name| {
            let unknown = format!("“{name}” is not a time zone. Use a name such as Europe/Oslo.");
            TimeZone::get(name.trim()).map_err(|_| Problem::invalid("time_zone", unknown))
        });
        Ok(Self {
            interval,
            cron: settings.cron.as_deref().map(parse_cron).transpose()?,
            window: Window::new(settings)?,
            zone: zone.transpose()?,
        })
    }

    /// Whether the two give the same schedule.
    pub fn is_same(one: &Settings, other: &Settings) -> bool {
        let [one, other] = [one, other].map(|it| {
            let interval = it.interval_seconds.unwrap_or(DEFAULT_INTERVAL_SECONDS);
            (interval, &it.cron, &it.active_days, &it.active_hours, &it.time_zone)
        });
        one == other
    }

    /// `phase` spreads watches over the interval. Those with the same phase fall due together,
    /// also when one interval is a multiple of the other, and so can share a request.
    ///
    /// The origin's `Retry-After` can postpone a check, never hasten it.
    pub fn next_check_at(
        &self,
        now: Timestamp,
        phase: i64,
        failures: u32,
        retry_after: Option<Duration>,
    ) -> Timestamp {
        let not_before = now + retry_after.unwrap_or_default().min(DAY);
        let usual = match &self.cron {
            Some(cron) => self.next_by_cron(cron, not_before),
            None => {
                slot_after(not_before.max(now + self.interval / 2), self.slowed(failures), phase)
            }
        };
        // A failure is soon confirmed or cleared, so that a daily watch does not take days to alert.
        let unconfirmed = (1..FAILURES_BEFORE_ALERT).contains(&failures);
        let due = if unconfirmed {
            usual.min(not_before.max(now + MINUTE * 5 * failures))
        } else {
            usual
        };
        self.within_window(due, phase)
    }

    /// A page that stays down is asked up to eight times less often, but at least hourly.
    fn slowed(&self, failures: u32) -> Duration {
        let most = (0..=failures.saturating_sub(FAILURES_BEFORE_ALERT).min(3)).rev();
        most.map(|doublings| self.interval * (1 << doublings))
            .find(|slow| *slow <= HOUR)
            .unwrap_or(self.interval)
    }

    fn next_by_cron(&self, cron: &Cron, after: Timestamp) -> Timestamp {
        let next =
            self.local(after).and_then(|after| cron.find_next_occurrence(&after, false).ok());
        next.map_or(after + LONGEST_INTERVAL, |next| {
            Timestamp::from_millis(next.timestamp().as_millisecond())
        })
    }

    /// `due` if it is within the active days and hours, and otherwise just after they next begin.
    pub fn within_window(&self, due: Timestamp, phase: i64) -> Timestamp {
        let opening = || {
            let local = self.local(due)?;
            let opens = self.window.as_ref()?.next_opening(local.datetime())?;
            let opens = Timestamp::from_millis(
                local.time_zone().to_timestamp(opens).ok()?.as_millisecond(),
            );
            Some(match &self.cron {
                Some(cron) => self.next_by_cron(cron, opens - Duration::from_secs(1)),
                None => slot_after(opens, self.interval.min(MINUTE), phase),
            })
        };
        self.window.as_ref().and_then(|_| opening()).unwrap_or(due)
    }

    fn local(&self, time: Timestamp) -> Option<jiff::ZonedDateTime> {
        let zone = self.zone.clone().unwrap_or_else(TimeZone::system);
        Some(jiff::ZonedDateTime::new(jiff::Timestamp::from_millisecond(time.millis()).ok()?, zone))
    }
}

fn slot_after(time: Timestamp, period: Duration, phase: i64) -> Timestamp {
    let period = period.as_millis() as i64;
    Timestamp::from_millis(
        time.millis() + period - (time.millis() - phase % period).rem_euclid(period),
    )
}

fn parse_cron(text: &str) -> Result<Cron, Problem> {
    const FIELDS: [&str; 5] = ["minute", "hour", "day of the month", "month", "day of the week"];
    let fields: Vec<&str> = text.split_whitespace().collect();
    if fields.len() != FIELDS.len() && !text.starts_with('@') {
        let rule = format!(
            "A cron schedule has five fields ({}), not {}.",
            FIELDS.join(", "),
            fields.len()
        );
        return Err(Problem::invalid("cron", rule));
    }
    let cron: Cron = text.parse().map_err(|error| {
        // The library does not say where, so each field is tried among wildcards.
        let fails_alone = |at: &usize| {
            let alone: Vec<_> =
                (0..FIELDS.len()).map(|n| if n == *at { fields[n] } else { "*" }).collect();
            alone.join(" ").parse::<Cron>().is_err()
        };
        let at = (0..fields.len().min(FIELDS.len())).find(fails_alone).unwrap_or_default();
        Problem::invalid(
            "cron",
            format!("In field {} ({}), “{}”: {error}", at + 1, FIELDS[at], fields[at]),
        )
    })?;
    match cron.find_next_occurrence(&jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0), true) {
        Ok(_) => Ok(cron),
        Err(_) => Err(Problem::invalid("cron", "This schedule names a date that never comes.")),
    }
}

impl Window {
    fn new(settings: &Settings) -> Result<Option<Self>, Problem> {
        if settings.active_days.is_empty() && settings.active_hours.is_none() {
            return Ok(None);
        }
        if let Some(day) = settings.active_days.iter().find(|day| !(1..=7).contains(*day)) {
            return Err(Problem::invalid(
                "active_days",
                format!("{day} is not a day: 1 is Monday and 7 is Sunday."),
            ));
        }
        let time = |minutes: u16| Time::constant((minutes / 60) as i8, (minutes % 60) as i8, 0, 0);
        let hours = settings.active_hours.as_deref().unwrap_or("0-24");
        let range = model::part_of_day(hours).map(|(opens, closes)| (time(opens), time(closes)));
        let unreadable = || {
            Problem::invalid(
                "active_hours",
                format!("“{hours}” is not a span such as 09:00-17:30."),
            )
        };
        let (opens, closes) = range.ok_or_else(unreadable)?;
        Ok(Some(Self { days: settings.active_days.clone(), opens, closes }))
    }

    /// `None` while it is open.
    fn next_opening(&self, now: jiff::civil::DateTime) -> Option<jiff::civil::DateTime> {
        let days = std::iter::successors(now.date().yesterday().ok(), |day| day.tomorrow().ok());
        let is_active = |day: &jiff::civil::Date| {
            self.days.is_empty()
                || self.days.contains(&(day.weekday().to_monday_one_offset() as u8))
        };
        for day in days.filter(is_active) {
            let last_day = if self.closes > self.opens { day } else { day.tomorrow().ok()? };
            if now < last_day.to_datetime(self.closes) {
                return Some(day.to_datetime(self.opens)).filter(|opens| now < *opens);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schedule(settings: serde_json::Value) -> Result<Schedule, Problem> {
        Schedule::new(&serde_json::from_value(settings).unwrap())
    }

    fn at(text: &str) -> Timestamp {
        serde_json::from_value(json!(text)).unwrap()
    }

    fn wait(interval: u32, failures: u32, retry_after: u64) -> u64 {
        let schedule = schedule(json!({ "interval_seconds": interval })).unwrap();
        let now = Timestamp::from_millis(0);
        schedule
            .next_check_at(now, 0, failures, Some(Duration::from_secs(retry_after)))
            .since(now)
            .as_secs()
    }

    #[test]
    fn failures_are_confirmed_soon_and_then_back_off() {
        assert_eq!(
            [0, 1, 3, 4, 5, 6, 99].map(|failures| wait(60, failures, 0)),
            [60, 60, 60, 120, 240, 480, 480]
        );
        assert_eq!(
            [0, 1, 2, 3, 99].map(|failures| wait(86_400, failures, 0)),
            [86_400, 300, 600, 86_400, 86_400]
        );
        assert_eq!(wait(1200, 99, 0), 2400);
    }

    #[test]
    fn retry_after_postpones_but_never_hastens() {
        assert_eq!([wait(60, 1, 5), wait(60, 1, 100), wait(86_400, 1, 1000)], [60, 120, 1000]);
        assert_eq!(wait(60, 3, u64::MAX), 86_460);
    }

    #[test]
    fn watches_made_at_different_times_fall_due_together() {
        let next = |interval: u32, now| {
            let schedule = schedule(json!({ "interval_seconds": interval })).unwrap();
            schedule.next_check_at(Timestamp::from_millis(now), 1_234_567, 0, None).millis()
        };
        assert_eq!(next(60, 10_000), next(60, 50_000));
        assert_eq!(next(300, 0) % 60_000, next(60, 0) % 60_000);
    }

    #[test]
    fn hours_days_and_cron_follow_their_zone_across_a_clock_change() {
        for (settings, now, expected) in [
            (json!({ "cron": "0 9 * * *" }), "2026-03-28T08:00:00Z", "2026-03-29T07:00:00Z"),
            (json!({ "active_hours": "9-17" }), "2026-03-28T12:00:00Z", "2026-03-28T12:05:00Z"),
            (json!({ "active_hours": "9-17" }), "2026-03-28T15:58:00Z", "2026-03-29T07:01:00Z"),
            (json!({ "active_days": [1] }), "2026-03-28T12:00:00Z", "2026-03-29T22:01:00Z"),
            (
                json!({ "active_days": [5], "active_hours": "22:00–06:00" }),
                "2026-03-28T02:00:00Z",
                "2026-03-28T02:05:00Z",
            ),
        ] {
            let mut settings = settings;
            settings["time_zone"] = json!("Europe/Oslo");
            let next = schedule(settings.clone()).unwrap().next_check_at(at(now), 0, 0, None);
            assert_eq!(next, at(expected), "{settings}");
        }
    }

    #[test]
    fn a_bad_schedule_names_the_place() {
        for (settings, expected) in [
            (json!({ "cron": "0 25 * * *" }), "field 2 (hour)"),
            (json!({ "cron": "* * *" }), "five fields"),
            (json!({ "cron": "0 0 30 2 *" }), "never comes"),
            (json!({ "active_hours": "9 to 5" }), "9 to 5"),
            (json!({ "active_days": [0] }), "0 is not a day"),
            (json!({ "time_zone": "Oslo" }), "not a time zone"),
            (json!({ "interval_seconds": 0 }), "between"),
        ] {
            let message = schedule(settings).err().unwrap().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
