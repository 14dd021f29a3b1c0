//! A workbook: every sheet is a table, and a cell that links to a page stands for that page.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, Reader, Xlsx, XlsxError};
use model::Problem;

use crate::archive::Archive;
use crate::table::{self, Row};
use crate::{Watchlist, refusal};

const MOST_COLUMNS: usize = 64;
/// Shared strings let a small sheet repeat a long text in every cell.
const SHEET_LIMIT_BYTES: usize = 256 << 20;

fn unreadable(error: XlsxError) -> Problem {
    refusal(format!("The workbook cannot be read: {error}."))
}

pub fn read(file: &[u8], archive: &mut Archive) -> Result<Watchlist, Problem> {
    archive.check_all()?;
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(unreadable)?;
    let mut list = Watchlist::new("xlsx");
    for sheet in workbook.sheet_names() {
        let rows = rows(&mut workbook, &sheet)?;
        if !rows.is_empty() && !table::read(rows.into_values(), &mut list)? {
            list.skip(
                &format!("Sheet “{sheet}”"),
                "No column holds page addresses or is headed “url”.",
            )?;
        }
    }
    Ok(list)
}

/// Cell by cell, since one cell in a far corner would make a whole range huge.
fn rows(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<BTreeMap<u32, Row>, Problem> {
    let (mut rows, mut size) = (BTreeMap::<u32, Row>::new(), 0);
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(rows),
        cells => cells.map_err(unreadable)?,
    };
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let ((row, column), text) =
            (cell.get_position(), Data::from(cell.get_value().clone()).to_string());
        let column = column as usize;
        size += text.len() + size_of::<String>();
        if size > SHEET_LIMIT_BYTES {
            return Err(refusal("A sheet holds more than 256 MiB of text."));
        }
        if !text.is_empty() && column < MOST_COLUMNS {
            let row = rows.entry(row).or_default();
            size += (column + 1).saturating_sub(row.len()) * size_of::<String>();
            row.resize(row.len().max(column + 1), String::new());
            row[column] = text;
        }
    }
    drop(cells);
    for link in workbook.hyperlinks_by_sheet_name(sheet).map_err(unreadable)? {
        let (row, column) = link.range.start;
        if let Some(row) =
            rows.get_mut(&row).filter(|row| !row.iter().any(|cell| table::is_address(cell)))
            && let Some((cell, target)) = row.get_mut(column as usize).zip(link.target)
        {
            *cell = target;
        }
    }
    Ok(rows)
}
