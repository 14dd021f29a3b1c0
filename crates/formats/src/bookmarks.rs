//! The bookmark file that every browser exports: HTML of a kind that no strict parser accepts.

use std::io::BufRead;

use quick_xml::events::attributes::Attributes;

use crate::fields::Host;
use crate::{Error, Sink, lines};

pub(crate) fn read(input: &mut dyn BufRead, sink: &mut dyn Sink) -> Result<(), Error> {
    let mut line = 1;
    lines::split(input, *b"<<", |piece, _| {
        let tag = piece.split('>').next().unwrap_or_default();
        if tag.starts_with(['a', 'A']) && tag[1..].starts_with(char::is_whitespace) {
            let mut attributes = Attributes::html(tag, 1);
            let mut attributes = attributes.with_checks(false).flatten();
            let link = attributes.find(|attribute| attribute.key.0.eq_ignore_ascii_case("href"));
            match link.map(|link| (Host::of_url(&link.value), link.value)) {
                Some((Some(host), _)) => sink.see(line, host.sighting())?,
                Some((None, url)) if url.starts_with("http") => {
                    sink.skip(line, "its link is not a URL")
                }
                // Bookmarklets, files and the browser's own pages have no host.
                _ => {}
            }
        }
        line += piece.matches('\n').count() as u64;
        Ok(())
    })
}
