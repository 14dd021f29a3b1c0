//! A document as a list in document order, so that a set of nodes is a sorted list of indices.

use std::collections::HashSet;

use dom_query::{Document, LocalName, NodeData, NodeRef};
use html5ever::tendril::StrTendril;

use super::syntax::Axis;
use crate::select::Piece;
use crate::xml::local_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Element,
    Attribute,
    Text,
    Comment,
    Other,
}

pub(super) struct Node<'a> {
    pub kind: Kind,
    pub name: LocalName,
    pub value: StrTendril,
    pub source: NodeRef<'a>,
    parent: Option<usize>,
    /// The index after its last descendant. An element's attributes come before its children.
    pub end: usize,
}

pub(super) struct Nodes<'a> {
    pub list: Vec<Node<'a>>,
    /// The names in use, and `prefix:*` for each prefix, in lower case.
    names: HashSet<String>,
}

impl<'a> Nodes<'a> {
    pub fn of(document: &'a Document) -> Self {
        let mut list = Vec::<Node>::new();
        let mut pending = vec![(document.root(), None)];
        while let Some((source, parent)) = pending.pop() {
            let index = list.len();
            let mut add = |kind, name: Option<&LocalName>, value: Option<&StrTendril>, parent| {
                let (name, value) =
                    (name.cloned().unwrap_or_default(), value.cloned().unwrap_or_default());
                list.push(Node { kind, name, value, source, parent, end: list.len() + 1 });
            };
            source.query(|node| match &node.data {
                NodeData::Element(element) => {
                    add(Kind::Element, Some(&element.name.local), None, parent);
                    for attribute in &element.attrs {
                        add(
                            Kind::Attribute,
                            Some(&attribute.name.local),
                            Some(&attribute.value),
                            Some(index),
                        );
                    }
                }
                NodeData::Text { contents } => add(Kind::Text, None, Some(contents), parent),
                NodeData::Comment { contents } => add(Kind::Comment, None, Some(contents), parent),
                _ => add(Kind::Other, None, None, parent),
            });
            pending.extend(source.children_it(true).map(|child| (child, Some(index))));
        }
        for index in (0..list.len()).rev() {
            if let Some(parent) = list[index].parent {
                list[parent].end = list[parent].end.max(list[index].end);
            }
        }
        let distinct: HashSet<&str> = list.iter().map(|node| &*node.name).collect();
        let prefixes =
            distinct.iter().filter_map(|name| Some(format!("{}:*", name.split_once(':')?.0)));
        let names = prefixes.chain(distinct.iter().map(|name| name.to_string()));
        let names = names.map(|name| name.to_ascii_lowercase()).collect();
        Self { list, names }
    }

    pub fn piece(&self, index: usize) -> Piece<'a> {
        let Node { kind, name, value, source, .. } = &self.list[index];
        match kind {
            Kind::Attribute => Piece::Attribute {
                owner: *source,
                name: name.to_string(),
                value: value.to_string(),
            },
            Kind::Comment => Piece::Value(value.to_string()),
            _ => Piece::Node(*source),
        }
    }

    /// A test for `wanted`. Prefixes are taken as the document writes them; a name or prefix that
    /// it never uses falls back on the local name, so `atom:entry` and `entry` find each other.
    pub fn name_test<'t>(&self, wanted: &'t str) -> impl Fn(&str) -> bool + 't {
        let mut prefix = wanted.split_once(':').map(|(prefix, _)| prefix);
        prefix =
            prefix.filter(|prefix| *prefix == "*" || self.names.contains(&format!("{prefix}:*")));
        let local = local_name(wanted);
        let wanted = if prefix.is_some() { wanted } else { local };
        let is_literal = prefix.map_or_else(|| self.names.contains(local), |prefix| prefix != "*");
        move |name| match (is_literal, local) {
            (false, "*") => true,
            (true, "*") => name.split_once(':').map(|(prefix, _)| prefix) == prefix,
            (false, _) => local_name(name).eq_ignore_ascii_case(local),
            (true, _) => name.eq_ignore_ascii_case(wanted),
        }
    }

    /// The nodes on an axis, nearest first.
    pub fn along(&self, axis: Axis, from: usize) -> Box<dyn Iterator<Item = usize> + '_> {
        let node = &self.list[from];
        let is_attribute = |index: &usize| self.list[*index].kind == Kind::Attribute;
        let is_content = move |index: &usize| !is_attribute(index);
        let siblings = move |first: usize, end: usize| {
            let within = move |index: usize| (index < end).then_some(index);
            std::iter::successors(within(first), move |&index| within(self.list[index].end))
                .filter(is_content)
        };
        let upwards =
            |first| std::iter::successors(first, |&index: &usize| self.list[index].parent);
        let parent = node.parent.unwrap_or(from);
        match axis {
            Axis::Itself => Box::new(from..=from),
            Axis::Attribute => Box::new((from + 1..node.end).take_while(is_attribute)),
            Axis::Child => Box::new(siblings(from + 1, node.end)),
            Axis::Descendant => Box::new((from + 1..node.end).filter(is_content)),
            Axis::DescendantOrSelf => {
                Box::new((from..=from).chain(self.along(Axis::Descendant, from)))
            }
            Axis::Parent => Box::new(node.parent.into_iter()),
            Axis::Ancestor => Box::new(upwards(node.parent)),
            Axis::AncestorOrSelf => Box::new(upwards(Some(from))),
            Axis::FollowingSibling => Box::new(siblings(node.end, self.list[parent].end)),
            Axis::PrecedingSibling => {
                Box::new(siblings(parent + 1, from).collect::<Vec<_>>().into_iter().rev())
            }
            Axis::Following => Box::new((node.end..self.list.len()).filter(is_content)),
            Axis::Preceding => Box::new(
                (0..from).rev().filter(move |&i| is_content(&i) && self.list[i].end <= from),
            ),
        }
    }
}
