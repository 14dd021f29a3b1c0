//! XPath 1.0 over HTML and XML, with a few functions of later versions and a limit on its work.
//!
//! It forgives what trips people up: names match in any case, `table/tr` looks through the `tbody`
//! that parsers insert, and namespaces need no declaring.

mod evaluate;
mod functions;
mod nodes;
mod syntax;

use dom_query::Document;

use self::evaluate::{Evaluator, Value};
use crate::error::Fault;
use crate::select::Piece;

pub(crate) struct XPath(syntax::Expression);

impl XPath {
    pub fn new(source: &str) -> Result<Self, Fault> {
        Fault::check_size(source, 16)?;
        syntax::parse(source).map(Self)
    }

    pub fn select<'a>(&self, document: &'a Document) -> Result<Vec<Piece<'a>>, String> {
        let nodes = nodes::Nodes::of(document);
        let evaluator = Evaluator::new(&nodes);
        match evaluator.run(&self.0)? {
            Value::Nodes(found) => Ok(found.into_iter().map(|index| nodes.piece(index)).collect()),
            // `string(//missing)` is as much a miss as `//missing`.
            other => Ok(Some(evaluator.string(&other)?)
                .filter(|text| !text.is_empty())
                .map(Piece::Value)
                .into_iter()
                .collect()),
        }
    }
}
