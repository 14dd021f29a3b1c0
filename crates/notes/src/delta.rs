//! A text written as pieces of an earlier one, and what is new between them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::TEXT_LIMIT_BYTES;
use crate::merge::{changes, lines};

/// A shorter copy takes more room to describe than to repeat.
const SHORTEST_COPY_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// Where in the earlier text, and how many bytes.
    Copy(usize, usize),
    New(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delta(pub(crate) Vec<Piece>);

/// How many bytes of whole characters two texts share at their start, and then at their end.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    const BLOCK: usize = 64;
    let (a, b) = (old.as_bytes(), new.as_bytes());
    let blocks = a.chunks_exact(BLOCK).zip(b.chunks_exact(BLOCK));
    let start = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let start = start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count();
    let start = new.floor_char_boundary(start);

    let (a, b) = (&a[start..], &b[start..]);
    let blocks = a.rchunks_exact(BLOCK).zip(b.rchunks_exact(BLOCK));
    let end = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let bytes = a.iter().rev().skip(end).zip(b.iter().rev().skip(end));
    let end = end + bytes.take_while(|(a, b)| a == b).count();
    (start, new.len() - new.ceil_char_boundary(new.len() - end))
}

impl Delta {
    pub fn between(old: &str, new: &str) -> Self {
        let (start, end) = shared_ends(old, new);
        let (before, after) = (&old[start..old.len() - end], &new[start..new.len() - end]);
        let changed = if before.len().min(after.len()) < 2 * SHORTEST_COPY_BYTES {
            vec![(0..before.len(), after)]
        } else {
            changes(before, after, lines)
        };
        let (mut delta, mut done) = (Self::default(), 0);
        for (range, text) in changed {
            let (same_start, same_end) = shared_ends(&before[range.clone()], text);
            delta.copy(old, done..start + range.start + same_start);
            delta.push_text(&text[same_start..text.len() - same_end]);
            done = start + range.end - same_end;
        }
        delta.copy(old, done..old.len());
        delta
    }

    fn copy(&mut self, old: &str, range: Range<usize>) {
        if range.len() < SHORTEST_COPY_BYTES {
            self.push_text(&old[range]);
        } else {
            self.0.push(Piece::Copy(range.start, range.len()));
        }
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::New(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::New(text.into())),
        }
    }

    pub(crate) fn size_bytes(&self) -> usize {
        let new_bytes = |piece: &Piece| if let Piece::New(text) = piece { text.len() } else { 0 };
        size_of_val(&self.0[..]) + self.0.iter().map(new_bytes).sum::<usize>()
    }

    /// `None` if it does not fit `old`, or makes too long a text.
    pub fn apply(&self, old: &str) -> Option<String> {
        let mut text = String::with_capacity(old.len() + 256);
        for piece in &self.0 {
            text.push_str(match piece {
                Piece::Copy(at, bytes) => old.get(*at..at.checked_add(*bytes)?)?,
                Piece::New(new) => new,
            });
            if text.len() > TEXT_LIMIT_BYTES {
                return None;
            }
        }
        Some(text)
    }
}
