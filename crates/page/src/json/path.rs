//! JSONPath (RFC 9535). The query runs on a copy with rounded numbers and finds places, and the
//! values are then taken from those places in the exact document.

use std::collections::HashSet;

use jaq_json::{Rc, Val};
use serde_json::Value;

use super::{as_text, key_text};
use crate::error::Fault;

/// Each `..` multiplies the work by the document's depth, and each list of selectors by its length.
const MAX_DESCENTS: usize = 2;
const MAX_BRANCHES: usize = 1_000;

pub(crate) struct JsonPath(serde_json_path::JsonPath);

impl JsonPath {
    pub fn new(source: &str) -> Result<Self, Fault> {
        Fault::check_size(source, 6)?;
        if let Some((at, _)) = source.match_indices("..").nth(MAX_DESCENTS) {
            return Err(Fault::at(source, at, "a path may hold `..` twice at most"));
        }
        let branches = source.split('[').map(|segment| segment.matches(',').count() + 1);
        if branches.fold(1, usize::saturating_mul) > MAX_BRANCHES {
            return Err(Fault::at(source, 0, "this path lists too many alternatives"));
        }
        let path = serde_json_path::JsonPath::parse(source);
        path.map(Self).map_err(|error| Fault::at(source, error.position(), error.message()))
    }

    pub fn select(&self, document: &Val) -> Vec<Val> {
        let rounded = rounded(document);
        let found = self.0.query_located(&rounded);
        let exact = found.locations().filter_map(|location| {
            location.iter().try_fold(document, |value, step| match value {
                Val::Arr(items) => items.get(step.as_index()?),
                Val::Obj(fields) => fields.get(&Val::from(step.as_name()?.to_owned())),
                _ => None,
            })
        });
        exact.cloned().collect()
    }

    pub fn remove(&self, document: &Val) -> Val {
        let rounded = rounded(document);
        let unwanted = self.0.query(&rounded).into_iter().map(std::ptr::from_ref).collect();
        without(document, &rounded, &unwanted).unwrap_or_default()
    }
}

fn rounded(value: &Val) -> Value {
    match value {
        Val::Null => Value::Null,
        Val::Bool(truth) => Value::Bool(*truth),
        Val::Num(number) => number.to_string().parse().map_or(Value::Null, Value::Number),
        Val::TStr(_) | Val::BStr(_) => as_text(value).into(),
        Val::Arr(items) => items.iter().map(rounded).collect(),
        Val::Obj(fields) => {
            fields.iter().map(|(key, value)| (key_text(key), rounded(value))).collect()
        }
    }
}

/// Copies `exact`, less the values whose twins in `rounded` are unwanted.
fn without(exact: &Val, rounded: &Value, unwanted: &HashSet<*const Value>) -> Option<Val> {
    if unwanted.contains(&std::ptr::from_ref(rounded)) {
        return None;
    }
    Some(match exact {
        Val::Arr(items) => {
            let kept = items
                .iter()
                .enumerate()
                .filter_map(|(at, item)| without(item, &rounded[at], unwanted));
            Val::Arr(Rc::new(kept.collect()))
        }
        Val::Obj(fields) => {
            let keep = |(key, value): (&Val, &Val)| {
                Some((key.clone(), without(value, &rounded[&*key_text(key)], unwanted)?))
            };
            Val::obj(fields.iter().filter_map(keep).collect())
        }
        _ => exact.clone(),
    })
}
