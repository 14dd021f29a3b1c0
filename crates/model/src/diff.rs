//! A word-level difference between two texts, shaped for drawing inline or side by side.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Diff {
    pub hunks: Vec<Hunk>,
    /// Counted over the whole difference, even when it is truncated.
    pub words_added: u32,
    pub words_removed: u32,
    /// Whether some changed text is missing from `hunks`.
    pub truncated: bool,
}

/// Changed lines that lie close together, with a few unchanged ones around them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Hunk {
    /// Where the hunk starts in each text, counted from 1.
    pub old_line: u32,
    pub new_line: u32,
    pub rows: Vec<Row>,
}

/// One line: unchanged, added, removed or edited. Inline, draw all its spans in order; side by
/// side, draw [`Row::before`] and [`Row::after`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Row {
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    pub op: Op,
    pub text: String,
    /// The text is link targets or image addresses: draw it small, or not at all if unchanged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub address: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Same,
    Added,
    Removed,
}

impl Row {
    pub fn is_changed(&self) -> bool {
        self.spans.iter().any(|span| span.op != Op::Same)
    }

    /// The line as it was; nothing if it was added.
    pub fn before(&self) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(|span| span.op != Op::Added)
    }

    /// The line as it is; nothing if it was removed.
    pub fn after(&self) -> impl Iterator<Item = &Span> {
        self.spans.iter().filter(|span| span.op != Op::Removed)
    }
}

/// Unchanged characters that an excerpt keeps on each side of a change.
const EXCERPT_CONTEXT_CHARS: usize = 40;

impl Diff {
    pub fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    pub fn changed_rows(&self) -> impl Iterator<Item = &Row> {
        self.hunks.iter().flat_map(|hunk| &hunk.rows).filter(|row| row.is_changed())
    }

    /// The first changes, in at most `max_chars` characters, for a list or a notification.
    /// Unchanged lines and addresses are dropped, and unchanged runs are shortened.
    pub fn excerpt(&self, max_chars: usize) -> Self {
        let mut excerpt = Self { hunks: Vec::new(), ..*self };
        let mut room = max_chars;
        for hunk in &self.hunks {
            let mut rows = Vec::new();
            for row in hunk.rows.iter().filter(|row| row.is_changed()) {
                if room < 2 {
                    excerpt.truncated = true;
                    break;
                }
                rows.push(shorten(row, &mut room, &mut excerpt.truncated));
            }
            if rows.is_empty() {
                break;
            }
            excerpt.hunks.push(Hunk { rows, ..*hunk });
        }
        excerpt
    }
}

fn shorten(row: &Row, room: &mut usize, truncated: &mut bool) -> Row {
    let words_changed = row.spans.iter().any(|span| span.op != Op::Same && !span.address);
    let shown = |span: &&Span| !span.address || (span.op != Op::Same && !words_changed);
    let kept: Vec<&Span> = row.spans.iter().filter(shown).collect();
    let mut spans = Vec::new();
    for (index, span) in kept.iter().enumerate() {
        let is_last = index + 1 == kept.len();
        let context = EXCERPT_CONTEXT_CHARS.min(*room / 6);
        // What was removed leaves room for what replaced it.
        let share = if span.op == Op::Removed && !is_last { *room / 2 } else { *room };
        let text = match span.op {
            Op::Same if index == 0 => elide(&span.text, 0, context),
            Op::Same if is_last => elide(&span.text, context, 0),
            Op::Same => elide(&span.text, context, context),
            _ => elide(&span.text, share.saturating_sub(1), 0),
        };
        let length = text.chars().count();
        *truncated |= span.op != Op::Same && text != span.text;
        if length > *room {
            *truncated |= kept[index..].iter().any(|span| span.op != Op::Same);
            break;
        }
        *room -= length;
        spans.push(Span { text, ..**span });
    }
    Row { spans }
}

/// Keeps up to `head` characters from the start and `tail` from the end, in whole words if it can.
fn elide(text: &str, head: usize, tail: usize) -> String {
    let length = text.chars().count();
    if length <= head + tail + 1 {
        return text.to_owned();
    }
    let start: String = text.chars().take(head).collect();
    let end: String = text.chars().skip(length - tail).collect();
    let start = start.rfind(' ').map_or(&*start, |at| &start[..=at]);
    let end = end.find(' ').map_or(&*end, |at| &end[at..]);
    format!("{start}…{end}")
}

/// The changed lines as plain text: `- ` before each as it was, `+ ` before each as it is.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in self.changed_rows() {
            let before: String = row.before().map(|span| &*span.text).collect();
            let after: String = row.after().map(|span| &*span.text).collect();
            for (sign, line) in [('-', before), ('+', after)] {
                if !line.is_empty() {
                    writeln!(f, "{sign} {line}")?;
                }
            }
        }
        if self.truncated { writeln!(f, "…") } else { Ok(()) }
    }
}
