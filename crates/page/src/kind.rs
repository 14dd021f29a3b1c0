//! Which kind of page a reply holds. Servers mislabel often, so its first bytes outvote the header.

use encoding_rs::Encoding;
use model::rules::PageKind;

use crate::Fetched;

const SNIFF_BYTES: usize = 1024;

pub fn kind_of(fetched: Fetched) -> PageKind {
    let start = &fetched.body[..fetched.body.len().min(SNIFF_BYTES)];
    let media_type = fetched.content_type.and_then(|value| value.split(';').next());
    let media_type = media_type.unwrap_or_default().trim().to_ascii_lowercase();
    if start.trim_ascii_start().starts_with(b"%PDF-") {
        return PageKind::Pdf;
    }
    let head = crate::decode(Fetched { body: start, ..fetched });
    let head = head.trim_start();
    let is_html_type = matches!(&*media_type, "text/html" | "application/xhtml+xml");
    if is_binary(head) && !(is_html_type && head.starts_with('<')) {
        return PageKind::File;
    }
    if head.starts_with('<') {
        return markup_kind(head, &media_type, is_html_type);
    }
    if media_type.ends_with("json") || is_json(fetched, head) {
        return PageKind::Json;
    }
    let has_text_type = media_type.starts_with("text/") || media_type.contains("charset");
    let is_unicode = Encoding::for_bom(start).is_some()
        || Encoding::utf8_valid_up_to(fetched.body) == fetched.body.len();
    match () {
        () if is_html_type => PageKind::Html,
        () if has_text_type || is_unicode => PageKind::Text,
        () => PageKind::File,
    }
}

/// The "binary data bytes" of the MIME Sniffing standard, less the end-of-file mark of DOS.
fn is_binary(head: &str) -> bool {
    head.bytes().any(|byte| matches!(byte, 0..=8 | 0x0E..=0x19 | 0x1C..=0x1F))
}

fn is_json(fetched: Fetched, head: &str) -> bool {
    head.starts_with(['{', '['])
        && serde_json::from_str::<&serde_json::value::RawValue>(&crate::decode(fetched)).is_ok()
}

fn markup_kind(head: &str, media_type: &str, is_html_type: bool) -> PageKind {
    let root =
        regex!(r"(?s)^(?:\s|<\?.*?>|<!--.*?-->)*<(?i:!doctype\s+)?([A-Za-z][A-Za-z0-9:.-]*)");
    let root = root.captures(head).map(|found| found[1].to_ascii_lowercase());
    match root.as_deref() {
        Some("html" | "head" | "body") => PageKind::Html,
        Some("rss" | "feed" | "rdf:rdf" | "atom:feed") => PageKind::Feed,
        Some(_) if head.starts_with("<?xml") => PageKind::Xml,
        _ if is_html_type => PageKind::Html,
        _ if media_type.ends_with("xml") => PageKind::Xml,
        _ if media_type == "text/plain" => PageKind::Text,
        _ => PageKind::Html,
    }
}
