//! The `WHERE` half: patterns, paths and tests.

use super::cursor::Cursor;
use crate::Error;
use crate::ast::{Aspect, Block, Comparison, Match, Path, Pattern, Source, Term, Test};

/// The evaluator keeps a path's states in the bits of a `u64`.
const MOST_STEPS: usize = 64;

const COMPARISONS: [(&str, Comparison); 6] = [
    ("!=", Comparison::NotEqual),
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("=", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

fn one_or<T>(mut all: Vec<T>, many: fn(Vec<T>) -> T) -> T {
    if all.len() == 1 { all.remove(0) } else { many(all) }
}

fn add_test(tests: &mut Vec<Test>, test: Test) {
    match test {
        Test::All(all) => all.into_iter().for_each(|test| add_test(tests, test)),
        test => tests.push(test),
    }
}

impl Cursor<'_> {
    pub(super) fn starts_condition(&self) -> bool {
        self.rest().starts_with(['<', '('])
            || self.clone().keyword("not")
            || self.clone().operand().is_ok()
    }

    pub(super) fn condition(&mut self, block: &mut Block) -> Result<(), Error> {
        let mut ahead = self.clone();
        if self.rest().starts_with('<') {
            let patterns = self.patterns()?;
            if !self.keyword("in") {
                return Err(self.expected("IN and a document"));
            }
            let source = match self.variable_or_string()? {
                Some(Term::Literal(name)) => Source::Document(name),
                Some(Term::Variable(variable)) => Source::Variable(variable),
                None => return Err(self.expected("a document's name in quotes, or a variable")),
            };
            block.matches.extend(
                patterns.into_iter().map(|pattern| Match { pattern, source: source.clone() }),
            );
        } else if let Some(variable) = ahead.variable().filter(|_| ahead.keyword("in")) {
            *self = ahead;
            self.require("{")?;
            let is_word = |word| {
                Test::Compare(
                    Term::Variable(variable.clone()),
                    Comparison::Equal,
                    Term::Literal(word),
                )
            };
            block.tests.push(Test::Any(self.separated(",", |cursor| cursor.word().map(is_word))?));
            self.require("}")?;
        } else if self.starts_condition() {
            add_test(&mut block.tests, self.test()?);
        } else {
            return Err(self.expected("a pattern such as `<name> $n </>`, or a test"));
        }
        Ok(())
    }

    fn word(&mut self) -> Result<String, Error> {
        match self.name().or_else(|| self.number()) {
            Some(word) => Ok(word.into()),
            None => self.string()?.ok_or_else(|| self.expected("a name, a number or a string")),
        }
    }

    fn patterns(&mut self) -> Result<Vec<Pattern>, Error> {
        let mut patterns = Vec::new();
        while self.rest().starts_with('<') && !self.rest().starts_with("</") {
            patterns.push(self.nested(Self::pattern)?);
        }
        Ok(patterns)
    }

    fn pattern(&mut self) -> Result<Pattern, Error> {
        self.count_pattern()?;
        self.require("<")?;
        let mut pattern = Pattern {
            path: Path::Any,
            before: Vec::new(),
            children: Vec::new(),
            after: Vec::new(),
        };
        match self.variable() {
            Some(variable) => pattern.before.push((Aspect::Name, Term::Variable(variable))),
            None => pattern.path = self.path(&mut 0)?,
        }
        while let Some(name) = self.name() {
            pattern.before.push((Aspect::Attribute(name.into()), self.attribute_value()?));
        }
        if !self.symbol("/>") {
            self.require(">")?;
            self.body(&mut pattern)?;
        }
        while let Some(aspect) = self.capture() {
            pattern.after.push((aspect, Term::Variable(self.required_variable()?)));
        }
        Ok(pattern)
    }

    fn capture(&mut self) -> Option<Aspect> {
        self.keyword("element_as")
            .then_some(Aspect::Element)
            .or_else(|| self.keyword("content_as").then_some(Aspect::Content))
    }

    pub(super) fn attribute_value(&mut self) -> Result<Term, Error> {
        self.require("=")?;
        self.variable_or_string()?.ok_or_else(|| self.expected("a value in quotes, or a variable"))
    }

    fn body(&mut self, pattern: &mut Pattern) -> Result<(), Error> {
        let name = if let Path::Name(name) = &pattern.path { Some(&**name) } else { None };
        let Some(term) = self.variable_or_string()?.or_else(|| self.text(false).map(Term::Literal))
        else {
            pattern.children = self.patterns()?;
            return self.end_tag(name);
        };
        // The loose form: `<news> $B <news> in`.
        let mut loose = self.clone();
        let lacks_slash = term.variable().is_some()
            && loose.symbol("<")
            && name.is_some_and(|name| loose.name() == Some(name))
            && loose.symbol(">")
            && loose.clone().keyword("in");
        pattern.after.push((Aspect::Content, term));
        if lacks_slash {
            *self = loose;
            return Ok(());
        }
        self.end_tag(name)
    }

    fn path(&mut self, steps: &mut usize) -> Result<Path, Error> {
        let sequence = |cursor: &mut Self| {
            Ok(one_or(cursor.separated(".", |cursor| cursor.repeat(steps))?, Path::Sequence))
        };
        Ok(one_or(self.separated("|", sequence)?, Path::Choice))
    }

    fn repeat(&mut self, steps: &mut usize) -> Result<Path, Error> {
        let path = if self.symbol("(") {
            self.nested(|cursor| {
                cursor.path(steps).and_then(|path| cursor.require(")").map(|()| path))
            })?
        } else {
            *steps += 1;
            match self.name() {
                _ if *steps > MOST_STEPS => {
                    return Err(
                        self.error(self.at(), format!("a path has at most {MOST_STEPS} steps"))
                    );
                }
                Some(name) => Path::Name(name.into()),
                None if self.clone().variable().is_none()
                    && (self.symbol("$") || self.symbol("\\$")) =>
                {
                    Path::Any
                }
                None => return Err(self.expected("an element's name, `$` or `(`")),
            }
        };
        let (mut optional, mut many) = (false, false);
        while let Some(sign) = ["*", "+", "?"].into_iter().find(|sign| self.symbol(sign)) {
            (optional, many) = (optional || sign != "+", many || sign != "?");
        }
        Ok(if optional || many {
            Path::Repeat { path: Box::new(path), optional, many }
        } else {
            path
        })
    }

    fn test(&mut self) -> Result<Test, Error> {
        Ok(one_or(
            self.separated("or", |cursor| {
                Ok(one_or(cursor.separated("and", Self::single)?, Test::All))
            })?,
            Test::Any,
        ))
    }

    fn single(&mut self) -> Result<Test, Error> {
        if self.keyword("not") {
            return Ok(Test::Not(Box::new(self.nested(Self::single)?)));
        }
        if self.symbol("(") {
            return self.nested(|cursor| {
                cursor.test().and_then(|test| cursor.require(")").map(|()| test))
            });
        }
        let left = self.operand()?;
        let by_symbol = COMPARISONS
            .into_iter()
            .find(|(symbol, _)| self.symbol(symbol))
            .map(|(_, comparison)| comparison);
        let comparison =
            by_symbol.or_else(|| self.keyword("contains").then_some(Comparison::Contains));
        Ok(Test::Compare(
            left,
            comparison.ok_or_else(|| self.expected("a comparison such as `=`, `<` or CONTAINS"))?,
            self.operand()?,
        ))
    }

    fn operand(&mut self) -> Result<Term, Error> {
        match self.number() {
            Some(number) => Ok(Term::Literal(number.into())),
            None => self
                .variable_or_string()?
                .ok_or_else(|| self.expected("a variable, a string or a number")),
        }
    }
}
