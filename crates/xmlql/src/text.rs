//! Values as text: how they compare, and how they are written.

use std::borrow::Cow;
use std::cmp::Ordering;

pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

pub(crate) fn is_name_start(c: char) -> bool {
    c.is_ascii_alphabetic() || matches!(c, '_' | ':') || (c >= '\u{c0}' && c.is_alphabetic())
}

pub(crate) fn is_name_part(c: char) -> bool {
    is_name_start(c)
        || c.is_ascii_digit()
        || matches!(c, '-' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{900}'..='\u{e7f}')
}

pub(crate) fn is_xml_name(text: &str) -> bool {
    text.starts_with(is_name_start) && text.chars().all(|c| is_name_part(c) || c == '.')
}

/// The nearest name that a query can spell, for a column or a key.
pub fn to_name(text: &str) -> String {
    let name = text.trim().replace(|c| !is_name_part(c) || c == ':', "_");
    if name.starts_with(is_name_start) { name } else { format!("_{name}") }
}

/// Trimmed, with each run of white space reduced to one space.
pub(crate) fn normalise(text: &str) -> Cow<'_, str> {
    let mut last = b' ';
    let is_untidy = |byte: u8| {
        matches!(
            (std::mem::replace(&mut last, byte), byte),
            (b' ', b' ') | (_, b'\t' | b'\n' | b'\r')
        )
    };
    if !text.bytes().any(is_untidy) && !text.ends_with(' ') {
        return text.into();
    }
    text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
}

/// An exact decimal, without the zeros that change nothing.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Number<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
}

pub(crate) fn number(text: &str) -> Option<Number<'_>> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, rest) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
    let is_fraction =
        |digits: &&str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let fraction =
        if rest.is_empty() { rest } else { rest.strip_prefix('.').filter(is_fraction)? };
    if whole.is_empty() {
        return None;
    }
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    Some(Number {
        negative: digits.len() < text.len() && whole.len() + fraction.len() > 0,
        whole,
        fraction,
    })
}

pub fn is_number(text: &str) -> bool {
    number(text).is_some()
}

/// Normalised text as it compares: any number sorts before any other text.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key<'a> {
    Number(Number<'a>),
    Text(&'a str),
}

pub(crate) fn key(text: &str) -> Key<'_> {
    number(text).map_or(Key::Text(text), Key::Number)
}

impl Ord for Number<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.whole.len(), self.whole, self.fraction).cmp(&(
            other.whole.len(),
            other.whole,
            other.fraction,
        ));
        other.negative.cmp(&self.negative).then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Number<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Appends text that is the same for equal values, and holds no tab.
pub(crate) fn push_canonical(out: &mut String, text: &str) {
    match number(text) {
        Some(Number { negative, whole, fraction }) => {
            out.extend([if negative { "#-" } else { "#" }, whole, ".", fraction])
        }
        None => out.extend(["'", text]),
    }
}

/// Appends `text` as content, or as an attribute's value. What XML cannot hold becomes U+FFFD.
pub fn escape(out: &mut String, text: &str, in_attribute: bool) {
    if !text.bytes().any(|byte| byte < b' ' || matches!(byte, b'<' | b'>' | b'&' | b'"' | 0xef)) {
        return out.push_str(text);
    }
    for c in text.chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            '\r' => out.push_str("&#13;"),
            '"' if in_attribute => out.push_str("&quot;"),
            '\n' if in_attribute => out.push_str("&#10;"),
            '\t' if in_attribute => out.push_str("&#9;"),
            '\n' | '\t' => out.push(c),
            ..' ' | '\u{fffe}' | '\u{ffff}' => out.push('\u{fffd}'),
            _ => out.push(c),
        }
    }
}

/// Resolves XML's five entities and its numeric references. Any other `&` is just a character.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    let Some((plain, rest)) = text.split_once('&') else { return text.into() };
    let mut out = String::from(plain);
    for part in rest.split('&') {
        match part.split_once(';').and_then(|(name, after)| Some((reference(name)?, after))) {
            Some((c, after)) => out.extend([c.encode_utf8(&mut [0; 4]), after]),
            None => out.extend(["&", part]),
        }
    }
    out.into()
}

pub(crate) fn reference(name: &str) -> Option<char> {
    let named = [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\'')];
    match name.strip_prefix('#') {
        Some(code) => char::from_u32(
            code.strip_prefix('x')
                .map_or_else(|| code.parse(), |hex| u32::from_str_radix(hex, 16))
                .ok()?,
        ),
        None => named.iter().find(|(known, _)| *known == name).map(|(_, c)| *c),
    }
}
