//! Finds noise in a line of text. Wording alone is seldom enough: "3 days ago" is a stamp beside a
//! post and a fact in a sentence, so each match is judged by the clause it stands in.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use model::is_unspaced;
use model::rules::NoiseKind;
use regex::Regex;

use super::address::write_clean;
use super::{Sieve, phrases, placeholder};
use crate::lines::split_addresses;

/// Longer lines with no digit and no inline element are prose, and are not searched.
const MAX_LABEL_BYTES: usize = 160;
/// How far a clause is followed on each side of a match.
const CLAUSE_BYTES: usize = 120;

/// What an element's markup says its text is.
#[derive(Clone, Copy)]
pub(crate) enum Hint<'a> {
    Counter,
    Clock,
    Age,
    /// The element has this `datetime`.
    Moment(&'a str),
}

#[derive(Clone, Copy)]
enum Phrase {
    Sure(NoiseKind),
    TimeAgo,
    NamedTime,
    Counter,
}

fn caseless(pattern: &str) -> String {
    format!("(?i){pattern}")
}

fn whole(pattern: &str) -> String {
    format!("(?i)^(?:{pattern})$")
}

/// In order of precedence where two overlap.
fn patterns() -> [(Phrase, String); 7] {
    [
        (Phrase::Sure(NoiseKind::Token), phrases::token()),
        (Phrase::Sure(NoiseKind::Clock), phrases::clock()),
        (Phrase::TimeAgo, phrases::time_ago()),
        (Phrase::Sure(NoiseKind::RenderTime), phrases::render_time()),
        (Phrase::Sure(NoiseKind::Counter), phrases::sure_counter()),
        (Phrase::Counter, phrases::counter()),
        (Phrase::NamedTime, phrases::named_time()),
    ]
}

/// Each also takes the character after its phrase, which must not continue a word. `\b` would say
/// the same, but it stops the fast matcher at the first character that is not ASCII.
static PHRASES: LazyLock<[(Phrase, Regex); 7]> = LazyLock::new(|| {
    patterns().map(|(phrase, pattern)| {
        let pattern = format!("(?i:{pattern})[^0-9a-zß-öø-žά-ώа-џ]");
        (phrase, Regex::new(&pattern).expect("built-in patterns are valid"))
    })
});

fn may_hold_noise(line: &str, has_edges: bool) -> bool {
    let may_be_numeric = |any, byte: u8| any | byte.is_ascii_digit() | !byte.is_ascii();
    (has_edges || line.len() <= MAX_LABEL_BYTES || line.bytes().fold(false, may_be_numeric))
        && regex!(caseless(&patterns().map(|(_, pattern)| pattern).join("|"))).is_match(line)
}

impl Sieve {
    /// Replaces the noise in the last line of `text`. `edges` are offsets in that line.
    pub fn scrub_line(&mut self, text: &mut String, line_start: usize, edges: &[usize]) {
        let (earlier, line) = text.split_at(line_start);
        if !may_hold_noise(line, !edges.is_empty()) {
            return;
        }
        let found = candidates(line, edges);
        let (mut scrubbed, mut copied) = (String::new(), 0);
        for (index, (range, phrase)) in found.iter().enumerate() {
            let from = index.checked_sub(1).map_or(0, |previous| found[previous].0.end);
            let to = found.get(index + 1).map_or(line.len(), |next| next.0.start);
            let clause = Clause::around(line, range, from..to, edges);
            let (kind, is_noise) = match *phrase {
                Phrase::Sure(kind) => (kind, clause.is_sure(kind)),
                Phrase::TimeAgo => (NoiseKind::RelativeTime, clause.is_age()),
                Phrase::NamedTime => (NoiseKind::RelativeTime, clause.is_named_age()),
                Phrase::Counter => {
                    let lead = tail(&text[..earlier.len() + range.start], 32);
                    let is_limit = regex!(caseless(phrases::LIMIT_WORDS)).is_match(lead);
                    (NoiseKind::Counter, !is_limit && clause.is_counter())
                }
            };
            if is_noise && self.set_aside(kind, clause.found) {
                // Whether touching elements get a space depends on their text, which is the noise.
                let gap = |touches: bool, at| {
                    if touches && edges.binary_search(&at).is_ok() { " " } else { "" }
                };
                let lead = gap(line[..range.start].ends_with(char::is_alphanumeric), range.start);
                let trail = gap(line[range.end..].starts_with(char::is_alphanumeric), range.end);
                scrubbed.extend([&line[copied..range.start], lead, placeholder(kind), trail]);
                copied = range.end;
            }
        }
        if copied > 0 {
            text.replace_range(line_start..line_start + copied, &scrubbed);
        }
    }

    /// A field's value without its noise: it may be an address, or a time or count as a whole.
    pub fn scrub_value<'v>(&mut self, value: &'v str) -> Cow<'v, str> {
        if value.starts_with("http") && value.contains("://") && !value.contains(' ') {
            let mut clean = String::new();
            write_clean(value, &mut clean, self);
            return Cow::Owned(clean);
        }
        if value.len() > MAX_LABEL_BYTES || !may_hold_noise(value, false) {
            return Cow::Borrowed(value);
        }
        let mut scrubbed = value.to_owned();
        self.scrub_line(&mut scrubbed, 0, &[]);
        Cow::Owned(scrubbed)
    }

    /// What to write instead of an element's text, if that is the noise its markup hints at.
    pub fn replace_hinted<'a>(&mut self, hint: Hint<'a>, text: &str) -> Option<&'a str> {
        let is_duration = || regex!(whole(&phrases::bare_duration())).is_match(text);
        let kind = match hint {
            Hint::Counter if regex!(whole(&phrases::count())).is_match(text) => NoiseKind::Counter,
            Hint::Clock if regex!(whole(&phrases::moment())).is_match(text) => NoiseKind::Clock,
            Hint::Age | Hint::Moment(_) if is_duration() => NoiseKind::RelativeTime,
            _ => return None,
        };
        self.set_aside(kind, text).then(|| match hint {
            // A countdown ticks, but the moment it counts down to is content.
            Hint::Moment(moment) if text.contains(' ') => moment,
            _ => placeholder(kind),
        })
    }
}

pub(crate) fn is_counter_heading(text: &str) -> bool {
    regex!(whole(phrases::VIEW_NOUNS)).is_match(text)
}

/// Whether noise is the point of this text, which is so if little but its label is left.
pub(crate) fn is_mostly_noise(text: &str) -> bool {
    if text.len() > MAX_LABEL_BYTES || !text.contains('⟦') {
        return false;
    }
    let words: Vec<&str> = text.lines().map(|line| split_addresses(line).0).collect();
    let has_addresses = words.join("\n") != text;
    let rest = regex!("⟦[a-z]+⟧").replace_all(&words.join(" "), "").into_owned();
    let rest =
        regex!(caseless(phrases::COUNTER_FILLERS)).replace_all(&rest, keep_unless_word(&rest));
    !rest.contains(char::is_numeric) && weight(&rest) <= if has_addresses { 0 } else { 3 }
}

/// A replacer that removes matches only where they are whole words.
fn keep_unless_word(text: &str) -> impl Fn(&regex::Captures) -> String {
    move |found| match found.get(0) {
        Some(word) if !is_whole(text, &word.range(), &[]) => word.as_str().to_owned(),
        _ => String::new(),
    }
}

/// Matches that are whole words and do not overlap, in order.
fn candidates(line: &str, edges: &[usize]) -> Vec<(Range<usize>, Phrase)> {
    let mut found = std::collections::BTreeMap::<usize, (Range<usize>, Phrase)>::new();
    let terminated = format!("{line}\n");
    for &(phrase, ref regex) in PHRASES.iter() {
        let mut from = 0;
        while let Some(hit) = regex.find_at(&terminated, from) {
            let range = hit.start()..terminated.floor_char_boundary(hit.end() - 1);
            if range.len() > MAX_LABEL_BYTES {
                from = range.end;
                continue;
            }
            let overlaps = found
                .range(..range.end)
                .next_back()
                .is_some_and(|(_, (other, _))| other.end > range.start);
            if is_whole(line, &range, edges) && !overlaps && !joins_two_numbers(line, &range, edges)
            {
                from = range.end;
                found.insert(range.start, (range, phrase));
            } else {
                let word = line[range.clone()].find(' ').map_or(range.len(), |space| space + 1);
                from = hit.start() + word;
            }
        }
    }
    found.into_values().collect()
}

fn is_spaced_letter(character: char) -> bool {
    character.is_alphabetic() && !is_unspaced(character)
}

fn is_whole(line: &str, range: &Range<usize>, edges: &[usize]) -> bool {
    let splits_word = |at: usize| {
        let in_word = |character: char| character.is_numeric() || is_spaced_letter(character);
        line[..at].ends_with(in_word)
            && line[at..].starts_with(in_word)
            && edges.binary_search(&at).is_err()
    };
    !splits_word(range.start) && !splits_word(range.end)
}

/// `<b>49</b> <span>310 views</span>` holds two numbers, though "49 310" could be one.
fn joins_two_numbers(line: &str, range: &Range<usize>, edges: &[usize]) -> bool {
    let inside = edges[edges.partition_point(|&edge| edge <= range.start)..].iter();
    inside.take_while(|&&edge| edge < range.end).any(|&edge| {
        line[range.start..edge].bytes().all(|byte| !byte.is_ascii_alphabetic() && byte.is_ascii())
            && line[edge..range.end].trim_start().starts_with(char::is_numeric)
    })
}

fn tail(text: &str, max_bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max_bytes))..]
}

/// About how many words the text has, counting two characters as one in scripts without spaces.
fn weight(text: &str) -> usize {
    let unspaced = text.chars().filter(|&character| is_unspaced(character)).count();
    let is_word = |word: &&str| word.contains(|c: char| c.is_alphanumeric() && !is_unspaced(c));
    text.split(' ').filter(is_word).count() + unspaced.div_ceil(2)
}

/// A match with its neighbouring words, up to the nearest separator, element edge or other match.
struct Clause<'a> {
    before: &'a str,
    found: &'a str,
    after: &'a str,
    /// The clause is, or is part of, a sentence.
    is_prose: bool,
}

impl<'a> Clause<'a> {
    fn around(line: &'a str, found: &Range<usize>, limits: Range<usize>, edges: &[usize]) -> Self {
        // An edge lies before the space that precedes its element's text.
        let edge_before = edges[..edges.partition_point(|&edge| edge <= found.start)].last();
        let edge_after = edges.get(edges.partition_point(|&edge| edge < found.end));
        let start = limits.start.max(edge_before.copied().unwrap_or(0));
        let end = limits.end.min(edge_after.copied().unwrap_or(line.len()));
        let before = tail(&line[start..found.start], CLAUSE_BYTES);
        let after = &line[found.end..end];
        let after = &after[..after.floor_char_boundary(CLAUSE_BYTES)];
        let separator = regex!(r"[|·•()（）\[\]【】、，;—⟦⟧]| [-–/] |, |[.!?](?: |$)|[。！？]");
        let before = &before[separator.find_iter(before).last().map_or(0, |mark| mark.end())..];
        let closing = separator.find(after);
        Self {
            before,
            found: &line[found.clone()],
            after: &after[..closing.map_or(after.len(), |mark| mark.start())],
            is_prose: closing
                .is_some_and(|mark| mark.as_str().starts_with(['.', '!', '?', '。', '！'])),
        }
    }

    fn other_words(&self) -> usize {
        weight(self.before) + weight(self.after)
    }

    fn is_stamp(&self) -> bool {
        let stamp = regex!(caseless(phrases::STAMP_WORDS));
        (stamp.is_match(self.before) || stamp.is_match(self.after))
            && self.other_words() <= if self.is_prose { 6 } else { 12 }
    }

    /// Whether the match ends a label such as "Ann, 3 days ago" rather than being part of a sentence.
    fn ends_label(&self) -> bool {
        let byline = regex!("(?i)^ (?:by|von|par|por|da|door|от) ");
        !self.is_prose && (weight(self.after) == 0 || byline.is_match(self.after))
    }

    fn is_sure(&self, kind: NoiseKind) -> bool {
        match kind {
            NoiseKind::Clock => {
                regex!(format!("{}|[0-9]{{4}}", phrases::TIME_OF_DAY)).is_match(self.found)
            }
            // "Built in 30 seconds" is a boast; a server measures in fractions or milliseconds.
            NoiseKind::RenderTime => {
                self.found.contains(['.', ',', ':', '：']) && self.other_words() <= 5
                    || self.other_words() <= 2
            }
            _ => true,
        }
    }

    fn is_age(&self) -> bool {
        // "3月15日前" is "before 15 March", and "3日前まで" is "until three days before".
        if self.before.ends_with(['月', '时', '時', '点', '于', '在', 'の', '월'])
            && !self.is_stamp()
            || regex!("^(?:まで|から|までに|까지|부터)").is_match(self.after)
        {
            return false;
        }
        if self.other_words() == 0 {
            return true;
        }
        if regex!(format!("(?i)[0-9]{{2}} ?(?:{})", phrases::YEAR_UNITS)).is_match(self.found) {
            return self.is_stamp() && !self.is_prose;
        }
        // Nobody keeps a count of minutes up to date by hand.
        let ticks = regex!(format!("(?i)[0-9] ?(?:{})(?: |$)", phrases::SHORT_UNITS));
        self.is_stamp() || self.ends_label() || ticks.is_match(self.found)
    }

    fn is_named_age(&self) -> bool {
        if regex!(format!("(?i)^(?:{})", phrases::TODAY)).is_match(self.found) {
            return self.is_stamp() && weight(self.after) <= 3;
        }
        // "Hier" is French for yesterday and German for here.
        let is_ambiguous = self.found.eq_ignore_ascii_case("hier");
        self.is_stamp() || (!is_ambiguous && self.ends_label() && self.other_words() <= 3)
    }

    fn is_counter(&self) -> bool {
        let fillers = regex!(caseless(phrases::COUNTER_FILLERS));
        let rest = |text| weight(&fillers.replace_all(text, keep_unless_word(text)));
        let by_line = regex!("(?i)^ ?(?:by|von|par|por) ").is_match(self.before);
        rest(self.after) == 0
            && (rest(self.before) == 0 || ((self.is_stamp() || by_line) && !self.is_prose))
    }
}
