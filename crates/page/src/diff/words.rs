//! Words, and the difference between two versions of one line.

use model::diff::{Op, Row, Span};
use model::is_unspaced;

use crate::lines::split_addresses;

fn is_mark(character: char) -> bool {
    matches!(character as u32,
        0x0300..=0x036F | 0x093C | 0x094D | 0x0E31 | 0x0E34..=0x0E3A | 0x0E47..=0x0E4E | 0x200D | 0x3099
        | 0x309A | 0xFE0F)
}

/// Splits text into words, single signs and runs of spaces. `49.90`, `17:00` and `don't` are one
/// word each, as is a Chinese character, an address and a placeholder for noise.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let in_word = |character: char| character.is_alphanumeric() && !is_unspaced(character);
        let mut end = first.len_utf8();
        let run = |from: usize, holds: &dyn Fn(char) -> bool| {
            text[from..].find(|c| !holds(c)).map_or(text.len(), |n| from + n)
        };
        if first == ' ' {
            end = run(end, &|character| character == ' ');
        } else if first == '⟨' || first == '⟦' {
            end = run(end, &|character| !matches!(character, ' ' | '⟩' | '⟧' | '⟨' | '⟦'));
            end += text[end..]
                .chars()
                .next()
                .filter(|last| matches!(last, '⟩' | '⟧'))
                .map_or(0, char::len_utf8);
        } else if in_word(first) {
            loop {
                end += text[end..].bytes().take_while(u8::is_ascii_alphanumeric).count();
                let mut next = text[end..].chars();
                end += match (next.next(), next.next()) {
                    (Some(letter), _) if in_word(letter) || is_mark(letter) => letter.len_utf8(),
                    (Some('.' | ',' | ':'), Some('0'..='9'))
                        if text[..end].ends_with(char::is_numeric) =>
                    {
                        1
                    }
                    (Some(sign @ ('\'' | '’')), Some(letter)) if in_word(letter) => {
                        sign.len_utf8()
                    }
                    _ => break,
                };
            }
        } else {
            end = run(end, &is_mark);
        }
        let token;
        (token, text) = text.split_at(end);
        Some(token)
    })
}

pub(super) fn is_word(token: &str) -> bool {
    token.contains(char::is_alphanumeric)
}

/// The words that a row adds or removes. A change of signs alone, such as `+` to `-`, counts as one.
pub(super) fn count(row: &Row, op: Op) -> u32 {
    let spans = row.spans.iter().filter(|span| span.op == op && !span.text.trim().is_empty());
    spans.map(|span| tokens(&span.text).filter(|token| is_word(token)).count().max(1) as u32).sum()
}

/// Sorted hashes of the first words of a line.
pub(super) fn bag(line: &str) -> Vec<u32> {
    const SAMPLE_WORDS: usize = 64;
    let hash = |word: &str| {
        word.bytes().fold(0_u32, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
    };
    let mut bag: Vec<u32> =
        tokens(line).filter(|token| is_word(token)).take(SAMPLE_WORDS).map(hash).collect();
    bag.sort_unstable();
    bag
}

/// From 0 for no word in common to 1 for all.
pub(super) fn likeness(a: &[u32], b: &[u32]) -> f32 {
    let found = |from: &[u32], other: &[u32]| {
        from.iter().filter(|word| other.binary_search(word).is_ok()).count()
    };
    (found(a, b) + found(b, a)) as f32 / (a.len() + b.len()).max(1) as f32
}

pub(super) fn whole_row(line: &str, op: Op) -> Row {
    let mut row = Row::default();
    let (words, addresses) = split_addresses(line);
    push(&mut row, op, words, false);
    push(&mut row, op, addresses, true);
    if row.spans.is_empty() {
        row.spans.push(Span { op, text: String::new(), address: false });
    }
    row
}

pub(super) fn edited_row(old: &str, new: &str) -> Row {
    let mut row = Row::default();
    let (old, new) = (split_addresses(old), split_addresses(new));
    refine(&mut row, old.0, new.0, false);
    refine(&mut row, old.1, new.1, true);
    row
}

fn refine(row: &mut Row, old: &str, new: &str, address: bool) {
    let (old, new): (Vec<_>, Vec<_>) = (tokens(old).collect(), tokens(new).collect());
    let mut edits = super::edits(&old, &new);
    // Two edits with only a space between them read better as one.
    edits.dedup_by(|next, previous| {
        let joins = matches!(old[previous.0.end..next.0.start], [" "]);
        if joins {
            (previous.0.end, previous.1.end) = (next.0.end, next.1.end);
        }
        joins
    });
    let mut copied = 0;
    for (removed, added) in edits {
        push(row, Op::Same, &old[copied..removed.start].concat(), address);
        copied = removed.end;
        push(row, Op::Removed, &old[removed].concat(), address);
        push(row, Op::Added, &new[added].concat(), address);
    }
    push(row, Op::Same, &old[copied..].concat(), address);
}

fn push(row: &mut Row, op: Op, text: &str, address: bool) {
    if !text.is_empty() {
        row.spans.push(Span { op, text: text.to_owned(), address });
    }
}
