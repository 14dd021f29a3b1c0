//! The difference between two compared texts: first by line, then by word within edited lines.

mod propose;
mod words;

use std::ops::Range;

use imara_diff::{Algorithm, InternedInput};
use model::diff::{Diff, Hunk, Op, Row};
pub use propose::{propose_ignore, propose_ignores};

const CONTEXT_LINES: usize = 2;
/// Beyond this much text, changes are counted but not kept.
const MAX_SHOWN_BYTES: usize = 2 << 20;
/// Beyond this many tokens in all, sequences are aligned greedily, in linear time.
const MAX_ALIGNED_TOKENS: usize = 40_000;
/// Word-level work in one diff. Later edits are shown as whole lines.
const MAX_REFINED_BYTES: usize = 1 << 20;

type Edit = (Range<usize>, Range<usize>);

pub fn diff(old: &str, new: &str) -> Diff {
    let (old, new) = (lines(old), lines(new));
    let edits = edits(&old, &new);
    let mut builder = Builder { diff: Diff::default(), shown_bytes: 0, refined_bytes: 0 };
    let mut shown_to = None;
    for (index, (removed, added)) in edits.iter().enumerate() {
        let from = removed.start.saturating_sub(CONTEXT_LINES).max(shown_to.unwrap_or(0));
        if shown_to != Some(from) && builder.shown_bytes < MAX_SHOWN_BYTES {
            let (old_line, new_line) =
                (from as u32 + 1, (added.start - (removed.start - from)) as u32 + 1);
            builder.diff.hunks.push(Hunk { old_line, new_line, rows: Vec::new() });
        }
        builder.whole(&old[from..removed.start], Op::Same);
        builder.edited(&old[removed.clone()], &new[added.clone()]);
        let next = edits.get(index + 1).map_or(old.len(), |(next, _)| next.start);
        let to = next.min(removed.end + CONTEXT_LINES);
        builder.whole(&old[removed.end..to], Op::Same);
        shown_to = Some(to);
    }
    builder.diff
}

fn lines(text: &str) -> Vec<&str> {
    let ends =
        memchr::memchr_iter(b'\n', text.as_bytes()).chain((!text.is_empty()).then_some(text.len()));
    let mut start = 0;
    ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

/// Which runs of `old` were replaced by which runs of `new`.
fn edits(old: &[&str], new: &[&str]) -> Vec<Edit> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail =
        old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let mut input = InternedInput::default();
    input.reserve(old.len() as u32, new.len() as u32);
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let edits = if old.len() + new.len() > MAX_ALIGNED_TOKENS {
        greedy_edits(&input)
    } else {
        let mut diff = imara_diff::Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let widen = |range: Range<u32>| range.start as usize..range.end as usize;
        diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
    };
    let shift = |range: Range<usize>| range.start + head..range.end + head;
    edits.into_iter().map(|(removed, added)| (shift(removed), shift(added))).collect()
}

/// A correct if not shortest alignment: at each mismatch, drop the token that the other side has
/// fewer of left.
fn greedy_edits(input: &InternedInput<&str>) -> Vec<Edit> {
    let (old, new) = (&input.before, &input.after);
    let mut surplus = vec![0_i64; input.interner.num_tokens() as usize];
    old.iter().for_each(|token| surplus[token.0 as usize] += 1);
    new.iter().for_each(|token| surplus[token.0 as usize] -= 1);
    let (mut edits, mut i, mut j) = (Vec::new(), 0, 0);
    while i < old.len() || j < new.len() {
        let start = (i, j);
        while old.get(i) != new.get(j) {
            let is_added = new.get(j).is_some_and(|token| surplus[token.0 as usize] < 0);
            if is_added || i == old.len() {
                surplus[new[j].0 as usize] += 1;
                j += 1;
            } else {
                surplus[old[i].0 as usize] -= 1;
                i += 1;
            }
        }
        if start != (i, j) {
            edits.push((start.0..i, start.1..j));
        }
        (i, j) = (i + 1, j + 1);
    }
    edits
}

struct Builder {
    diff: Diff,
    shown_bytes: usize,
    refined_bytes: usize,
}

impl Builder {
    fn push(&mut self, mut row: Row) {
        const SPAN_BYTES: usize = 32;
        self.diff.words_added += words::count(&row, Op::Added);
        self.diff.words_removed += words::count(&row, Op::Removed);
        row.spans.retain_mut(|span| {
            let room = MAX_SHOWN_BYTES.saturating_sub(self.shown_bytes);
            self.diff.truncated |= span.op != Op::Same && span.text.len() >= room;
            span.text.truncate(span.text.floor_char_boundary(room));
            self.shown_bytes += span.text.len() + SPAN_BYTES;
            room > 0
        });
        if let Some(hunk) = self.diff.hunks.last_mut().filter(|_| !row.spans.is_empty()) {
            hunk.rows.push(row);
        }
    }

    fn whole(&mut self, lines: &[&str], op: Op) {
        lines.iter().for_each(|line| self.push(words::whole_row(line, op)));
    }

    /// Pairs each removed line with the added line, if any, that is an edit of it.
    fn edited<'a>(&mut self, mut old: &'a [&'a str], mut new: &'a [&'a str]) {
        while !old.is_empty() && !new.is_empty() && self.refined_bytes < MAX_REFINED_BYTES {
            let best = self.nearest_pair(old, new);
            let Some((i, j)) = best.or((old.len() == new.len()).then_some((0, 0))) else {
                // Neither first line has a partner nearby: pass one from the longer side.
                let (longer, op) = if old.len() > new.len() {
                    (&mut old, Op::Removed)
                } else {
                    (&mut new, Op::Added)
                };
                self.whole(&longer[..1], op);
                *longer = &longer[1..];
                continue;
            };
            self.whole(&old[..i], Op::Removed);
            self.whole(&new[..j], Op::Added);
            self.refined_bytes += old[i].len() + new[j].len();
            self.push(words::edited_row(old[i], new[j]));
            (old, new) = (&old[i + 1..], &new[j + 1..]);
        }
        self.whole(old, Op::Removed);
        self.whole(new, Op::Added);
    }

    /// The likest pair of lines that includes the first of one side.
    fn nearest_pair(&mut self, old: &[&str], new: &[&str]) -> Option<(usize, usize)> {
        const LOOKAHEAD_LINES: usize = 6;
        const MIN_LIKENESS: f32 = 0.3;
        /// Lines that are skipped stay unpaired, so a nearer pair is preferred.
        const COST_PER_SKIPPED_LINE: f32 = 0.02;
        let bags = |lines: &[&str]| -> Vec<_> {
            lines.iter().take(LOOKAHEAD_LINES).map(|line| words::bag(line)).collect()
        };
        let (old, new) = (bags(old), bags(new));
        self.refined_bytes += old.iter().chain(&new).map(|bag| bag.len() + 1).sum::<usize>();
        let pairs = (0..new.len()).map(|j| (0, j)).chain((1..old.len()).map(|i| (i, 0)));
        let scored = pairs.map(|(i, j)| {
            ((i, j), words::likeness(&old[i], &new[j]) - COST_PER_SKIPPED_LINE * (i + j) as f32)
        });
        scored
            .filter(|&(_, score)| score >= MIN_LIKENESS)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(pair, _)| pair)
    }
}
