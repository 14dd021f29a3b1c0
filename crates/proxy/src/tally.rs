//! Counts of visits, in memory until they are taken.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use model::survey::{ProxyRules, Visits};

/// While counts cannot be passed on, further hosts go uncounted rather than fill the memory.
const MOST_HOSTS: usize = 200_000;

#[derive(Default)]
pub struct Tally(Mutex<State>);

#[derive(Default)]
struct State {
    rules: ProxyRules,
    counts: HashMap<(String, IpAddr), u32>,
}

impl Tally {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn set_rules(&self, rules: ProxyRules) {
        self.state().rules = rules;
    }

    pub(crate) fn count(&self, host: &str, address: IpAddr) {
        let host = host.trim_matches(['[', ']', '.']).to_ascii_lowercase();
        if self.state().rules.records(&host) {
            self.put_back([Visits { host, address, count: 1 }]);
        }
    }

    pub fn take(&self) -> Vec<Visits> {
        let visits = |((host, address), count)| Visits { host, address, count };
        self.state().counts.drain().map(visits).collect()
    }

    pub fn put_back(&self, visits: impl IntoIterator<Item = Visits>) {
        let counts = &mut self.state().counts;
        for Visits { host, address, count } in visits {
            let key = (host, address);
            if counts.len() < MOST_HOSTS || counts.contains_key(&key) {
                let total = counts.entry(key).or_default();
                *total = total.saturating_add(count);
            }
        }
    }
}
