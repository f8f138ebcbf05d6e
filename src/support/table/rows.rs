//! Rows from delimited text or a workbook, gzipped or not, in any common encoding.

use std::collections::{HashSet, VecDeque};
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use super::delimited::{self, DelimitedReader, TextDialect};
use super::{Header, Notation, Row, layout, same_name, workbook};
use crate::support::error::clip;
use crate::support::files;
use crate::{Error, Result};

/// The limit for files that must be held whole: workbooks, and text that is not plain UTF-8.
const MAX_DECODED_BYTES: u64 = 1 << 30;
/// The layout and notation of text are judged from this many rows.
const SAMPLE_ROWS: usize = 2_000;
const MAX_QUOTED_TITLE_CHARS: usize = 60;

/// A stream of the rows that are not empty.
pub(crate) struct Rows {
    path: PathBuf,
    /// The rows that were read ahead, from which the layout is judged.
    ahead: VecDeque<Row>,
    /// The text that follows them. A workbook has none, as all its rows are read ahead.
    text: Option<DelimitedReader>,
    notation: Notation,
    /// The number of named columns, once there is a header.
    header_width: Option<usize>,
}

impl Rows {
    /// Opens a table.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, TextDialect::Csv)
    }

    /// Like [`Rows::open`], but spaces separate the cells when nothing else does.
    pub fn open_spaced(path: &Path) -> Result<Self> {
        Self::open_as(path, TextDialect::Spaced)
    }

    /// Like [`Rows::open_spaced`], for a pipe at `path` that is already open as `source`.
    pub fn of_spaced_pipe(path: &Path, source: &mut dyn Read) -> Result<Self> {
        Self::of_whole(path, source, TextDialect::Spaced)
    }

    /// Reads `text` as if it were the file `path`.
    pub(super) fn of_text(path: &Path, text: &str) -> Result<Self> {
        let source = Box::new(Cursor::new(text.to_owned()));
        Self::of_stream(path, source, TextDialect::Csv)
    }

    fn open_as(path: &Path, dialect: TextDialect) -> Result<Self> {
        // A pipe can be read only once, so it cannot be checked first and streamed after.
        if path.is_file() && delimited::can_be_streamed(path)? {
            Self::of_stream(path, files::open(path)?, dialect)
        } else {
            Self::of_whole(path, &mut files::open(path)?, dialect)
        }
    }

    /// Reads and decodes all of `source` before it looks at any row.
    fn of_whole(path: &Path, source: &mut dyn Read, dialect: TextDialect) -> Result<Self> {
        let bytes = files::read_limited(source, path, MAX_DECODED_BYTES)?;
        if workbook::is_workbook(&bytes) {
            return Ok(Self {
                path: path.to_owned(),
                ahead: workbook::read(path, bytes)?.into(),
                text: None,
                notation: Notation::Unseen,
                header_width: None,
            });
        }

        let text = files::decode(&bytes);
        if text.contains('\0') {
            return Err(Error::input("this is neither text nor an .xlsx workbook")
                .in_file(path)
                .remedy("save the table as CSV or .xlsx"));
        }
        Self::of_stream(path, Box::new(Cursor::new(text)), dialect)
    }

    fn of_stream(path: &Path, source: Box<dyn Read>, dialect: TextDialect) -> Result<Self> {
        let mut text = DelimitedReader::new(path, source, dialect)?;
        let mut ahead = Vec::new();
        let mut row = Row::default();
        while ahead.len() < SAMPLE_ROWS && text.read(&mut row)? {
            ahead.push(row.clone());
        }

        Ok(Self {
            path: path.to_owned(),
            notation: Notation::detect(&ahead, text.separator()),
            ahead: ahead.into(),
            text: Some(text),
            header_width: None,
        })
    }

    /// Passes over comments and titles, and shows the first rows of the table itself. There is at
    /// least one.
    pub fn preview(&mut self, expected: &[&str]) -> Result<&[Row]> {
        let comments = layout::count_comments(self.ahead.make_contiguous(), expected);
        self.ahead.drain(..comments);

        let titles = layout::count_titles(self.ahead.make_contiguous(), expected);
        for title in self.ahead.drain(..titles) {
            let cells: Vec<&str> = title.iter().collect();
            let text = clip(&cells.join(" "), MAX_QUOTED_TITLE_CHARS);
            tracing::info!(
                "{}:{}: read as a title, not as data: {text}",
                self.path.display(),
                title.line
            );
        }

        if self.ahead.is_empty() {
            return Err(Error::input("this file holds no table")
                .in_file(&self.path)
                .remedy("check that it is the file you meant"));
        }
        Ok(self.ahead.make_contiguous())
    }

    /// Takes the header, which is likely to hold some of `expected`.
    pub fn header(&mut self, expected: &[&str]) -> Result<Header> {
        self.preview(expected)?;
        let row = self.ahead.pop_front().expect("a preview has a row");
        let header = Header {
            line: row.line,
            names: row.iter().map(str::to_owned).collect(),
            ..self.no_header()
        };

        let mut seen = HashSet::new();
        for name in &header.names {
            if !name.is_empty() && !seen.insert(name.to_lowercase()) {
                let cause = format!("two columns are named `{name}`");
                return Err(header.error(&row, cause, "rename one of them"));
            }
        }
        for other in &self.ahead {
            if repeats_header(other, &row) {
                let cause = "the header stands here a second time";
                return Err(header.error(other, cause, "remove this row"));
            }
        }

        self.header_width = Some(header.names.len());
        Ok(header)
    }

    /// Makes a stand-in for the header of a table that has none.
    pub fn no_header(&self) -> Header {
        Header {
            path: self.path.clone(),
            line: 1,
            names: Vec::new(),
            notation: self.notation,
        }
    }

    /// Reads the next row into `row`. Returns false at the end of the table.
    pub fn next(&mut self, row: &mut Row) -> Result<bool> {
        if let Some(first) = self.ahead.pop_front() {
            *row = first;
        } else {
            let Some(text) = &mut self.text else {
                return Ok(false);
            };
            if !text.read(row)? {
                return Ok(false);
            }
        }

        if let Some(header_width) = self.header_width {
            self.check_width(row, header_width)?;
        }
        Ok(true)
    }

    fn check_width(&self, row: &Row, header_width: usize) -> Result<()> {
        // Cells past the last column do no harm if they are empty.
        let mut cells = row.cells.len();
        if cells > header_width {
            cells = row.width().max(header_width);
        }

        // A workbook leaves out empty cells; in text, a short row has lost some.
        let is_workbook = self.text.is_none();
        if cells == header_width || (cells < header_width && is_workbook) {
            return Ok(());
        }

        let cause = format!("this row has {cells} cells, but the header has {header_width}");
        let remedy = "give each row a cell for every column, and put text that holds the \
                      separator in \"quotes\"";
        Err(Error::input(cause).at(&self.path, row.line).remedy(remedy))
    }
}

/// Whether `row` is a copy of the header. With only one column it never counts as one, since a
/// value may well equal the column's name.
fn repeats_header(row: &Row, header: &Row) -> bool {
    header.width() > 1
        && row.width() == header.width()
        && row
            .iter()
            .zip(header.iter())
            .all(|(cell, name)| same_name(cell, name))
}
