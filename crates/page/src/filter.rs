//! The rules that work on text alone: what to extract and ignore, and which changes to report.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use model::rules::{Amount, Report, Rules};

use crate::error::Fault;
use crate::lines::split_addresses;
use crate::pattern::Pattern;
use crate::{MAX_NODES, MAX_TEXT_BYTES, RuleError, Unreadable, offer};

const MAX_LIST_ENTRIES: usize = 200;
const MAX_PATTERNS_BYTES: usize = 64 << 20;

/// Compiles each entry of a list of rules that is not blank.
pub(crate) fn compile_list<R, T>(
    field: &'static str,
    entries: &[R],
    source: impl Fn(&R) -> &str,
    mut compile: impl FnMut(&R) -> Result<T, Fault>,
) -> Result<Vec<T>, RuleError> {
    if entries.len() > MAX_LIST_ENTRIES {
        let message = format!("a list holds at most {MAX_LIST_ENTRIES} entries");
        return Err(RuleError { field, index: Some(MAX_LIST_ENTRIES), column: None, message });
    }
    let entries = entries.iter().enumerate().filter(|(_, entry)| !source(entry).trim().is_empty());
    entries
        .map(|(index, entry)| compile(entry).map_err(|fault| fault.within(field, Some(index))))
        .collect()
}

pub(crate) struct Filter {
    extract: Vec<Pattern>,
    ignore_lines: Vec<Pattern>,
    ignore_parts: Vec<Pattern>,
    trigger: Vec<Pattern>,
    hold_while: Vec<Pattern>,
    pub size_bytes: usize,
    sort_lines: bool,
    unique_lines: bool,
    report: Report,
    price_below: Option<Amount>,
    price_above: Option<Amount>,
    price_change_percent: Option<Amount>,
}

impl Filter {
    pub fn new(rules: &Rules) -> Result<Self, RuleError> {
        let mut size_bytes = 0;
        let mut patterns = |field, list: &[String]| {
            compile_list(field, list, String::as_str, |entry| {
                let pattern = Pattern::new(entry)?;
                size_bytes += pattern.size_bytes();
                let too_many = || Fault::at(entry, 0, "the patterns are too complex together");
                (size_bytes <= MAX_PATTERNS_BYTES).then_some(pattern).ok_or_else(too_many)
            })
        };
        if rules.price_change_percent.is_some_and(|percent| f64::from(percent) < 0.0) {
            let message = "a percentage cannot be negative".to_owned();
            return Err(RuleError {
                field: "price_change_percent",
                index: None,
                column: None,
                message,
            });
        }
        Ok(Self {
            extract: patterns("extract", &rules.extract)?,
            ignore_lines: patterns("ignore_lines", &rules.ignore_lines)?,
            ignore_parts: patterns("ignore_parts", &rules.ignore_parts)?,
            trigger: patterns("trigger", &rules.trigger)?,
            hold_while: patterns("hold_while", &rules.hold_while)?,
            size_bytes,
            sort_lines: rules.sort_lines,
            unique_lines: rules.unique_lines,
            report: rules.report,
            price_below: rules.price_below,
            price_above: rules.price_above,
            price_change_percent: rules.price_change_percent,
        })
    }

    pub fn extracts(&self) -> bool {
        !self.extract.is_empty()
    }

    pub fn has_thresholds(&self) -> bool {
        self.price_below.or(self.price_above).or(self.price_change_percent).is_some()
    }

    /// A line for each match of the `extract` patterns, in the order of the text.
    pub fn extract(&self, text: &str) -> Result<String, Unreadable> {
        let found = self.extract.iter().flat_map(|pattern| pattern.parts(text));
        let mut matches: Vec<_> = found.take(MAX_NODES + 1).collect();
        let bytes: usize = matches.iter().flatten().map(Range::len).sum();
        if matches.len() > MAX_NODES || bytes > MAX_TEXT_BYTES {
            return Err(Unreadable::TooLarge);
        }
        matches.retain(|parts| !parts.is_empty());
        matches.sort_by_key(|parts| parts[0].start);
        let line = |parts: Vec<Range<usize>>| {
            parts.into_iter().map(|part| text[part].trim()).collect::<Vec<_>>().join(" ")
        };
        Ok(matches.into_iter().map(line).collect::<Vec<_>>().join("\n"))
    }

    /// Applies the rules that work line by line.
    pub fn apply(&self, text: String) -> String {
        let ignores = !self.ignore_lines.is_empty() || !self.ignore_parts.is_empty();
        if !ignores && !self.sort_lines && !self.unique_lines {
            return text;
        }
        let is_ignored = |line: &str| {
            let words = split_addresses(line).0;
            self.ignore_lines
                .iter()
                .any(|pattern| pattern.is_match(line) || pattern.is_match(words))
        };
        let kept = text.lines().filter(|line| !is_ignored(line));
        let mut lines: Vec<_> = kept.map(|line| self.without_ignored_parts(line)).collect();
        if self.unique_lines {
            let mut seen = HashSet::new();
            lines.retain(|line| seen.insert(line.clone()));
        }
        if self.sort_lines {
            lines.sort_by_cached_key(|line| (line.to_lowercase(), line.clone()));
        }
        // What is ignored may as well be absent, so it leaves no trace.
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    fn without_ignored_parts<'a>(&self, line: &'a str) -> Cow<'a, str> {
        let mut line = Cow::Borrowed(line);
        for pattern in &self.ignore_parts {
            let words = split_addresses(&line).0;
            let subject = if pattern.is_match(words) { words } else { &*line };
            let (mut kept, mut copied) = (String::new(), 0);
            for part in pattern.parts(subject).flatten() {
                kept.push_str(&line[copied..part.start]);
                copied = part.end;
            }
            if copied > 0 {
                kept.push_str(&line[copied..]);
                line = Cow::Owned(
                    kept.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
                );
            }
        }
        line
    }

    pub fn reportable(&self, old: &str, new: &str) -> bool {
        let matches = |pattern: &Pattern| pattern.is_match(new);
        old != new
            && (self.trigger.is_empty() || self.trigger.iter().any(matches))
            && !self.hold_while.iter().any(matches)
            && (!self.has_thresholds() || self.passes_thresholds(old, new))
            && match self.report {
                Report::All => true,
                Report::Additions => gains_words(old, new),
                Report::Removals => gains_words(new, old),
            }
    }

    fn passes_thresholds(&self, old: &str, new: &str) -> bool {
        // A price that can no longer be read is worth knowing about.
        let Some(price) = offer::price_in(new) else { return true };
        let in_range = match (self.price_below, self.price_above) {
            (None, None) => true,
            (below, above) => {
                below.is_some_and(|limit| price < limit) || above.is_some_and(|limit| price > limit)
            }
        };
        let restocked = new.ends_with(offer::IN_STOCK) && !old.ends_with(offer::IN_STOCK);
        let moved_enough =
            self.price_change_percent.zip(offer::price_in(old)).is_none_or(|(percent, was)| {
                let moved = (f64::from(price) - f64::from(was)).abs() / f64::from(was) * 100.0;
                Amount::from(moved) >= percent
            });
        in_range && (moved_enough || restocked)
    }
}

/// Whether `new` says something that `old` did not. Lines that only moved say nothing new.
fn gains_words(old: &str, new: &str) -> bool {
    let only_in = |text: &str, other: &str| {
        let mut spare = HashMap::<&str, usize>::new();
        other.lines().for_each(|line| *spare.entry(line).or_default() += 1);
        let is_new = |line: &&str| {
            spare.get_mut(*line).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
        };
        text.lines().filter(is_new).collect::<Vec<_>>().join("\n")
    };
    crate::diff(&only_in(old, new), &only_in(new, old)).words_added > 0
}
