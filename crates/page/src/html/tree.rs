//! The tree that a browser would build, for selectors and the picker.

use dom_query::Document;
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, parse_document};

use super::{Scope, write_text};
use crate::lines::Lines;
use crate::noise::{Base, Sieve};
use crate::{MAX_NODES, Unreadable};

const CHUNK_BYTES: usize = 2_048;

/// Refuses HTML that would stall a tree builder, or make it run out of memory.
pub fn parse_limited(source: &str) -> Result<Document, Unreadable> {
    let nowhere = "about:blank".parse().expect("a valid address");
    let mut sieve = Sieve::new(&model::rules::NoiseKind::ALL, false);
    write_text(source, Scope::Page, &Base::new(&nowhere), &mut Lines::new(&mut sieve, 0))?;
    parse_tree(source)
}

/// Call it only on a page that [`write_text`](super::write_text) accepted, which limits nesting.
pub(crate) fn parse_tree(mut source: &str) -> Result<Document, Unreadable> {
    let mut options = ParseOpts::default();
    options.tree_builder.scripting_enabled = false;
    let mut parser = parse_document(Document::default(), options);
    // Unclosed formatting is copied into each later block, so a small page can make a huge tree.
    while !source.is_empty() {
        let chunk;
        (chunk, source) = source.split_at(source.floor_char_boundary(CHUNK_BYTES));
        parser.process(chunk.into());
        if parser.tokenizer.sink.sink.tree.len() > MAX_NODES {
            return Err(Unreadable::TooLarge);
        }
    }
    Ok(parser.finish())
}
