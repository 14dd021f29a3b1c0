//! Proposes the rule that would silence one changed line: wide enough to cover the next value in
//! the same place, and anchored on the words around it so that it covers nothing else.

use std::collections::HashSet;

use model::diff::{Op, Row, Span};
use model::rules::Proposal;

use super::words::{is_word, tokens};
use crate::pattern::Pattern;

const ANCHOR_WORDS: usize = 3;
const MAX_PROPOSALS: usize = 20;
const MAX_LITERAL_BYTES: usize = 200;
const NUMBER: &str = "[0-9](?:[0-9.,:/-]*[0-9])?";

/// The rule for one changed row of a diff, or nothing if it did not change.
pub fn propose_ignore(row: &Row) -> Option<Proposal> {
    if !row.is_changed() {
        return None;
    }
    let line =
        |spans: &mut dyn Iterator<Item = &Span>| spans.map(|span| &*span.text).collect::<String>();
    let (old, new) = (line(&mut row.before()), line(&mut row.after()));
    let example = if new.is_empty() { &old } else { &new }.clone();
    let part = (!old.is_empty() && !new.is_empty()).then(|| part_pattern(row)).flatten();
    let whole_line = part.is_none();
    let pattern = part.unwrap_or_else(|| {
        let versions = [&old, &new].into_iter().filter(|line| !line.is_empty());
        let mut shapes: Vec<_> = versions.map(|line| line_shape(line)).collect();
        shapes.dedup();
        shapes.join("|")
    });
    let pattern = format!("/{pattern}/");
    Pattern::new(&pattern).is_ok().then_some(Proposal { pattern, whole_line, example })
}

/// Rules for whatever differs between two loads of a page.
pub fn propose_ignores(first: &str, second: &str) -> Vec<Proposal> {
    let mut seen = HashSet::new();
    let diff = super::diff(first, second);
    let proposals = diff.changed_rows().take(MAX_PROPOSALS * 10).filter_map(propose_ignore);
    proposals.filter(|proposal| seen.insert(proposal.pattern.clone())).take(MAX_PROPOSALS).collect()
}

/// Literal text, except that any number may stand where a number stands.
fn shape(text: &str) -> String {
    regex!(NUMBER).split(text).map(regex::escape).collect::<Vec<_>>().join(NUMBER)
}

fn line_shape(line: &str) -> String {
    let start = &line[..line.floor_char_boundary(MAX_LITERAL_BYTES)];
    // A line of numbers alone has no shape of its own: any price would match it.
    let pattern =
        if start.contains(char::is_alphabetic) { shape(start) } else { regex::escape(start) };
    format!("^{pattern}{}", if start.len() == line.len() { "$" } else { "" })
}

/// `before(what changes)after`, or nothing if no unchanged word could anchor it.
fn part_pattern(row: &Row) -> Option<String> {
    let words_changed = row.spans.iter().any(|span| span.op != Op::Same && !span.address);
    let spans: Vec<&Span> =
        row.spans.iter().filter(|span| !(words_changed && span.address)).collect();
    let changes = |span: &&Span| span.op != Op::Same;
    let (first, last) = (spans.iter().position(changes)?, spans.iter().rposition(changes)?);
    let text = |spans: &[&Span], skipped: Op| -> String {
        spans.iter().filter(|span| span.op != skipped).map(|span| &*span.text).collect()
    };
    let (before, after) = (text(&spans[..first], Op::Added), text(&spans[last + 1..], Op::Added));
    let values = [Op::Added, Op::Removed].map(|skipped| text(&spans[first..=last], skipped));
    if !words_changed && !before.contains(|c: char| c != ' ') && after.is_empty() {
        return common_start_pattern(&values);
    }
    let (before, after): (Vec<_>, Vec<_>) = (tokens(&before).collect(), tokens(&after).collect());
    let (lead, trail) = (anchor_length(before.iter().rev()), anchor_length(after.iter()));
    let (lead_text, trail_text) = (before[before.len() - lead..].concat(), after[..trail].concat());
    if !lead_text.contains(char::is_alphabetic) && !trail_text.contains(char::is_alphabetic) {
        return None;
    }
    let all_match = |pattern: &regex::Regex| values.iter().all(|value| pattern.is_match(value));
    let value = if all_match(regex!(format!("^{NUMBER}$"))) {
        NUMBER
    } else if all_match(regex!("^[^ ]*[0-9][^ ]*$")) {
        "[^ ]+"
    } else {
        ".*?"
    };
    let start = if lead == before.len() { "^" } else { "" };
    let end = if trail == after.len() { "$" } else { "" };
    Some(format!("{start}{}({value}){}{end}", shape(&lead_text), shape(&trail_text)))
}

/// For a line that is only an address: anything after the folder that both versions share.
fn common_start_pattern([old, new]: &[String; 2]) -> Option<String> {
    let (last, _) = old.rmatch_indices(['/', '=']).find(|(at, _)| new.starts_with(&old[..=*at]))?;
    let shared = &old[..=last];
    shared.contains(char::is_alphabetic).then(|| format!("^{}([^ ]*)$", regex::escape(shared)))
}

/// How many tokens it takes to hold a few words.
fn anchor_length<'a>(tokens: impl Iterator<Item = &'a &'a str>) -> usize {
    let mut words = 0;
    tokens
        .take(ANCHOR_WORDS * 6)
        .take_while(|token| {
            words < ANCHOR_WORDS && {
                words += usize::from(is_word(token));
                true
            }
        })
        .count()
}
