//! The one reader of users' tables, and the writer of ours.
//!
//! Every cell is text until a caller asks for a number, so ids such as `007` survive. [`Rows`]
//! streams a file of any length; [`Table`] holds one in memory.

mod layout;
mod number;
mod source;
mod write;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

pub(crate) use number::Notation;
pub(crate) use source::Rows;
pub(crate) use write::{Cell, CsvFile, decimal};

use crate::support::error::{clip, suggest};
use crate::{Error, Result};

const MAX_TABLE_ROWS: usize = 20_000_000;

/// One row of text, without the spaces around its cells.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// Where the row starts in its file, from 1.
    pub line: usize,
    cells: csv::StringRecord,
}

impl Row {
    /// The cell in `column`; empty past the end of the row.
    pub fn get(&self, column: usize) -> &str {
        write::unguarded(self.cells.get(column).unwrap_or("").trim())
    }

    /// The number of cells up to the last that is filled.
    pub fn width(&self) -> usize {
        (0..self.cells.len())
            .rfind(|&column| !self.get(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|column| self.get(column))
    }
}

/// A table's file, column names and way of writing numbers.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub path: PathBuf,
    pub line: usize,
    pub names: Vec<String>,
    pub notation: Notation,
}

impl Header {
    /// The column with the first of `names` that any column has.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.names.iter().position(|own| same_name(own, name)))
    }

    pub fn require(&self, names: &[&str]) -> Result<usize> {
        self.find(names).ok_or_else(|| {
            let cause = format!("there is no column `{}`", names[0]);
            let columns = clip(&self.names.join(", "), 300);
            let remedy = format!("rename a column or add it; the columns are: {columns}");
            Error::input(cause).at(&self.path, self.line).remedy(remedy)
        })
    }

    /// The column that a study asks for by name.
    pub fn named(&self, name: &str) -> Result<usize> {
        self.find(&[name]).ok_or_else(|| {
            Error::input(format!("`{}` has no column `{name}`", self.path.display()))
                .remedy(suggest(name, &self.names))
        })
    }

    pub fn error(&self, row: &Row, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        Error::input(cause).at(&self.path, row.line).remedy(remedy)
    }

    pub fn number(&self, row: &Row, column: usize) -> Result<f64> {
        self.notation.read(row.get(column)).map_err(|fault| {
            let name = self
                .names
                .get(column)
                .map_or_else(|| (column + 1).to_string(), String::clone);
            let cause = format!("`{}` in column `{name}` {fault}", clip(row.get(column), 60));
            self.error(row, cause, "write a plain number, such as 1234 or 0.25")
        })
    }

    /// A cell that must not be empty, such as an id.
    pub fn filled<'r>(&self, row: &'r Row, column: usize) -> Result<&'r str> {
        match row.get(column) {
            "" => {
                let name = self.names.get(column).map_or("", String::as_str);
                Err(self.error(
                    row,
                    format!("the cell in column `{name}` is empty"),
                    "fill it in, or remove the row",
                ))
            }
            text => Ok(text),
        }
    }

    /// Reads a yes or no, in the ways that spreadsheets and statistics programs write them.
    pub fn flag(&self, row: &Row, column: usize) -> Option<bool> {
        let text = row.get(column);
        match text.to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" => Some(true),
            "false" | "f" | "no" | "n" => Some(false),
            _ => self
                .notation
                .read(text)
                .ok()
                .filter(|&n| n == 0.0 || n == 1.0)
                .map(|n| n == 1.0),
        }
    }
}

/// A whole table.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub header: Header,
    pub rows: Vec<Row>,
}

impl Table {
    /// Reads a table whose header is likely to hold some of `expected`.
    pub fn read(path: &Path, expected: &[&str]) -> Result<Self> {
        Self::collect(Rows::open(path)?, expected)
    }

    /// Reads `text` as if it were the file `path`.
    pub fn parse(path: &Path, text: &str, expected: &[&str]) -> Result<Self> {
        Self::collect(Rows::of_text(path, text.to_owned())?, expected)
    }

    fn collect(mut source: Rows, expected: &[&str]) -> Result<Self> {
        let header = source.header(expected)?;
        let (mut rows, mut row) = (Vec::new(), Row::default());
        while source.next(&mut row)? {
            if rows.len() == MAX_TABLE_ROWS {
                let cause = format!("this table is past the limit of {MAX_TABLE_ROWS} rows");
                return Err(header.error(&row, cause, "use a sample of it"));
            }
            rows.push(row.clone());
        }
        if rows.is_empty() {
            let error = Error::input("there are no rows below the header");
            return Err(error
                .at(&header.path, header.line)
                .remedy("check that it is the file you meant"));
        }
        Ok(Self { header, rows })
    }

    /// Fails if the last row's id says that it sums up the others.
    pub fn refuse_total(&self, column: usize) -> Result<()> {
        let is_total = |row: &&Row| {
            ["total", "totals", "sum", "mean", "average"]
                .iter()
                .any(|word| same_name(word, row.get(column)))
        };
        if let Some(row) = self.rows.last().filter(is_total) {
            return Err(self.header.error(
                row,
                "this row looks like a total of the others",
                "remove it, or give it another id",
            ));
        }
        Ok(())
    }

    /// The ids in `column`, which must all be there and differ.
    pub fn ids(&self, column: usize) -> Result<Vec<&str>> {
        self.refuse_total(column)?;
        let mut lines = std::collections::HashMap::new();
        (self.rows.iter())
            .map(|row| {
                let id = self.header.filled(row, column)?;
                match lines.insert(id, row.line) {
                    None => Ok(id),
                    Some(first) => Err(self.header.error(
                        row,
                        format!("the id `{id}` is doubled: line {first} has it too"),
                        "give each row an id of its own",
                    )),
                }
            })
            .collect()
    }
}

/// Whether two names or levels are the same but for letter case and the kind of gap between words.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars()
            .filter(|&c| !c.is_whitespace() && c != '_')
            .flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}

/// Whether a cell says that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null", "."]
        .iter()
        .any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Orders ids as people do, with `2` before `10`, so that the order of rows never matters.
pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
            .map(|run| {
                if run[0].is_ascii_digit() {
                    let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                    (digits.len(), digits)
                } else {
                    (usize::MAX, run)
                }
            })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
}

#[cfg(test)]
mod tests;
