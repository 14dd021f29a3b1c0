//! Our own export: JSON that holds everything, and CSV for spreadsheets. Both are written in parts.

use std::collections::BTreeMap;

use model::Problem;
use model::channel::ChannelDraft;
use model::settings::Settings;
use model::spreadsheet::guarded;
use model::watch::{Watch, WatchDraft};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Item, Snapshot, Watchlist, refusal};

/// The field that marks an export, and holds the version of its format.
pub(crate) const MARK: &str = "cyberscape_watches";
const VERSION: u32 = 1;

pub const JSON_ITEM_END: &str = "]}";
pub const JSON_END: &str = "\n]}\n";
/// The byte order mark tells Excel that it is UTF-8.
pub const CSV_START: &str = "\u{feff}url,title,tags,paused,interval_seconds,selector,xpath,json_path,jq,checked_at,changed_at,error\r\n";

#[derive(Deserialize)]
struct Export {
    tags: BTreeMap<String, Settings>,
    channels: Vec<ChannelDraft>,
    watches: Vec<Item>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("settings and versions serialise to JSON")
}

pub fn json_start(tags: &BTreeMap<String, Settings>, channels: &[ChannelDraft]) -> String {
    format!(
        "{{\"{MARK}\":{VERSION},\n\"tags\":{},\n\"channels\":{},\n\"watches\":[",
        json(tags),
        json(&channels)
    )
}

/// Its versions follow, with commas between them, and then [`JSON_ITEM_END`].
pub fn json_item_start(draft: WatchDraft, is_first: bool) -> String {
    let whole = json(&Item { draft, history: Vec::new() });
    format!("{}\n{}", if is_first { "" } else { "," }, &whole[..whole.len() - JSON_ITEM_END.len()])
}

pub fn json_version(version: &Snapshot) -> String {
    json(version)
}

/// A cell that a spreadsheet would take for a formula starts with an apostrophe.
pub fn csv_row(Watch { summary, settings }: &Watch) -> String {
    fn shown(value: &Option<impl ToString>) -> String {
        value.as_ref().map(ToString::to_string).unwrap_or_default()
    }
    let rules = &settings.rules;
    let cells = [
        summary.url.clone(),
        summary.title.clone(),
        summary.tags.join(", "),
        summary.paused.to_string(),
        shown(&settings.interval_seconds),
        shown(&rules.selector),
        shown(&rules.xpath),
        shown(&rules.json_path),
        shown(&rules.jq),
        shown(&summary.checked_at),
        shown(&summary.changed_at),
        shown(&summary.error),
    ];
    let quoted = |cell: String| format!("\"{}\"", guarded(&cell).replace('"', "\"\""));
    cells.map(quoted).join(",") + "\r\n"
}

pub(crate) fn read(json: Value) -> Result<Watchlist, Problem> {
    if json[MARK] != VERSION {
        return Err(refusal("This export is from a newer Cyberscape. Upgrade to import it."));
    }
    let export: Export = serde_json::from_value(json)
        .map_err(|error| refusal(format!("The export is damaged: {error}.")))?;
    let list = Watchlist {
        items: export.watches,
        tags: export.tags.into_iter().collect(),
        channels: export
            .channels
            .into_iter()
            .map(|channel| (channel.name.clone(), channel))
            .collect(),
        is_exact: true,
        ..Watchlist::new("Cyberscape")
    };
    list.check_size().map(|()| list)
}
