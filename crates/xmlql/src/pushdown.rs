//! What a query demands of a table's rows, so that a database can pass over the others.

use crate::Query;
use crate::ast::{Aspect, Comparison, Path, Pattern, Source, Term, Test, outermost_blocks};
use crate::text::normalise;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field {
    Attribute(String),
    Child(String),
}

/// A record matters only if it has a `field` that compares so with one of `values`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint {
    pub field: Field,
    pub comparison: Comparison,
    pub values: Vec<String>,
}

impl Query {
    /// For a document that is a `root` of `record` elements. Leaving out the records that fail any of
    /// these changes no answer. There are none unless a single pattern reads it, record by record.
    pub fn constraints(&self, document: &str, root: &str, record: &str) -> Vec<Constraint> {
        let blocks = outermost_blocks(&self.root.items);
        let uses = blocks
            .iter()
            .flat_map(|block| block.documents())
            .filter(|name| *name == document)
            .count();
        let found = blocks.iter().find_map(|block| {
            let found = block.matches.iter().find(
                |found| matches!(&found.source, Source::Document(name) if name == document),
            )?;
            Some((&block.tests, record_pattern(&found.pattern, root, record)?))
        });
        let Some((tests, pattern)) = found.filter(|_| uses == 1 && root != record) else {
            return Vec::new();
        };

        let attributes = pattern.before.iter().filter_map(|(aspect, term)| match aspect {
            Aspect::Attribute(name) => Some((Field::Attribute(name.clone()), term)),
            _ => None,
        });
        let children =
            pattern.children.iter().filter_map(|child| match (&child.path, child.after.first()) {
                (Path::Name(name), Some((Aspect::Content, term))) => {
                    Some((Field::Child(name.clone()), term))
                }
                _ => None,
            });
        let constraints = attributes.chain(children).flat_map(|(field, term)| {
            let demands = match term {
                Term::Literal(value) => vec![(Comparison::Equal, vec![normalise(value).into()])],
                Term::Variable(variable) => {
                    tests.iter().filter_map(|test| demand(test, &variable.name)).collect()
                }
            };
            demands.into_iter().map(move |(comparison, values)| Constraint {
                field: field.clone(),
                comparison,
                values,
            })
        });
        constraints.collect()
    }
}

fn record_pattern<'a>(pattern: &'a Pattern, root: &str, record: &str) -> Option<&'a Pattern> {
    let is = |path: &Path, wanted: &str| matches!(path, Path::Name(name) if name == wanted);
    match (&pattern.path, &pattern.children[..]) {
        (path, _) if is(path, record) => Some(pattern),
        (Path::Sequence(steps), _) => {
            matches!(&steps[..], [first, last] if is(first, root) && is(last, record))
                .then_some(pattern)
        }
        (path, [only]) if is(path, root) && is(&only.path, record) && pattern.after.is_empty() => {
            Some(only)
        }
        _ => None,
    }
}

fn demand(test: &Test, name: &str) -> Option<(Comparison, Vec<String>)> {
    use Comparison::{Contains, Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
    match test {
        Test::Compare(Term::Variable(variable), comparison, Term::Literal(value))
            if variable.name == name =>
        {
            Some((*comparison, vec![normalise(value).into()]))
        }
        Test::Compare(Term::Literal(value), comparison, Term::Variable(variable))
            if variable.name == name =>
        {
            let mirrored = match comparison {
                Less => Greater,
                LessOrEqual => GreaterOrEqual,
                Greater => Less,
                GreaterOrEqual => LessOrEqual,
                Contains => return None,
                symmetric => *symmetric,
            };
            Some((mirrored, vec![normalise(value).into()]))
        }
        Test::Any(tests) => {
            let each = tests
                .iter()
                .map(|test| demand(test, name).filter(|(comparison, _)| *comparison == Equal));
            Some((
                Equal,
                each.collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .flat_map(|(_, values)| values)
                    .collect(),
            ))
        }
        _ => None,
    }
}
