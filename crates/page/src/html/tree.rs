//! The tree that a browser would build, for selectors and the picker.

use dom_query::Document;
use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, parse_document};

use crate::{MAX_NODES, Unreadable};

const CHUNK_BYTES: usize = 2_048;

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
