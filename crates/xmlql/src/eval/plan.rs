//! A query compiled against its documents. A row is an array of node numbers: what each stands for,
//! and in which document, is known from its place in the row.

use std::borrow::Cow;
use std::cell::RefCell;
use std::sync::LazyLock;

use super::build::{Built, BuiltElement};
use super::path::Automaton;
use super::rows::Table;
use crate::ast::{self, Aspect, Comparison, Item, Source, Term};
use crate::document::{NameId, NodeId};
use crate::text::{Key, key, normalise};
use crate::{Builder, Document};

static NOTHING: LazyLock<Document> = LazyLock::new(|| Builder::new("").finish());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Name,
    Attribute,
    Content,
    Element,
}

/// A variable's place in a row.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub index: usize,
    pub kind: Kind,
    pub document: &'a Document,
}

impl<'a> Slot<'a> {
    pub fn text(self, row: &[NodeId]) -> Cow<'a, str> {
        self.kind.text(self.document, row[self.index])
    }
}

impl Kind {
    pub fn text(self, document: &Document, node: NodeId) -> Cow<'_, str> {
        if self == Self::Name { document.name(node).into() } else { document.text(node) }
    }
}

pub(super) enum Operand<'a> {
    Slot(Slot<'a>),
    Literal(Cow<'a, str>),
}

impl Operand<'_> {
    pub fn text(&self, row: &[NodeId]) -> Cow<'_, str> {
        match self {
            Self::Slot(slot) => slot.text(row),
            Self::Literal(text) => Cow::Borrowed(text),
        }
    }
}

pub(super) enum Test<'a> {
    Compare(Operand<'a>, Comparison, Operand<'a>),
    /// With a literal, which is read once rather than for each row.
    Order(Slot<'a>, Comparison, Key<'a>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// One aspect of a matched element, to be bound or compared.
pub(super) struct Probe<'a> {
    pub kind: Kind,
    /// For an attribute; `None` if the document has no such name.
    pub attribute: Option<NameId>,
    pub then: Use<'a>,
}

pub(super) enum Use<'a> {
    Bind(usize),
    Equal(Operand<'a>),
}

/// Matched on its own, without the variables around it, into a table with a column for each of its own.
pub(super) struct Pattern<'a> {
    pub document: &'a Document,
    pub path: Automaton,
    pub before: Vec<Probe<'a>>,
    pub children: Vec<Member<'a>>,
    pub after: Vec<Probe<'a>>,
    pub width: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Start {
    Nowhere,
    Root,
    /// The element that the enclosing pattern matched.
    Parent,
    Content(usize),
    Element(usize),
}

/// A pattern's table, joined to the row so far.
pub(super) struct Member<'a> {
    pub start: Start,
    pub pattern: Pattern<'a>,
    /// Columns, and the places in the row that they fill.
    pub binds: Vec<(usize, usize)>,
    /// Columns, and the slots that they must equal.
    pub keys: Vec<(Slot<'a>, Slot<'a>)>,
    /// On the table's columns alone, so applied as it is made.
    pub filters: Vec<Test<'a>>,
    /// On the row, once this member has been joined.
    pub tests: Vec<Test<'a>>,
    pub table: RefCell<Table>,
}

pub(super) struct Block<'a> {
    pub at: usize,
    /// Tests that need nothing from this block's patterns.
    pub tests: Vec<Test<'a>>,
    pub members: Vec<Member<'a>>,
    pub width: usize,
    pub order: Vec<(Slot<'a>, bool)>,
    pub items: Vec<Built<'a>>,
}

#[derive(Default)]
struct Scope<'a>(Vec<(&'a str, Slot<'a>)>);

impl<'a> Scope<'a> {
    fn find(&self, name: &str) -> Option<Slot<'a>> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, slot)| *slot)
    }

    fn slot(&self, variable: &ast::Variable) -> Slot<'a> {
        self.find(&variable.name).expect("the parser has checked that it is bound")
    }

    fn add(&mut self, name: &'a str, kind: Kind, document: &'a Document) -> usize {
        self.0.push((name, Slot { index: self.0.len(), kind, document }));
        self.0.len() - 1
    }

    fn covers(&self, test: &ast::Test) -> bool {
        test.variables().iter().all(|variable| self.find(&variable.name).is_some())
    }

    fn operand(&self, term: &'a Term, tidy: fn(&'a str) -> Cow<'a, str>) -> Operand<'a> {
        match term {
            Term::Variable(variable) => Operand::Slot(self.slot(variable)),
            Term::Literal(text) => Operand::Literal(tidy(text)),
        }
    }

    fn test(&self, test: &'a ast::Test) -> Test<'a> {
        match test {
            ast::Test::Compare(left, how, right) => {
                match (self.operand(left, normalise), self.operand(right, normalise)) {
                    (Operand::Slot(slot), Operand::Literal(Cow::Borrowed(text)))
                        if !matches!(how, Comparison::Contains) =>
                    {
                        Test::Order(slot, *how, key(text))
                    }
                    (left, right) => Test::Compare(left, *how, right),
                }
            }
            ast::Test::Not(test) => Test::Not(Box::new(self.test(test))),
            ast::Test::All(tests) => Test::All(tests.iter().map(|test| self.test(test)).collect()),
            ast::Test::Any(tests) => Test::Any(tests.iter().map(|test| self.test(test)).collect()),
        }
    }

    fn probes(&mut self, terms: &'a [(Aspect, Term)], document: &'a Document) -> Vec<Probe<'a>> {
        let probe = |(aspect, term): &'a (Aspect, Term)| {
            let (kind, attribute) = match aspect {
                Aspect::Name => (Kind::Name, None),
                Aspect::Attribute(name) => (Kind::Attribute, document.name_id(name)),
                Aspect::Content => (Kind::Content, None),
                Aspect::Element => (Kind::Element, None),
            };
            let then = match term.variable().filter(|variable| self.find(&variable.name).is_none())
            {
                Some(new) => Use::Bind(self.add(&new.name, kind, document)),
                None => Use::Equal(self.operand(term, normalise)),
            };
            Probe { kind, attribute, then }
        };
        terms.iter().map(probe).collect()
    }

    /// Adds the pattern's new variables to this scope, and takes the tests that can now be made.
    fn join(
        &mut self,
        pattern: &'a ast::Pattern,
        start: Start,
        document: &'a Document,
        pending: &mut Vec<&'a ast::Test>,
    ) -> Member<'a> {
        let mut columns = Self::default();
        let before = columns.probes(&pattern.before, document);
        // A test of new variables alone is made as deep as it can be, which spares matching the rest.
        let is_all_new = |test: &mut &ast::Test| {
            test.variables().iter().all(|variable| self.find(&variable.name).is_none())
        };
        let mut inner = pending.extract_if(.., is_all_new).collect();
        let children = pattern
            .children
            .iter()
            .map(|child| columns.join(child, Start::Parent, document, &mut inner))
            .collect();
        pending.append(&mut inner);
        let after = columns.probes(&pattern.after, document);
        let pattern = Pattern {
            document,
            path: Automaton::new(&pattern.path, document),
            before,
            children,
            after,
            width: columns.0.len(),
        };

        let (shared, new): (Vec<_>, Vec<_>) =
            columns.0.into_iter().partition(|(name, _)| self.find(name).is_some());
        let mut keys: Vec<_> =
            shared.iter().filter_map(|(name, column)| Some((*column, self.find(name)?))).collect();
        let new = Self(new);
        let filters =
            pending.extract_if(.., |test| new.covers(test)).map(|test| new.test(test)).collect();
        // `$a = $b` joins as a shared variable does.
        pending.retain(|test| {
            let ast::Test::Compare(Term::Variable(a), Comparison::Equal, Term::Variable(b)) = test
            else {
                return true;
            };
            let key = new
                .find(&a.name)
                .zip(self.find(&b.name))
                .or_else(|| new.find(&b.name).zip(self.find(&a.name)));
            key.map(|key| keys.push(key)).is_none()
        });
        let binds = new
            .0
            .iter()
            .map(|(name, column)| (column.index, self.add(name, column.kind, document)))
            .collect();
        let tests =
            pending.extract_if(.., |test| self.covers(test)).map(|test| self.test(test)).collect();
        Member { start, pattern, binds, keys, filters, tests, table: RefCell::default() }
    }
}

pub(super) struct Compiler<'a, 'd> {
    documents: &'d dyn Fn(&str) -> Option<&'a Document>,
    scope: Scope<'a>,
}

type CompileBlock<'a, 'd, 'f> =
    &'f mut dyn FnMut(&mut Compiler<'a, 'd>, &'a ast::Block) -> Built<'a>;

impl<'a, 'd> Compiler<'a, 'd> {
    pub fn new(documents: &'d dyn Fn(&str) -> Option<&'a Document>) -> Self {
        Self { documents, scope: Scope::default() }
    }

    pub fn block(&mut self, block: &'a ast::Block) -> Block<'a> {
        let outer = self.scope.0.len();
        let mut pending: Vec<_> = block.tests.iter().collect();
        let tests = pending
            .extract_if(.., |test| self.scope.covers(test))
            .map(|test| self.scope.test(test))
            .collect();
        let mut members = Vec::new();
        for found in &block.matches {
            let (start, document) = match &found.source {
                Source::Document(name) => (self.documents)(name)
                    .map_or((Start::Nowhere, &*NOTHING), |document| (Start::Root, document)),
                Source::Variable(variable) => match self.scope.slot(variable) {
                    Slot { kind: Kind::Content, index, document } => {
                        (Start::Content(index), document)
                    }
                    Slot { kind: Kind::Element, index, document } => {
                        (Start::Element(index), document)
                    }
                    Slot { document, .. } => (Start::Nowhere, document),
                },
            };
            members.push(self.scope.join(&found.pattern, start, document, &mut pending));
        }
        let order = block
            .order
            .iter()
            .map(|(variable, descending)| (self.scope.slot(variable), *descending))
            .collect();
        let (width, items) = (self.scope.0.len(), self.items(&block.items, &mut Self::nested));
        self.scope.0.truncate(outer);
        Block { at: block.at, tests, members, width, order, items }
    }

    pub fn template(&mut self, template: &'a ast::Template) -> BuiltElement<'a> {
        self.template_with(template, &mut Self::nested)
    }

    fn nested(&mut self, block: &'a ast::Block) -> Built<'a> {
        Built::Block(self.block(block))
    }

    pub fn template_with(
        &mut self,
        template: &'a ast::Template,
        block: CompileBlock<'a, 'd, '_>,
    ) -> BuiltElement<'a> {
        let items = self.items(&template.items, block);
        let as_written = |term| self.scope.operand(term, Cow::Borrowed);
        let identity = template.identity.as_ref();
        BuiltElement {
            at: template.name.variable().map(|variable| variable.at),
            name: as_written(&template.name),
            attributes: template
                .attributes
                .iter()
                .map(|(name, term)| (&**name, as_written(term)))
                .collect(),
            identity: identity.map(|(function, arguments)| {
                (&**function, arguments.iter().map(|one| self.scope.slot(one)).collect())
            }),
            merges: items.iter().any(Built::has_identity),
            items,
        }
    }

    fn items(&mut self, items: &'a [Item], block: CompileBlock<'a, 'd, '_>) -> Vec<Built<'a>> {
        let compile = |item: &'a Item| match item {
            Item::Element(template) => Built::Element(self.template_with(template, block)),
            Item::Term(term) => Built::Value(self.scope.operand(term, Cow::Borrowed)),
            Item::Block(inner) => block(self, inner),
        };
        items.iter().map(compile).collect()
    }
}
