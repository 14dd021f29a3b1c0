//! XML-QL, as `docs/xml-ql.md` defines it: a parser, a compact document and an evaluator. No I/O.
//!
//! A query is answered in two steps, so that it can be spread over servers: each evaluates it to
//! [`Part`]s with [`Query::parts`], and whoever asked orders and groups them with [`Query::combine`].

mod ast;
mod document;
mod eval;
mod parse;
mod pushdown;
mod read;
mod text;

use std::sync::atomic::AtomicBool;
use std::time::Instant;

pub use ast::{Comparison, Query};
pub use document::{Builder, Document, Element};
pub use eval::Part;
pub use pushdown::{Constraint, Field};
pub use text::{escape, is_number, to_name};

/// Lines and columns count from 1, and columns in characters.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Line {line}, column {column}: {reason}.")]
pub struct Error {
    pub line: usize,
    pub column: usize,
    pub reason: String,
}

impl Error {
    fn at(source: &str, offset: usize, reason: impl Into<String>) -> Self {
        let before = &source[..source.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Self { line: before.matches('\n').count() + 1, column, reason: reason.into() }
    }
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// Of any one pattern or block.
    pub rows: usize,
    pub output_bytes: usize,
    pub deadline: Instant,
    /// Set by another thread to stop the work.
    pub cancelled: &'a AtomicBool,
}
