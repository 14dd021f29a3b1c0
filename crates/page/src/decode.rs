//! Bytes to text, in a browser's order: byte order mark, header, declaration, guess.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252, X_USER_DEFINED};

use crate::Fetched;
use crate::html::{Token, Tokenizer};

/// Browsers look this far at first, and start again if the head declares an encoding later.
const DECLARATION_WINDOWS_BYTES: [usize; 2] = [1024, 32 * 1024];
/// How much the guess reads, from the first byte that is not ASCII.
const GUESS_WINDOW_BYTES: usize = 64 * 1024;

/// The text of a fetched page, borrowed if it is UTF-8 already.
pub fn decode(fetched: Fetched<'_>) -> Cow<'_, str> {
    let body = fetched.body;
    let encoding = Encoding::for_bom(body)
        .map(|(encoding, _)| encoding)
        .or_else(|| charset_in(fetched.content_type?))
        .or_else(|| declared(body))
        .unwrap_or_else(|| guess(fetched));
    encoding.decode_with_bom_removal(body).0
}

fn charset_in(content_type: &str) -> Option<&'static Encoding> {
    let label = regex!(r#"(?i-u)charset\s*=\s*["']?([\w.:-]+)"#).captures(content_type)?.get(1)?;
    Encoding::for_label_no_replacement(label.as_str().as_bytes())
}

fn declared(body: &[u8]) -> Option<&'static Encoding> {
    if !body.trim_ascii_start().starts_with(b"<") {
        return None;
    }
    let encoding = DECLARATION_WINDOWS_BYTES.iter().find_map(|&window| {
        let head = String::from_utf8_lossy(&body[..body.len().min(window)]);
        in_meta(&head).or_else(|| in_xml_declaration(&head))
    })?;
    // A declaration that could be read as ASCII cannot truly be UTF-16 (HTML §13.2.3.2).
    Some(if encoding == X_USER_DEFINED { WINDOWS_1252 } else { encoding.output_encoding() })
}

fn in_xml_declaration(head: &str) -> Option<&'static Encoding> {
    let found = regex!(r#"^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)"#).captures(head)?;
    Encoding::for_label_no_replacement(found[1].as_bytes())
}

fn in_meta(head: &str) -> Option<&'static Encoding> {
    let mut tokens = Tokenizer::new(head);
    while let Some(token) = tokens.next_token() {
        let Token::Start(tag) = token else { continue };
        if !tag.is("meta") {
            continue;
        }
        let encoding = match (tag.raw("charset"), tag.raw("http-equiv")) {
            (Some(label), _) => Encoding::for_label_no_replacement(label.as_bytes()),
            (_, Some(name)) if name.eq_ignore_ascii_case("content-type") => {
                tag.raw("content").and_then(charset_in)
            }
            _ => None,
        };
        if encoding.is_some() {
            return encoding;
        }
    }
    None
}

fn guess(Fetched { url, body, .. }: Fetched) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(body) == body.len() {
        return UTF_8;
    }
    let end = body.len().min(Encoding::ascii_valid_up_to(body) + GUESS_WINDOW_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&body[..end], end == body.len());
    // The detector panics on a label with capitals or dots.
    let top_level = url.domain().and_then(|domain| domain.rsplit('.').next());
    let top_level = top_level.filter(|label| label.bytes().all(|byte| byte.is_ascii_lowercase()));
    detector.guess(top_level.map(str::as_bytes), Utf8Detection::Allow)
}
