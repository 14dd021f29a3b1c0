//! A document as one array of nodes in document order, 16 bytes each, and one string of text.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::text::{escape, is_space, normalise};

pub(crate) type NodeId = u32;
pub(crate) type NameId = u32;

const DEEPEST: usize = 512;
const TEXT: NameId = u32::MAX;
/// Set in an attribute's name. Attributes follow their element, before its children.
const ATTRIBUTE: NameId = 1 << 31;

#[derive(Clone, Copy)]
struct Node {
    name: NameId,
    /// The node after everything inside this one.
    end: NodeId,
    /// Of a text node, an attribute, or an element with no child elements.
    text: (u32, u32),
}

#[derive(Default)]
pub struct Document {
    nodes: Vec<Node>,
    text: String,
    names: Vec<Box<str>>,
    name_ids: HashMap<Box<str>, NameId>,
    /// White space before an element, kept only where its parent also has text.
    gaps: HashMap<NodeId, Box<str>>,
}

impl Document {
    pub fn root(&self) -> Element<'_> {
        Element { document: self, id: 0 }
    }

    pub fn size_bytes(&self) -> usize {
        self.nodes.len() * size_of::<Node>() + self.text.len()
    }

    pub(crate) fn name_id(&self, name: &str) -> Option<NameId> {
        self.name_ids.get(name).copied()
    }

    /// Equal to the id of a name only for an element of that name.
    pub(crate) fn tag(&self, id: NodeId) -> NameId {
        self.nodes[id as usize].name
    }

    pub(crate) fn is_element(&self, id: NodeId) -> bool {
        self.tag(id) < ATTRIBUTE
    }

    pub(crate) fn end(&self, id: NodeId) -> NodeId {
        self.nodes[id as usize].end
    }

    pub(crate) fn name(&self, id: NodeId) -> &str {
        &self.names[(self.tag(id) & !ATTRIBUTE) as usize]
    }

    pub(crate) fn own_text(&self, id: NodeId) -> &str {
        let (start, end) = self.nodes[id as usize].text;
        &self.text[start as usize..end as usize]
    }

    /// Attributes, then elements and text.
    pub(crate) fn inside(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let end = self.end(id);
        let within = move |next: NodeId| Some(next).filter(|next| *next < end);
        std::iter::successors(within(id + 1), move |node| within(self.end(*node)))
    }

    pub(crate) fn attributes(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        (id + 1..self.end(id)).take_while(|node| (ATTRIBUTE..TEXT).contains(&self.tag(*node)))
    }

    pub(crate) fn attribute(&self, id: NodeId, name: NameId) -> Option<NodeId> {
        self.attributes(id).find(|node| self.tag(*node) == name | ATTRIBUTE)
    }

    /// Elements and text.
    pub(crate) fn content(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.inside(id).filter(|node| self.is_element(*node) || self.tag(*node) == TEXT)
    }

    /// All the text inside, as it compares.
    pub(crate) fn text(&self, id: NodeId) -> Cow<'_, str> {
        if self.end(id) == id + 1 || !self.own_text(id).is_empty() {
            return normalise(self.own_text(id));
        }
        let nodes =
            (id + 1..self.end(id)).filter(|node| self.is_element(*node) || self.tag(*node) == TEXT);
        let words = nodes
            .flat_map(|node| self.own_text(node).split(is_space))
            .filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ").into()
    }

    pub(crate) fn gap_before(&self, id: NodeId) -> &str {
        if self.gaps.is_empty() { "" } else { self.gaps.get(&id).map_or("", |gap| gap) }
    }

    /// An element or a text node.
    pub(crate) fn write(&self, id: NodeId, out: &mut String) {
        if !self.is_element(id) {
            return escape(out, self.own_text(id), false);
        }
        self.write_start(id, out, |_| true);
        write_body(out, self.name(id), |out| self.write_content(id, out));
    }

    /// The start tag without its `>`, with the attributes whose name is `wanted`.
    pub(crate) fn write_start(&self, id: NodeId, out: &mut String, wanted: impl Fn(&str) -> bool) {
        out.extend(["<", self.name(id)]);
        for attribute in self.attributes(id).filter(|attribute| wanted(self.name(*attribute))) {
            write_attribute(out, self.name(attribute), self.own_text(attribute));
        }
    }

    pub(crate) fn write_content(&self, id: NodeId, out: &mut String) {
        escape(out, self.own_text(id), false);
        for node in self.content(id) {
            out.push_str(self.gap_before(node));
            self.write(node, out);
        }
    }
}

pub(crate) fn write_attribute(out: &mut String, name: &str, value: &str) {
    out.extend([" ", name, "=\""]);
    escape(out, value, true);
    out.push('"');
}

/// Follows a start tag that lacks its `>`.
pub(crate) fn write_body<T>(
    out: &mut String,
    name: &str,
    content: impl FnOnce(&mut String) -> T,
) -> T {
    out.push('>');
    let start = out.len();
    let result = content(out);
    if out.len() == start {
        out.insert(start - 1, '/');
    } else {
        out.extend(["</", name, ">"]);
    }
    result
}

/// An element of a document, for reading XML other than by query.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub(crate) document: &'a Document,
    pub(crate) id: NodeId,
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.document.name(self.id)
    }

    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.document
            .attributes(self.id)
            .map(move |id| (self.document.name(id), self.document.own_text(id)))
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.document
            .inside(self.id)
            .filter(move |id| self.document.is_element(*id))
            .map(move |id| Self { id, ..self })
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    /// As written, trimmed. Empty if it has child elements.
    pub fn own_text(self) -> &'a str {
        self.document.own_text(self.id)
    }

    /// All the text inside, on one line.
    pub fn text(self) -> Cow<'a, str> {
        self.document.text(self.id)
    }

    /// Without its own tags.
    pub fn content_xml(self) -> String {
        let mut xml = String::new();
        self.document.write_content(self.id, &mut xml);
        xml
    }

    pub fn to_xml(self) -> String {
        let mut xml = String::new();
        self.document.write(self.id, &mut xml);
        xml
    }
}

struct Open {
    id: NodeId,
    has_children: bool,
    has_text: bool,
    first_gap: usize,
}

/// Makes a document from events in order: `open`, its attributes, its content, `close`.
#[derive(Default)]
pub struct Builder {
    document: Document,
    open: Vec<Open>,
    /// Text since the last tag.
    pending: String,
    /// White space between the children of the open elements, until it is known whether it counts.
    gaps: Vec<(NodeId, usize)>,
    gap_text: String,
}

impl Builder {
    /// Starts with the root open.
    pub fn new(root: &str) -> Self {
        let mut builder = Self::default();
        _ = builder.open(root);
        builder
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn size_bytes(&self) -> usize {
        self.document.size_bytes()
    }

    pub fn open(&mut self, name: &str) -> Result<(), &'static str> {
        if self.open.len() >= DEEPEST {
            return Err("it is nested more than 512 deep");
        }
        if self.size_bytes() + self.pending.len() > 1 << 31 {
            return Err("it would take more than 2 GiB of memory");
        }
        if let Some(parent) = self.open.last_mut() {
            parent.has_children = true;
            if !self.pending.chars().all(is_space) {
                parent.has_text = true;
                self.flush_text();
            } else if !self.pending.is_empty() {
                self.gaps.push((self.document.nodes.len() as NodeId, self.gap_text.len()));
                self.gap_text.push_str(&self.pending);
            }
        }
        self.pending.clear();
        let name = self.intern(name);
        let id = self.push(name, (0, 0));
        self.open.push(Open {
            id,
            has_children: false,
            has_text: false,
            first_gap: self.gaps.len(),
        });
        Ok(())
    }

    pub fn attribute(&mut self, name: &str, value: &str) {
        let (name, text) = (self.intern(name), store(&mut self.document.text, value));
        self.push(name | ATTRIBUTE, text);
    }

    pub fn text(&mut self, text: &str) {
        self.pending.push_str(text);
    }

    pub fn leaf(&mut self, name: &str, text: &str) -> Result<(), &'static str> {
        self.open(name)?;
        self.text(text);
        self.close();
        Ok(())
    }

    pub fn close(&mut self) {
        let Some(element) = self.open.pop() else { return };
        let is_mixed =
            element.has_children && (element.has_text || !self.pending.chars().all(is_space));
        if !element.has_children {
            self.document.nodes[element.id as usize].text =
                store(&mut self.document.text, self.pending.trim_matches(is_space));
        } else if is_mixed && !self.pending.is_empty() {
            self.flush_text();
        }
        self.pending.clear();
        for (before, start) in self.gaps.drain(element.first_gap..).rev() {
            if is_mixed {
                self.document.gaps.insert(before, self.gap_text[start..].into());
            }
            self.gap_text.truncate(start);
        }
        self.document.nodes[element.id as usize].end = self.document.nodes.len() as NodeId;
    }

    /// Closes what is still open.
    pub fn finish(mut self) -> Document {
        while !self.open.is_empty() {
            self.close();
        }
        self.document.nodes.shrink_to_fit();
        self.document.text.shrink_to_fit();
        self.document
    }

    fn flush_text(&mut self) {
        let text = store(&mut self.document.text, &self.pending);
        self.push(TEXT, text);
    }

    fn push(&mut self, name: NameId, text: (u32, u32)) -> NodeId {
        let id = self.document.nodes.len() as NodeId;
        self.document.nodes.push(Node { name, end: id + 1, text });
        id
    }

    fn intern(&mut self, name: &str) -> NameId {
        self.document.name_id(name).unwrap_or_else(|| {
            let id = self.document.names.len() as NameId;
            self.document.names.push(name.into());
            self.document.name_ids.insert(name.into(), id);
            id
        })
    }
}

fn store(all: &mut String, text: &str) -> (u32, u32) {
    let start = all.len() as u32;
    all.push_str(text);
    (start, all.len() as u32)
}
