//! JSON as comparable text: a value to a line, keys sorted, and numbers exactly as written.

mod jq;
mod jq_guard;
mod path;

use std::borrow::Cow;
use std::fmt::Write;

use jaq_json::Val;
pub(crate) use jq::Jq;
pub(crate) use path::JsonPath;

use crate::noise::{Sieve, noise_in_field, placeholder};
use crate::{MAX_TEXT_BYTES, Unreadable, failure};

/// serde_json's own limit, which also keeps the recursion here shallow.
const MAX_DEPTH: usize = 128;

/// Reads one document, or several in a row (JSON Lines).
pub(crate) fn parse(source: &str) -> Result<Vec<Val>, Unreadable> {
    check_brackets(source)?;
    let malformed = |error: jaq_json::read::Error| Unreadable::Malformed {
        format: "JSON",
        reason: error.to_string(),
    };
    jaq_json::read::parse_many(source.as_bytes()).map(|value| value.map_err(malformed)).collect()
}

fn check_brackets(source: &str) -> Result<(), Unreadable> {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = source.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            _ if in_string => {}
            b'[' | b'{' if depth == MAX_DEPTH => return Err(Unreadable::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            // The parser skips comments, in which brackets and quotes would escape this count.
            b'#' => _ = bytes.find(|&byte| byte == b'\n'),
            _ => {}
        }
    }
    if depth > 0 { Err(Unreadable::CutOff) } else { Ok(()) }
}

/// Refuses a small reply whose `error` is one of the usual words for a server's failure.
pub(crate) fn check_not_error(document: &Val) -> Result<(), Unreadable> {
    let field = |object: &Val, name: &str| match object {
        Val::Obj(fields) if fields.len() <= 4 => fields.get(&Val::from(name.to_owned())).cloned(),
        _ => None,
    };
    let Some(error) = field(document, "error") else { return Ok(()) };
    let messages = [field(&error, "message"), Some(error)];
    messages.iter().flatten().filter_map(as_text).try_for_each(|text| failure::check_message(&text))
}

fn as_text(value: &Val) -> Option<Cow<'_, str>> {
    match value {
        Val::TStr(bytes) | Val::BStr(bytes) => Some(String::from_utf8_lossy(bytes)),
        _ => None,
    }
}

fn key_text(key: &Val) -> Cow<'_, str> {
    as_text(key).unwrap_or_else(|| key.to_string().into())
}

/// A value that stands alone is written bare, and is never noise: it was chosen for its own sake.
pub(crate) fn to_text(values: &[Val], sieve: &mut Sieve) -> Result<String, Unreadable> {
    let mut writer = Writer { text: String::new(), sieve };
    for value in values {
        match as_text(value) {
            Some(text) => writer.text.push_str(&text),
            None => writer.value(value, 0, false)?,
        }
        writer.new_line(0)?;
    }
    writer.text.pop();
    Ok(writer.text)
}

struct Writer<'s> {
    text: String,
    sieve: &'s mut Sieve,
}

impl Writer<'_> {
    fn new_line(&mut self, depth: usize) -> Result<(), Unreadable> {
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(Unreadable::TooLarge);
        }
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", depth));
        Ok(())
    }

    fn string(&mut self, text: &str) {
        if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            let _ = write!(self.text, "{}", serde_json::Value::from(text));
        } else {
            self.text.extend(["\"", text, "\""]);
        }
    }

    /// There are no commas, so a new last item does not change the line before it.
    fn value(&mut self, value: &Val, depth: usize, in_list: bool) -> Result<(), Unreadable> {
        match value {
            Val::Arr(items) if !items.is_empty() => {
                self.text.push('[');
                for item in items.iter() {
                    self.new_line(depth + 1)?;
                    self.value(item, depth + 1, true)?;
                }
                self.new_line(depth)?;
                self.text.push(']');
            }
            Val::Obj(fields) if !fields.is_empty() => {
                let mut fields: Vec<_> =
                    fields.iter().map(|(key, value)| (key_text(key), value)).collect();
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                self.text.push('{');
                for (key, value) in fields {
                    self.new_line(depth + 1)?;
                    self.field(&key, value, depth + 1, in_list)?;
                }
                self.new_line(depth)?;
                self.text.push('}');
            }
            _ => match as_text(value) {
                Some(text) => {
                    let text = self.sieve.scrub_value(&text);
                    self.string(&text);
                }
                None => _ = write!(self.text, "{value}"),
            },
        }
        Ok(())
    }

    fn field(
        &mut self,
        key: &str,
        value: &Val,
        depth: usize,
        in_list: bool,
    ) -> Result<(), Unreadable> {
        self.string(key);
        self.text.push_str(": ");
        let may_be_noise = !in_list && matches!(value, Val::Num(_) | Val::TStr(_));
        match may_be_noise.then(|| noise_in_field(key)).flatten() {
            Some(kind) if self.sieve.set_aside(kind, &format!("{key}: {value}")) => {
                self.text.push_str(placeholder(kind));
                Ok(())
            }
            _ => self.value(value, depth, in_list),
        }
    }
}
