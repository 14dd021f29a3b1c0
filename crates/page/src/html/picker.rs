//! A copy of a page that is safe to show, for choosing a part of it by pointing.

use dom_query::{NodeData, NodeRef};
use model::rules::PageKind;

use super::parse_limited;
use crate::{Fetched, Unreadable, decode, kind_of};

/// The copy loads nothing, so showing it tells no host about the viewer.
const POLICY: &str = "<meta http-equiv=\"Content-Security-Policy\" \
    content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'\">";

/// Elements that keep their place, so that positions count as in the page, and lose all else.
const EMPTIED: [&str; 17] = [
    "script",
    "iframe",
    "frame",
    "object",
    "embed",
    "applet",
    "link",
    "meta",
    "base",
    "template",
    "noembed",
    "noframes",
    "xmp",
    "plaintext",
    "math",
    "animate",
    "set",
];
/// Attributes that run, load or send something.
const DROPPED: [&str; 14] = [
    "href",
    "src",
    "srcset",
    "srcdoc",
    "action",
    "formaction",
    "ping",
    "poster",
    "background",
    "data",
    "target",
    "autofocus",
    "manifest",
    "is",
];

/// The page with the same elements, classes and ids, but no scripts, handlers or addresses.
/// Show it in an `iframe` whose `sandbox` lacks `allow-scripts`.
pub fn picker_copy(fetched: Fetched) -> Result<String, Unreadable> {
    if kind_of(fetched) != PageKind::Html {
        return Err(Unreadable::WrongKind { language: "visual picker", needs: "HTML" });
    }
    let document = parse_limited(&decode(fetched))?;
    document.root().descendants().into_iter().for_each(disarm);
    // Ahead of the root, the policy is in force before anything of the page is parsed.
    Ok(format!("<!doctype html>{POLICY}{}", document.html_root().html()))
}

fn disarm(node: NodeRef) {
    let Some(name) = node.node_name() else {
        if node.is_comment() {
            node.remove_from_parent();
        }
        return;
    };
    let is_emptied = EMPTIED.contains(&&*name);
    // A style sheet is written out unescaped, and where it stands decides how it is read back.
    if is_emptied || (&*name == "style" && node.text().contains("</")) {
        node.remove_children();
    } else if &*name == "style" {
        node.set_text(node.text().replace('<', "\\3c "));
    }
    node.update(|node| {
        let NodeData::Element(element) = &mut node.data else { return };
        element.template_contents = None;
        element.attrs.retain(|attribute| {
            let key = &*attribute.name.local;
            let is_inline_image =
                &*name == "img" && key == "src" && attribute.value.starts_with("data:image/");
            let is_plain = key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            is_inline_image
                || (!is_emptied && is_plain && !key.starts_with("on") && !DROPPED.contains(&key))
        });
    });
    if &*name == "a" {
        // Keeps the look of a link.
        node.set_attr("href", "#");
    }
}
