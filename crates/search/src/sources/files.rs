//! XML, JSON and CSV files as documents, kept in memory while there is room.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use model::Problem;
use model::search::SourceKind;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use xmlql::{Builder, Document, to_name};

use crate::{Search, compute};

pub const FILE_LIMIT_BYTES: usize = 256 << 20;
const CACHE_BYTES: usize = 1 << 30;
const DEEPEST_JSON: usize = 64;
const ROWS_SAMPLED: usize = 50;

fn unreadable(why: impl ToString) -> Problem {
    Problem::invalid("file", why)
}

/// By its byte order mark or its declaration.
pub(crate) fn decode_xml(bytes: &[u8]) -> Cow<'_, str> {
    static NOWHERE: std::sync::LazyLock<url::Url> =
        std::sync::LazyLock::new(|| "about:blank".parse().expect("a valid address"));
    page::decode(page::Fetched {
        url: &NOWHERE,
        content_type: Some("application/xml"),
        body: bytes,
    })
}

pub(super) fn decode<'a>(
    name: &str,
    bytes: &'a [u8],
) -> Result<(SourceKind, Cow<'a, str>), Problem> {
    if bytes.len() > FILE_LIMIT_BYTES {
        return Err(unreadable("The file is larger than 256 MiB."));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    match text.trim_start().as_bytes() {
        [] => Err(unreadable("The file is empty.")),
        [b'<', ..] => Ok((SourceKind::Xml, decode_xml(bytes))),
        _ if is_malformed || text.contains('\0') => {
            Err(unreadable("The file is not XML, nor JSON or CSV in UTF-8."))
        }
        [b'{' | b'[', ..] if !name.ends_with(".csv") => Ok((SourceKind::Json, text)),
        [b'`', b'`', b'`', ..] | [b'/', b'/' | b'*', ..] => {
            Err(unreadable("The file starts with a comment or a code fence. Remove that."))
        }
        _ if name.ends_with(".xml") => Ok((SourceKind::Xml, text)),
        _ => Ok((SourceKind::Csv, text)),
    }
}

pub(super) fn parse(kind: SourceKind, text: &str) -> Result<Document, Problem> {
    match kind {
        SourceKind::Json => {
            read_json(text).map_err(|why| unreadable(format!("The JSON cannot be read: {why}.")))
        }
        SourceKind::Csv => {
            read_csv(text).map_err(|why| unreadable(format!("The CSV cannot be read: {why}.")))
        }
        _ => Document::parse(text)
            .map_err(|error| unreadable(format!("The XML is not well-formed. {error}"))),
    }
}

pub(crate) fn read_file(name: &str, bytes: &[u8]) -> Result<(SourceKind, Document), Problem> {
    let (kind, text) = decode(name, bytes)?;
    Ok((kind, parse(kind, &text)?))
}

type Fault = Box<dyn std::error::Error>;

/// An object's members in their order, with their values still as written, so numbers stay exact.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

fn read_json(text: &str) -> Result<Document, Fault> {
    let values: Vec<&RawValue> =
        serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?;
    let mut builder = Builder::new("json");
    match values[..] {
        [only] => add_content(&mut builder, only)?,
        // JSON Lines.
        _ => values.iter().try_for_each(|value| add_element(&mut builder, "item", value))?,
    }
    Ok(builder.finish())
}

fn add_element(builder: &mut Builder, name: &str, value: &RawValue) -> Result<(), Fault> {
    if builder.depth() > DEEPEST_JSON {
        return Err(format!("it is nested more than {DEEPEST_JSON} deep").into());
    }
    builder.open(name)?;
    add_content(builder, value).map(|()| builder.close())
}

fn add_content(builder: &mut Builder, value: &RawValue) -> Result<(), Fault> {
    let add_each = |builder: &mut Builder, name: &str, array: &RawValue| {
        serde_json::from_str::<Vec<&RawValue>>(array.get())?
            .iter()
            .try_for_each(|item| add_element(builder, name, item))
    };
    match value.get().as_bytes() {
        [b'{', ..] => {
            for (key, value) in serde_json::from_str::<Members>(value.get())?.0 {
                if value.get().starts_with('[') {
                    add_each(builder, &to_name(&key), value)
                } else {
                    add_element(builder, &to_name(&key), value)
                }?;
            }
        }
        [b'[', ..] => add_each(builder, "item", value)?,
        [b'"', ..] => builder.text(&serde_json::from_str::<String>(value.get())?),
        b"null" => {}
        _ => builder.text(value.get()),
    }
    Ok(())
}

fn read_csv(text: &str) -> Result<Document, Fault> {
    let rows = |delimiter: u8| {
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(csv::Trim::All)
            .from_reader(text.as_bytes());
        reader.into_records().filter(|row| !matches!(row, Ok(row) if row.iter().all(str::is_empty) || row[0].starts_with("sep=")))
    };
    // The delimiter splits the first row, or else most rows from the first that it splits at all.
    let agreement = |delimiter: u8| {
        let widths =
            Vec::from_iter(rows(delimiter).take(ROWS_SAMPLED).flatten().map(|row| row.len()));
        let first = widths.iter().position(|width| *width > 1)?;
        let split = Vec::from_iter(widths.iter().filter(|width| **width > 1));
        let is_usual = first == 0 || (split.len() > 1 && split.len() * 2 > widths.len() - first);
        let alike = |width: &usize| split.iter().filter(|other| **other == width).count();
        let best = split.iter().map(|width| (alike(width), **width)).max()?;
        is_usual.then_some((best, delimiter))
    };
    let best = b"|\t;,".iter().copied().filter_map(agreement).max_by_key(|(best, _)| *best);
    // No text holds a zero byte, so that leaves a single column whole.
    let delimiter = best.map_or(0, |(_, delimiter)| delimiter);
    // Titles above the heading fill one cell. So does the heading of an unnamed index and one column.
    let is_heading = |row: csv::StringRecord| {
        row.iter().filter(|cell| !cell.is_empty()).count() > 1
            || (row.len() == 2 && row[0].is_empty())
    };
    let titles =
        rows(delimiter).take(ROWS_SAMPLED).flatten().position(is_heading).unwrap_or_default();
    let mut rows = rows(delimiter).skip(titles);
    let heading = rows.next().ok_or("it has no heading")??;
    let names: Vec<String> = heading.iter().map(to_name).collect();

    let mut builder = Builder::new("table");
    for row in rows {
        let row = row?;
        if row.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "line {} has more cells than the heading",
                row.position().map_or(0, csv::Position::line)
            )
            .into());
        }
        let cells = names.iter().zip(&row).map(|(name, cell)| {
            (&**name, Some(cell).filter(|cell| !cell.is_empty() || name != "_"))
        });
        super::add_record(&mut builder, "row", cells)?;
    }
    Ok(builder.finish())
}

/// The most lately used last.
#[derive(Default)]
pub(crate) struct FileCache {
    kept: Mutex<VecDeque<(i64, Arc<Document>)>>,
    /// So that queries which arrive together read a large file once.
    reading: tokio::sync::Mutex<()>,
}

impl FileCache {
    pub(super) fn keep(&self, id: i64, document: Arc<Document>) {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|(other, _)| *other != id);
        kept.push_back((id, document));
        while kept.len() > 1
            && kept.iter().map(|(_, document)| document.size_bytes()).sum::<usize>() > CACHE_BYTES
        {
            kept.pop_front();
        }
    }

    pub(super) fn forget(&self, id: i64) {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner).retain(|(other, _)| *other != id);
    }

    fn get(&self, id: i64) -> Option<Arc<Document>> {
        let found = self
            .kept
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .find(|(other, _)| *other == id)?
            .1
            .clone();
        self.keep(id, found.clone());
        Some(found)
    }
}

impl Search {
    pub(super) async fn cached_file(
        &self,
        id: i64,
        kind: SourceKind,
    ) -> Result<Arc<Document>, Problem> {
        if let Some(document) = self.files.get(id) {
            return Ok(document);
        }
        let _turn = self.files.reading.lock().await;
        if let Some(document) = self.files.get(id) {
            return Ok(document);
        }
        let (packed, files) = (self.content(id).await?, self.files.clone());
        // Kept even if this query has run out of time, so that the next one need not wait.
        compute(move || {
            let document = Arc::new(parse(kind, &store::unpack(&packed, "")?)?);
            files.keep(id, document.clone());
            Ok(document)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_1_gib_the_file_that_was_used_longest_ago_is_dropped() {
        let file = format!("<a>{}</a>", "x".repeat(1 << 20));
        let document = Arc::new(parse(SourceKind::Xml, &file).unwrap());
        let (cache, fitting) = (FileCache::default(), ((1 << 30) / document.size_bytes()) as i64);
        (0..fitting).for_each(|id| cache.keep(id, document.clone()));
        assert!(cache.get(0).is_some());
        cache.keep(fitting, document);
        assert_eq!([0, 1, 2].map(|id| cache.get(id).is_some()), [true, false, true]);
    }
}
