//! The functions of XPath 1.0 (§4) but `lang`, and the string functions of 2.0 that people reach for.

use std::ops::RangeInclusive;

use super::evaluate::{Evaluator, Focus, Outcome, Value};
use super::nodes::Kind;
use super::syntax::{Axis, Expression};
use crate::xml::local_name;

/// Compiling a pattern costs about as much as visiting this many nodes.
const STEPS_PER_PATTERN: usize = 200;

/// How many arguments a function takes, if it exists.
pub(super) fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name {
        "last" | "position" | "true" | "false" => 0..=0,
        "name" | "local-name" | "namespace-uri" | "string" | "string-length"
        | "normalize-space" | "number" => 0..=1,
        "count" | "id" | "boolean" | "not" | "sum" | "floor" | "ceiling" | "round"
        | "lower-case" | "upper-case" => 1..=1,
        "string-join" => 1..=2,
        "contains" | "starts-with" | "ends-with" | "substring-before" | "substring-after" => 2..=2,
        "substring" | "matches" | "test" => 2..=3,
        "translate" => 3..=3,
        "concat" => 2..=usize::MAX,
        _ => return None,
    })
}

impl Evaluator<'_, '_> {
    pub(super) fn call(
        &self,
        name: &str,
        arguments: &[Expression],
        focus: Focus,
    ) -> Outcome<Value> {
        let mut values = arguments
            .iter()
            .map(|argument| self.value(argument, focus))
            .collect::<Outcome<Vec<_>>>()?;
        if values.is_empty() {
            values.push(Value::Nodes(vec![focus.node]));
        }
        let text = |at: usize| values.get(at).map_or(Ok(String::new()), |value| self.string(value));
        let number =
            |at: usize| values.get(at).map_or(Ok(f64::INFINITY), |value| self.number(value));
        let nodes = || values[0].clone().into_nodes();
        let texts =
            || nodes()?.into_iter().map(|node| self.text_of(node)).collect::<Outcome<Vec<_>>>();
        let first = || nodes().map(|nodes| nodes.first().map(|&node| &self.nodes.list[node]));
        let round = |number: f64| (number + 0.5).floor();
        Ok(match name {
            "last" => Value::Number(focus.size as f64),
            "position" => Value::Number(focus.position as f64),
            "count" => Value::Number(nodes()?.len() as f64),
            "number" => Value::Number(number(0)?),
            "floor" => Value::Number(number(0)?.floor()),
            "ceiling" => Value::Number(number(0)?.ceil()),
            "round" => Value::Number(round(number(0)?)),
            "sum" => Value::Number(
                texts()?
                    .into_iter()
                    .map(|text| self.number(&Value::Text(text)))
                    .sum::<Outcome<_>>()?,
            ),
            "string-length" => Value::Number(text(0)?.chars().count() as f64),
            "true" | "false" => Value::Truth(name == "true"),
            "boolean" => Value::Truth(values[0].truth()),
            "not" => Value::Truth(!values[0].truth()),
            "contains" => Value::Truth(text(0)?.contains(&text(1)?)),
            "starts-with" => Value::Truth(text(0)?.starts_with(&text(1)?)),
            "ends-with" => Value::Truth(text(0)?.ends_with(&text(1)?)),
            "matches" | "test" => Value::Truth(self.matches(&text(0)?, &text(1)?, &text(2)?)?),
            "id" => Value::Nodes(self.with_ids(&text(0)?)?),
            _ => Value::Text(match name {
                "name" => first()?.map_or("", |node| &node.name).to_owned(),
                "local-name" => first()?.map_or("", |node| local_name(&node.name)).to_owned(),
                "namespace-uri" => {
                    let element = first()?.filter(|node| node.kind == Kind::Element);
                    element
                        .and_then(|node| node.source.qual_name_ref())
                        .map(|name| name.ns.to_string())
                        .unwrap_or_default()
                }
                "concat" => (0..values.len()).map(text).collect::<Outcome<_>>()?,
                "string-join" => {
                    let (texts, separator) = (texts()?, text(1)?);
                    self.spend(texts.len() * separator.len())?;
                    texts.join(&separator)
                }
                "normalize-space" => {
                    text(0)?.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
                }
                "lower-case" => text(0)?.to_lowercase(),
                "upper-case" => text(0)?.to_uppercase(),
                "substring-before" => {
                    text(0)?.split_once(&text(1)?).map_or("", |parts| parts.0).to_owned()
                }
                "substring-after" => {
                    text(0)?.split_once(&text(1)?).map_or("", |parts| parts.1).to_owned()
                }
                "substring" => {
                    let wanted = round(number(1)?)..round(number(1)?) + round(number(2)?);
                    text(0)?
                        .chars()
                        .zip(1..)
                        .filter(|(_, at)| wanted.contains(&f64::from(*at)))
                        .map(|pair| pair.0)
                        .collect()
                }
                "translate" => {
                    let (subject, from, to) = (text(0)?, text(1)?, text(2)?);
                    self.spend(subject.len().saturating_mul(from.len()) / 16)?;
                    let translate = |c| {
                        from.chars().position(|f| f == c).map_or(Some(c), |at| to.chars().nth(at))
                    };
                    subject.chars().filter_map(translate).collect()
                }
                _ => text(0)?,
            }),
        })
    }

    fn matches(&self, text: &str, pattern: &str, flags: &str) -> Outcome<bool> {
        self.spend(STEPS_PER_PATTERN)?;
        let regex = regex::RegexBuilder::new(pattern)
            .case_insensitive(flags.contains('i'))
            .size_limit(1 << 20)
            .build();
        Ok(regex.map_err(|_| format!("`{pattern}` is not a valid pattern"))?.is_match(text))
    }

    fn with_ids(&self, ids: &str) -> Outcome<Vec<usize>> {
        let list = &self.nodes.list;
        self.spend(list.len())?;
        let is_wanted = |&index: &usize| {
            let node = &list[index];
            node.kind == Kind::Attribute
                && &*node.name == "id"
                && ids.split_whitespace().any(|id| id == &*node.value)
        };
        Ok((0..list.len())
            .filter(is_wanted)
            .flat_map(|id| self.nodes.along(Axis::Parent, id))
            .collect())
    }
}
