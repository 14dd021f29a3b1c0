//! A backup of changedetection.io: a folder for each watch and tag, or, in the older layout, one
//! settings file that holds them all. History is in the folders in both.

mod settings;

use std::collections::BTreeMap;

use model::rules::Offer;
use model::watch::VersionKind;
use model::{Problem, Timestamp};
use serde_json::Value;

use self::settings::Instance;
use crate::archive::Archive;
use crate::entry::Loose;
use crate::{Item, Snapshot, Watchlist, refusal};

const FORMAT: &str = "changedetection.io";

fn by_id(objects: &Value) -> BTreeMap<String, Value> {
    objects.entries().map(|(id, object)| (id.clone(), object.clone())).collect()
}

/// The older settings file alone, without history.
pub fn read_settings_file(json: &Value) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new(FORMAT);
    let instance = Instance::new(
        &json["settings"],
        by_id(&json["settings"]["application"]["tags"]),
        &mut list,
    );
    for (id, watch) in json["watching"].entries() {
        if let Some(draft) = instance.draft(id, watch, &mut list)? {
            list.add(Item { draft, history: Vec::new() })?;
        }
    }
    Ok(list)
}

pub fn read_backup(mut archive: Archive) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new(FORMAT);
    let names = archive.names();
    let find = |file: &str| names.iter().find(|name| name.rsplit('/').next() == Some(file));
    let main = find("changedetection.json").or(find("url-watches.json"));
    let main = main.ok_or_else(|| {
        refusal("This zip file is neither a changedetection.io backup nor an xlsx workbook.")
    })?;
    // A backup that was unpacked and zipped again has a folder around it.
    let root = &main[..main.rfind('/').map_or(0, |slash| slash + 1)];
    let json: Value = serde_json::from_str(&archive.text(main)?.unwrap_or_default())
        .map_err(|error| refusal(format!("{main} is damaged: {error}.")))?;
    let (mut watches, mut tags) =
        (by_id(&json["watching"]), by_id(&json["settings"]["application"]["tags"]));
    let mut prices = BTreeMap::new();
    for name in &names {
        let (into, id) = match name.strip_prefix(root).and_then(|name| name.split_once('/')) {
            Some((id, "watch.json")) => (&mut watches, id),
            Some((id, "tag.json")) => (&mut tags, id),
            Some((id, "restock_diff.json")) => (&mut prices, id),
            _ if name.contains("headers") && name.ends_with(".txt") => {
                list.note(
                    name,
                    "headers",
                    "Files of headers are not read. Add the headers to a tag or watch.",
                );
                continue;
            }
            _ => continue,
        };
        match serde_json::from_str(&archive.text(name)?.unwrap_or_default()) {
            Ok(Value::Object(fields)) => _ = into.insert(id.into(), fields.into()),
            _ => list.skip(name, "This file is damaged.")?,
        }
    }
    let instance = Instance::new(&json["settings"], tags, &mut list);
    let mut watches = Vec::from_iter(watches);
    watches.sort_by_key(|(_, watch)| watch["date_created"].as_i64());
    for (id, mut watch) in watches {
        if let Some((prices, fields)) = prices.get(&id).zip(watch.as_object_mut()) {
            fields.insert("restock_settings".into(), prices["restock_diff"].clone());
        }
        if let Some(draft) = instance.draft(&id, &watch, &mut list)? {
            let (history, lost) = history(&mut archive, &format!("{root}{id}/"), &watch)?;
            if lost > 0 {
                list.note(
                    &draft.url,
                    "history",
                    format!("{lost} of its versions are missing from the backup, or are not text."),
                );
            }
            list.add(Item { draft, history })?;
        }
    }
    Ok(list)
}

/// Also counts the versions that cannot be read.
fn history(
    archive: &mut Archive,
    folder: &str,
    watch: &Value,
) -> Result<(Vec<Snapshot>, usize), Problem> {
    let of_processor =
        format!("{folder}history-{}.txt", watch["processor"].as_str().unwrap_or_default());
    let index =
        if archive.has(&of_processor) { of_processor } else { format!("{folder}history.txt") };
    let index = archive.text(&index)?.unwrap_or_default();
    let listed = index.lines().filter_map(|line| {
        let (seconds, path) = line.trim().split_once(',')?;
        Some((seconds.parse::<i64>().ok()?.checked_mul(1000)?, path.rsplit(['/', '\\']).next()?))
    });
    let (mut history, mut lost) = (Vec::<Snapshot>::new(), 0);
    for (millis, file) in BTreeMap::from_iter(listed) {
        let plain = format!("{folder}{}", file.trim_end_matches(".br"));
        let name = if archive.has(&plain) { plain.clone() } else { format!("{plain}.br") };
        let text = if plain.ends_with(".txt") { archive.text(&name)? } else { None };
        let Some(text) = text else {
            lost += 1;
            continue;
        };
        let kind = match history.last() {
            None => VersionKind::Baseline,
            Some(last) if last.text == text => VersionKind::Quiet,
            Some(_) => VersionKind::Change,
        };
        let offer = offer(&text, watch["restock"]["currency"].text());
        history.push(Snapshot {
            at: Timestamp::from_millis(millis),
            kind,
            unread: false,
            offer,
            text,
        });
    }
    Ok((history, lost))
}

/// A price watch's text is `In Stock: True - Price: 39.0`.
fn offer(text: &str, currency: Option<String>) -> Option<Offer> {
    let (stock, price) = text.trim().strip_prefix("In Stock: ")?.split_once(" - Price:")?;
    Some(Offer {
        price: price.trim().parse::<f64>().ok().map(Into::into),
        currency,
        in_stock: stock.to_lowercase().parse().ok(),
    })
}
