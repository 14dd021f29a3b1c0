//! Turns fetched bytes into comparable text, and texts into diffs. Nothing here does I/O.
//!
//! A [`Reader`] decodes a page, narrows it to the chosen parts, writes it as a line per block with
//! its noise set aside, and applies the text rules. `docs/changes.md` says what counts as a change.

/// A regular expression from this crate's own source, compiled on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&$pattern).expect("built-in patterns are valid")
        });
        &*REGEX
    }};
}

mod decode;
mod diff;
mod error;
mod failure;
mod filter;
pub mod html;
mod json;
mod kind;
mod lines;
mod noise;
mod offer;
mod pattern;
mod reader;
mod select;
mod xml;
mod xpath;

pub use decode::decode;
pub use diff::{diff, propose_ignore, propose_ignores};
pub use error::{RuleError, Unreadable};
pub use html::{Link, links, picker_copy};
pub use kind::kind_of;
pub use lines::split_addresses;
pub use reader::{Reader, Reading};

/// Selections overlap and relative addresses grow, so a text can be far longer than its page.
const MAX_TEXT_BYTES: usize = 64 << 20;
/// In a tree, which only selectors and XML need.
const MAX_NODES: usize = 1_000_000;

/// A successful reply, already decompressed.
#[derive(Clone, Copy, Debug)]
pub struct Fetched<'a> {
    /// Where it came from, after redirects.
    pub url: &'a url::Url,
    pub content_type: Option<&'a str>,
    pub body: &'a [u8],
}
