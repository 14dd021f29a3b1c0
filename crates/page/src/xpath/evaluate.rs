//! Evaluates paths, predicates and operators (XPath 1.0 §2 and §3), counting the work done.

use std::cell::Cell;

use super::nodes::{Kind, Nodes};
use super::syntax::{Axis, Expression, Step, Test};

/// A step is a node visited, two values compared or sixteen bytes copied.
const BASE_STEPS: usize = 2_000_000;
const STEPS_PER_NODE: usize = 100;

pub(super) type Outcome<T> = Result<T, String>;

#[derive(Clone)]
pub(super) enum Value {
    /// In document order.
    Nodes(Vec<usize>),
    Text(String),
    Number(f64),
    Truth(bool),
}

impl Value {
    pub fn truth(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Truth(truth) => *truth,
        }
    }

    pub fn into_nodes(self) -> Outcome<Vec<usize>> {
        if let Self::Nodes(nodes) = self {
            Ok(nodes)
        } else {
            Err("a value is used where elements are needed".to_owned())
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Focus {
    pub node: usize,
    pub position: usize,
    pub size: usize,
}

pub(super) struct Evaluator<'n, 'a> {
    pub nodes: &'n Nodes<'a>,
    steps_left: Cell<usize>,
}

impl<'n, 'a> Evaluator<'n, 'a> {
    pub fn new(nodes: &'n Nodes<'a>) -> Self {
        Self { nodes, steps_left: Cell::new(BASE_STEPS + STEPS_PER_NODE * nodes.list.len()) }
    }

    pub fn run(&self, expression: &Expression) -> Outcome<Value> {
        self.value(expression, Focus { node: 0, position: 1, size: 1 })
    }

    pub fn spend(&self, steps: usize) -> Outcome<()> {
        self.steps_left.set(self.steps_left.get().checked_sub(steps).ok_or("it takes too long")?);
        Ok(())
    }

    pub fn text_of(&self, index: usize) -> Outcome<String> {
        let nodes = &self.nodes.list[index..self.nodes.list[index].end];
        let texts = nodes[1..].iter().filter(|node| node.kind == Kind::Text);
        let text: String = nodes[..1].iter().chain(texts).map(|node| &*node.value).collect();
        self.spend(nodes.len() + text.len() / 16)?;
        Ok(text)
    }

    pub fn string(&self, value: &Value) -> Outcome<String> {
        match value {
            Value::Nodes(nodes) => {
                nodes.first().map_or(Ok(String::new()), |&first| self.text_of(first))
            }
            Value::Text(text) => self.spend(text.len() / 16).map(|()| text.clone()),
            Value::Number(number) => Ok(number.to_string()),
            Value::Truth(truth) => Ok(truth.to_string()),
        }
    }

    pub fn number(&self, value: &Value) -> Outcome<f64> {
        Ok(match value {
            Value::Number(number) => *number,
            Value::Truth(truth) => f64::from(*truth),
            _ => self.string(value)?.trim().parse().unwrap_or(f64::NAN),
        })
    }

    pub fn value(&self, expression: &Expression, focus: Focus) -> Outcome<Value> {
        self.spend(1)?;
        Ok(match expression {
            Expression::Text(text) => Value::Text(text.clone()),
            Expression::Number(number) => Value::Number(*number),
            Expression::Root => Value::Nodes(vec![0]),
            Expression::Context => Value::Nodes(vec![focus.node]),
            Expression::Call(name, arguments) => self.call(name, arguments, focus)?,
            Expression::Binary(left, operator, right) => {
                self.binary(left, operator, right, focus)?
            }
            Expression::Filtered(inner, predicates) => {
                Value::Nodes(self.filter(self.value(inner, focus)?.into_nodes()?, predicates)?)
            }
            Expression::Path(start, steps) => {
                let start = self.value(start, focus)?.into_nodes()?;
                Value::Nodes(steps.iter().try_fold(start, |nodes, step| self.step(&nodes, step))?)
            }
        })
    }

    fn step(&self, from: &[usize], Step { axis, test, predicates }: &Step) -> Outcome<Vec<usize>> {
        let list = &self.nodes.list;
        let name = if let Test::Name(name) = test { name } else { "*" };
        let has_name = self.nodes.name_test(name);
        let principal = if *axis == Axis::Attribute { Kind::Attribute } else { Kind::Element };
        let passes = |index: &usize| match test {
            Test::Node => true,
            Test::Text => list[*index].kind == Kind::Text,
            Test::Comment => list[*index].kind == Kind::Comment,
            Test::Name(_) => list[*index].kind == principal && has_name(&list[*index].name),
        };
        // A step from `//` reaches the rows through their `tbody` anyway, and counts them there.
        let skips_tbody = *axis == Axis::Child
            && name == "tr"
            && from.iter().all(|&node| &*list[node].name != "tbody");
        let mut found = Vec::new();
        for &node in from {
            let mut reached: Vec<usize> = self.nodes.along(*axis, node).collect();
            if skips_tbody && &*list[node].name == "table" {
                let bodies =
                    reached.clone().into_iter().filter(|&child| &*list[child].name == "tbody");
                reached.extend(bodies.flat_map(|body| self.nodes.along(Axis::Child, body)));
            }
            self.spend(reached.len() + 1)?;
            reached.retain(passes);
            found.extend(self.filter(reached, predicates)?);
            if found.len() > 2 * list.len() {
                found = in_order(found);
            }
        }
        Ok(in_order(found))
    }

    fn filter(&self, mut nodes: Vec<usize>, predicates: &[Expression]) -> Outcome<Vec<usize>> {
        for predicate in predicates {
            let (size, mut kept) = (nodes.len(), Vec::new());
            for (position, node) in (1..).zip(nodes) {
                let holds = match self.value(predicate, Focus { node, position, size })? {
                    Value::Number(wanted) => wanted == position as f64,
                    other => other.truth(),
                };
                kept.extend(holds.then_some(node));
            }
            nodes = kept;
        }
        Ok(nodes)
    }

    fn binary(
        &self,
        left: &Expression,
        operator: &str,
        right: &Expression,
        focus: Focus,
    ) -> Outcome<Value> {
        let left = self.value(left, focus)?;
        let right = || self.value(right, focus);
        let arithmetic = |apply: fn(f64, f64) -> f64| {
            Ok(Value::Number(apply(self.number(&left)?, self.number(&right()?)?)))
        };
        match operator {
            "or" => Ok(Value::Truth(left.truth() || right()?.truth())),
            "and" => Ok(Value::Truth(left.truth() && right()?.truth())),
            "|" => {
                Ok(Value::Nodes(in_order([left.into_nodes()?, right()?.into_nodes()?].concat())))
            }
            "+" => arithmetic(|a, b| a + b),
            "-" => arithmetic(|a, b| a - b),
            "*" => arithmetic(|a, b| a * b),
            "div" => arithmetic(|a, b| a / b),
            "mod" => arithmetic(|a, b| a % b),
            _ => self.compare(&left, operator, &right()?).map(Value::Truth),
        }
    }

    /// A set of nodes compares true if any of its members does (§3.4).
    fn compare(&self, left: &Value, operator: &str, right: &Value) -> Outcome<bool> {
        let members = |value: &Value, other: &Value| match (value, other) {
            (Value::Nodes(_), Value::Truth(_)) => Ok(vec![Value::Truth(value.truth())]),
            (Value::Nodes(nodes), _) => {
                nodes.iter().map(|&node| self.text_of(node).map(Value::Text)).collect()
            }
            _ => Ok(vec![value.clone()]),
        };
        let rights = members(right, left)?;
        for a in &members(left, right)? {
            self.spend(rights.len())?;
            for b in &rights {
                let holds = match (operator, a, b) {
                    ("=" | "!=", Value::Truth(_), _) | ("=" | "!=", _, Value::Truth(_)) => {
                        (a.truth() == b.truth()) == (operator == "=")
                    }
                    ("=" | "!=", Value::Text(a), Value::Text(b)) => (a == b) == (operator == "="),
                    ("=" | "!=", ..) => (self.number(a)? == self.number(b)?) == (operator == "="),
                    ("<", ..) => self.number(a)? < self.number(b)?,
                    ("<=", ..) => self.number(a)? <= self.number(b)?,
                    (">", ..) => self.number(a)? > self.number(b)?,
                    _ => self.number(a)? >= self.number(b)?,
                };
                if holds {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

fn in_order(mut nodes: Vec<usize>) -> Vec<usize> {
    nodes.sort();
    nodes.dedup();
    nodes
}
