//! Titles: their one spelling, the place that one names, and whether that place is private.

use std::net::IpAddr;

use atlas::special::{classify, range_of};
use atlas::{Place, Selection};
use model::Problem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Result;
use crate::revision::is_printable;

const LIMIT_CHARS: usize = 300;

pub(crate) fn parse(typed: &str) -> Result<String> {
    let title = typed.split_whitespace().collect::<Vec<_>>().join(" ");
    if !(1..=LIMIT_CHARS).contains(&title.chars().count()) || !title.chars().all(is_printable) {
        let rule = format!("A title is 1 to {LIMIT_CHARS} characters, with no control characters.");
        return Err(Problem::invalid("title", rule));
    }
    Ok(match title.parse() {
        Ok(Selection::Place(Place::Dock(host))) => host,
        _ => title,
    })
}

pub(crate) fn place(title: &str) -> Option<Selection> {
    title.parse().ok()
}

pub(crate) fn is_name(title: &str) -> bool {
    title.contains('.') && net::is_host_name(title)
}

pub(crate) fn is_private(title: &str) -> bool {
    if let Some(Selection::Prefix(prefix)) = place(title) {
        return range_of(prefix.address())
            .is_some_and(|range| !range.class.is_public() && range.prefix.covers(prefix));
    }
    let is_address = |word: &str| word.parse::<IpAddr>().is_ok_and(|ip| !classify(ip).is_public());
    let is_local = |word: &str| word == "localhost" || is_name(word) && net::is_local_name(word);
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric() && !".-_".contains(c));
    let numbers = title.split(|c: char| !c.is_ascii_digit() && c != '.');
    title.split([' ', '/', '[', ']', '(', ')']).any(is_address)
        || words
            .chain(numbers)
            .map(|word| word.trim_matches('.'))
            .any(|word| is_address(word) || is_local(word))
}

/// Where the app shows the note.
pub(crate) fn link(title: &str) -> String {
    format!("/notes/page?title={}", utf8_percent_encode(title, NON_ALPHANUMERIC))
}
