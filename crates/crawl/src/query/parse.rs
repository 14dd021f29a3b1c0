//! Reads a query. `docs/robot.md` has the grammar.

use std::str::FromStr;

use super::sequence::{Objects, Run, Trend};
use super::{Condition, Query};
use crate::Mistake;
use crate::kinds::{KINDS, Kind};

const LONGEST_BYTES: usize = 4096;
const DEEPEST: usize = 32;
const RESERVED: [&str; 8] = ["and", "or", "not", "has", "list", "join", "followed", ")"];
const NUMBERS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
#[rustfmt::skip]
const UNITS: [(&str, f64); 8] = [
    ("b", 1.0), ("bytes", 1.0), ("kb", 1e3), ("mb", 1e6), ("gb", 1e9),
    ("kib", 1024.0), ("mib", 1_048_576.0), ("gib", 1_073_741_824.0),
];

type Parsed<T> = Result<T, Mistake>;

struct Word {
    /// In lower case.
    text: String,
    is_quoted: bool,
    start: usize,
}

struct Parser<'a> {
    source: &'a str,
    words: Vec<Word>,
    at: usize,
    depth: usize,
    is_negated: bool,
    query: Query,
}

impl FromStr for Query {
    type Err = Mistake;

    fn from_str(source: &str) -> Parsed<Self> {
        let (words, query) = (split(source)?, Self::default());
        let mut parser = Parser { source, words, at: 0, depth: 0, is_negated: false, query };
        if !parser.is_at_end_of_condition() {
            parser.query.condition = Some(parser.any()?);
        }
        parser.query.is_join = parser.eat("join");
        if parser.query.is_join || parser.eat("list") {
            parser.query.listed = Some(parser.objects()?);
        }
        match parser.words.get(parser.at) {
            Some(word) => Err(parser.mistake(format!("“{}” was not expected here.", word.text))),
            None => Ok(parser.query),
        }
    }
}

fn mistake_at(source: &str, offset: usize, message: impl Into<String>) -> Mistake {
    let lines = source[..offset].split('\n');
    let column = lines.clone().next_back().unwrap_or_default().chars().count() + 1;
    Mistake { line: lines.count(), column, message: message.into() }
}

fn split(source: &str) -> Parsed<Vec<Word>> {
    const QUOTES: [char; 3] = ['"', '“', '”'];
    if source.len() > LONGEST_BYTES {
        return Err(mistake_at(source, 0, "A query is at most 4,096 bytes."));
    }
    let (mut words, mut rest) = (Vec::new(), source.trim_start_matches('\u{feff}').trim_start());
    while !rest.is_empty() {
        let (start, quoted) = (source.len() - rest.len(), rest.strip_prefix(QUOTES));
        let ends_word = |c: char| c.is_whitespace() || "()".contains(c) || QUOTES.contains(&c);
        let (text, after) = match quoted {
            Some(inner) => inner
                .split_once(QUOTES)
                .ok_or_else(|| mistake_at(source, start, "This quotation mark is never closed."))?,
            None => rest.split_at(rest.find(ends_word).unwrap_or(rest.len()).max(1)),
        };
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        words.push(Word { text, is_quoted: quoted.is_some(), start });
        rest = after.trim_start();
    }
    Ok(words)
}

/// A type's name, in the singular or plural. `Some(None)` is any type.
fn kind_named(word: &str) -> Option<Option<&'static str>> {
    let one = |word: &str| match word {
        "object" => Some(None),
        "jpg" => Some(Some("jpeg")),
        "picture" => Some(Some("image")),
        "stream" => Some(Some("live")),
        _ => Kind::named(word).map(|kind| Some(kind.name)),
    };
    one(word).or_else(|| one(word.strip_suffix('s')?))
}

impl Parser<'_> {
    fn peek(&self, ahead: usize) -> Option<&str> {
        self.words.get(self.at + ahead).filter(|word| !word.is_quoted).map(|word| &*word.text)
    }

    /// Passes over `phrase` if it comes next.
    fn eat(&mut self, phrase: &str) -> bool {
        let is_next = phrase.split(' ').enumerate().all(|(n, word)| self.peek(n) == Some(word));
        self.at += if is_next { phrase.split(' ').count() } else { 0 };
        is_next
    }

    fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    fn mistake(&self, message: impl Into<String>) -> Mistake {
        let offset = self.words.get(self.at).map_or(self.source.trim_end().len(), |w| w.start);
        mistake_at(self.source, offset, message)
    }

    fn is_at_end_of_condition(&self) -> bool {
        self.at == self.words.len() || matches!(self.peek(0), Some("list" | "join" | ")"))
    }

    fn any(&mut self) -> Parsed<Condition> {
        let mut any = vec![self.all()?];
        while self.eat("or") {
            any.push(self.all()?);
        }
        Ok(Condition::Any(any))
    }

    fn all(&mut self) -> Parsed<Condition> {
        let mut all = vec![self.term()?];
        while self.eat("and") || !(self.is_at_end_of_condition() || self.peek(0) == Some("or")) {
            all.push(self.term()?);
        }
        Ok(Condition::All(all))
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed<Condition>) -> Parsed<Condition> {
        if self.depth == DEEPEST {
            return Err(self.mistake("This is nested too deeply."));
        }
        self.depth += 1;
        let inner = parse(self);
        self.depth -= 1;
        inner
    }

    fn term(&mut self) -> Parsed<Condition> {
        if self.eat("not") {
            self.is_negated ^= true;
            let inner = self.nested(Self::term)?;
            self.is_negated ^= true;
            return Ok(Condition::Not(Box::new(inner)));
        }
        if self.eat("(") {
            let inner = self.nested(Self::any)?;
            return if self.eat(")") { Ok(inner) } else { Err(self.mistake("A ) is missing.")) };
        }
        if self.eat("has") {
            return self.sequence().map(Condition::Has);
        }
        // "Followed by" shows that types are meant, so `has` may be left out.
        let start = self.at;
        let is_sequence = self.run(false).is_ok() && self.following().is_some();
        self.at = start;
        if is_sequence {
            return self.sequence().map(Condition::Has);
        }
        self.keyword()
    }

    fn keyword(&mut self) -> Parsed<Condition> {
        let field = ["title:", "url:"]
            .into_iter()
            .find(|field| self.peek(0).is_some_and(|word| word.starts_with(field)));
        let is_apart = field.is_some_and(|field| self.eat(field));
        let text = self.text()?;
        let text = field.filter(|_| !is_apart).map_or(&*text, |field| &text[field.len()..]);
        if field == Some("url:") {
            return Ok(Condition::Address(text.into()));
        }
        self.query.keywords.extend((!self.is_negated).then(|| text.into()));
        self.query.reads_text |= field.is_none();
        Ok(if field.is_some() {
            Condition::Title(text.into())
        } else {
            Condition::Words(text.into())
        })
    }

    fn text(&mut self) -> Parsed<String> {
        if let Some(word) = self.peek(0).filter(|word| RESERVED.contains(word)) {
            let advice =
                format!("A word is missing before “{word}”. To search for that, quote it.");
            return Err(self.mistake(advice));
        }
        let word = self.words.get(self.at).filter(|word| !word.text.trim_matches('*').is_empty());
        let text = word.ok_or_else(|| self.mistake("A word is missing here."))?.text.clone();
        self.at += 1;
        Ok(text)
    }

    /// Whether the next run follows directly, if there is one.
    fn following(&mut self) -> Option<bool> {
        let directly = self.eat_any(&["directly followed by", "followed directly by"]);
        (directly || self.eat("followed by")).then_some(directly)
    }

    fn sequence(&mut self) -> Parsed<Vec<Run>> {
        let mut runs = vec![self.run(false)?];
        while let Some(is_direct) = self.following() {
            runs.push(self.run(is_direct)?);
        }
        Ok(runs)
    }

    fn run(&mut self, is_direct: bool) -> Parsed<Run> {
        let wants_count = self.eat("at least");
        let count = self.peek(0).and_then(|word| {
            word.parse().ok().or(NUMBERS.iter().position(|name| *name == word).map(|n| n + 1))
        });
        if count == Some(0) || (wants_count && count.is_none()) {
            return Err(self.mistake("A number from 1 up is missing here."));
        }
        self.at += usize::from(count.is_some());
        let objects = self.objects()?;
        let trend = match () {
            () if self.eat("of increasing size") => Some(Trend::Increasing),
            () if self.eat("of decreasing size") => Some(Trend::Decreasing),
            () => None,
        };
        Ok(Run { objects, at_least: count.unwrap_or(1), trend, is_direct })
    }

    fn objects(&mut self) -> Parsed<Objects> {
        let mut kinds = Vec::new();
        loop {
            self.eat_any(&["a", "an"]);
            kinds.push(self.peek(0).and_then(kind_named).ok_or_else(|| {
                let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
                self.mistake(format!("A type is missing here: object, {}.", names.join(", ")))
            })?);
            self.at += 1;
            self.eat_any(&["file", "files", "stream", "streams"]);
            let next = self.peek(1).filter(|word| !matches!(*word, "a" | "an")).or(self.peek(2));
            let is_quoted = self.peek(1).is_none();
            if is_quoted || next.and_then(kind_named).is_none() || !self.eat("or") {
                break;
            }
        }
        let kinds = kinds.into_iter().collect::<Option<_>>().unwrap_or_default();
        let mut objects = Objects { kinds, ..Objects::default() };
        loop {
            if self.eat_any(&["over", "larger than", ">"]) {
                objects.over_bytes = Some(self.size()?);
            } else if self.eat_any(&["under", "smaller than", "<"]) {
                objects.under_bytes = Some(self.size()?);
            } else if self.eat("named") {
                objects.named = Some(self.text()?);
            } else {
                return Ok(objects);
            }
        }
    }

    fn size(&mut self) -> Parsed<u64> {
        let factor = |unit: &str| UNITS.iter().find(|(name, _)| *name == unit).map(|unit| unit.1);
        let word = self.peek(0).unwrap_or_default();
        let (digits, unit) = word.split_at(word.find(char::is_alphabetic).unwrap_or(word.len()));
        let apart = self.peek(1).and_then(factor).filter(|_| unit.is_empty());
        let factor = if unit.is_empty() { apart.or(Some(1.0)) } else { factor(unit) };
        let size = digits.parse::<f64>().ok().filter(|number| *number >= 0.0).zip(factor);
        let (number, factor) =
            size.ok_or_else(|| self.mistake("A size such as 200 kB is missing here."))?;
        self.at += 1 + usize::from(apart.is_some());
        Ok((number * factor) as u64)
    }
}
