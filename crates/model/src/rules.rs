//! The rules that say which part of a page is compared and which changes are reported, and what
//! reading a page finds besides its text.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What to compare and what to report. The default watches the whole page, less its noise.
///
/// A *pattern* is plain text, matched whatever its case, or `/a regular expression/flags`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Rules {
    /// Compare only the elements that this CSS selector matches.
    pub selector: Option<String>,
    /// Compare only what this XPath yields.
    pub xpath: Option<String>,
    /// Compare only the values that this JSONPath matches.
    pub json_path: Option<String>,
    /// Compare only the output of this jq filter.
    pub jq: Option<String>,
    /// Parts of the page to leave out.
    pub exclude: Vec<Part>,
    /// Patterns: a line that matches one is left out.
    pub ignore_lines: Vec<String>,
    /// Patterns: the match is left out of its line, or only its groups if it has any.
    pub ignore_parts: Vec<String>,
    /// Patterns: only the matches are compared, or only their groups if they have any.
    pub extract: Vec<String>,
    /// Patterns: a change is reported only while the text matches one of them.
    pub trigger: Vec<String>,
    /// Patterns: no change is reported while the text matches one of them.
    pub hold_while: Vec<String>,
    pub report: Report,
    /// Sort the lines, so that a new order is no change.
    pub sort_lines: bool,
    /// Keep only the first of equal lines.
    pub unique_lines: bool,
    /// Compare the source, markup and noise included.
    pub raw_source: bool,
    /// Kinds of noise to treat as content.
    pub keep_noise: Vec<NoiseKind>,
    /// Compare the page even if it looks like an error, a check for robots, or empty or cut off.
    pub read_anyway: bool,
    /// Compare only the price and stock that the page declares.
    pub price_only: bool,
    /// Report a new price only if it is below this.
    pub price_below: Option<Amount>,
    /// Report a new price only if it is above this.
    pub price_above: Option<Amount>,
    /// Report a new price only if it moved by at least this many percent.
    pub price_change_percent: Option<Amount>,
}

/// A part of a page, in one of the four languages.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Selector(String),
    Xpath(String),
    JsonPath(String),
    Jq(String),
}

impl Part {
    /// Reads one line of a form: `/` or `(` starts an XPath, `$` a JSONPath, and anything else is
    /// CSS, unless a prefix (`css:`, `xpath:`, `json:`, `jq:`) says otherwise.
    pub fn from_line(line: &str) -> Self {
        let line = line.trim();
        match line.split_once(':') {
            Some(("css", rest)) => Self::Selector(rest.trim().into()),
            Some(("xpath" | "xpath1", rest)) => Self::Xpath(rest.trim().into()),
            Some(("json", rest)) => Self::JsonPath(rest.trim().into()),
            Some(("jq" | "jqraw", rest)) => Self::Jq(rest.trim().into()),
            _ if line.starts_with(['/', '(']) => Self::Xpath(line.into()),
            _ if line.starts_with('$') => Self::JsonPath(line.into()),
            _ => Self::Selector(line.into()),
        }
    }

    pub fn expression(&self) -> &str {
        let (Self::Selector(text) | Self::Xpath(text) | Self::JsonPath(text) | Self::Jq(text)) =
            self;
        text
    }
}

/// Writes the line that [`Part::from_line`] reads back.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self {
            _ if Self::from_line(self.expression()) == *self => "",
            Self::Selector(_) => "css:",
            Self::Xpath(_) => "xpath:",
            Self::JsonPath(_) => "json:",
            Self::Jq(_) => "jq:",
        };
        write!(f, "{prefix}{}", self.expression())
    }
}

/// Which changes are worth telling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Report {
    #[default]
    All,
    /// Only changes that add words.
    Additions,
    /// Only changes that remove words.
    Removals,
}

/// Something that differs between two loads of a page that nobody edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoiseKind {
    Advert,
    Hidden,
    AddressPart,
    Token,
    Counter,
    Clock,
    RenderTime,
    RelativeTime,
}

impl NoiseKind {
    pub const ALL: [Self; 8] = [
        Self::Advert,
        Self::Hidden,
        Self::AddressPart,
        Self::Token,
        Self::Counter,
        Self::Clock,
        Self::RenderTime,
        Self::RelativeTime,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Advert => "Marked adverts",
            Self::Hidden => "Hidden elements",
            Self::AddressPart => "Tracking, session and cache parts of addresses",
            Self::Token => "Request and session ids",
            Self::Counter => "Visit counters",
            Self::Clock => "Clocks and build dates",
            Self::RenderTime => "Render times",
            Self::RelativeTime => "Relative times",
        }
    }
}

/// Something that was left out of the comparison, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SetAside {
    pub kind: NoiseKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum PageKind {
    Html,
    Json,
    Xml,
    Feed,
    Text,
    Pdf,
    /// Compared by its bytes.
    File,
}

/// The price and stock that a page declares.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Offer {
    pub price: Option<Amount>,
    pub currency: Option<String>,
    pub in_stock: Option<bool>,
}

/// A price or percentage, exact to four decimal places. It crosses the wire as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = f64))]
#[serde(from = "f64", into = "f64")]
pub struct Amount(i64);

impl Amount {
    const STEPS_PER_UNIT: f64 = 10_000.0;
}

impl From<f64> for Amount {
    fn from(value: f64) -> Self {
        Self((value * Self::STEPS_PER_UNIT).round() as i64)
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0 as f64 / Amount::STEPS_PER_UNIT
    }
}

/// Two decimal places, or four where they are needed.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = if self.0 % 100 == 0 { 2 } else { 4 };
        write!(f, "{:.places$}", f64::from(*self))
    }
}

/// A rule that would silence one changed part of a page. It is offered, never applied unasked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposal {
    pub pattern: String,
    /// Whether the pattern belongs in `ignore_lines` rather than `ignore_parts`.
    pub whole_line: bool,
    /// The line it was made from.
    pub example: String,
}

impl Rules {
    /// Adds a proposed rule, unless it is there already.
    pub fn accept(&mut self, proposal: &Proposal) {
        let list =
            if proposal.whole_line { &mut self.ignore_lines } else { &mut self.ignore_parts };
        if !list.contains(&proposal.pattern) {
            list.push(proposal.pattern.clone());
        }
    }
}
