//! What a pass over a page notices besides its text.

use std::borrow::Cow;

use super::Tag;
use crate::offer::Properties;

#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub title: Option<String>,
    pub heading: Option<String>,
    /// The target of `<base>`.
    pub base: Option<Cow<'a, str>>,
    pub json_ld: Vec<&'a str>,
    pub properties: Properties,
    pub has_scripts: bool,
    /// Something was left out for being hidden.
    pub has_hidden_text: bool,
    /// Bytes of text shown whether or not scripts run, and of text in `noscript`.
    pub text_bytes: usize,
    pub noscript_bytes: usize,
    pub links: usize,
    pub pictures: usize,
    /// The source stops in the middle of something.
    pub cut_off: bool,
}

impl<'a> Facts<'a> {
    /// Notes an OpenGraph or microdata property. Returns its name if its value is the element's text.
    pub(super) fn note_property(&mut self, tag: Tag<'_, 'a>, name: &'a str) -> Option<&'a str> {
        if !Properties::wants(name) {
            return None;
        }
        match tag.attribute("content").or_else(|| tag.attribute("href")) {
            Some(value) => self.properties.note(name, &value),
            None => return Some(name),
        }
        None
    }
}
