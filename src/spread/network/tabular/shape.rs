//! Telling an edge list from an adjacency matrix, and a header from data, by a table's first rows.

use super::matrix::{MatrixNames, names_match};
use crate::support::table::{Notation, Row};

/// A table of numbers with more columns than this is no edge list.
const MAX_EDGE_LIST_WIDTH: usize = 4;
/// Names for a tie's ends that could be labels too, and so count only as a last resort.
const GENERIC_HEADERS: [[&str; 2]; 4] = [["i", "j"], ["u", "v"], ["v1", "v2"], ["x1", "x2"]];

/// How a table holds a network.
pub(super) enum TableShape {
    /// Each row is a tie.
    EdgeList { has_header: bool },
    /// Each row and each column is a node.
    Matrix(MatrixNames),
}

/// Guesses the shape of a table whose first row does not name a source and a target. There is no
/// guess if that row could as well be a header as a tie.
pub(super) fn guess(rows: &[Row]) -> Option<TableShape> {
    let preview = TablePreview::new(rows);

    let ends_in_attributes = preview.width == 3 && preview.first.get(2).starts_with('{');
    if ends_in_attributes {
        return Some(TableShape::EdgeList { has_header: false });
    }
    if let Some(names) = preview.matrix_names() {
        return Some(TableShape::Matrix(names));
    }
    let has_header = preview.edge_list_has_header()?;
    Some(TableShape::EdgeList { has_header })
}

/// The first rows of a table. They may not reach the end of a large matrix, so its rows cannot
/// always be counted.
struct TablePreview<'a> {
    rows: &'a [Row],
    first: &'a Row,
    /// The rows below the first.
    body: &'a [Row],
    /// The width of the first row.
    width: usize,
    /// Whether the body is numbers, but for its first column, and too wide for an edge list.
    is_wide: bool,
}

impl<'a> TablePreview<'a> {
    fn new(rows: &'a [Row]) -> Self {
        let first = &rows[0];
        let body = &rows[1..];
        let width = first.width();
        let is_wide =
            width > MAX_EDGE_LIST_WIDTH && body.iter().all(|row| row.iter().skip(1).all(is_number));
        Self {
            rows,
            first,
            body,
            width,
            is_wide,
        }
    }

    /// Tells where the names of the nodes are, if this is a matrix.
    fn matrix_names(&self) -> Option<MatrixNames> {
        if self.names_rows_and_columns() {
            return Some(MatrixNames::RowsAndColumns);
        }
        if self.is_nearly_binary_below_names() {
            return Some(MatrixNames::Columns);
        }

        if self.first_row_could_name_columns() {
            self.is_matrix(self.body).then_some(MatrixNames::Columns)
        } else {
            self.is_matrix(self.rows).then_some(MatrixNames::Absent)
        }
    }

    fn names_rows_and_columns(&self) -> bool {
        if self.width <= 2 || self.body.is_empty() {
            return false;
        }
        let could_be_square = self.body.len() == self.width - 1 || self.is_wide;
        let repeats_names = self
            .body
            .iter()
            .zip(self.first.iter().skip(1))
            .all(|(row, name)| names_match(name, row.get(0)));

        // A symmetric matrix with no names repeats its first row too, but has a number in the
        // corner.
        could_be_square && repeats_names && !is_number(self.first.get(0))
    }

    /// Whether names head a square in which at most one cell is neither 0 nor 1.
    ///
    /// A small matrix with one bad cell must be refused as a matrix, and not pass for three ties.
    fn is_nearly_binary_below_names(&self) -> bool {
        if !self.has_square_body() || self.first.iter().any(is_number) {
            return false;
        }
        let cells = self.body.iter().flat_map(Row::iter);
        cells.filter(|&cell| cell != "0" && cell != "1").count() <= 1
    }

    fn has_square_body(&self) -> bool {
        self.width > 2 && self.body.len() == self.width
    }

    fn first_row_could_name_columns(&self) -> bool {
        if !self.first.iter().all(is_number) {
            return true;
        }
        if self.has_square_body() && !is_binary(self.first) {
            return true;
        }
        let is_cut_short = self.is_wide && self.rows.len() < self.width;
        is_cut_short && (counts_up_from(0, self.first) || counts_up_from(1, self.first))
    }

    /// Whether `data`, the rows below any header, are those of a matrix.
    fn is_matrix(&self, data: &[Row]) -> bool {
        if self.is_wide {
            return true;
        }
        if data.len() != self.width {
            return false;
        }
        data.iter().all(is_binary) || (self.width > 2 && has_zero_diagonal(data))
    }

    /// Tells whether the first row of an edge list is a header, if that can be told.
    fn edge_list_has_header(&self) -> Option<bool> {
        let first_ends = ends(self.first);
        let mut body_ends = self.body.iter().flat_map(ends);

        let is_tie = first_ends.into_iter().any(is_number)
            || self.body.is_empty()
            || body_ends.clone().any(|label| first_ends.contains(&label));
        if is_tie {
            return Some(false);
        }

        let [source, target] = first_ends.map(str::to_lowercase);
        let is_generic = GENERIC_HEADERS.contains(&[&source, &target]);
        if is_generic || body_ends.all(is_number) {
            return Some(true);
        }
        None
    }
}

/// Returns the two cells that would be the ends of a tie.
fn ends(row: &Row) -> [&str; 2] {
    [row.get(0), row.get(1)]
}

fn is_number(cell: &str) -> bool {
    Notation::Point.read(cell).is_ok()
}

fn is_binary(row: &Row) -> bool {
    row.iter()
        .all(|cell| matches!(cell.parse::<f64>(), Ok(0.0 | 1.0)))
}

fn counts_up_from(start: usize, row: &Row) -> bool {
    let mut cells = row.iter().enumerate();
    cells.all(|(column, cell)| cell.parse() == Ok(start + column))
}

fn has_zero_diagonal(rows: &[Row]) -> bool {
    let mut rows = rows.iter().enumerate();
    rows.all(|(index, row)| row.get(index).parse::<f64>() == Ok(0.0))
}
