//! Three-way merge: by line, then by sentence where lines collide. Words are never interleaved.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use model::note::NoteFormat;

const CLASH_START: &str = "<<<<<<< one edit\n";
const CLASH_MIDDLE: &str = "======= another edit\n";
const CLASH_END: &str = ">>>>>>> end of clash\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub format: NoteFormat,
    pub text: String,
}

impl Content {
    pub const ABSENT: Self = Self { format: NoteFormat::Absent, text: String::new() };

    /// It stays flagged until an edit takes the marks out.
    pub fn has_clash(&self) -> bool {
        self.text.contains(CLASH_START)
    }

    fn described(&self) -> String {
        match self.format {
            NoteFormat::Absent => "(The note was deleted.)\n".into(),
            NoteFormat::Moved => format!("(The note was renamed to [[{}]].)\n", self.text),
            _ => format!("{}\n", self.text.trim_end_matches('\n')),
        }
    }

    pub fn merged(base: &Self, ours: &Self, theirs: &Self) -> Self {
        if ours == base || ours == theirs {
            return theirs.clone();
        } else if theirs == base {
            return ours.clone();
        }
        if !(ours.format.has_text() && theirs.format.has_text()) {
            let format = [ours.format, theirs.format].into_iter().find(|format| format.has_text());
            let text = both(&ours.described(), &theirs.described());
            return Self { format: format.unwrap_or_default(), text };
        }
        let format = if ours.format == base.format { theirs.format } else { ours.format };
        let base = if base.format.has_text() { &*base.text } else { "" };
        Self { format, text: merge(base, &ours.text, &theirs.text, both) }
    }
}

/// Both sides of a clash, between marks.
pub fn both(ours: &str, theirs: &str) -> String {
    [CLASH_START, ours, CLASH_MIDDLE, theirs, CLASH_END].concat()
}

/// `settle` is given the whole lines of each side of a clash.
pub fn merge(base: &str, ours: &str, theirs: &str, settle: fn(&str, &str) -> String) -> String {
    // With every line ended, adding a line leaves the last one as it was.
    let [ended_base, ours, theirs] = [base, ours, theirs].map(|text| format!("{text}\n"));
    let mut merged = if base.is_empty() {
        added_together(&ours, &theirs).map_or_else(|| settle(&ours, &theirs), str::to_owned)
    } else {
        let by_sentence = |base: &str, ours: &str, theirs: &str| {
            let merged = merge_by(sentences, base, ours, theirs, &|_, _, _| None);
            let is_whole_lines = |text: &String| text.is_empty() || text.ends_with('\n');
            merged.filter(is_whole_lines).or_else(|| Some(settle(ours, theirs)))
        };
        merge_by(lines, &ended_base, &ours, &theirs, &by_sentence).unwrap_or_default()
    };
    merged.pop();
    merged
}

/// The longer of two additions, if it starts with the other.
fn added_together<'a>(ours: &'a str, theirs: &'a str) -> Option<&'a str> {
    ours.starts_with(theirs).then_some(ours).or(theirs.starts_with(ours).then_some(theirs))
}

type Split = fn(&str) -> Vec<&str>;
type OnOverlap<'a> = &'a dyn Fn(&str, &str, &str) -> Option<String>;

pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// Line ends, and sentences with the space before them, so that adding one alters no other.
fn sentences(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut previous) = (Vec::new(), 0, ' ');
    for (at, next) in text.char_indices() {
        let has_ended = matches!(previous, '\n' | '。' | '！' | '？')
            || matches!(previous, '.' | '!' | '?') && next == ' ';
        if at > start && (has_ended || next == '\n') {
            pieces.push(&text[start..at]);
            start = at;
        }
        previous = next;
    }
    pieces.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    pieces
}

/// The bytes of `old` that are replaced, each with what replaces them.
pub(crate) fn changes<'a>(old: &str, new: &'a str, split: Split) -> Vec<(Range<usize>, &'a str)> {
    let (before, after) = (split(old), split(new));
    let offsets = |pieces: &[&str]| {
        let mut offsets = vec![0];
        for piece in pieces {
            offsets.push(offsets[offsets.len() - 1] + piece.len());
        }
        move |range: Range<u32>| offsets[range.start as usize]..offsets[range.end as usize]
    };
    let (in_old, in_new) = (offsets(&before), offsets(&after));
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks().map(|hunk| (in_old(hunk.before), &new[in_new(hunk.after)])).collect()
}

/// Changes that only touch do not overlap. `None` if `on_overlap` gives up.
fn merge_by(
    split: Split,
    base: &str,
    ours: &str,
    theirs: &str,
    on_overlap: OnOverlap,
) -> Option<String> {
    let mut all = Vec::new();
    for (side, text) in [ours, theirs].into_iter().enumerate() {
        all.extend(changes(base, text, split).into_iter().map(|(range, new)| (range, side, new)));
    }
    all.sort_by_key(|(range, side, _)| (range.start, range.end, *side));

    let (mut merged, mut done, mut rest) = (String::new(), 0, &all[..]);
    while let Some((first, ..)) = rest.first() {
        let (mut span, mut count) = (first.clone(), 1);
        while let Some((next, ..)) = rest.get(count)
            && (next.start < span.end || *next == span)
        {
            (span.end, count) = (span.end.max(next.end), count + 1);
        }
        let group;
        (group, rest) = rest.split_at(count);
        let [ours, theirs] = [0, 1].map(|wanted| {
            let (mut text, mut done) = (String::new(), span.start);
            for (range, _, new) in group.iter().filter(|(_, side, _)| *side == wanted) {
                text.extend([&base[done..range.start], *new]);
                done = range.end;
            }
            text + &base[done..span.end]
        });
        let old = &base[span.clone()];
        merged.push_str(&base[done..span.start]);
        if ours == old || ours == theirs {
            merged.push_str(&theirs);
        } else if theirs == old {
            merged.push_str(&ours);
        } else if old.is_empty() {
            match added_together(&ours, &theirs) {
                Some(longer) => merged.push_str(longer),
                None => merged.extend([&*ours, &*theirs]),
            }
        } else {
            merged.push_str(&on_overlap(old, &ours, &theirs)?);
        }
        done = span.end;
    }
    Some(merged + &base[done..])
}
