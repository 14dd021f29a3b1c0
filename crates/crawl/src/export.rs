//! Results as a file. Whatever came from a page stays text in each format.

use model::Problem;
use model::robot::{Chart, Finding, Report};
use model::spreadsheet::guarded;
use quick_xml::escape::escape;
use serde::Deserialize;

use crate::kinds::Kind;
use crate::report::charts;

/// For the HTML, which shows pictures from the sites themselves and runs nothing.
pub const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; img-src http: https:";
const STYLE: &str = ":root{color-scheme:light dark}body{font:16px/1.5 system-ui;max-width:70rem;\
    margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}li{margin:.6rem 0}small{display:block}\
    figure,table{display:inline-table;vertical-align:top;margin:.5rem}figure{width:15rem}\
    img{width:15rem;height:11rem;object-fit:contain}caption{font-weight:600}meter{width:9rem}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    Html,
    Csv,
    Json,
}

impl Format {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Html => "text/html; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Json => "application/json",
        }
    }

    pub fn write(self, title: &str, report: Report, rows: &[Finding]) -> Result<Vec<u8>, Problem> {
        match self {
            Self::Html => Ok(html(title, report, rows).into_bytes()),
            Self::Csv => csv(rows).map_err(|error| Problem::Internal(error.to_string())),
            Self::Json => serde_json::to_vec(rows).map_err(|e| Problem::Internal(e.to_string())),
        }
    }
}

fn csv(rows: &[Finding]) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record([
        "url", "title", "kind", "pages", "depth", "status", "size", "note", "score",
    ])?;
    for row in rows {
        let Finding { url, title, kind, pages, depth, status, size, note, score } = row;
        let pages = pages.join(" ");
        writer.serialize((
            guarded(url),
            guarded(title),
            kind,
            pages,
            depth,
            status,
            size,
            guarded(note),
            score,
        ))?;
    }
    writer.into_inner().map_err(|error| error.into_error().into())
}

fn link(url: &str, text: &str) -> String {
    format!(r#"<a href="{}">{}</a>"#, escape(url), escape(if text.is_empty() { url } else { text }))
}

fn html(title: &str, report: Report, rows: &[Finding]) -> String {
    let is_picture = |row: &&Finding| Kind::named(&row.kind).is_some_and(|kind| kind.is("image"));
    let is_shown = |row: &&Finding| report != Report::Statistics && is_picture(row);
    let picture = |row: &Finding| {
        let (url, caption) = (escape(&row.url), link(&row.url, &row.title));
        format!(
            r#"<figure><img loading="lazy" alt="" src="{url}"><figcaption>{caption}</figcaption></figure>"#
        )
    };
    let item = |row: &Finding| {
        let pages: Vec<_> = row.pages.iter().map(|page| link(page, "")).collect();
        let on = if pages.is_empty() { String::new() } else { format!(" on {}", pages.join(", ")) };
        let (link, note, kind) = (link(&row.url, &row.title), escape(&row.note), escape(&row.kind));
        format!("<li>{link} {note}<small>{kind}{on}</small></li>\n")
    };
    let charts: String = charts(rows, report).iter().map(chart).collect();
    let pictures: String = rows.iter().filter(is_shown).map(picture).collect();
    let items: String = rows.iter().filter(|row| !is_shown(row)).map(item).collect();
    let title = escape(title);
    format!(
        r#"<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}"><meta name="referrer" content="no-referrer">
<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>
{charts}{pictures}<ol>{items}</ol></html>
"#
    )
}

fn chart(chart: &Chart) -> String {
    let most = chart.bars.iter().map(|bar| bar.count).max().unwrap_or(1);
    let bars = chart.bars.iter().map(|bar| {
        let (label, count) = (escape(&bar.label), bar.count);
        format!(r#"<tr><td>{label}<td><meter max="{most}" value="{count}"></meter><td>{count}"#)
    });
    format!("<table><caption>{}</caption>{}</table>\n", chart.title, String::from_iter(bars))
}
