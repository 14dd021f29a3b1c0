//! Queries: which pages to choose, what to list from them, and how to relate them.

mod parse;
mod sequence;

pub(crate) use self::sequence::Objects;
use self::sequence::Run;
use crate::sight::{Object, Sight};

const SNIPPET_BEFORE_BYTES: usize = 80;
const SNIPPET_AFTER_BYTES: usize = 160;

#[derive(Debug, Default)]
pub struct Query {
    condition: Option<Condition>,
    /// What `list` or `join` names.
    pub(crate) listed: Option<Objects>,
    pub is_join: bool,
    /// The words that a page is ranked by: all but those under a `not`.
    keywords: Vec<String>,
    pub(crate) reads_text: bool,
}

/// Words are in lower case.
#[derive(Debug)]
enum Condition {
    Words(String),
    Title(String),
    Address(String),
    Has(Vec<Run>),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

/// How a page answers a query.
#[derive(Debug, Default)]
pub struct Match {
    pub score: f32,
    pub snippet: String,
}

impl Query {
    pub fn has_keywords(&self) -> bool {
        !self.keywords.is_empty()
    }

    /// Whether the answer can depend on the size of this object.
    pub fn needs_size(&self, object: &Object) -> bool {
        self.listed.as_ref().is_some_and(|listed| listed.needs_size(object, false))
            || self.condition.as_ref().is_some_and(|condition| condition.needs_size(object))
    }

    pub fn judge(&self, page: &Sight) -> Option<Match> {
        let Some(condition) = &self.condition else { return Some(Match::default()) };
        let (title, text) = (page.title.to_lowercase(), page.text.to_lowercase());
        if !condition.holds(page, &title, &text) {
            return None;
        }
        // BM25's weight of a term, without the rarity that is unknown until the crawl has ended.
        let damping = 1.2 * (0.25 + 0.75 * text.len() as f32 / 5000.0);
        let weight = |word: &String| {
            let count = places(&text, word).count() as f32;
            2.2 * count / (count + damping) + 2.0 * places(&title, word).take(1).count() as f32
        };
        let first = self.keywords.iter().filter_map(|word| places(&text, word).next()).min();
        let snippet = first.map(|at| snippet(&page.text, &text, at)).unwrap_or_default();
        Some(Match { score: self.keywords.iter().map(weight).fold(0.0, |sum, w| sum + w), snippet })
    }

    /// For a page of which no more is known.
    pub fn matches_link(&self, url: &str, title: &str) -> bool {
        let page =
            Sight { url: url.into(), title: title.into(), text: url.into(), ..Sight::default() };
        self.judge(&page).is_some()
    }

    /// How many keywords a link shows, in its text or its address.
    pub(crate) fn promise(&self, link: &Object) -> usize {
        let shown = format!("{} {}", link.text, link.url).to_lowercase();
        self.keywords.iter().filter(|word| shown.contains(word.trim_end_matches('*'))).count()
    }
}

impl Condition {
    fn holds(&self, page: &Sight, title: &str, text: &str) -> bool {
        let holds = |inner: &Self| inner.holds(page, title, text);
        match self {
            Self::Words(words) => places(title, words).chain(places(text, words)).next().is_some(),
            Self::Title(words) => places(title, words).next().is_some(),
            Self::Address(part) => page.url.to_lowercase().contains(part),
            Self::Has(runs) => sequence::occurs(runs, &page.objects),
            Self::Not(inner) => !holds(inner),
            Self::All(all) => all.iter().all(holds),
            Self::Any(any) => any.iter().any(holds),
        }
    }

    fn needs_size(&self, object: &Object) -> bool {
        match self {
            Self::Has(runs) => runs.iter().any(|r| r.objects.needs_size(object, r.trend.is_some())),
            Self::Not(inner) => inner.needs_size(object),
            Self::All(inner) | Self::Any(inner) => inner.iter().any(|c| c.needs_size(object)),
            _ => false,
        }
    }
}

/// Where `words` stand as whole words. A final `*` lets the last one go on.
fn places<'a>(text: &'a str, words: &'a str) -> impl Iterator<Item = usize> + 'a {
    let (words, is_prefix) = words.strip_suffix('*').map_or((words, false), |stem| (stem, true));
    let joins = |c: char| c.is_alphanumeric() && !model::is_unspaced(c);
    text.match_indices(words).map(|(at, _)| at).filter(move |&at| {
        let goes_on = words.ends_with(joins) && text[at + words.len()..].starts_with(joins);
        !(words.starts_with(joins) && text[..at].ends_with(joins)) && (is_prefix || !goes_on)
    })
}

/// The words around byte `at` of `lowered`, as `text` writes them.
fn snippet(text: &str, lowered: &str, at: usize) -> String {
    // Lowering can change a text's length in bytes, but not its spaces.
    let spaces = lowered[..at].bytes().filter(|byte| *byte == b' ').count();
    let word = spaces.checked_sub(1).and_then(|n| text.match_indices(' ').nth(n));
    let into_word = lowered[..at].rsplit(' ').next().unwrap_or_default().len();
    let at = word.map_or(0, |(space, _)| space + 1) + into_word;
    let start = text.floor_char_boundary(at.saturating_sub(SNIPPET_BEFORE_BYTES));
    let end = text.floor_char_boundary(at + SNIPPET_AFTER_BYTES);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), text[start..end].trim(), mark(end < text.len()))
}
