//! The parts of a page that the user includes and excludes, in the four languages.

use std::collections::HashSet;

use dom_query::{Document, Matcher, NodeRef};
use jaq_json::Val;
use model::rules::{Part, Rules};

use crate::error::Fault;
use crate::filter::compile_list;
use crate::json::{Jq, JsonPath};
use crate::xpath::XPath;
use crate::{RuleError, Unreadable};

/// One thing that a selector or XPath found.
pub(crate) enum Piece<'a> {
    Node(NodeRef<'a>),
    Attribute { owner: NodeRef<'a>, name: String, value: String },
    Value(String),
}

impl Piece<'_> {
    pub fn text(&self) -> String {
        match self {
            Self::Node(node) => node.text().to_string(),
            Self::Attribute { value, .. } | Self::Value(value) => value.clone(),
        }
    }
}

enum Compiled {
    Css(Matcher),
    XPath(XPath),
    JsonPath(JsonPath),
    Jq(Jq),
}

struct Query {
    source: String,
    compiled: Compiled,
}

impl Query {
    fn new(part: &Part, excludes: bool) -> Result<Self, Fault> {
        let source = part.expression().trim();
        let compiled = match part {
            Part::Selector(_) => Compiled::Css(css(source)?),
            Part::Xpath(_) => Compiled::XPath(XPath::new(source)?),
            Part::JsonPath(_) => Compiled::JsonPath(JsonPath::new(source)?),
            Part::Jq(_) if excludes => Compiled::Jq(Jq::deleting(source)?),
            Part::Jq(_) => Compiled::Jq(Jq::new(source)?),
        };
        Ok(Self { source: source.to_owned(), compiled })
    }

    fn is_for_json(&self) -> bool {
        matches!(self.compiled, Compiled::JsonPath(_) | Compiled::Jq(_))
    }

    fn language(&self) -> &'static str {
        match self.compiled {
            Compiled::Css(_) => "selector",
            Compiled::XPath(_) => "XPath",
            Compiled::JsonPath(_) => "JSONPath",
            Compiled::Jq(_) => "jq filter",
        }
    }

    fn no_match(&self) -> Unreadable {
        Unreadable::NoMatch { language: self.language(), expression: self.source.clone() }
    }

    fn failed(&self, reason: String) -> Unreadable {
        Unreadable::Failed { language: self.language(), expression: self.source.clone(), reason }
    }

    fn in_tree<'a>(&self, document: &'a Document) -> Result<Vec<Piece<'a>>, Unreadable> {
        match &self.compiled {
            Compiled::Css(matcher) => Ok(document
                .select_matcher(matcher)
                .nodes()
                .iter()
                .copied()
                .map(Piece::Node)
                .collect()),
            Compiled::XPath(path) => path.select(document).map_err(|reason| self.failed(reason)),
            _ => Ok(Vec::new()),
        }
    }

    fn in_json(&self, values: Vec<Val>, excludes: bool) -> Result<Vec<Val>, Unreadable> {
        match &self.compiled {
            Compiled::JsonPath(path) if excludes => {
                Ok(values.iter().map(|value| path.remove(value)).collect())
            }
            Compiled::JsonPath(path) => {
                Ok(values.iter().flat_map(|value| path.select(value)).collect())
            }
            Compiled::Jq(filter) => filter.run(&values).map_err(|reason| self.failed(reason)),
            _ => Ok(values),
        }
    }
}

/// The CSS library does not say where it stopped, so find the longest start that it accepts.
fn css(source: &str) -> Result<Matcher, Fault> {
    Fault::check_size(source, 8)?;
    Matcher::new(source).map_err(|_| {
        let mut ends = source.char_indices().map(|(at, _)| at).rev();
        let valid = ends.find(|&end| Matcher::new(&source[..end]).is_ok()).unwrap_or(0);
        let rest: String = source[valid..].chars().take(20).collect();
        Fault::at(source, valid, format!("`{}` is not valid in a CSS selector here", rest.trim()))
    })
}

pub(crate) struct Selection {
    include: Vec<Query>,
    exclude: Vec<Query>,
}

impl Selection {
    pub fn new(rules: &Rules) -> Result<Self, RuleError> {
        let parts = [
            ("selector", rules.selector.clone().map(Part::Selector)),
            ("xpath", rules.xpath.clone().map(Part::Xpath)),
            ("json_path", rules.json_path.clone().map(Part::JsonPath)),
            ("jq", rules.jq.clone().map(Part::Jq)),
        ];
        let mut include = Vec::new();
        for (field, part) in parts {
            if let Some(part) = part.filter(|part| !part.expression().trim().is_empty()) {
                include.push(Query::new(&part, false).map_err(|fault| fault.within(field, None))?);
            }
        }
        let exclude = compile_list("exclude", &rules.exclude, Part::expression, |part| {
            Query::new(part, true)
        })?;
        Ok(Self { include, exclude })
    }

    pub fn includes_markup(&self) -> bool {
        self.include.iter().any(|query| !query.is_for_json())
    }

    pub fn includes_json(&self) -> bool {
        self.include.iter().any(Query::is_for_json)
    }

    pub fn needs_tree(&self) -> bool {
        self.include.iter().chain(&self.exclude).any(|query| !query.is_for_json())
    }

    /// Refuses to include by a language that this kind of page does not have. Exclusions may come
    /// from a tag that covers many kinds of page, so one that does not fit is passed over.
    pub fn check_fits(&self, has_markup: bool, has_json: bool) -> Result<(), Unreadable> {
        let misfit = self
            .include
            .iter()
            .find(|query| !if query.is_for_json() { has_json } else { has_markup });
        misfit.map_or(Ok(()), |query| {
            let needs = if query.is_for_json() { "JSON" } else { "HTML or XML" };
            Err(Unreadable::WrongKind { language: query.language(), needs })
        })
    }

    /// Removes what is excluded and returns what is included, or the root if nothing is named.
    /// All queries see the page as it came, so positions mean what they meant in the browser.
    pub fn in_tree<'a>(&self, document: &'a Document) -> Result<Vec<Piece<'a>>, Unreadable> {
        let mut pieces = Vec::new();
        for query in self.include.iter().filter(|query| !query.is_for_json()) {
            let found = query.in_tree(document)?;
            if found.is_empty() {
                return Err(query.no_match());
            }
            pieces.extend(found);
        }
        let unwanted = self.exclude.iter().map(|query| query.in_tree(document));
        for piece in unwanted.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            match piece {
                Piece::Node(node) => node.remove_from_parent(),
                Piece::Attribute { owner, name, .. } => owner.remove_attr(&name),
                Piece::Value(_) => {}
            }
        }
        if !self.includes_markup() {
            return Ok(vec![Piece::Node(document.root())]);
        }
        // A node is written once, though it was matched twice or lies inside another match.
        let node_of =
            |piece: &Piece<'a>| if let Piece::Node(node) = piece { Some(*node) } else { None };
        let chosen: HashSet<_> = pieces.iter().filter_map(node_of).map(|node| node.id).collect();
        let mut written = HashSet::new();
        pieces.retain(|piece| {
            node_of(piece).is_none_or(|node| {
                let top = node
                    .ancestors_it(None)
                    .find(|above| chosen.contains(&above.id) || above.is_document());
                let stands_alone = top.is_some_and(|top| !chosen.contains(&top.id));
                (stands_alone || node.is_document()) && written.insert(node.id)
            })
        });
        Ok(pieces)
    }

    pub fn in_json(&self, mut values: Vec<Val>) -> Result<Vec<Val>, Unreadable> {
        for query in &self.exclude {
            values = query.in_json(values, true)?;
        }
        for query in self.include.iter().filter(|query| query.is_for_json()) {
            values = query.in_json(values, false)?;
            // jq gives `null` for a key that is absent.
            let is_jq = matches!(query.compiled, Compiled::Jq(_));
            if values.iter().all(|value| is_jq && matches!(value, Val::Null)) {
                return Err(query.no_match());
            }
        }
        Ok(values)
    }
}
