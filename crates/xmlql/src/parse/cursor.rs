//! The words and symbols of a query. Each reader skips white space, and consumes only on success.

use crate::Error;
use crate::ast::{Term, Variable};
use crate::text::{is_name_part, is_name_start, is_number, unescape};

const DEEPEST: usize = 48;
const MOST_PATTERNS: usize = 200;
const QUOTES: [(&str, &[&str]); 5] =
    [("\"", &["\""]), ("''", &["''"]), ("‘’", &["’’", "‘’"]), ("‘‘", &["’’"]), ("“", &["”"])];

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    source: &'a str,
    offset: usize,
    depth: usize,
    patterns: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, offset: 0, depth: 0, patterns: 0 }
    }

    pub fn rest(&self) -> &'a str {
        self.source[self.offset..]
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
    }

    pub fn at(&self) -> usize {
        self.source.len() - self.rest().len()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.offset = self.at() + length;
        taken
    }

    pub fn error(&self, at: usize, reason: impl Into<String>) -> Error {
        Error::at(self.source, at, reason)
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.rest().split_whitespace().next() {
            Some(word) => format!("found `{}`", word.chars().take(24).collect::<String>()),
            None => "the query ends".into(),
        };
        self.error(self.at(), format!("expected {what}, but {found}"))
    }

    pub fn nested<T>(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth == DEEPEST {
            return Err(self.error(self.at(), format!("a query is nested at most {DEEPEST} deep")));
        }
        self.depth += 1;
        inner(self).inspect(|_| self.depth -= 1)
    }

    pub fn count_pattern(&mut self) -> Result<(), Error> {
        self.patterns += 1;
        let too_many =
            || self.error(self.at(), format!("a query has at most {MOST_PATTERNS} patterns"));
        (self.patterns <= MOST_PATTERNS).then_some(()).ok_or_else(too_many)
    }

    /// One or more, with a symbol or keyword between.
    pub fn separated<T>(
        &mut self,
        between: &str,
        mut one: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut all = vec![one(self)?];
        while if between.starts_with(char::is_alphabetic) {
            self.keyword(between)
        } else {
            self.symbol(between)
        } {
            all.push(one(self)?);
        }
        Ok(all)
    }

    pub fn symbol(&mut self, symbol: &str) -> bool {
        self.rest().starts_with(symbol) && !self.take(symbol.len()).is_empty()
    }

    pub fn require(&mut self, symbol: &str) -> Result<(), Error> {
        self.symbol(symbol).then_some(()).ok_or_else(|| self.expected(&format!("`{symbol}`")))
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.name().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if found {
            *self = ahead;
        }
        found
    }

    pub fn name(&mut self) -> Option<&'a str> {
        let rest = Some(self.rest()).filter(|rest| rest.starts_with(is_name_start))?;
        Some(self.take(rest.find(|c| !is_name_part(c)).unwrap_or(rest.len())))
    }

    pub fn variable(&mut self) -> Option<Variable> {
        let (rest, at) = (self.rest(), self.at());
        let name = rest.strip_prefix('\\').unwrap_or(rest).strip_prefix('$')?;
        let sign = rest.len() - name.len();
        let name = name.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        name.starts_with(|c: char| !c.is_numeric())
            .then(|| Variable { name: self.take(sign + name.len())[sign..].into(), at })
    }

    pub fn required_variable(&mut self) -> Result<Variable, Error> {
        self.variable().ok_or_else(|| self.expected("a variable such as `$name`"))
    }

    pub fn number(&mut self) -> Option<&'a str> {
        let rest = self.rest();
        let length = rest
            .find(|c: char| !c.is_ascii_digit() && !matches!(c, '-' | '.'))
            .unwrap_or(rest.len());
        is_number(&rest[..length]).then(|| self.take(length))
    }

    pub fn string(&mut self) -> Result<Option<String>, Error> {
        let Some((open, closers)) = QUOTES.iter().find(|(open, _)| self.rest().starts_with(open))
        else {
            return Ok(None);
        };
        let inside = &self.rest()[open.len()..];
        let end = closers.iter().filter_map(|close| Some((inside.find(close)?, close.len()))).min();
        let (length, close) =
            end.ok_or_else(|| self.error(self.at(), "this quote is never closed"))?;
        self.take(open.len() + length + close);
        Ok(Some(unescape(&inside[..length]).into()))
    }

    pub fn variable_or_string(&mut self) -> Result<Option<Term>, Error> {
        match self.variable() {
            Some(variable) => Ok(Some(Term::Variable(variable))),
            None => Ok(self.string()?.map(Term::Literal)),
        }
    }

    /// Unquoted text. In a template it also stops before the word that starts a nested block.
    pub fn text(&mut self, in_template: bool) -> Option<String> {
        let rest = self.rest();
        let mut text = &rest[..rest.find(['<', '$', '{', '}', '"']).unwrap_or(rest.len())];
        if rest[text.len()..].starts_with('$') {
            text = text.strip_suffix('\\').unwrap_or(text);
        }
        let starts_block = |(at, _): &(usize, _)| {
            !text[..*at].ends_with(is_name_part) && Cursor::new(&text[*at..]).keyword("where")
        };
        if let Some((at, _)) =
            text.match_indices(['w', 'W']).find(starts_block).filter(|_| in_template)
        {
            text = &text[..at];
        }
        (!text.is_empty()).then(|| unescape(self.take(text.len()).trim_end()).into())
    }

    /// `name` is `None` where only `</>` will do.
    pub fn end_tag(&mut self, name: Option<&str>) -> Result<(), Error> {
        let at = self.at();
        if !self.symbol("</") {
            return Err(self.expected("an end tag such as `</>`"));
        }
        match (self.name(), name) {
            (Some(found), Some(name)) if found != name => {
                Err(self.error(at, format!("the end tag `</{found}>` does not match `<{name}>`")))
            }
            (Some(found), None) => Err(self.error(
                at,
                format!(
                    "the end tag `</{found}>` does not match: a path or variable ends with `</>`"
                ),
            )),
            _ => self.require(">"),
        }
    }
}
