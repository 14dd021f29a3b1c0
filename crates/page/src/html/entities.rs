//! Resolves character references as a browser does (HTML §13.2.5.72).

use std::borrow::Cow;

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};
use memchr::memchr;

pub fn unescape(text: &str) -> Cow<'_, str> {
    resolve(text, false)
}

pub(super) fn unescape_attribute(value: &str) -> Cow<'_, str> {
    resolve(value, true)
}

fn resolve(mut rest: &str, in_attribute: bool) -> Cow<'_, str> {
    let mut resolved = String::new();
    while let Some(at) = memchr(b'&', rest.as_bytes()) {
        resolved.reserve(rest.len());
        resolved.push_str(&rest[..at]);
        rest = &rest[at + 1..];
        let (length, first, second) = reference(rest, in_attribute).unwrap_or((0, '&', None));
        resolved.push(first);
        resolved.extend(second);
        rest = &rest[length..];
    }
    if resolved.is_empty() { Cow::Borrowed(rest) } else { Cow::Owned(resolved + rest) }
}

/// The length of the reference that follows an ampersand, and the characters it stands for.
fn reference(text: &str, in_attribute: bool) -> Option<(usize, char, Option<char>)> {
    const LONGEST_NAME: usize = 32;
    if let Some(number) = text.strip_prefix('#') {
        return numeric(number).map(|(length, character)| (length + 1, character, None));
    }
    let bytes = text.as_bytes();
    let letters = bytes.iter().take(LONGEST_NAME).take_while(|b| b.is_ascii_alphanumeric()).count();
    let longest = letters + usize::from(bytes.get(letters) == Some(&b';'));
    // The table also lists every prefix of a name, with no character.
    let (length, &(first, second)) = (2..=longest).rev().find_map(|length| {
        Some((length, NAMED_ENTITIES.get(&text[..length]).filter(|found| found.0 != 0)?))
    })?;
    // In an address, `&copy=1` is a parameter.
    let continues = length < letters || (length == letters && bytes.get(length) == Some(&b'='));
    if in_attribute && continues {
        return None;
    }
    Some((length, char::from_u32(first)?, char::from_u32(second).filter(|_| second != 0)))
}

fn numeric(text: &str) -> Option<(usize, char)> {
    let (skip, radix) = if text.starts_with(['x', 'X']) { (1, 16) } else { (0, 10) };
    let end = skip + text[skip..].chars().take_while(|digit| digit.is_digit(radix)).count();
    if end == skip {
        return None;
    }
    let character = match u32::from_str_radix(&text[skip..end], radix) {
        Ok(code @ 0x80..=0x9F) => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        Ok(0) | Err(_) => None,
        Ok(code) => char::from_u32(code),
    };
    let length = end + usize::from(text[end..].starts_with(';'));
    Some((length, character.unwrap_or(char::REPLACEMENT_CHARACTER)))
}
