//! Decides a format from the start of a file.

use crate::{Format, access_log, dnsmasq, list, table, zone};

const LINES_TRIED: usize = 400;

pub(crate) fn format(head: &str) -> Option<Format> {
    let text = head.trim_start();
    if text.chars().take(512).filter(|c| *c == '\0').count() > 32 {
        return None;
    }
    if text.starts_with('<') {
        let text = text.to_ascii_lowercase();
        if text.contains("<nmaprun") || text.contains("<building") || text.contains("<cyberscape") {
            return Some(Format::Xml);
        }
        if text.contains("netscape-bookmark-file") || text.contains("<dt><a ") {
            return Some(Format::Bookmarks);
        }
    }
    let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
    if let Some(inside) = text.strip_prefix(['{', '['])
        && inside.trim_start().starts_with(['"', '{'])
    {
        // An export has one building a line too, but inside a document.
        let is_one_a_line = lines.take(2).any(is_json_record)
            && !text.starts_with('[')
            && !text.starts_with("{\"ranges\"");
        return Some(if is_one_a_line { Format::JsonLines } else { Format::Json });
    }
    // The format that most lines are in wins, so a title or a few bad lines decide nothing.
    let lines: Vec<_> = lines.filter(|line| !line.starts_with(['#', ';'])).collect();
    let votes = |is_one: fn(&str) -> bool| {
        lines.iter().take(LINES_TRIED).filter(|line| is_one(line.trim_end())).count()
    };
    let (table_votes, delimiter) = table::votes(&lines[..lines.len().min(LINES_TRIED)]);
    // A system log may hold hundreds of other lines before the first of dnsmasq.
    let dnsmasq_votes = lines.iter().filter(|line| dnsmasq::is_line(line)).count();
    let candidates = [
        (table_votes, Format::Table { delimiter }),
        (votes(list::is_line), Format::List),
        (votes(is_json_record), Format::JsonLines),
        (votes(zone::is_line), Format::Zone),
        (votes(access_log::is_line), Format::AccessLog),
        (dnsmasq_votes, Format::Dnsmasq),
    ];
    // Of equals the last wins, so the stricter formats stand last.
    let (votes, format) = candidates.into_iter().max_by_key(|(votes, _)| *votes)?;
    let is_enough = format == Format::Dnsmasq || votes * 5 >= lines.len().min(LINES_TRIED);
    (votes > 0 && is_enough).then_some(format)
}

fn is_json_record(line: &str) -> bool {
    let record = serde_json::from_str::<serde_json::Map<_, _>>(line).unwrap_or_default();
    line.starts_with('{') && ["name", "ip", "address"].iter().any(|key| record.contains_key(*key))
}
