//! Watches and changes as text for a terminal.

use model::watch::{Change, Outcome, Watch};
use model::watchlist::{ImportReport, Skipped};
use serde_json::{Map, Value};

pub use crate::commands::printable::inert;

pub fn lines<T>(items: &[T], show: fn(&T) -> String, if_none: &str) -> String {
    if items.is_empty() {
        if_none.into()
    } else {
        items.iter().map(show).collect::<Vec<_>>().join("\n")
    }
}

pub fn line(Watch { summary, .. }: &Watch) -> String {
    let state = match summary {
        _ if summary.paused => "paused",
        _ if summary.failures > 0 => "failing",
        _ if summary.unread > 0 => "changed",
        _ => "active",
    };
    inert(&format!("{}\t{state}\t{}\t{}", summary.id, summary.url, summary.title))
}

/// Each field that is set, under its name in the API.
pub fn details(watch: &Watch) -> serde_json::Result<String> {
    let fields: Map<String, Value> = serde_json::from_value(serde_json::to_value(watch)?)?;
    let shown =
        fields.into_iter().filter(|(name, _)| name != "excerpt").filter_map(|(name, value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            (!matches!(&*text, "null" | "false" | "[]" | "{}")).then(|| format!("{name}: {text}\n"))
        });
    Ok(inert(&shown.collect::<String>()))
}

pub fn outcome(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Baseline => "baseline".into(),
        Outcome::Unchanged => "unchanged".into(),
        Outcome::Changed { excerpt, .. } => inert(&format!("changed\n{excerpt}")),
        Outcome::Error { error } => inert(error),
    }
}

pub fn change(change: &Change) -> String {
    let Change { at, watch_id, id, title, excerpt, .. } = change;
    inert(&format!("{at}  watch {watch_id}, version {id}: {title}\n{excerpt}"))
}

pub fn report(ImportReport { format, imported, versions, skipped }: &ImportReport) -> String {
    let line = |Skipped { item, setting, reason }: &Skipped| match setting {
        Some(setting) => format!("{item}, without {setting}: {reason}\n"),
        None => format!("{item}, skipped: {reason}\n"),
    };
    let lines: String = skipped.iter().map(line).collect();
    inert(&format!("{lines}Read as {format}. Watches imported: {imported}. Versions: {versions}."))
}
