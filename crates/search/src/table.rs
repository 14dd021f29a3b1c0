//! An answer's XML as a table: a row for each element under the root.

use model::Problem;
use model::search::{Answer, Table};
use xmlql::{Document, Element};

const ROWS: usize = 200;
const COLUMNS: usize = 30;
const CELL_BYTES: usize = 300;

pub async fn with_table(answer: Answer) -> Result<(Answer, Table), Problem> {
    crate::compute(move || {
        let table =
            Document::parse(&answer.xml).map(|document| table(document.root())).unwrap_or_default();
        Ok((answer, table))
    })
    .await
}

fn table(root: Element) -> Table {
    let is_text = root.children().next().is_none() && !root.own_text().is_empty();
    let records = || root.children().chain(is_text.then_some(root));
    let mut table = Table { total: records().count() as u64, ..Table::default() };
    for record in records().take(ROWS) {
        let attributes = record.attributes().map(|(name, value)| (name, value.into()));
        let children = record.children().map(|child| (child.name(), cell(child)));
        let own = Some((record.name(), record.own_text().into()))
            .filter(|_| !record.own_text().is_empty());
        let mut row = Vec::<String>::new();
        for (name, text) in attributes.chain(children).chain(own) {
            let known = table.columns.iter().position(|column| column == name);
            let Some(column) = known.or(Some(table.columns.len()).filter(|new| *new < COLUMNS))
            else {
                continue;
            };
            table.columns.extend(known.is_none().then(|| name.into()));
            row.resize(table.columns.len(), String::new());
            if row[column].len() <= CELL_BYTES {
                let separator = if row[column].is_empty() { "" } else { "; " };
                row[column].extend([separator, &text]);
            }
        }
        table.rows.push(row);
    }
    for row in &mut table.rows {
        row.resize(table.columns.len(), String::new());
        for cell in row.iter_mut().filter(|cell| cell.len() > CELL_BYTES) {
            cell.replace_range(cell.floor_char_boundary(CELL_BYTES).., "…");
        }
    }
    table
}

/// Its text, or if it has none, its attributes.
fn cell(element: Element) -> String {
    let text = element.text();
    if text.is_empty() {
        Vec::from_iter(element.attributes().map(|(_, value)| value)).join(" ")
    } else {
        text.into()
    }
}
