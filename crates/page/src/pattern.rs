//! A user's pattern: plain text in any case, or `/a regular expression/flags`.

use std::ops::Range;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

use crate::error::Fault;

/// Each `\w` takes 50 KB, since it knows every alphabet.
const MAX_COMPILED_BYTES: usize = 10 << 20;

/// The engine behind `regex`, which alone can tell its size.
pub(crate) struct Pattern(Regex);

impl Pattern {
    pub fn new(source: &str) -> Result<Self, Fault> {
        Fault::check_size(source, usize::MAX)?;
        let written = source.trim();
        let delimited = written.strip_prefix('/').and_then(|rest| rest.rsplit_once('/'));
        let is_regex = |(body, flags): &(&str, &str)| {
            !body.is_empty() && flags.chars().all(|f| "gimsux".contains(f))
        };
        let (body, flags) = match delimited.filter(is_regex) {
            Some((body, flags)) => (body.to_owned(), flags),
            None => (
                written.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+"),
                "i",
            ),
        };
        let syntax = syntax::Config::new()
            .multi_line(true)
            .case_insensitive(flags.contains('i'))
            .dot_matches_new_line(flags.contains('s'))
            .ignore_whitespace(flags.contains('x'));
        let limit = Regex::config().nfa_size_limit(Some(MAX_COMPILED_BYTES));
        let regex = Regex::builder().syntax(syntax).configure(limit).build(&body);
        regex.map(Self).map_err(|error| {
            let (offset, message) = match error.syntax_error() {
                Some(regex_syntax::Error::Parse(error)) => {
                    (error.span().start.offset, error.kind().to_string())
                }
                Some(regex_syntax::Error::Translate(error)) => {
                    (error.span().start.offset, error.kind().to_string())
                }
                _ => (0, "this pattern is too complex".to_owned()),
            };
            Fault::at(source, source.len() - source.trim_start().len() + 1 + offset, message)
        })
    }

    pub fn size_bytes(&self) -> usize {
        self.0.memory_usage()
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// For each match, where its groups are, or where it is if it has none.
    pub fn parts<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Vec<Range<usize>>> + 'a {
        self.0.captures_iter(text).map(|found| {
            let groups = found.iter().skip(usize::from(found.group_len() > 1)).flatten();
            let mut end = 0;
            let outermost = groups.filter(|group| {
                group.start >= end && {
                    end = group.end;
                    !group.is_empty()
                }
            });
            outermost.map(|group| group.range()).collect()
        })
    }
}
