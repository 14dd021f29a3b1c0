//! The rules of a robots.txt for one agent, as in RFC 9309, with `Crawl-delay`.

use std::time::Duration;

use crate::address::{even_escapes, starts_like};

/// Section 2.5 asks that at least 500 KiB be read.
const READ_BYTES: usize = 512 << 10;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// Patterns, and whether each allows.
    paths: Vec<(String, bool)>,
    pub delay: Duration,
}

/// The name in `FooBot/1.2`.
fn product(agent: &str) -> &str {
    agent.split(['/', ' ', '\t']).next().unwrap_or_default()
}

impl Rules {
    pub fn read(file: &[u8], agent: &str) -> Self {
        let file = String::from_utf8_lossy(&file[..file.len().min(READ_BYTES)]);
        // First for the groups that name the agent, then for those of `*`.
        let (mut rules, mut applies) = (<[Self; 2]>::default(), [false; 2]);
        let (mut is_named, mut in_rules) = (false, false);
        for line in file.trim_start_matches('\u{feff}').split(['\r', '\n']) {
            let line = line.split('#').next().unwrap_or_default();
            let Some((name, value)) = line.split_once(':') else { continue };
            let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
            if name == "user-agent" {
                if std::mem::take(&mut in_rules) {
                    applies = [false; 2];
                }
                applies[0] |= product(value).eq_ignore_ascii_case(product(agent));
                applies[1] |= product(value) == "*";
                is_named |= applies[0];
                continue;
            }
            // Section 2.2.4: other records, such as `Crawl-delay`, do not end a group.
            let is_rule = name == "allow" || name == "disallow";
            in_rules |= is_rule;
            for (rules, _) in rules.iter_mut().zip(applies).filter(|(_, applies)| *applies) {
                if is_rule && !value.is_empty() {
                    rules.paths.push((even_escapes(value), name == "allow"));
                } else if name == "crawl-delay" {
                    let delay =
                        value.parse().ok().and_then(|s| Duration::try_from_secs_f64(s).ok());
                    rules.delay = rules.delay.max(delay.unwrap_or_default());
                }
            }
        }
        let [named, anyone] = rules;
        if is_named { named } else { anyone }
    }

    /// `target` is a path with its query. The longest pattern decides, and in a tie, allowing does.
    pub fn allow(&self, target: &str) -> bool {
        if self.paths.is_empty() || target == "/robots.txt" {
            return true;
        }
        let target = even_escapes(target);
        let matching = self.paths.iter().filter(|(pattern, _)| starts_like(&target, pattern));
        matching.map(|(pattern, allows)| (pattern.len(), *allows)).max().is_none_or(|best| best.1)
    }
}
