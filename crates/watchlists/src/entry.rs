//! What the readers of other programs' settings share: loose JSON, and filters in our terms.

use model::rules::{Part, Rules};
use serde_json::Value;

pub const NO_EQUAL: &str = "Cyberscape has no such setting.";

pub trait Loose {
    /// A string, number or flag as text, unless it is blank.
    fn text(&self) -> Option<String>;
    /// A list's texts, or a string's lines.
    fn texts(&self) -> Vec<String>;
    fn number(&self) -> Option<f64>;
    /// Anything but null, false, zero and what is empty.
    fn is_set(&self) -> bool;
    fn elements(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
}

impl Loose for Value {
    fn text(&self) -> Option<String> {
        match self {
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            Value::Number(_) | Value::Bool(_) => Some(self.to_string()),
            _ => None,
        }
    }

    fn texts(&self) -> Vec<String> {
        match self {
            Value::String(lines) => {
                lines.lines().filter_map(|line| Value::from(line).text()).collect()
            }
            _ => self.elements().iter().filter_map(Loose::text).collect(),
        }
    }

    fn number(&self) -> Option<f64> {
        self.text()?.parse().ok()
    }

    fn is_set(&self) -> bool {
        match self {
            Value::Array(items) => items.iter().any(Loose::is_set),
            Value::Object(fields) => fields.values().any(Loose::is_set),
            _ => self.text().is_some() && *self != false && *self != 0,
        }
    }

    fn elements(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}

/// Widens what is compared by `part`. False if its language has no way to say "or".
pub fn include(rules: &mut Rules, part: Part) -> bool {
    let (field, or) = match part {
        Part::Selector(_) => (&mut rules.selector, Some(", ")),
        Part::Xpath(_) => (&mut rules.xpath, Some(" | ")),
        Part::JsonPath(_) => (&mut rules.json_path, None),
        Part::Jq(_) => (&mut rules.jq, None),
    };
    let new = part.expression();
    *field = match (&*field, or) {
        (None, _) => Some(new.into()),
        (Some(old), _) if old == new => return true,
        (Some(old), Some(or)) => Some(format!("{old}{or}{new}")),
        (Some(old), None) if matches!(part, Part::Jq(_)) => Some(format!("({old}), ({new})")),
        (Some(_), None) => return false,
    };
    true
}

/// An `extract` pattern for the whole of each line in which `regex` matches.
pub fn lines_matching(regex: &str, flags: &str) -> String {
    format!("/^(.*(?:{regex}).*)$/{flags}")
}
