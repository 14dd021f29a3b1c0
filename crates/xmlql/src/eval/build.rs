//! Fills templates in from rows. Markup is written at once, except among siblings that may merge.

use std::borrow::Cow;
use std::cell::Cell;

use super::output::{IDENTITY, Siblings};
use super::plan::{Block, Kind, Operand, Slot};
use super::{Budget, Part, Stop};
use crate::Document;
use crate::document::{NodeId, write_attribute, write_body};
use crate::text::{escape, is_xml_name, push_canonical};

/// Roughly what an element with an identity costs to hold.
const GROUP_BYTES: usize = 64;

pub(super) enum Built<'a> {
    Element(BuiltElement<'a>),
    Value(Operand<'a>),
    Block(Block<'a>),
    /// What engines have built for a block, in order.
    Given(String),
}

pub(super) struct BuiltElement<'a> {
    /// Where its name stands, if that is a variable.
    pub at: Option<usize>,
    pub name: Operand<'a>,
    pub attributes: Vec<(&'a str, Operand<'a>)>,
    pub identity: Option<(&'a str, Vec<Slot<'a>>)>,
    /// Whether any of its children has an identity.
    pub merges: bool,
    pub items: Vec<Built<'a>>,
}

impl Built<'_> {
    pub fn has_identity(&self) -> bool {
        match self {
            Self::Element(element) => element.identity.is_some(),
            Self::Value(_) => false,
            Self::Block(block) => block.items.iter().any(Self::has_identity),
            Self::Given(xml) => xml.contains(IDENTITY),
        }
    }
}

impl BuiltElement<'_> {
    fn name(&self, row: &[NodeId]) -> Result<Cow<'_, str>, Stop> {
        let name = self.name.text(row);
        match self.at.filter(|_| !is_xml_name(&name)) {
            Some(at) => {
                Err(Stop(at, format!("“{name:.60}” is not an XML name, so it cannot be a tag")))
            }
            None => Ok(name),
        }
    }

    fn write_start(&self, name: &str, row: &[NodeId], out: &mut String) {
        out.extend(["<", name]);
        self.attributes
            .iter()
            .for_each(|(name, value)| write_attribute(out, name, &value.text(row)));
    }
}

pub(super) struct Builder<'b> {
    pub budget: &'b Budget<'b>,
    pub keep_identities: bool,
    pub outermost_rows: &'b Cell<usize>,
}

impl Builder<'_> {
    /// An element that merges with no other.
    pub fn element(
        &self,
        element: &BuiltElement,
        row: &[NodeId],
        out: &mut String,
    ) -> Result<(), Stop> {
        let name = element.name(row)?;
        element.write_start(&name, row, out);
        write_body(out, &name, |out| {
            self.gather(out, false, |children| self.items(&element.items, row, children, true))
        })
    }

    /// One part for the whole block, or one for each row if the rows must be ordered among others.
    pub fn parts(&self, index: usize, block: &Block, parts: &mut Vec<Part>) -> Result<(), Stop> {
        let rows = block.rows(&[], self.budget)?;
        let rows: Vec<_> = rows.iter().collect();
        for chunk in rows.chunks(if block.order.is_empty() { usize::MAX } else { 1 }) {
            let mut xml = String::new();
            let fill = |siblings: &mut Siblings| {
                chunk.iter().try_for_each(|row| self.items(&block.items, row, siblings, true))
            };
            self.gather(&mut xml, self.keep_identities, fill)?;
            self.hold(xml.len() + GROUP_BYTES);
            parts.push(Part {
                block: index,
                keys: block.keys(chunk[0]).map(Into::into).collect(),
                rows: chunk.len(),
                xml,
            });
        }
        Ok(())
    }

    /// Lends `out` to a set of siblings, so that markup before the first group is not copied.
    fn gather(
        &self,
        out: &mut String,
        keep_identities: bool,
        fill: impl FnOnce(&mut Siblings) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let (mut siblings, held) = (Siblings::default(), self.budget.held_bytes.get());
        siblings.tail = std::mem::take(out);
        fill(&mut siblings)?;
        *out = siblings.into_markup(keep_identities);
        self.budget.held_bytes.set(held);
        self.budget.check_output(out.len())
    }

    fn hold(&self, bytes: usize) {
        self.budget.held_bytes.update(|held| held + bytes);
    }

    /// Without `with_text`, only elements are added, as when they join an earlier element's children.
    fn items(
        &self,
        items: &[Built],
        row: &[NodeId],
        into: &mut Siblings,
        with_text: bool,
    ) -> Result<(), Stop> {
        for item in items {
            match item {
                Built::Element(element) => match &element.identity {
                    None => self.element(element, row, &mut into.tail)?,
                    Some((function, arguments)) => {
                        let name = element.name(row)?;
                        let mut identity = [&*name, function].join("\t");
                        for argument in arguments {
                            identity.push('\t');
                            push_canonical(&mut identity, &argument.text(row));
                        }
                        let start = |out: &mut String| element.write_start(&name, row, out);
                        self.merge(into, &identity, start, |children, is_first| {
                            self.items(&element.items, row, children, is_first)
                        })?;
                    }
                },
                Built::Value(value) => copy(value, row, &mut into.tail, with_text),
                Built::Block(block) => {
                    let rows = block.rows(row, self.budget)?;
                    self.outermost_rows
                        .update(|count| count + if row.is_empty() { rows.iter().len() } else { 0 });
                    rows.iter()
                        .try_for_each(|row| self.items(&block.items, row, into, with_text))?;
                }
                Built::Given(xml) if with_text && !xml.contains(IDENTITY) => {
                    into.tail.push_str(xml)
                }
                Built::Given(xml) => {
                    // The extra element keeps text at the edges from being trimmed.
                    let given = Document::parse(&format!("<given><edge/>{xml}</given>"))
                        .map_err(|error| self.budget.stop(error.reason))?;
                    self.given(&given, given.content(0).skip(1), into, with_text)?;
                }
            }
            self.budget.check_output(into.tail.len())?;
        }
        Ok(())
    }

    fn merge(
        &self,
        into: &mut Siblings,
        identity: &str,
        start: impl FnOnce(&mut String),
        fill: impl FnOnce(&mut Siblings, bool) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let set_aside = into.tail.len();
        let (children, is_first) = into.group(identity, start);
        let before = children.tail.len();
        fill(children, is_first)?;
        self.hold(
            children.tail.len().saturating_sub(before)
                + if is_first { set_aside + GROUP_BYTES } else { 0 },
        );
        Ok(())
    }

    fn given(
        &self,
        document: &Document,
        nodes: impl Iterator<Item = NodeId>,
        into: &mut Siblings,
        with_text: bool,
    ) -> Result<(), Stop> {
        let marker = document.name_id(IDENTITY);
        for node in nodes.filter(|node| with_text || document.is_element(*node)) {
            into.tail.push_str(if with_text { document.gap_before(node) } else { "" });
            let Some(identity) = marker.and_then(|marker| document.attribute(node, marker)) else {
                document.write(node, &mut into.tail);
                continue;
            };
            let start = |out: &mut String| document.write_start(node, out, |name| name != IDENTITY);
            self.merge(into, document.own_text(identity), start, |children, is_first| {
                escape(
                    &mut children.tail,
                    if is_first { document.own_text(node) } else { "" },
                    false,
                );
                self.given(
                    document,
                    Vec::from_iter(document.content(node)).into_iter(),
                    children,
                    is_first,
                )
            })?;
        }
        Ok(())
    }
}

fn copy(value: &Operand, row: &[NodeId], out: &mut String, with_text: bool) {
    match value {
        Operand::Slot(Slot { index, kind: Kind::Element, document }) => {
            document.write(row[*index], out)
        }
        Operand::Slot(Slot { index, kind: Kind::Content, document }) if with_text => {
            document.write_content(row[*index], out)
        }
        Operand::Slot(Slot { index, kind: Kind::Content, document }) => {
            document
                .content(row[*index])
                .filter(|node| document.is_element(*node))
                .for_each(|node| document.write(node, out));
        }
        _ if !with_text => {}
        Operand::Slot(Slot { index, kind: Kind::Attribute, document }) => {
            escape(out, document.own_text(row[*index]), false)
        }
        _ => escape(out, &value.text(row), false),
    }
}
