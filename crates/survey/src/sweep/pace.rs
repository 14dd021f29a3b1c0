//! How fast to ask: no faster than the rate, and slower while the resolver struggles.

use std::time::Duration;

use tokio::time::Instant;

/// Broken zones time out whatever the load, so the window never closes further than this.
const SMALLEST_WINDOW: f64 = 32.0;
const LARGEST_WINDOW: f64 = 1024.0;
/// Fits the default receive buffer of a Linux server.
const FIRST_WINDOW: f64 = 128.0;
/// An answer that took longer was waiting on other servers, not in that buffer.
const QUICK: Duration = Duration::from_millis(20);
const SMALLEST_SHARE: f64 = 0.125;
/// Losses come in bursts, and a burst is one piece of news.
const BACK_OFF_AT_MOST_EVERY: Duration = Duration::from_millis(500);
const BURST: Duration = Duration::from_millis(50);

pub(super) struct Pace {
    /// How many questions may be open.
    window: f64,
    /// The part of the rate that is in use.
    share: f64,
    credit: f64,
    credited_at: Instant,
    backed_off_at: Option<Instant>,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self {
            window: FIRST_WINDOW,
            share: 1.0,
            credit: 1.0,
            credited_at: now,
            backed_off_at: None,
        }
    }

    pub fn has_room(&self, open: usize) -> bool {
        open < self.window as usize
    }

    /// Whether one more packet may go now. A `rate` of 0 is unlimited.
    pub fn spend(&mut self, rate: f64, now: Instant) -> bool {
        let earned = rate * self.share * (now - self.credited_at).as_secs_f64();
        self.credit = (self.credit + earned).min(1.0 + rate * BURST.as_secs_f64());
        self.credited_at = now;
        let may = self.credit >= 1.0;
        self.credit -= f64::from(u8::from(may));
        may || rate == 0.0
    }

    pub fn answered(&mut self, after: Duration) {
        let wanted = if after < QUICK { FIRST_WINDOW } else { LARGEST_WINDOW };
        self.window += (wanted - self.window).signum() / self.window;
        self.share = (self.share + 0.002).min(1.0);
    }

    pub fn struggled(&mut self, now: Instant) {
        if self.backed_off_at.is_none_or(|then| now - then >= BACK_OFF_AT_MOST_EVERY) {
            self.window = (self.window / 2.0).max(SMALLEST_WINDOW);
            self.share = (self.share / 2.0).max(SMALLEST_SHARE);
            self.backed_off_at = Some(now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent_in_a_second(pace: &mut Pace, from: Instant) -> usize {
        let ticks = (1..=100).map(|tick| from + Duration::from_millis(tick * 10));
        ticks.map(|now| (0..).take_while(|_| pace.spend(1000.0, now)).count()).sum()
    }

    #[test]
    fn a_struggle_halves_the_rate_and_answers_restore_it() {
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        let mut pace = Pace::new(start);
        assert!(sent_in_a_second(&mut pace, start).abs_diff(1000) <= 2);
        (0..50).for_each(|_| pace.struggled(start + second));
        assert!(sent_in_a_second(&mut pace, start + second).abs_diff(500) <= 2);
        assert!(pace.has_room(63) && !pace.has_room(64));
        (0..500).for_each(|_| pace.answered(second));
        assert!(sent_in_a_second(&mut pace, start + second * 2).abs_diff(1000) <= 2);
    }

    #[test]
    fn only_slow_answers_open_the_window_past_a_server_s_buffer() {
        let mut pace = Pace::new(Instant::now());
        (0..100_000).for_each(|_| pace.answered(QUICK / 10));
        assert!(pace.has_room(126) && !pace.has_room(129));
        (0..100_000).for_each(|_| pace.answered(QUICK * 10));
        assert!(pace.has_room(400));
    }
}
