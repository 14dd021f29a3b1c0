//! HTML: a tokenizer, and the text, links and safe copy that are read from it.

mod adverts;
mod entities;
mod facts;
mod links;
mod marks;
mod open_elements;
mod picker;
mod role;
mod text;
mod tokens;
mod tree;

pub use entities::unescape;
pub(crate) use facts::Facts;
pub use links::{Link, links};
pub use picker::picker_copy;
pub(crate) use text::{Scope, write_text};
pub use tokens::{Tag, Token, Tokenizer};
pub use tree::parse_limited;
pub(crate) use tree::parse_tree;
