//! Reads lists of watches in the formats of other programs, and reads and writes our own. No I/O.
//!
//! The format is told from the content. Whatever has no equal here is listed in
//! [`Watchlist::skipped`], and nothing in a file is ever run.

mod archive;
mod bookmarks;
mod changedetection;
mod distill;
mod entry;
pub mod export;
mod table;
mod text;
mod urlwatch;
mod xlsx;
mod yaml;

use model::Problem;
use model::channel::ChannelDraft;
use model::rules::Offer;
use model::settings::Settings;
use model::watch::{VersionKind, WatchDraft};
use model::watchlist::Skipped;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FILE_LIMIT_BYTES: usize = 512 << 20;
const MOST_ITEMS: usize = 250_000;
const NAME_LIMIT_CHARS: usize = 200;

#[derive(Default)]
pub struct Watchlist {
    pub format: &'static str,
    pub items: Vec<Item>,
    pub tags: Vec<(String, Settings)>,
    /// Each under the name that settings in this list use for it.
    pub channels: Vec<(String, ChannelDraft)>,
    pub skipped: Vec<Skipped>,
    /// Whether it is our own export, in which two watches of one address are both meant.
    pub is_exact: bool,
    /// Whether it is our own table, whose rows tell only part of a watch.
    pub is_summary: bool,
    /// Of the items' settings, which a small file can repeat for each of many.
    bytes: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Item {
    #[serde(flatten)]
    pub draft: WatchDraft,
    /// Oldest first.
    #[serde(default)]
    pub history: Vec<Snapshot>,
}

#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    pub at: model::Timestamp,
    pub kind: VersionKind,
    pub unread: bool,
    pub offer: Option<Offer>,
    pub text: String,
}

/// An address as a report names it: short, and without a name and password.
pub fn item_name(address: &str) -> String {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
    let login =
        rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |at| at + 1);
    scheme
        .chars()
        .chain(rest[login..].chars())
        .filter(|c| !c.is_control())
        .take(NAME_LIMIT_CHARS)
        .collect()
}

fn refusal(why: impl ToString) -> Problem {
    Problem::invalid("file", why)
}

impl Watchlist {
    fn new(format: &'static str) -> Self {
        Self { format, ..Self::default() }
    }

    fn add(&mut self, item: Item) -> Result<(), Problem> {
        self.bytes += serde_json::to_vec(&item.draft).map_or(0, |json| json.len());
        if self.bytes > FILE_LIMIT_BYTES {
            return Err(refusal(
                "The watches' settings come to more than 512 MiB. Split the file.",
            ));
        }
        self.items.push(item);
        self.check_size()
    }

    fn skip(&mut self, item: &str, reason: impl ToString) -> Result<(), Problem> {
        self.skipped.push(Skipped {
            item: item_name(item),
            setting: None,
            reason: reason.to_string(),
        });
        self.check_size()
    }

    fn check_size(&self) -> Result<(), Problem> {
        match self.items.len().max(self.skipped.len()) > MOST_ITEMS {
            true => Err(refusal("The file has more than 250,000 entries. Split it.")),
            false => Ok(()),
        }
    }

    /// Notes a setting that was not carried over.
    pub fn note(&mut self, item: &str, setting: &str, reason: impl ToString) {
        self.skipped.push(Skipped {
            item: item_name(item),
            setting: Some(setting.into()),
            reason: reason.to_string(),
        });
    }
}

pub fn read(file: &[u8]) -> Result<Watchlist, Problem> {
    if file.len() > FILE_LIMIT_BYTES {
        return Err(refusal("The file is larger than 512 MiB."));
    }
    if file.starts_with(b"PK") && matches!(file.get(2), Some(3 | 5)) {
        let mut archive = archive::Archive::open(file)?;
        return if archive.has("xl/workbook.xml") {
            xlsx::read(file, &mut archive)
        } else {
            changedetection::read_backup(archive)
        };
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(file);
    if is_malformed {
        return Err(refusal(
            "The file is not UTF-8 text, an xlsx workbook or a zip backup. Save it as one of those.",
        ));
    }
    if text.contains('\0') {
        return Err(refusal(
            "The file holds NUL characters, as UTF-16 without a byte order mark does. Save it as UTF-8.",
        ));
    }
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    };
    let text = unfenced(&text);
    match text.trim_start().as_bytes() {
        [] => Err(refusal("The file is empty.")),
        [b'{' | b'[', ..] | [b'/', b'/', b' ', ..] => read_json(text.trim_start()),
        [b'<', rest @ ..] if !rest.starts_with(b"http") => bookmarks::read_markup(text),
        _ if urlwatch::recognises(text) => urlwatch::read(text),
        _ => text::read(text),
    }
}

/// Text copied from a chat or a README comes inside a Markdown code fence.
fn unfenced(text: &str) -> &str {
    let inner = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    inner.and_then(|inner| inner.split_once('\n')).map_or(text, |(_, inner)| inner)
}

fn read_json(text: &str) -> Result<Watchlist, Problem> {
    let json: Value = serde_json::from_str(text)
        .map_err(|error| refusal(format!("The JSON is damaged: {error}.")))?;
    match json {
        _ if json.get(export::MARK).is_some() => export::read(json),
        _ if json["watching"].is_object() => changedetection::read_settings_file(&json),
        _ if json["data"].is_array() => distill::read(&json),
        _ if json["roots"].is_object() || json["children"].is_array() => {
            bookmarks::read_json(&json)
        }
        _ => Err(refusal(
            "This JSON is not an export of Cyberscape, changedetection.io, Distill or a browser's bookmarks.",
        )),
    }
}
