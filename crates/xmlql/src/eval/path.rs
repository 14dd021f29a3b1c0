//! Regular paths, as position automata whose states are the bits of a `u64`. One walk in document
//! order visits each element once, however many routes lead to it.

use super::{Budget, Stop};
use crate::Document;
use crate::ast::Path;
use crate::document::{NameId, NodeId};

#[derive(Default)]
pub(super) struct Automaton {
    /// For each step: the name that it wants, unless it takes any, and the steps that may follow.
    steps: Vec<(Option<NameId>, u64)>,
    whole: Span,
    /// Set if the path is just one name, as most are.
    only_name: Option<NameId>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    first: u64,
    last: u64,
    may_be_empty: bool,
}

fn bits(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (set != 0).then(|| (set.trailing_zeros() as usize, set &= set - 1).0)
    })
}

impl Automaton {
    pub fn new(path: &Path, document: &Document) -> Self {
        let mut automaton = Self::default();
        automaton.whole = automaton.add(path, document);
        if let Path::Name(name) = path {
            automaton.only_name = document.name_id(name);
        }
        automaton
    }

    fn add(&mut self, path: &Path, document: &Document) -> Span {
        let mut step = |name| {
            self.steps.push((name, 0));
            let own = 1 << (self.steps.len() - 1);
            Span { first: own, last: own, may_be_empty: false }
        };
        match path {
            Path::Any => step(None),
            // A name that the document lacks matches nothing.
            Path::Name(name) => {
                document.name_id(name).map_or_else(Span::default, |name| step(Some(name)))
            }
            Path::Choice(paths) => {
                paths.iter().map(|path| self.add(path, document)).fold(Span::default(), |a, b| {
                    Span {
                        first: a.first | b.first,
                        last: a.last | b.last,
                        may_be_empty: a.may_be_empty || b.may_be_empty,
                    }
                })
            }
            Path::Sequence(paths) => {
                paths.iter().fold(Span { may_be_empty: true, ..Span::default() }, |a, path| {
                    let b = self.add(path, document);
                    self.link(a.last, b.first);
                    Span {
                        first: a.first | if a.may_be_empty { b.first } else { 0 },
                        last: b.last | if b.may_be_empty { a.last } else { 0 },
                        may_be_empty: a.may_be_empty && b.may_be_empty,
                    }
                })
            }
            Path::Repeat { path, optional, many } => {
                let span = self.add(path, document);
                self.link(span.last, if *many { span.first } else { 0 });
                Span { may_be_empty: span.may_be_empty || *optional, ..span }
            }
        }
    }

    fn link(&mut self, from: u64, to: u64) {
        bits(from).for_each(|step| self.steps[step].1 |= to);
    }

    /// Whether an element with this tag ends the path, and the steps open to its children.
    fn advance(&self, open: u64, tag: NameId) -> (bool, u64) {
        let taken = bits(open).filter(|step| self.steps[*step].0.is_none_or(|name| name == tag));
        taken.fold((false, 0), |(ends, next), step| {
            (ends || self.whole.last >> step & 1 == 1, next | self.steps[step].1)
        })
    }

    /// With `or_itself`, the first step may match `start` as well as its children.
    pub fn walk(
        &self,
        document: &Document,
        start: NodeId,
        or_itself: bool,
        budget: &Budget,
        visit: &mut impl FnMut(NodeId) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if let Some(name) = self.only_name {
            if or_itself && document.tag(start) == name {
                visit(start)?;
            }
            for child in document.inside(start) {
                budget.step()?;
                if document.tag(child) == name {
                    visit(child)?;
                }
            }
            return Ok(());
        }
        let (ends, next) =
            self.advance(if or_itself { self.whole.first } else { 0 }, document.tag(start));
        if ends || self.whole.may_be_empty {
            visit(start)?;
        }
        self.descend(document, start, next | self.whole.first, budget, visit)
    }

    fn descend(
        &self,
        document: &Document,
        parent: NodeId,
        open: u64,
        budget: &Budget,
        visit: &mut impl FnMut(NodeId) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for child in document.inside(parent).filter(|child| document.is_element(*child)) {
            budget.step()?;
            let (ends, next) = self.advance(open, document.tag(child));
            if ends {
                visit(child)?;
            }
            if next != 0 {
                self.descend(document, child, next, budget, visit)?;
            }
        }
        Ok(())
    }
}
