//! Notes as HTML that is safe to insert into a page, and the notes that they link to.

mod wikitext;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use model::note::NoteFormat;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use quick_xml::escape::escape;

use crate::title;

/// Images are left out, since showing a note must not make the reader's browser call anyone.
static SANITISER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitiser = ammonia::Builder::default();
    sanitiser.rm_tags(["img", "map", "area"]);
    sanitiser
});

fn markdown(text: &str) -> Parser<'_> {
    Parser::new_ext(
        text,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_WIKILINKS,
    )
}

pub fn to_html(format: NoteFormat, text: &str) -> String {
    let html = match format {
        NoteFormat::Absent => return String::new(),
        NoteFormat::Plain => return format!("<pre>\n{}</pre>", escape(text)),
        NoteFormat::Moved => {
            format!("<p>Renamed to <a href=\"{}\">{}</a>.</p>", title::link(text), escape(text))
        }
        NoteFormat::Html => text.into(),
        NoteFormat::Wikitext => wikitext::to_html(text),
        NoteFormat::Markdown => {
            let events = markdown(text).map(|mut event| {
                if let Event::Start(Tag::Link {
                    link_type: LinkType::WikiLink { .. },
                    dest_url,
                    ..
                }) = &mut event
                {
                    *dest_url = title::link(dest_url).into();
                }
                event
            });
            let mut html = String::new();
            pulldown_cmark::html::push_html(&mut html, events);
            html
        }
    };
    // The sanitiser's own tree builder has no limits.
    match page::html::parse_limited(&html) {
        Ok(_) => SANITISER.clean(&html).to_string(),
        Err(_) => to_html(NoteFormat::Plain, text),
    }
}

/// The titles that a note links to, each once.
pub(crate) fn links(format: NoteFormat, text: &str) -> Vec<String> {
    let targets: Vec<String> = match format {
        NoteFormat::Moved => vec![text.into()],
        NoteFormat::Wikitext => wikitext::links(text),
        NoteFormat::Markdown => markdown(text)
            .filter_map(|event| match event {
                Event::Start(Tag::Link {
                    link_type: LinkType::WikiLink { .. }, dest_url, ..
                }) => Some(dest_url.to_string()),
                _ => None,
            })
            .collect(),
        _ => Vec::new(),
    };
    let titles: BTreeSet<_> =
        targets.iter().filter_map(|target| title::parse(target).ok()).collect();
    titles.into_iter().collect()
}
