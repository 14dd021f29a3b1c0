//! Why a rule is refused and why a page cannot be read, in words for the user.

use std::fmt;

/// A rule that cannot be used, and the place of the fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct RuleError {
    /// The name of the field in `Rules`.
    pub field: &'static str,
    /// Which entry, from 0, if the field is a list.
    pub index: Option<usize>,
    /// Which character, from 1.
    pub column: Option<usize>,
    pub message: String,
}

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "In `{}`", self.field)?;
        if let Some(index) = self.index {
            write!(f, ", entry {}", index + 1)?;
        }
        if let Some(column) = self.column {
            write!(f, ", at character {column}")?;
        }
        write!(f, ": {}.", self.message)
    }
}

/// A fault in one expression, before it is known which field holds it.
#[derive(Debug)]
pub(crate) struct Fault {
    column: usize,
    message: String,
}

impl Fault {
    pub fn at(source: &str, byte_offset: usize, message: impl Into<String>) -> Self {
        let column = source.char_indices().take_while(|(at, _)| *at < byte_offset).count() + 1;
        Self { column, message: message.into() }
    }

    /// Refuses an expression whose size or nesting alone would make its parser slow or deep.
    pub fn check_size(source: &str, max_nesting: usize) -> Result<(), Self> {
        const MAX_BYTES: usize = 2_000;
        if source.len() > MAX_BYTES {
            return Err(Self::at(source, MAX_BYTES, "this is longer than 2,000 bytes"));
        }
        let mut depth = 0_usize;
        for (at, byte) in source.bytes().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > max_nesting {
                let message = format!("brackets are nested more than {max_nesting} deep");
                return Err(Self::at(source, at, message));
            }
        }
        Ok(())
    }

    pub fn within(self, field: &'static str, index: Option<usize>) -> RuleError {
        RuleError { field, index, column: Some(self.column), message: self.message }
    }
}

/// A reply that is not the page. It is a failed check, never a change.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("The page is empty.")]
    Empty,
    #[error("The page stops before its end, so it was not compared.")]
    CutOff,
    #[error("The site answered with a check for robots (“{0}”) instead of the page.")]
    Challenge(String),
    #[error("The site answered with an error page (“{0}”) although it reported success.")]
    ErrorPage(String),
    #[error("The page is empty until its scripts run. Check it with a browser instead.")]
    NeedsScripts,
    #[error("The page is nested too deeply to be read.")]
    TooDeep,
    #[error("The page holds too much to compare: over 64 MB of text, or a million elements.")]
    TooLarge,
    #[error("The {language} `{expression}` matched nothing. Choose another part of the page.")]
    NoMatch { language: &'static str, expression: String },
    #[error("The {language} `{expression}` failed: {reason}.")]
    Failed { language: &'static str, expression: String, reason: String },
    #[error("A {language} needs {needs}, and this page is something else.")]
    WrongKind { language: &'static str, needs: &'static str },
    #[error("The page is not valid {format}: {reason}.")]
    Malformed { format: &'static str, reason: String },
    #[error("The page declares no price or stock. Choose the price with a selector instead.")]
    NoOffer,
}
