//! What the two readers of XML share.

use std::borrow::Cow;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::Event;

/// The characters that an event stands for. An entity that XML does not define stays as written.
pub(crate) fn characters<'a>(event: &Event<'a>) -> Option<Cow<'a, str>> {
    Some(match event {
        Event::Text(text) => text.xml10_content(),
        Event::CData(text) => text.xml10_content(),
        Event::GeneralRef(name) => match (resolve_predefined_entity(name), name.resolve_char_ref())
        {
            (Some(text), _) => text.into(),
            (_, Ok(Some(character))) => character.to_string().into(),
            _ => format!("&{};", &**name).into(),
        },
        _ => return None,
    })
}
