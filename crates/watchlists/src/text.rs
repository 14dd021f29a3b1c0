//! Plain text: a table if it has columns, and otherwise an address to a line, with tags after it.

use model::Problem;
use model::watch::WatchDraft;

use crate::table::{self, HEADER_WITHIN_ROWS, Row};
use crate::{Item, Watchlist, refusal};

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    reader.into_records().flatten().map(|record| record.iter().map(Into::into).collect())
}

/// Addresses hold commas and semicolons too, so without a header it takes more than those.
fn has_columns(rows: &[Row]) -> bool {
    let is_plain = |cell: &String| cell.contains(' ') || !cell.contains(['/', '.', '=', '&']);
    let fits = |row: &Row| match row.iter().position(|cell| table::is_address(cell)) {
        Some(0) => {
            !row[0].contains('?')
                && row.len() > 1
                && row[1..].iter().all(|cell| is_plain(cell) || table::is_address(cell))
        }
        other => other.is_some(),
    };
    let data: Vec<_> =
        rows.iter().filter(|row| row.iter().any(|cell| cell.contains("://"))).collect();
    !data.is_empty() && data.iter().all(|row| row.len() == data[0].len() && fits(row))
}

pub fn read(text: &str) -> Result<Watchlist, Problem> {
    let starts = [b'|', b'\t', b';', b','].map(|delimiter| {
        (delimiter, rows(text, delimiter).take(HEADER_WITHIN_ROWS).collect::<Vec<_>>())
    });
    let width_of_header = |rows: &[Row]| table::named_header(rows).map(|(row, _)| rows[row].len());
    let by_header = starts
        .iter()
        .filter_map(|(delimiter, rows)| Some((width_of_header(rows)?, delimiter)))
        .max_by_key(|(width, _)| *width);
    let by_shape =
        starts.iter().find(|(_, rows)| has_columns(rows)).map(|(delimiter, _)| delimiter);
    let delimiter = match by_header {
        // A single column is not split, so that commas in its addresses stay.
        Some((1, _)) => b'\t',
        Some((_, delimiter)) => *delimiter,
        None => match by_shape {
            Some(delimiter) => *delimiter,
            None => return read_lines(text),
        },
    };
    let mut list = Watchlist::new("CSV");
    let heading = text.lines().next().unwrap_or_default();
    list.is_summary = heading.contains("checked_at") && heading.contains("changed_at");
    table::read(rows(text, delimiter), &mut list)?;
    Ok(list)
}

fn read_lines(text: &str) -> Result<Watchlist, Problem> {
    let mut list = Watchlist::new("list of addresses");
    for (line, number) in text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'))
    {
        let line = line.trim_start_matches(['-', '*', '•']).trim_start();
        let line = line.split(" #").next().unwrap_or(line);
        let (url, tags) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if url.contains("://")
            || url.starts_with("localhost")
            || url.trim_end_matches('.').contains('.')
        {
            list.add(Item {
                draft: WatchDraft {
                    url: url.into(),
                    tags: table::tags(tags),
                    ..WatchDraft::default()
                },
                history: Vec::new(),
            })?;
        } else {
            list.skip(line, format!("Line {number} does not start with a page address."))?;
        }
    }
    if list.items.is_empty() {
        return Err(refusal(
            "The file holds no page address. Put one on each line, or in a column headed “url”.",
        ));
    }
    Ok(list)
}
