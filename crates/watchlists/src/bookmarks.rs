//! Trees of links: OPML, and browsers' bookmarks as HTML or JSON. A link's folder becomes its tag.

use model::Problem;
use model::watch::WatchDraft;
use page::html::unescape;
use quick_xml::events::{BytesStart, Event};
use serde_json::Value;

use crate::entry::Loose;
use crate::{Item, Watchlist, refusal, table};

fn link(url: String, title: Option<String>, tags: Vec<String>) -> Item {
    Item { draft: WatchDraft { url, title, tags, ..WatchDraft::default() }, history: Vec::new() }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = tag.html_attributes();
    let found = attributes
        .with_checks(false)
        .flatten()
        .find(|found| found.key.0.eq_ignore_ascii_case(name))?;
    Some(unescape(&found.value).trim().to_owned()).filter(|value| !value.is_empty())
}

/// Bookmark files are not XML, but a reader that does not match up tags takes both.
pub fn read_markup(source: &str) -> Result<Watchlist, Problem> {
    let mut reader = quick_xml::Reader::from_str(source);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) =
        (true, true, false);
    let mut list = Watchlist::new("bookmarks");
    // For each open folder, the tag that it gives.
    let mut folders: Vec<Option<String>> = Vec::new();
    let (mut text, mut heading, mut open) = (String::new(), None, None::<BytesStart>);
    loop {
        let event = reader.read_event().map_err(|error| {
            let line = source
                .bytes()
                .take(reader.error_position() as usize)
                .filter(|byte| *byte == b'\n')
                .count()
                + 1;
            refusal(format!("The markup is damaged at line {line}: {error}."))
        })?;
        let folder = folders.last().cloned().flatten();
        match &event {
            Event::Text(part) => text.push_str(part),
            Event::GeneralRef(name) => text.push_str(&unescape(&format!("&{};", &**name))),
            Event::Start(tag) | Event::Empty(tag) => {
                match &*tag.local_name().as_ref().to_ascii_lowercase() {
                    "outline" => {
                        list.format = "OPML";
                        let title = attribute(tag, "title").or_else(|| attribute(tag, "text"));
                        if matches!(event, Event::Start(_)) {
                            folders.push(title.as_deref().map(folder_name));
                        }
                        match ["xmlUrl", "url", "htmlUrl"]
                            .iter()
                            .find_map(|name| attribute(tag, name))
                        {
                            Some(url) => list.add(link(url, title, Vec::from_iter(folder)))?,
                            None if matches!(event, Event::Empty(_)) => {
                                list.skip(&title.unwrap_or_default(), "This entry has no address.")?
                            }
                            None => {}
                        }
                    }
                    "dl" => folders.push(heading.take()),
                    "a" | "h3" => (text, open) = (String::new(), Some(tag.clone())),
                    _ => {}
                }
            }
            Event::End(tag) => match &*tag.local_name().as_ref().to_ascii_lowercase() {
                "outline" | "dl" => _ = folders.pop(),
                "h3" => {
                    let is_toolbar = open
                        .take()
                        .is_some_and(|tag| attribute(&tag, "personal_toolbar_folder").is_some());
                    heading = (!is_toolbar).then(|| folder_name(&text));
                }
                "a" => {
                    if let Some(tag) = open.take()
                        && let Some(url) = attribute(&tag, "href")
                    {
                        let own = table::tags(&attribute(&tag, "tags").unwrap_or_default());
                        list.add(link(
                            url,
                            Some(text.clone()),
                            own.into_iter().chain(folder).collect(),
                        ))?;
                    }
                }
                _ => {}
            },
            Event::Eof if list.format == "OPML" && !folders.is_empty() => {
                return Err(refusal("The OPML file is cut off."));
            }
            Event::Eof if list.items.is_empty() => {
                return Err(refusal("The file holds no feed or bookmark."));
            }
            Event::Eof => return Ok(list),
            _ => {}
        }
    }
}

/// Chromium's `Bookmarks` file, or a backup from Firefox.
pub fn read_json(json: &Value) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new("bookmarks");
    let roots = json["roots"].entries().map(|(_, root)| root).chain(json["children"].elements());
    roots.into_iter().try_for_each(|root| walk(root, None, &mut list))?;
    Ok(list)
}

fn walk(folder: &Value, tag: Option<String>, list: &mut Watchlist) -> Result<(), Problem> {
    folder["children"].elements().iter().try_for_each(|node| {
        let title = node["name"].text().or(node["title"].text());
        match node["url"].text().or(node["uri"].text()) {
            Some(url) => list.add(link(url, title, Vec::from_iter(tag.clone()))),
            None => walk(node, title.as_deref().map(folder_name), list),
        }
    })
}

/// Short, since every link in the folder gets a copy.
fn folder_name(title: &str) -> String {
    title.trim().chars().take(crate::NAME_LIMIT_CHARS).collect()
}
