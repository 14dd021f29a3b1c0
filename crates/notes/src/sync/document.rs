//! The XML update document: revisions in an order in which parents come first.

use std::fmt::Write;

use model::Timestamp;
use model::note::NoteFormat;
use quick_xml::escape::{escape, minimal_escape, unescape};
use quick_xml::events::{BytesStart, Event};

use crate::delta::Piece;
use crate::revision::{Bytes, Header, Key, Revision, heads_of, is_printable, version_of};
use crate::{Delta, xml};

const ROOT: &str = "note-updates";
/// A document is closed once it is this long.
const FULL_AT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Writer {
    body: String,
    signer: Option<(String, Key)>,
}

impl Writer {
    pub fn is_full(&self) -> bool {
        self.body.len() >= FULL_AT_BYTES
    }

    pub fn add(&mut self, revision: &Revision) {
        let Revision { hash, header, delta, domain, key, signature } = revision;
        let out = &mut self.body;
        let signer = Some((domain.clone(), *key));
        if self.signer != signer {
            _ = writeln!(out, r#"<signer domain="{}" key="{key}"/>"#, escape(domain));
            self.signer = signer;
        }
        _ = write!(
            out,
            r#"<revision hash="{hash}" signature="{signature}" at="{}""#,
            header.at.millis()
        );
        let attributes = [
            ("title", &*header.title),
            ("parents", &version_of(&header.parents)),
            (if header.imported { "imported-author" } else { "author" }, &header.author),
            ("format", header.format.name()),
            ("comment", &header.comment),
        ];
        for (name, value) in attributes.into_iter().filter(|(_, value)| !value.is_empty()) {
            _ = write!(out, r#" {name}="{}""#, escape(value));
        }
        out.push('>');
        let is_unsafe = |c: char| !is_printable(c) && !matches!(c, '\n' | '\t');
        for piece in &delta.0 {
            match piece {
                Piece::Copy(at, bytes) => _ = write!(out, r#"<copy at="{at}" bytes="{bytes}"/>"#),
                Piece::New(text) => {
                    for run in text.split_inclusive(is_unsafe) {
                        out.push_str(
                            &minimal_escape(run.trim_end_matches(is_unsafe))
                                .replace("]]>", "]]&gt;"),
                        );
                        if let Some(last) = run.chars().next_back().filter(|c| is_unsafe(*c)) {
                            _ = write!(out, r#"<char code="{}"/>"#, u32::from(last));
                        }
                    }
                }
            }
        }
        out.push_str("</revision>\n");
    }

    pub fn finish(self) -> String {
        format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{ROOT} version=\"1\">\n{}</{ROOT}>\n",
            self.body
        )
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(unescape(&tag.try_get_attribute(name).ok()??.value).ok()?.into_owned())
}

fn opened(tag: &BytesStart, (domain, key): (String, Key)) -> Option<Revision> {
    let imported = attribute(tag, "imported-author");
    let header = Header {
        title: attribute(tag, "title")?,
        parents: heads_of(&attribute(tag, "parents").unwrap_or_default())?,
        imported: imported.is_some(),
        author: imported.or_else(|| attribute(tag, "author"))?,
        at: Timestamp::from_millis(attribute(tag, "at")?.parse().ok()?),
        comment: attribute(tag, "comment").unwrap_or_default(),
        format: NoteFormat::named(&attribute(tag, "format")?)?,
    };
    let (hash, signature) =
        (Bytes::parse(&attribute(tag, "hash")?)?, Bytes::parse(&attribute(tag, "signature")?)?);
    Some(Revision { hash, header, delta: Delta::default(), domain, key, signature })
}

/// `None` unless it is a whole update document of this version.
pub fn read(document: &str) -> Option<Vec<Revision>> {
    let mut reader = quick_xml::Reader::from_str(document);
    reader.config_mut().expand_empty_elements = true;
    let (mut revisions, mut open, mut signer) = (Vec::new(), None::<Revision>, None);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) => {
                let number = |name| attribute(&tag, name)?.parse::<usize>().ok();
                match (tag.name().0, &mut open) {
                    (ROOT, None) if number("version") == Some(1) => {}
                    ("signer", None) => {
                        signer = Some((
                            attribute(&tag, "domain")?,
                            Key::parse(&attribute(&tag, "key")?)?,
                        ))
                    }
                    ("revision", None) => open = Some(opened(&tag, signer.clone()?)?),
                    ("copy", Some(revision)) => {
                        revision.delta.0.push(Piece::Copy(number("at")?, number("bytes")?))
                    }
                    ("char", Some(revision)) => {
                        let character = char::from_u32(number("code")?.try_into().ok()?)?;
                        revision.delta.push_text(&character.to_string());
                    }
                    _ => return None,
                }
            }
            Event::End(tag) if tag.name().0 == "revision" => revisions.extend(open.take()),
            Event::End(tag) if tag.name().0 == ROOT => return Some(revisions),
            Event::Eof => return None,
            other => {
                if let (Some(revision), Some(text)) = (&mut open, xml::characters(&other)) {
                    revision.delta.push_text(&text);
                }
            }
        }
    }
}
