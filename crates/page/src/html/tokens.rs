//! Splits HTML into tags and text as a browser does (HTML §13.2.5), borrowing from the source.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memmem};

use super::entities::unescape_attribute;

#[derive(Clone, Copy, Debug)]
pub enum Token<'t, 'a> {
    Start(Tag<'t, 'a>),
    /// The name, in the case it was written in.
    End(&'a str),
    /// Text as written: pass it through [`unescape`](super::unescape).
    Text(&'a str),
    /// The whole contents of a `script`, `style`, `title`, `textarea` or the like.
    Raw {
        element: &'static str,
        text: &'a str,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Tag<'t, 'a> {
    /// In the case it was written in.
    pub name: &'a str,
    /// Names and values as written.
    pub attributes: &'t [(&'a str, &'a str)],
    pub self_closing: bool,
}

impl<'a> Tag<'_, 'a> {
    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// An attribute's value as written.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|pair| pair.1)
    }

    /// An attribute's value, with its character references resolved.
    pub fn attribute(&self, name: &str) -> Option<Cow<'a, str>> {
        self.raw(name).map(unescape_attribute)
    }

    /// Whether a list such as `rel` or `class` holds the word.
    pub fn has_word(&self, attribute: &str, word: &str) -> bool {
        let list = self.raw(attribute).unwrap_or_default();
        list.split_ascii_whitespace().any(|item| item.eq_ignore_ascii_case(word))
    }
}

const RAW_ELEMENTS: [&str; 8] =
    ["script", "style", "title", "textarea", "iframe", "noembed", "noframes", "xmp"];

/// Reads tokens one at a time, skipping comments and declarations. It never fails.
pub struct Tokenizer<'a> {
    source: &'a str,
    at: usize,
    attributes: Vec<(&'a str, &'a str)>,
    raw_element: Option<&'static str>,
    ended_early: bool,
}

impl<'a> Tokenizer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, at: 0, attributes: Vec::new(), raw_element: None, ended_early: false }
    }

    /// Whether the source stopped inside a tag, comment or script.
    pub fn ended_early(&self) -> bool {
        self.ended_early
    }

    pub fn next_token(&mut self) -> Option<Token<'_, 'a>> {
        if let Some(element) = self.raw_element.take() {
            return Some(Token::Raw { element, text: self.raw_text(element) });
        }
        loop {
            let start = self.at;
            match &self.source.as_bytes()[start..] {
                [] => return None,
                [b'<', letter, ..] if letter.is_ascii_alphabetic() => {
                    let (name, self_closing) = self.tag(start + 1)?;
                    let raw = RAW_ELEMENTS.into_iter().find(|raw| raw.eq_ignore_ascii_case(name));
                    // XHTML and SVG write `<script/>` and `<title/>`.
                    self.raw_element = raw.filter(|_| !self_closing);
                    let attributes = &self.attributes;
                    return Some(Token::Start(Tag { name, attributes, self_closing }));
                }
                [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => {
                    return Some(Token::End(self.tag(start + 2)?.0));
                }
                [b'<', b'!', b'-', b'-', ..] => self.skip_comment(),
                [b'<', b'!' | b'?' | b'/', rest @ ..] => {
                    self.skip_to(memchr(b'>', rest).map(|end| start + end + 3));
                }
                [_, rest @ ..] => {
                    self.at = start + 1 + memchr(b'<', rest).unwrap_or(rest.len());
                    return Some(Token::Text(&self.source[start..self.at]));
                }
            }
        }
    }

    fn skip_to(&mut self, position: Option<usize>) {
        self.ended_early |= position.is_none();
        self.at = position.unwrap_or(self.source.len());
    }

    fn skip_comment(&mut self) {
        let rest = &self.source.as_bytes()[self.at + 2..];
        let closes = |&end: &usize| rest[..end].ends_with(b"--") || rest[..end].ends_with(b"--!");
        self.skip_to(memchr_iter(b'>', rest).find(closes).map(|end| self.at + end + 3));
    }

    fn raw_text(&mut self, element: &str) -> &'a str {
        let (start, rest) = (self.at, &self.source.as_bytes()[self.at..]);
        let names_element = |after: &[u8]| {
            after.get(..element.len()).is_some_and(|n| n.eq_ignore_ascii_case(element.as_bytes()))
                && after.get(element.len()).is_some_and(|&byte| ends_name(byte))
        };
        // In `<!-- <script> </script> -->` the inner end tag does not end the outer script.
        let (mut comment, mut nested) = (None, false);
        let end = memchr_iter(b'<', rest).find(|&at| {
            match &rest[at + 1..] {
                [b'!', b'-', b'-', ..] if element == "script" && comment.is_none() => {
                    comment = Some(at);
                }
                after if names_element(after.strip_prefix(b"/").unwrap_or(after)) => {
                    let still_open =
                        |&from: &usize| memmem::find(&rest[from..at], b"-->").is_none();
                    comment = comment.filter(still_open).map(|_| at);
                    let closes = after[0] == b'/';
                    if closes && !(nested && comment.is_some()) {
                        return true;
                    }
                    nested = !closes && comment.is_some();
                }
                _ => {}
            }
            false
        });
        self.skip_to(end.map(|end| start + end));
        &self.source[start..self.at]
    }

    /// Reads a name and attributes up to `>`. A tag that never closes is dropped, as in browsers.
    fn tag(&mut self, name_start: usize) -> Option<(&'a str, bool)> {
        let (source, bytes) = (self.source, self.source.as_bytes());
        let until = |from: usize, stop: fn(u8) -> bool| {
            bytes[from..].iter().position(|&byte| stop(byte)).map_or(bytes.len(), |n| from + n)
        };
        let mut at = until(name_start, ends_name);
        let name = &source[name_start..at];
        self.attributes.clear();
        loop {
            let gap = at;
            at = until(at, |byte| !byte.is_ascii_whitespace() && byte != b'/');
            match bytes.get(at) {
                None => break,
                Some(b'>') => {
                    self.at = at + 1;
                    return Some((name, at > gap && bytes[at - 1] == b'/'));
                }
                Some(_) => {}
            }
            let key_end = until(at + 1, |byte| ends_name(byte) || byte == b'=');
            let key = &source[at..key_end];
            at = until(key_end, |byte| !byte.is_ascii_whitespace());
            let mut value = "";
            if bytes.get(at) == Some(&b'=') {
                let start = until(at + 1, |byte| !byte.is_ascii_whitespace());
                if let Some(&quote @ (b'"' | b'\'')) = bytes.get(start) {
                    let Some(length) = memchr(quote, &bytes[start + 1..]) else { break };
                    value = &source[start + 1..start + 1 + length];
                    at = start + length + 2;
                } else {
                    at = until(start, |byte| byte.is_ascii_whitespace() || byte == b'>');
                    value = &source[start..at];
                }
            }
            self.attributes.push((key, value));
        }
        self.skip_to(None);
        None
    }
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}
