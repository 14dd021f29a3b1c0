//! A channel's own wording, in Jinja's syntax. Without loops, assignments or `*`, and with only the
//! filters below, the time and memory that a template takes are bounded by its length.

use std::collections::BTreeMap;

use minijinja::{Environment, Error, ErrorKind, Value, filters};

use crate::notice::{self, Notice};
use crate::send::Limit;

const SOURCE_LIMIT_BYTES: usize = 4000;
const TAG_LIMIT_BYTES: usize = 400;
const OUTPUT_LIMIT_BYTES: usize = 64 << 10;

fn too_long() -> Error {
    Error::new(ErrorKind::InvalidOperation, "the text would be longer than 64 KiB")
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.add_filter("upper", filters::upper);
    environment.add_filter("lower", filters::lower);
    environment.add_filter("trim", filters::trim);
    environment.add_filter("length", filters::length);
    environment.add_filter("default", filters::default);
    environment.add_filter("truncate", |text: String, chars: usize| Limit::Chars(chars).cut(&text));
    environment.add_filter("replace", |text: String, old: String, new: String| {
        let fits = text.len() + text.matches(&old).count() * new.len() <= OUTPUT_LIMIT_BYTES;
        fits.then(|| text.replace(&old, &new)).ok_or_else(too_long)
    });
    environment.add_filter("tojson", |text: String| {
        let fits = text.len() <= OUTPUT_LIMIT_BYTES;
        fits.then(|| serde_json::Value::from(text).to_string()).ok_or_else(too_long)
    });
    environment
}

fn variables(notice: &Notice) -> BTreeMap<String, Value> {
    let value = |fact: &serde_json::Value| match fact.as_i64() {
        Some(number) => Value::from(number),
        None => Value::from(fact.as_str().unwrap_or_default()),
    };
    notice.facts.iter().map(|(name, fact)| (name.clone(), value(fact))).collect()
}

pub(crate) fn render(source: &str, notice: &Notice) -> Result<String, Error> {
    let text = environment().render_str(source, Value::from(variables(notice)))?;
    Ok(Limit::Bytes(OUTPUT_LIMIT_BYTES).cut(&text))
}

/// The error names the line and column.
pub(crate) fn check(source: &str) -> Result<(), String> {
    if source.len() > SOURCE_LIMIT_BYTES {
        return Err("A template takes at most 4,000 bytes.".into());
    }
    let at = |offset: usize, fault: &str| {
        let before = &source[..source.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        format!("At line {}, column {column}: {fault}.", before.matches('\n').count() + 1)
    };
    let placed = |error: Error| {
        let fault = error.detail().map_or(error.kind().to_string(), Into::into);
        at(error.range().map_or(0, |range| range.start), &fault)
    };
    unbounded_part(source).map_or(Ok(()), |(offset, fault)| Err(at(offset, fault)))?;
    let (environment, example) = (environment(), notice::example(""));
    let used = environment.template_from_str(source).map_err(placed)?.undeclared_variables(false);
    if let Some(name) = used.iter().filter(|name| !example.facts.contains_key(*name)).min() {
        let in_tag = |offset: &usize| source[..*offset].rfind('{') > source[..*offset].rfind('}');
        let offset = source.match_indices(name).map(|(offset, _)| offset).find(in_tag);
        let known: Vec<_> = example.facts.keys().map(String::as_str).collect();
        return Err(at(
            offset.unwrap_or_default(),
            &format!("there is no `{name}`. Use {}", known.join(", ")),
        ));
    }
    render(source, &example).map(drop).map_err(placed)
}

/// Looks at every opening of a tag, even in a comment or string, so that none can hide another.
fn unbounded_part(source: &str) -> Option<(usize, &'static str)> {
    source.match_indices('{').find_map(|(start, _)| {
        let tag = &source[start..];
        let end = match tag.get(..2)? {
            "{{" => "}}",
            "{%" => "%}",
            _ => return None,
        };
        let mut words =
            tag.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        if end == "%}" && !matches!(words.next(), Some("if" | "elif" | "else" | "endif")) {
            return Some((start, "the only statements are if, elif, else and endif"));
        }
        let (mut quote, mut is_escaped, mut open_braces) = (None, false, 0_u32);
        for (offset, character) in tag.char_indices().skip(2) {
            match (quote, character) {
                _ if offset > TAG_LIMIT_BYTES => {
                    return Some((start, "this tag is not closed within 400 bytes"));
                }
                (Some(_), _) if is_escaped => is_escaped = false,
                (Some(_), '\\') => is_escaped = true,
                (Some(open), _) if open == character => quote = None,
                (Some(_), _) => {}
                (None, '"' | '\'') => quote = Some(character),
                (None, '*') => return Some((start + offset, "`*` is not available")),
                (None, '{' | '[' | '(') => open_braces += 1,
                (None, '}' | ']' | ')') if open_braces > 0 => open_braces -= 1,
                _ if open_braces == 0 && tag[offset..].starts_with(end) => break,
                _ => {}
            }
        }
        None
    })
}
