//! YAML documents as JSON values, within a budget, since a few aliases can stand for gigabytes.

use std::collections::HashMap;

use model::Problem;
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::refusal;

const MOST_DEPTH: usize = 32;
const ALIASED_LIMIT_BYTES: usize = 4 << 20;

struct Loader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, (Value, usize)>,
    aliased_bytes: usize,
}

pub fn documents(text: &str) -> Result<Vec<Value>, Problem> {
    let mut loader =
        Loader { parser: Parser::new_from_str(text), anchors: HashMap::new(), aliased_bytes: 0 };
    std::iter::from_fn(|| loader.value(0).transpose()).collect()
}

impl Loader<'_> {
    /// `None` at the end of a list, a mapping or the file.
    fn value(&mut self, depth: usize) -> Result<Option<Value>, Problem> {
        check_depth(depth)?;
        let (value, anchor) = loop {
            let (event, _) = self
                .parser
                .next_token()
                .map_err(|error| refusal(format!("The YAML is damaged: {error}.")))?;
            break match event {
                Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => return Ok(None),
                Event::Alias(anchor) => {
                    let (value, size) = self.anchors.get(&anchor).cloned().unwrap_or_default();
                    self.aliased_bytes += size;
                    if self.aliased_bytes > ALIASED_LIMIT_BYTES {
                        return Err(refusal("The YAML's aliases repeat more than 4 MiB."));
                    }
                    check_depth(depth + nesting(&value))?;
                    (value, 0)
                }
                Event::Scalar(text, style, anchor, _) => (scalar(text, style), anchor),
                Event::SequenceStart(anchor, _) => (
                    std::iter::from_fn(|| self.value(depth + 1).transpose())
                        .collect::<Result<_, _>>()?,
                    anchor,
                ),
                Event::MappingStart(anchor, _) => (self.mapping(depth + 1)?, anchor),
                _ => continue,
            };
        };
        if anchor > 0 {
            self.anchors.insert(anchor, (value.clone(), value.to_string().len()));
        }
        Ok(Some(value))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut fields = Map::new();
        while let Some(key) = self.value(depth)? {
            match (key.as_str().unwrap_or_default(), self.value(depth)?.unwrap_or_default()) {
                ("<<", Value::Object(merged)) => merged
                    .into_iter()
                    .for_each(|(key, value)| _ = fields.entry(key).or_insert(value)),
                (key, value) => _ = fields.insert(key.into(), value),
            }
        }
        Ok(fields.into())
    }
}

fn check_depth(depth: usize) -> Result<(), Problem> {
    let too_deep = || refusal(format!("The YAML is nested more than {MOST_DEPTH} deep."));
    (depth <= MOST_DEPTH).then_some(()).ok_or_else(too_deep)
}

fn nesting(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(nesting).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(nesting).max().unwrap_or(0),
        _ => 0,
    }
}

/// Flags are those of YAML 1.1, which Python reads. Numbers stay text.
fn scalar(text: String, style: TScalarStyle) -> Value {
    match (style, &*text.to_lowercase()) {
        (TScalarStyle::Plain, "true" | "yes" | "on") => true.into(),
        (TScalarStyle::Plain, "false" | "no" | "off") => false.into(),
        (TScalarStyle::Plain, "" | "~" | "null") => Value::Null,
        _ => text.into(),
    }
}
