//! Rows of cells, from CSV or a workbook. Columns are known by their headings, in any order.

use model::Problem;
use model::spreadsheet::unguarded;
use model::watch::WatchDraft;

use crate::{Item, Watchlist};

pub const HEADER_WITHIN_ROWS: usize = 30;
/// The likeliest first.
const ADDRESS_HEADINGS: [&str; 10] =
    ["url", "urls", "uri", "pageurl", "pageaddress", "link", "href", "website", "address", "page"];

pub type Row = Vec<String>;

pub fn is_address(cell: &str) -> bool {
    let cell = cell.trim().to_lowercase();
    (cell.starts_with("http://") || cell.starts_with("https://"))
        && !cell.contains(char::is_whitespace)
}

pub fn tags(cell: &str) -> Vec<String> {
    cell.split([',', ';', '\n'])
        .map(str::trim)
        .filter(|tag| !tag.is_empty())
        .map(Into::into)
        .collect()
}

fn key(heading: &str) -> String {
    heading.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The row and column of the heading of the addresses.
pub fn named_header(rows: &[Row]) -> Option<(usize, usize)> {
    let before_data = rows.iter().take_while(|row| !row.iter().any(|cell| is_address(cell)));
    let column = |row: &Row| {
        ADDRESS_HEADINGS.iter().find_map(|name| row.iter().position(|cell| key(cell) == *name))
    };
    before_data.enumerate().filter_map(|(index, row)| Some((index, column(row)?))).last()
}

/// False if no column holds addresses.
pub fn read(mut rows: impl Iterator<Item = Row>, list: &mut Watchlist) -> Result<bool, Problem> {
    let start: Vec<Row> = rows.by_ref().take(HEADER_WITHIN_ROWS).collect();
    let first_address = || {
        start
            .iter()
            .enumerate()
            .find_map(|(index, row)| Some((index, row.iter().position(|cell| is_address(cell))?)))
    };
    let Some((first, column)) =
        named_header(&start).map(|(row, column)| (row + 1, column)).or_else(first_address)
    else {
        return Ok(false);
    };
    let header = first.checked_sub(1).map(|row| start[row].clone()).unwrap_or_default();
    let keys: Vec<_> = header.iter().map(|heading| key(heading)).collect();
    let mut unknown = std::collections::BTreeSet::new();
    for row in start.into_iter().skip(first).chain(rows).filter(|row| *row != header) {
        let cells = || {
            row.iter()
                .map(|cell| unguarded(cell.trim()))
                .enumerate()
                .filter(|(_, cell)| !cell.is_empty())
        };
        let Some((_, url)) =
            cells().find(|(index, cell)| *index == column && cell.contains(['.', ':']))
        else {
            cells()
                .next()
                .map_or(Ok(()), |(_, cell)| list.skip(cell, "This row has no page address."))?;
            continue;
        };
        let mut draft = WatchDraft { url: url.into(), ..WatchDraft::default() };
        for (index, cell) in cells().filter(|(index, _)| *index != column) {
            match set(&mut draft, keys.get(index).map_or("", String::as_str), cell) {
                Ok(true) => {}
                Ok(false) => _ = unknown.insert(index),
                Err(why) => list.note(url, header[index].trim(), why),
            }
        }
        list.add(Item { draft, history: Vec::new() })?;
    }
    for index in unknown {
        let heading = header
            .get(index)
            .filter(|heading| !heading.is_empty())
            .map_or(format!("column {}", index + 1), |heading| heading.trim().into());
        list.note("Every row", &heading, "Only columns headed url, title, tags, paused, interval, selector, xpath, json_path, jq or browser are read.");
    }
    Ok(true)
}

/// False for a column that is not known.
fn set(draft: &mut WatchDraft, key: &str, cell: &str) -> Result<bool, String> {
    let (settings, text) = (&mut draft.settings, || Some(cell.to_owned()));
    match key {
        "title" | "name" | "pagetitle" | "label" => draft.title = text(),
        "tags" | "tag" | "folder" | "group" | "category" => draft.tags.extend(tags(cell)),
        "paused" => draft.paused = flag(cell)?,
        "enabled" | "active" => draft.paused = !flag(cell)?,
        "browser" | "dynamicwachet" => settings.request.browser = flag(cell)?,
        "selector" | "css" | "cssselector" => settings.rules.selector = text(),
        "xpath" => settings.rules.xpath = text(),
        "jsonpath" => settings.rules.json_path = text(),
        "jq" => settings.rules.jq = text(),
        // Our own CSV has these, and they are not settings.
        "checkedat" | "changedat" | "error" => {}
        _ => match ["interval", "checkevery", "every", "frequency"]
            .iter()
            .find_map(|name| key.strip_prefix(name))
        {
            Some(unit) => settings.interval_seconds = Some(seconds(cell, unit)?),
            None => return Ok(false),
        },
    }
    Ok(true)
}

fn flag(cell: &str) -> Result<bool, String> {
    match &*cell.to_lowercase() {
        "true" | "yes" | "y" | "1" | "x" | "on" => Ok(true),
        "false" | "no" | "n" | "0" | "off" => Ok(false),
        _ => Err(format!("“{cell}” is neither yes nor no.")),
    }
}

/// `unit` is the rest of the heading, as in “interval (min)”.
fn seconds(cell: &str, unit: &str) -> Result<u32, String> {
    let unclear =
        || format!("“{cell}” is not clearly a time. Write it with a unit, as in 90 s or 5 min.");
    let digits: String =
        cell.chars().filter(|c| !c.is_whitespace() && !"'’".contains(*c)).collect();
    // Three digits after a mark are thousands, unless they could as well be a fraction of the unit.
    let number = match digits.rsplit_once(['.', ',']) {
        Some((whole, rest)) if rest.len() != 3 => {
            format!("{}.{rest}", whole.replace(['.', ','], ""))
        }
        Some(_) if unit.starts_with('s') => digits.replace(['.', ','], ""),
        Some(_) => return Err(unclear()),
        None => digits,
    };
    let seconds = match number.parse::<f64>() {
        Ok(count) => {
            humantime::parse_duration(&format!("1{unit}")).map(|unit| count * unit.as_secs_f64())
        }
        Err(_) => humantime::parse_duration(&cell.to_lowercase()).map(|span| span.as_secs_f64()),
    };
    seconds.map(|seconds| seconds.round() as u32).map_err(|_| unclear())
}
