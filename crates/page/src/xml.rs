//! XML and feeds: a forgiving parse into a tree, and the tree as `name: text` lines.

use dom_query::{Attr, Document, Element, NodeData, NodeRef};
use html5ever::{Namespace, QualName, ns};
use model::rules::NoiseKind;
use quick_xml::events::{BytesStart, Event};

use crate::html::{self, Scope, unescape};
use crate::lines::Lines;
use crate::noise::{Base, noise_in_field};
use crate::{MAX_NODES, Unreadable};

const MAX_DEPTH: usize = 256;

/// Names keep their prefixes. Entities are those of HTML, which feeds use without declaring them;
/// those a document declares itself are never expanded.
pub(crate) fn parse(source: &str) -> Result<Document, Unreadable> {
    let document = Document::default();
    let mut reader = quick_xml::Reader::from_str(source);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    let mut open = vec![document.root()];
    let mut text = String::new();
    loop {
        let event = reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(_) if !source.trim_end().ends_with('>') || open.len() > 1 => {
                Unreadable::CutOff
            }
            _ => Unreadable::Malformed { format: "XML", reason: error.to_string() },
        })?;
        let parent = open[open.len() - 1];
        if matches!(event, Event::Start(_) | Event::End(_)) && !text.is_empty() {
            parent.append_child(&document.tree.new_text(std::mem::take(&mut text)));
        }
        match event {
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", &*name))),
            Event::Start(_) if open.len() > MAX_DEPTH => return Err(Unreadable::TooDeep),
            Event::Start(_) if document.tree.len() > MAX_NODES => return Err(Unreadable::TooLarge),
            Event::Start(tag) => {
                let id = document.tree.create_node(NodeData::Element(element(&tag, &open)));
                parent.append_child(&id);
                open.push(NodeRef::new(id, &document.tree));
            }
            Event::End(tag) => {
                if let Some(depth) = open.iter().rposition(|node| node.has_name(tag.name().0)) {
                    open.truncate(depth);
                }
            }
            Event::Eof if open.len() > 1 => return Err(Unreadable::CutOff),
            Event::Eof => break,
            _ => {}
        }
    }
    Ok(document)
}

fn element(tag: &BytesStart, open: &[NodeRef]) -> Element {
    let mut attributes = tag.html_attributes();
    let attributes = attributes.with_checks(false).flatten().map(|attribute| Attr {
        name: QualName::new(None, ns!(), attribute.key.0.into()),
        value: (&*unescape(&attribute.value)).into(),
    });
    let attributes: Vec<Attr> = attributes.collect();
    let name = tag.name().0;
    let binding =
        name.split_once(':').map_or("xmlns".to_owned(), |(prefix, _)| format!("xmlns:{prefix}"));
    let own = attributes.iter().find(|attribute| *attribute.name.local == *binding);
    let uri = own
        .map(|own| own.value.clone())
        .or_else(|| open.iter().rev().find_map(|node| node.attr(&binding)));
    let namespace = uri.map_or(ns!(), |uri| Namespace::from(&*uri));
    Element::new(QualName::new(None, namespace, name.into()), attributes, None, false)
}

pub(crate) fn local_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

pub(crate) fn feed_title(document: &Document) -> Option<String> {
    let title = document.select_single("channel > title, feed > title").text();
    Some(title.trim().to_owned()).filter(|title| !title.is_empty())
}

/// Whether it is, or is part of, one of several records alike.
fn is_in_list(node: NodeRef) -> bool {
    std::iter::successors(Some(node), NodeRef::parent).any(|record| {
        let neighbours = [record.prev_element_sibling(), record.next_element_sibling()];
        neighbours.into_iter().flatten().any(|other| other.node_name() == record.node_name())
    })
}

pub(crate) struct Writer<'a, 's> {
    pub lines: &'a mut Lines<'s>,
    pub base: &'a Base,
    pub is_feed: bool,
}

impl Writer<'_, '_> {
    /// Writes an element. One that was chosen is written without its name and is never noise.
    pub fn write(&mut self, node: NodeRef, scope: Scope, depth: usize) -> Result<(), Unreadable> {
        let Some(element) = node.element_ref() else {
            if node.is_text() {
                self.lines.push_line(&node.text());
            }
            return node
                .children_it(false)
                .try_for_each(|child| self.write(child, Scope::Page, depth));
        };
        let name = &*element.name.local;
        let is_leaf = node.first_element_child().is_none();
        let text = if is_leaf { node.text() } else { Default::default() };
        if scope == Scope::Page
            && is_leaf
            && let Some(kind) = self.noise_in(node, local_name(name), depth)
            && self.lines.sieve().set_aside(kind, &format!("{name}: {}", text.trim()))
        {
            return Ok(());
        }
        self.lines.end_line();
        if scope == Scope::Page || (is_leaf && text.trim().is_empty()) {
            self.write_label(node, &element, !text.trim().is_empty());
        }
        if !is_leaf {
            return node
                .children_it(false)
                .try_for_each(|child| self.write(child, Scope::Page, depth + 1));
        }
        let is_html = matches!(local_name(name), "description" | "encoded")
            || element.attr("type").is_some_and(|kind| kind.ends_with("html"));
        if self.is_feed && is_html {
            html::write_text(&text, Scope::Page, self.base, self.lines)?;
        } else {
            self.write_value(text.trim());
        }
        Ok(())
    }

    fn write_label(&mut self, node: NodeRef, element: &Element, has_text: bool) {
        self.lines.push_text(&element.name.local);
        let mut attributes: Vec<_> =
            element.attrs.iter().filter(|a| !a.name.local.starts_with("xmlns")).collect();
        attributes.sort_by_key(|attribute| &*attribute.name.local);
        for Attr { name, value } in attributes {
            let noise = noise_in_field(&name.local).filter(|_| !is_in_list(node));
            if !noise.is_some_and(|kind| self.lines.sieve().set_aside(kind, value)) {
                self.lines.push_text(&format!(" {}=", &*name.local));
                self.write_value(value);
            }
        }
        if has_text {
            self.lines.push_text(": ");
            self.lines.end_inline();
        }
    }

    fn write_value(&mut self, value: &str) {
        let value = self.lines.sieve().scrub_value(value);
        self.lines.push_text(&value);
    }

    /// A feed's own date moves at each build; its entries tell whether anything is new.
    fn noise_in(&self, node: NodeRef, name: &str, depth: usize) -> Option<NoiseKind> {
        let is_feed_date = self.is_feed
            && matches!(name, "pubDate" | "updated" | "date" | "modified")
            && node
                .parent()
                .and_then(|parent| parent.node_name())
                .is_some_and(|parent| matches!(local_name(&parent), "channel" | "feed"));
        if is_feed_date {
            Some(NoiseKind::Clock)
        } else {
            noise_in_field(name).filter(|_| depth <= 2 && !is_in_list(node))
        }
    }
}
