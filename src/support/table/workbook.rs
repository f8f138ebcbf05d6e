//! Rows from an .xlsx workbook.

use std::io::Cursor;
use std::path::Path;

use calamine::{Data, DataRef, Reader, Xlsx};

use super::Row;
use crate::support::files;
use crate::{Error, Result};

const MAX_SHEET_CELLS: usize = 50_000_000;
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

type Workbook = Xlsx<Cursor<Vec<u8>>>;
type WorkbookResult<T> = Result<T, Box<dyn std::error::Error>>;

/// Whether `bytes` start as a workbook does, which is a zip archive.
pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP_MAGIC)
}

/// Reads the rows of the first sheet that holds anything. The `bytes` came from `path`.
pub(super) fn read(path: &Path, bytes: Vec<u8>) -> Result<Vec<Row>> {
    first_filled_sheet(path, bytes).map_err(|cause| {
        Error::input(format!("cannot read this workbook: {cause}"))
            .in_file(path)
            .remedy("save the table as the only sheet of an .xlsx file, or as CSV")
    })
}

fn first_filled_sheet(path: &Path, bytes: Vec<u8>) -> WorkbookResult<Vec<Row>> {
    let mut workbook = Workbook::new(Cursor::new(bytes))?;
    let names = workbook.sheet_names();
    for name in &names {
        let rows = read_sheet(&mut workbook, name)?;
        if rows.is_empty() {
            continue;
        }
        if names.len() > 1 {
            tracing::info!("{}: read the sheet `{name}` only", path.display());
        }
        return Ok(rows);
    }
    Ok(Vec::new())
}

/// Reads the rows of a sheet that are not empty.
fn read_sheet(workbook: &mut Workbook, name: &str) -> WorkbookResult<Vec<Row>> {
    let mut reader = workbook.worksheet_cells_reader(name)?;
    let mut rows = Vec::new();
    let mut row = Row::default();
    let mut cell_count = 0;
    while let Some(cell) = reader.next_cell()? {
        let Some(text) = cell_text(cell.get_value()) else {
            continue;
        };
        let (row_index, column) = cell.get_position();
        let line = row_index as usize + 1;
        if line != row.line {
            rows.push(std::mem::take(&mut row));
            row.line = line;
        }

        // A sheet leaves out its empty cells, which count against the limit once they are added.
        let Some(skipped) = (column as usize).checked_sub(row.cells.len()) else {
            return Err("its cells are out of order".into());
        };
        cell_count += skipped + 1;
        if cell_count > MAX_SHEET_CELLS {
            return Err(format!("it is past the limit of {MAX_SHEET_CELLS} cells").into());
        }
        for _ in 0..skipped {
            row.cells.push_field("");
        }
        row.cells.push_field(&files::composed(&text));
    }
    rows.push(row);

    rows.retain(|row| row.width() > 0);
    Ok(rows)
}

fn cell_text(value: &DataRef) -> Option<String> {
    match value {
        DataRef::Empty => None,
        DataRef::DateTime(moment) => {
            let (year, month, day, ..) = moment.to_ymd_hms_milli();
            Some(format!("{year:04}-{month:02}-{day:02}"))
        }
        other => Some(Data::from(other.clone()).to_string()),
    }
}
