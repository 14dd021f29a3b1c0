//! Findings, as they came in, put into the order and the charts of their report.

use std::collections::{BTreeMap, HashMap};

use model::robot::{Chart, ChartBar, Finding, Report};

use crate::address;

const MOST_BARS: usize = 12;
const SIZE_CLASSES: [(u64, &str); 4] = [
    (10_000, "Under 10 kB"),
    (100_000, "10 to 100 kB"),
    (1_000_000, "100 kB to 1 MB"),
    (u64::MAX, "Over 1 MB"),
];

/// Equal for findings that say the same. In a join, and for a failure, the page is part of that.
pub fn identity(finding: &Finding, is_join: bool) -> u64 {
    let page = finding.pages.first().filter(|_| is_join || finding.is_error());
    address::hash((address::key(&finding.url), &finding.kind, &finding.note, page))
}

/// Rows of the same thing become one that names all its pages. Failures go last.
pub fn arrange(findings: Vec<Finding>, report: Report, is_join: bool) -> Vec<Finding> {
    let (mut rows, mut places) = (Vec::<Finding>::new(), HashMap::new());
    for finding in findings {
        let key = address::hash((address::key(&finding.url), &finding.kind, &finding.note));
        let at = *places.entry(key).or_insert(rows.len());
        match rows.get_mut(at) {
            Some(row) => row.pages.extend(finding.pages),
            None => rows.push(finding),
        }
    }
    if is_join {
        rows.retain(|row| row.pages.len() > 1 || row.is_error());
        rows.sort_by_key(|row| std::cmp::Reverse(row.pages.len()));
    } else if report == Report::Index {
        rows.sort_by_cached_key(|row| (row.title.is_empty(), row.title.to_lowercase()));
    } else {
        rows.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    rows.sort_by_key(Finding::is_error);
    rows
}

pub fn charts(rows: &[Finding], report: Report) -> Vec<Chart> {
    if report != Report::Statistics {
        return Vec::new();
    }
    let is_page = |row: &&Finding| row.kind == Finding::PAGE || row.is_error();
    let (pages, objects) = (|| rows.iter().filter(is_page), || rows.iter().filter(|r| !is_page(r)));
    let status = |row: &Finding| row.status.map_or("No reply".into(), |status| status.to_string());
    let size = |row: &Finding| {
        let class = SIZE_CLASSES.iter().find(|(below, _)| row.size.is_some_and(|s| s < *below))?;
        Some((class.0, class.1.to_owned()))
    };
    let by_count = |label: &str| (0, label.to_owned());
    vec![
        chart("Pages by site", pages().map(|row| by_count(address::site(&row.url)))),
        chart("Pages by status", pages().map(|row| (0, status(row)))),
        chart("Pages by depth", pages().map(|row| (row.depth.into(), row.depth.to_string()))),
        chart("Pages by size", pages().filter_map(size)),
        chart("Objects by type", objects().map(|row| by_count(&row.kind))),
        chart("Objects by site", objects().map(|row| by_count(address::site(&row.url)))),
    ]
}

/// Bars are in the order of their numbers, and then the longest first.
fn chart(title: &str, labels: impl Iterator<Item = (u64, String)>) -> Chart {
    let mut counts = BTreeMap::<_, u64>::new();
    labels.for_each(|label| *counts.entry(label).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|((order, _), count)| (*order, std::cmp::Reverse(*count)));
    let others: u64 = counts.iter().skip(MOST_BARS).map(|(_, count)| count).sum();
    let bars =
        counts.into_iter().take(MOST_BARS).map(|((_, label), count)| ChartBar { label, count });
    let others = (others > 0).then(|| ChartBar { label: "Others".into(), count: others });
    Chart { title: title.into(), bars: bars.chain(others).collect() }
}
