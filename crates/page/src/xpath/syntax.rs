//! The grammar of XPath 1.0 (§3), parsed by recursive descent.

use super::functions::arity;
use crate::error::Fault;

const MAX_OPERATORS: usize = 100;

pub(super) enum Expression {
    Text(String),
    Number(f64),
    Call(String, Vec<Expression>),
    Binary(Box<Expression>, &'static str, Box<Expression>),
    Root,
    Context,
    Filtered(Box<Expression>, Vec<Expression>),
    Path(Box<Expression>, Vec<Step>),
}

pub(super) struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expression>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Child,
    Descendant,
    DescendantOrSelf,
    Parent,
    Ancestor,
    AncestorOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
    Attribute,
    Itself,
}

pub(super) enum Test {
    Node,
    Text,
    Comment,
    /// In lower case. Either side of a colon, or the whole, may be `*`.
    Name(String),
}

/// From the loosest binding to the tightest. `-x` is parsed between the last two.
const OPERATORS: [&[&str]; 7] = [
    &["or"],
    &["and"],
    &["=", "!="],
    &["<=", ">=", "<", ">"],
    &["+", "-"],
    &["*", "div", "mod"],
    &["|"],
];

pub(super) fn parse(source: &str) -> Result<Expression, Fault> {
    let mut parser = Parser { source, rest: source.trim_start(), operators: 0 };
    let expression = parser.binary(0)?;
    if parser.rest.is_empty() {
        Ok(expression)
    } else {
        Err(parser.fault("expected the end of the XPath"))
    }
}

struct Parser<'a> {
    source: &'a str,
    rest: &'a str,
    operators: usize,
}

impl<'a> Parser<'a> {
    fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.source, self.source.len() - self.rest.len(), message)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = if token.starts_with(char::is_alphabetic) {
            self.name() == token
        } else {
            self.rest.starts_with(token)
        };
        is_next && !self.take(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Result<(), Fault> {
        if self.eat(token) { Ok(()) } else { Err(self.fault(format!("expected `{token}`"))) }
    }

    /// The name that comes next, if any, without taking it.
    fn name(&self) -> &'a str {
        let name = regex!(r"^(?:[\p{L}_][\w.-]*|\*)(?::(?:[\p{L}_][\w.-]*|\*))?");
        name.find(self.rest).map_or("", |name| name.as_str())
    }

    fn after_name(&self) -> &'a str {
        self.rest[self.name().len()..].trim_start()
    }

    fn count_operator(&mut self) -> Result<(), Fault> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            Err(self.fault("this XPath has too many operators"))
        } else {
            Ok(())
        }
    }

    fn binary(&mut self, level: usize) -> Result<Expression, Fault> {
        let Some(operators) = OPERATORS.get(level) else { return self.path() };
        if level == OPERATORS.len() - 1 && self.eat("-") {
            self.count_operator()?;
            return Ok(Expression::Binary(
                Expression::Number(0.0).into(),
                "-",
                self.binary(level)?.into(),
            ));
        }
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            self.count_operator()?;
            left = Expression::Binary(left.into(), operator, self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn path(&mut self) -> Result<Expression, Fault> {
        let mut steps = Vec::new();
        let start = if self.rest.starts_with('/') {
            if self.rest == "/" {
                self.take(1);
            }
            Expression::Root
        } else if let Some(primary) = self.primary()? {
            let predicates = self.predicates()?;
            if predicates.is_empty() {
                primary
            } else {
                Expression::Filtered(primary.into(), predicates)
            }
        } else {
            steps.push(self.step()?);
            Expression::Context
        };
        loop {
            if self.eat("//") {
                steps.push(Step {
                    axis: Axis::DescendantOrSelf,
                    test: Test::Node,
                    predicates: Vec::new(),
                });
            } else if !self.eat("/") {
                break;
            }
            steps.push(self.step()?);
        }
        Ok(if steps.is_empty() { start } else { Expression::Path(start.into(), steps) })
    }

    fn primary(&mut self) -> Result<Option<Expression>, Fault> {
        if let Some(quote) = self.rest.chars().next().filter(|first| matches!(first, '"' | '\'')) {
            let length = self.rest[1..]
                .find(quote)
                .ok_or_else(|| self.fault("this quote is never closed"))?;
            return Ok(Some(Expression::Text(self.take(length + 2)[1..=length].to_owned())));
        }
        if let Some(number) = regex!(r"^(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)").find(self.rest) {
            return Ok(self.take(number.len()).parse().ok().map(Expression::Number));
        }
        let name = self.name();
        if !self.after_name().starts_with('(') || matches!(name, "text" | "node" | "comment") {
            return Ok(None);
        }
        let function = crate::xml::local_name(name);
        let arity = if name.is_empty() { Some(1..=1) } else { arity(function) };
        let arity = arity.ok_or_else(|| self.fault(format!("there is no function `{name}`")))?;
        let wrong_count =
            self.fault(format!("the wrong number of arguments is given to `{name}(`"));
        self.take(name.len());
        self.expect("(")?;
        self.count_operator()?;
        let mut arguments = Vec::new();
        while !self.rest.starts_with(')') && (arguments.is_empty() || self.eat(",")) {
            arguments.push(self.binary(0)?);
        }
        self.expect(")")?;
        if !arity.contains(&arguments.len()) {
            return Err(wrong_count);
        }
        Ok(if name.is_empty() {
            arguments.pop()
        } else {
            Some(Expression::Call(function.to_owned(), arguments))
        })
    }

    fn predicates(&mut self) -> Result<Vec<Expression>, Fault> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            self.count_operator()?;
            predicates.push(self.binary(0)?);
            self.expect("]")?;
        }
        Ok(predicates)
    }

    fn step(&mut self) -> Result<Step, Fault> {
        let (axis, test) = if self.eat("..") {
            (Axis::Parent, Test::Node)
        } else if self.eat(".") {
            (Axis::Itself, Test::Node)
        } else {
            (self.axis()?, self.test()?)
        };
        Ok(Step { axis, test, predicates: self.predicates()? })
    }

    fn axis(&mut self) -> Result<Axis, Fault> {
        if self.eat("@") {
            return Ok(Axis::Attribute);
        }
        if !self.after_name().starts_with("::") {
            return Ok(Axis::Child);
        }
        let axis = match self.name() {
            "child" => Axis::Child,
            "descendant" => Axis::Descendant,
            "descendant-or-self" => Axis::DescendantOrSelf,
            "parent" => Axis::Parent,
            "ancestor" => Axis::Ancestor,
            "ancestor-or-self" => Axis::AncestorOrSelf,
            "following-sibling" => Axis::FollowingSibling,
            "preceding-sibling" => Axis::PrecedingSibling,
            "following" => Axis::Following,
            "preceding" => Axis::Preceding,
            "attribute" => Axis::Attribute,
            "self" => Axis::Itself,
            other => return Err(self.fault(format!("there is no axis `{other}`"))),
        };
        self.take(self.name().len());
        self.expect("::")?;
        Ok(axis)
    }

    fn test(&mut self) -> Result<Test, Fault> {
        let name = self.take(self.name().len());
        let test = match name {
            "" => return Err(self.fault("expected the name of an element or attribute")),
            "text" if self.eat("(") => Test::Text,
            "node" if self.eat("(") => Test::Node,
            "comment" if self.eat("(") => Test::Comment,
            _ => return Ok(Test::Name(name.to_ascii_lowercase())),
        };
        self.expect(")")?;
        Ok(test)
    }
}
