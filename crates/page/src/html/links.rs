//! The links that lead out of a page.

use std::borrow::Cow;

use url::Url;

use super::role::Role;
use super::{Tag, Token, Tokenizer, unescape};
use crate::{Fetched, decode};

const MAX_LINKS: usize = 50_000;
const MAX_TEXT_BYTES: usize = 500;
const MAX_BASE_BYTES: usize = 2_048;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// An `http` or `https` address, with its fragment removed.
    pub url: Url,
    /// The link's text, or that of its image.
    pub text: String,
    /// The link or its page asks robots not to follow it.
    pub nofollow: bool,
}

/// Links, frames and `meta` refreshes in the order of the page, resolved against its `<base>`.
pub fn links(fetched: Fetched) -> Vec<Link> {
    let source = decode(fetched);
    let mut tokens = Tokenizer::new(&source);
    let mut found = Vec::<(String, String, bool)>::new();
    let (mut base, mut in_link, mut page_nofollow) = (None, false, false);
    while let Some(token) = tokens.next_token() {
        let text = match token {
            Token::Start(tag) => {
                if let Some(target) = target(tag) {
                    if found.len() == MAX_LINKS {
                        break;
                    }
                    found.push((target, String::new(), tag.has_word("rel", "nofollow")));
                    in_link = tag.is("a");
                } else if tag.is("a") {
                    in_link = false;
                } else if tag.is("base") && base.is_none() {
                    base = base_target(tag);
                } else if tag.is("meta") && tag.has_word("name", "robots") {
                    page_nofollow |= regex!("(?i-u)nofollow|(?:^|[ ,])none")
                        .is_match(tag.raw("content").unwrap_or_default());
                }
                let gap = if Role::of(tag.name).starts_a_line() { " " } else { "" };
                tag.attribute("alt").map_or(gap.into(), |alt| format!(" {alt} ").into())
            }
            Token::End(name) if name.eq_ignore_ascii_case("a") => {
                in_link = false;
                continue;
            }
            Token::Text(text) if in_link => unescape(text),
            _ => continue,
        };
        if let Some((_, words, _)) = found.last_mut().filter(|_| in_link) {
            words.push_str(
                &text[..text.floor_char_boundary(MAX_TEXT_BYTES.saturating_sub(words.len()))],
            );
        }
    }
    let base = base.and_then(|href| fetched.url.join(&href).ok());
    let resolve = |(target, words, nofollow): (String, String, bool)| {
        let mut url = base.as_ref().unwrap_or(fetched.url).join(&target).ok()?;
        url.set_fragment(None);
        let text = words.split_whitespace().collect::<Vec<_>>().join(" ");
        matches!(url.scheme(), "http" | "https").then_some(Link {
            url,
            text,
            nofollow: nofollow || page_nofollow,
        })
    };
    found.into_iter().filter_map(resolve).collect()
}

/// A base is copied into every relative address, so an absurdly long one is passed over.
pub(super) fn base_target<'a>(tag: Tag<'_, 'a>) -> Option<Cow<'a, str>> {
    tag.attribute("href").filter(|target| target.len() <= MAX_BASE_BYTES)
}

fn target(tag: Tag) -> Option<String> {
    let target = if tag.is("a") || tag.is("area") {
        tag.attribute("href")?.into_owned()
    } else if tag.is("frame") || tag.is("iframe") {
        tag.attribute("src")?.into_owned()
    } else if tag.is("meta") && tag.has_word("http-equiv", "refresh") {
        let refresh = regex!(r#"(?i)^\s*[0-9.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)"#);
        refresh.captures(&tag.attribute("content")?)?[1].to_owned()
    } else {
        return None;
    };
    Some(target).filter(|target| !target.trim_start().starts_with('#'))
}
