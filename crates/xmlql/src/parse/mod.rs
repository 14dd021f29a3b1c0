//! From a query's text to its tree, by recursive descent. The loose form is accepted too.

mod conditions;
mod cursor;
mod scope;
mod templates;

use cursor::Cursor;

use crate::ast::{Block, Item, Template, Term};
use crate::{Error, Query};

const LONGEST_BYTES: usize = 64 * 1024;

impl Query {
    pub fn parse(source: &str) -> Result<Self, Error> {
        if source.len() > LONGEST_BYTES {
            return Err(Error::at(source, LONGEST_BYTES, "a query is at most 64 KiB long"));
        }
        let mut cursor = Cursor::new(source);
        let root = if cursor.keyword("construct") {
            cursor.template()?
        } else {
            let items = vec![Item::Block(cursor.block()?)];
            Template {
                name: Term::Literal("results".into()),
                attributes: Vec::new(),
                identity: None,
                items,
            }
        };
        if !cursor.rest().is_empty() {
            return Err(cursor.expected("the end of the query"));
        }
        let unbound = |(at, reason)| Error::at(source, at, reason);
        scope::check_template(&root, &mut Vec::new()).map_err(unbound)?;
        Ok(Self { source: source.into(), root })
    }
}

impl Cursor<'_> {
    fn block(&mut self) -> Result<Block, Error> {
        self.nested(|cursor| {
            let mut block = Block {
                at: cursor.at(),
                matches: Vec::new(),
                tests: Vec::new(),
                order: Vec::new(),
                items: Vec::new(),
            };
            cursor.keyword("where");
            cursor.condition(&mut block)?;
            while !cursor.keyword("construct") {
                if ["order-by", "order_by", "ordered-by", "ordered_by"]
                    .iter()
                    .any(|word| cursor.keyword(word))
                {
                    block.order = cursor.separated(",", |cursor| {
                        Ok((cursor.required_variable()?, cursor.keyword("descending")))
                    })?;
                    if !cursor.keyword("construct") {
                        return Err(cursor.expected("CONSTRUCT"));
                    }
                    break;
                }
                if !cursor.symbol(",") && !cursor.starts_condition() {
                    return Err(cursor.expected("another condition, ORDER-BY or CONSTRUCT"));
                }
                cursor.condition(&mut block)?;
            }
            block.items = cursor.items()?;
            if block.items.is_empty() {
                return Err(cursor.expected("something to construct"));
            }
            Ok(block)
        })
    }
}
