//! The `CONSTRUCT` half.

use super::cursor::Cursor;
use crate::Error;
use crate::ast::{Item, Template, Term, Variable};

impl Cursor<'_> {
    /// Up to an end tag, a closing brace or the end of the query.
    pub(super) fn items(&mut self) -> Result<Vec<Item>, Error> {
        let mut items = Vec::new();
        while !self.rest().is_empty()
            && !self.rest().starts_with("</")
            && !self.rest().starts_with('}')
        {
            items.push(if self.rest().starts_with('<') {
                Item::Element(self.nested(Self::template)?)
            } else if self.symbol("{") {
                Item::Block(self.block().and_then(|block| self.require("}").map(|()| block))?)
            } else if self.clone().keyword("where") {
                Item::Block(self.block()?)
            } else {
                let term =
                    self.variable_or_string()?.or_else(|| self.text(true).map(Term::Literal));
                Item::Term(term.ok_or_else(|| {
                    self.expected("a variable's name after `$`, or quotes around it")
                })?)
            });
        }
        Ok(items)
    }

    pub(super) fn template(&mut self) -> Result<Template, Error> {
        self.require("<")?;
        let plain = self.name();
        let name = match plain {
            Some(name) => Term::Literal(name.into()),
            None => Term::Variable(
                self.variable().ok_or_else(|| self.expected("an element's name or a variable"))?,
            ),
        };
        let mut template =
            Template { name, attributes: Vec::new(), identity: None, items: Vec::new() };
        while let (at, Some(name)) = (self.at(), self.name()) {
            let mut ahead = self.clone();
            let function = (name.eq_ignore_ascii_case("id") && ahead.symbol("="))
                .then(|| ahead.name())
                .flatten();
            let is_repeat = match function {
                Some(function) => {
                    *self = ahead;
                    template.identity.replace((function.into(), self.arguments()?)).is_some()
                }
                None => {
                    template.attributes.push((name.into(), self.attribute_value()?));
                    template.attributes.iter().filter(|(other, _)| other == name).count() > 1
                }
            };
            if is_repeat {
                return Err(self.error(at, format!("`{name}` is given twice")));
            }
        }
        if !self.symbol("/>") {
            self.require(">")?;
            template.items = self.items()?;
            self.end_tag(plain)?;
        }
        Ok(template)
    }

    fn arguments(&mut self) -> Result<Vec<Variable>, Error> {
        self.require("(")?;
        let arguments = if self.rest().starts_with(')') {
            Vec::new()
        } else {
            self.separated(",", Self::required_variable)?
        };
        self.require(")").map(|()| arguments)
    }
}
