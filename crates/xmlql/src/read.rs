//! Reads XML. A DOCTYPE is ignored, so the entities that it declares stay as they are written.

use std::borrow::Cow;

use quick_xml::events::{BytesStart, Event};

use crate::text::{is_space, is_xml_name, unescape};
use crate::{Builder, Document, Error};

impl Document {
    pub fn parse(source: &str) -> Result<Self, Error> {
        let mut reader = quick_xml::Reader::from_str(source);
        let (mut builder, mut has_root) = (Builder::default(), false);
        loop {
            let start = reader.buffer_position() as usize;
            let fault = |reason: &str| Error::at(source, start, reason);
            match reader.read_event().map_err(|error| fault(&error.to_string()))? {
                Event::Start(_) | Event::Empty(_) if has_root && builder.depth() == 0 => {
                    return Err(fault("there is a second root element"));
                }
                Event::Start(tag) => open(&mut builder, &tag).map_err(|why| fault(&why))?,
                Event::Empty(tag) => {
                    open(&mut builder, &tag).map(|()| builder.close()).map_err(|why| fault(&why))?
                }
                Event::End(_) => builder.close(),
                Event::Text(text) if builder.depth() == 0 && !text.chars().all(is_space) => {
                    return Err(fault("there is text outside the root element"));
                }
                Event::Text(text) => builder.text(&with_plain_line_ends(&text)),
                Event::CData(text) => builder.text(&with_plain_line_ends(&text)),
                Event::GeneralRef(name) => builder.text(&unescape(&format!("&{};", &*name))),
                Event::Eof if !has_root => return Err(fault("there is no element")),
                Event::Eof if builder.depth() > 0 => {
                    return Err(fault("it ends before its root element does"));
                }
                Event::Eof => return Ok(builder.finish()),
                _ => {}
            }
            has_root |= builder.size_bytes() > 0;
        }
    }
}

fn open(builder: &mut Builder, tag: &BytesStart) -> Result<(), String> {
    let checked = |name: &str| {
        if is_xml_name(name) { Ok(()) } else { Err(format!("“{name}” is not an XML name")) }
    };
    checked(tag.name().0)?;
    builder.open(tag.name().0)?;
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|error| error.to_string())?;
        checked(attribute.key.0)?;
        let mut value = with_plain_line_ends(&attribute.value);
        if value.contains(['\n', '\t']) {
            value = value.replace(['\n', '\t'], " ").into();
        }
        builder.attribute(attribute.key.0, &unescape(&value));
    }
    Ok(())
}

/// XML 1.0, section 2.11.
fn with_plain_line_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}
