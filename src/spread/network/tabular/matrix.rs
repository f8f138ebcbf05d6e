//! Adjacency matrices, in which a cell holds the weight of the tie from its row to its column.

use crate::spread::network::Builder;
use crate::support::table::{Header, Row, Rows, is_missing};
use crate::{Error, Result};

/// Where a matrix has the names of its nodes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MatrixNames {
    /// It has none, so the nodes are numbered from 1.
    Absent,
    /// They are in the header.
    Columns,
    /// They are in the header, and again at the start of the rows.
    RowsAndColumns,
}

/// Whether a column and a row name the same node. R puts a letter before a column's name if that
/// is a number.
pub(super) fn names_match(column: &str, row: &str) -> bool {
    const PREFIXES: [char; 2] = ['V', 'X'];
    column.trim_start_matches(PREFIXES) == row.trim_start_matches(PREFIXES)
}

/// Reads a matrix, which must be square.
pub(super) fn read(mut rows: Rows, names: MatrixNames) -> Result<Builder> {
    let header = match names {
        MatrixNames::Absent => rows.no_header(),
        MatrixNames::Columns | MatrixNames::RowsAndColumns => rows.header(&[])?,
    };
    let has_row_names = names == MatrixNames::RowsAndColumns;
    let first_column = if has_row_names { 1 } else { 0 };
    let mut labels: Vec<String> = header.names.iter().skip(first_column).cloned().collect();

    let mut builder = Builder::default();
    builder.is_matrix = true;
    let mut row = Row::default();
    let mut rows_read = 0;
    while rows.next(&mut row)? {
        if labels.is_empty() {
            labels = (1..=row.width()).map(|node| node.to_string()).collect();
        }
        if rows_read == labels.len() || row.width() != first_column + labels.len() {
            return Err(not_square(&header, &row));
        }

        let from = &labels[rows_read];
        if has_row_names && !names_match(from, row.get(0)) {
            let cause = format!("this row is not that of `{from}`");
            return Err(header.error(&row, cause, "put the rows in the order of the columns"));
        }

        builder.node(from);
        for (column, to) in (first_column..).zip(&labels) {
            // The diagonal may be left blank.
            let cell = row.get(column);
            if cell == "0" || (to == from && is_missing(cell)) {
                continue;
            }
            let weight = header.number(&row, column)?;
            builder
                .tie(from, to, weight)
                .map_err(|error| error.at(&header.path, row.line))?;
        }
        rows_read += 1;
    }

    if rows_read < labels.len() {
        return Err(not_square(&header, &row));
    }
    Ok(builder)
}

fn not_square(header: &Header, row: &Row) -> Error {
    let remedy = "give it a row and a column for each node";
    header.error(row, "this adjacency matrix is not square", remedy)
}
