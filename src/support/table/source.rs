//! Rows from delimited text or a workbook, gzipped or not, in any common encoding.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use calamine::{DataRef, Reader};

use super::layout::{self, split_braces};
use super::{Header, Notation, Row, same_name};
use crate::support::error::clip;
use crate::support::files;
use crate::{Error, Result};

/// The limit for files that must be held whole: workbooks, and text that is not plain UTF-8.
const MAX_DECODED_BYTES: u64 = 1 << 30;
const MAX_STREAMED_BYTES: u64 = 16 << 30;
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_SHEET_CELLS: usize = 50_000_000;
const SAMPLE_BYTES: u64 = 1 << 18;
const SAMPLE_ROWS: usize = 2_000;

/// A stream of the rows that are not empty.
pub(crate) struct Rows {
    path: PathBuf,
    /// Rows read ahead, from which the layout is judged.
    ahead: VecDeque<Row>,
    rest: Option<Text>,
    notation: Notation,
    /// The number of named columns, once there is a header.
    named: Option<usize>,
}

struct Text {
    lines: BufReader<Box<dyn Read>>,
    line: usize,
    buffer: String,
    separator: Option<u8>,
    /// Without a separator, whether spaces part the cells.
    spaced: bool,
}

pub(super) fn csv_reader<R: Read>(source: R, separator: u8) -> csv::Reader<R> {
    (csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true))
    .buffer_capacity(1 << 10)
    .from_reader(source)
}

impl Rows {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, false)
    }

    /// Like [`Rows::open`], but spaces part the cells when nothing else does.
    pub fn open_spaced(path: &Path) -> Result<Self> {
        Self::open_with(path, true)
    }

    fn open_with(path: &Path, spaced: bool) -> Result<Self> {
        // A pipe can be read only once, so it cannot be checked first and streamed after.
        if path.is_file() && is_plain_utf8(path)? {
            return Self::of_stream(path, files::open(path)?, spaced);
        }
        Self::of_whole(path, files::open(path)?, spaced)
    }

    /// Reads all of `source`, which came from `path`, before it looks at any row.
    pub fn of_whole(path: &Path, source: impl Read, spaced: bool) -> Result<Self> {
        let bytes = files::read_limited(source, path, MAX_DECODED_BYTES)?;
        if bytes.starts_with(b"PK\x03\x04") {
            let rows = sheet_rows(path, bytes).map_err(|cause| {
                Error::input(format!("cannot read this workbook: {cause}"))
                    .in_file(path)
                    .remedy("save the table as the only sheet of an .xlsx file, or as CSV")
            })?;
            return Ok(Self::new(path, rows.into(), None));
        }
        let text = files::decode(&bytes);
        if text.contains('\0') {
            let error = Error::input("this is neither text nor an .xlsx workbook").in_file(path);
            return Err(error.remedy("save the table as CSV or .xlsx"));
        }
        Self::of_stream(path, Box::new(Cursor::new(text)), spaced)
    }

    pub(super) fn of_text(path: &Path, text: String) -> Result<Self> {
        Self::of_stream(path, Box::new(Cursor::new(text)), false)
    }

    fn of_stream(path: &Path, mut source: Box<dyn Read>, spaced: bool) -> Result<Self> {
        let mut sample = Vec::new();
        (&mut source)
            .take(SAMPLE_BYTES)
            .read_to_end(&mut sample)
            .map_err(|e| Error::unreadable(path, e))?;
        if sample.starts_with("\u{feff}".as_bytes()) {
            sample.drain(..3);
        }
        let separator = match sample[..] {
            // Excel's hint, which is then passed over like a title.
            [b's', b'e', b'p', b'=', hint, b'\r' | b'\n', ..] if hint.is_ascii() => Some(hint),
            _ if spaced => {
                let text = String::from_utf8_lossy(&sample);
                layout::separator(
                    &text
                        .lines()
                        .map(|line| split_braces(line).0)
                        .collect::<Vec<_>>()
                        .join("\n"),
                )
            }
            _ => layout::separator(&String::from_utf8_lossy(&sample)),
        };
        let whole: Box<dyn Read> = Box::new(Cursor::new(sample).chain(source));
        let lines = BufReader::with_capacity(1 << 16, whole);
        let mut text = Text {
            lines,
            line: 0,
            buffer: String::new(),
            separator,
            spaced,
        };
        let (mut ahead, mut row) = (VecDeque::new(), Row::default());
        while ahead.len() < SAMPLE_ROWS && text.read(path, &mut row)? {
            ahead.push_back(row.clone());
        }
        Ok(Self::new(path, ahead, Some(text)))
    }

    fn new(path: &Path, ahead: VecDeque<Row>, rest: Option<Text>) -> Self {
        let notation = match &rest {
            Some(text) => Notation::detect(
                ahead.iter().flat_map(Row::iter),
                text.separator.unwrap_or(b','),
            ),
            None => Notation::Unseen,
        };
        Self {
            path: path.to_owned(),
            ahead,
            rest,
            notation,
            named: None,
        }
    }

    /// Passes over title rows, and shows the first rows of the table itself.
    pub fn preview(&mut self, expected: &[&str]) -> Result<&[Row]> {
        let comments = (self.ahead.iter())
            .take_while(|row| {
                row.get(0).starts_with(['#', '%'])
                    && !row.iter().skip(1).any(|cell| expected.contains(&cell))
            })
            .count();
        let below = &self.ahead.make_contiguous()[comments..];
        let titles = comments + layout::first_row(below, expected);
        for title in self.ahead.drain(..titles).skip(comments) {
            let text = clip(&title.iter().collect::<Vec<_>>().join(" "), 60);
            tracing::info!(
                "{}:{}: read as a title, not as data: {text}",
                self.path.display(),
                title.line
            );
        }
        if self.ahead.is_empty() {
            let error = Error::input("this file holds no table").in_file(&self.path);
            return Err(error.remedy("check that it is the file you meant"));
        }
        Ok(self.ahead.make_contiguous())
    }

    /// Takes the header, which is likely to hold some of `expected`.
    pub fn header(&mut self, expected: &[&str]) -> Result<Header> {
        self.preview(expected)?;
        let row = self.ahead.pop_front().unwrap_or_default();
        let names: Vec<String> = row.iter().map(str::to_owned).collect();
        let header = Header {
            line: row.line,
            names,
            ..self.no_header()
        };
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = row
            .iter()
            .find(|name| !name.is_empty() && !seen.insert(name.to_lowercase()))
        {
            return Err(header.error(
                &row,
                format!("two columns are named `{name}`"),
                "rename one of them",
            ));
        }
        if let Some(again) = self.ahead.iter().find(|other| {
            row.width() > 1
                && other.width() == row.width()
                && other.iter().zip(row.iter()).all(|(a, b)| same_name(a, b))
        }) {
            return Err(header.error(
                again,
                "the header stands here a second time",
                "remove this row",
            ));
        }
        self.named = Some(header.names.len());
        Ok(header)
    }

    /// Stands in for the header of a table that has none.
    pub fn no_header(&self) -> Header {
        Header {
            path: self.path.clone(),
            line: 1,
            names: Vec::new(),
            notation: self.notation,
        }
    }

    /// Reads the next row into `row`; false at the end.
    pub fn next(&mut self, row: &mut Row) -> Result<bool> {
        if let Some(read) = self.ahead.pop_front() {
            *row = read;
        } else if !self
            .rest
            .as_mut()
            .map_or(Ok(false), |text| text.read(&self.path, row))?
        {
            return Ok(false);
        }
        let Some(named) = self.named else {
            return Ok(true);
        };
        let cells = if row.cells.len() > named {
            row.width().max(named)
        } else {
            row.cells.len()
        };
        // A workbook leaves out empty cells; in text, a short row has lost some.
        if cells > named || (cells < named && self.rest.is_some()) {
            return Err(Error::input(format!("this row has {cells} cells, but the header has {named}"))
                .at(&self.path, row.line)
                .remedy("give each row a cell for every column, and put text that holds the separator in \"quotes\""));
        }
        Ok(true)
    }
}

impl Text {
    fn read(&mut self, path: &Path, row: &mut Row) -> Result<bool> {
        loop {
            self.buffer.clear();
            row.line = self.line + 1;
            if !self.append_line(path)? {
                return Ok(false);
            }
            row.cells.clear();
            let separator = self.separator.map_or('\0', char::from);
            let (line, braces) = if self.spaced {
                split_braces(&self.buffer)
            } else {
                (&*self.buffer, None)
            };
            if self.separator.is_none() && self.spaced {
                layout::spaced_cells(line)
                    .chain(braces)
                    .for_each(|cell| row.cells.push_field(cell));
            } else if line.contains('"') {
                self.read_quoted(path, separator, row)?;
            } else {
                line.split(separator)
                    .chain(braces)
                    .for_each(|cell| row.cells.push_field(cell));
            }
            if row.width() > 0 {
                return Ok(true);
            }
        }
    }

    fn append_line(&mut self, path: &Path) -> Result<bool> {
        self.line += 1;
        let start = self.buffer.len();
        let read = (&mut self.lines)
            .take((MAX_LINE_BYTES + 1 - start) as u64)
            .read_line(&mut self.buffer);
        if let Cow::Owned(line) = files::composed(&self.buffer[start..]) {
            self.buffer.replace_range(start.., &line);
        }
        if self.buffer.len() > MAX_LINE_BYTES {
            let cause = format!("this row is past the limit of {} MB", MAX_LINE_BYTES >> 20);
            return Err(Error::input(cause)
                .at(path, self.line)
                .remedy("look for a quote that is never closed"));
        }
        Ok(read.map_err(|e| Error::unreadable(path, e))? > 0)
    }

    /// Splits a row with quotes. The csv crate would let an unclosed quote swallow the rest of the
    /// file without a word, and would keep quotes that follow a space.
    fn read_quoted(&mut self, path: &Path, separator: char, row: &mut Row) -> Result<()> {
        let (mut cell, mut place, mut quoted) = (String::new(), 0, false);
        loop {
            let Some(c) = self.buffer[place..].chars().next() else {
                if !quoted {
                    row.cells.push_field(&cell);
                    return Ok(());
                }
                if self.append_line(path)? {
                    continue;
                }
                let error =
                    Error::input("a quote opens in this row and never closes").at(path, row.line);
                return Err(error.remedy("close it, and write a quote inside a cell twice"));
            };
            place += c.len_utf8();
            match c {
                '"' if quoted && self.buffer[place..].starts_with('"') => {
                    cell.push('"');
                    place += 1;
                }
                '"' if quoted || cell.trim().is_empty() => quoted = !quoted,
                '\r' => {}
                _ if c == separator && !quoted => row.cells.push_field(&std::mem::take(&mut cell)),
                _ => cell.push(c),
            }
        }
    }
}

/// Whether the file is UTF-8 with no NUL and no lone carriage return, and so can be streamed.
fn is_plain_utf8(path: &Path) -> Result<bool> {
    let mut source = files::open(path)?;
    let (mut chunk, mut total) = (Vec::new(), 0);
    loop {
        let read = (&mut source)
            .take(1 << 20)
            .read_to_end(&mut chunk)
            .map_err(|e| Error::unreadable(path, e))?;
        total += read as u64;
        if total > MAX_STREAMED_BYTES {
            let cause = format!(
                "this file is past the limit of {} GB",
                MAX_STREAMED_BYTES >> 30
            );
            return Err(Error::input(cause)
                .in_file(path)
                .remedy("check that it is the file you meant"));
        }
        let valid = match std::str::from_utf8(&chunk) {
            Ok(_) => chunk.len(),
            Err(cut) if cut.error_len().is_none() && read > 0 => cut.valid_up_to(),
            Err(_) => return Ok(false),
        };
        let lone_return = || {
            chunk
                .windows(2)
                .any(|pair| pair[0] == b'\r' && pair[1] != b'\n')
        };
        if chunk.contains(&0) || (chunk.contains(&b'\r') && lone_return()) {
            return Ok(false);
        }
        if read == 0 {
            return Ok(true);
        }
        chunk.drain(..valid);
    }
}

/// The rows of the first sheet that holds anything.
fn sheet_rows(path: &Path, bytes: Vec<u8>) -> Result<Vec<Row>, Box<dyn std::error::Error>> {
    let mut workbook = calamine::Xlsx::new(Cursor::new(bytes))?;
    let sheets = workbook.sheet_names();
    for name in &sheets {
        let (mut rows, mut held): (Vec<Row>, usize) = (Vec::new(), 0);
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = cells.next_cell()? {
            let (line, column) = (
                cell.get_position().0 as usize + 1,
                cell.get_position().1 as usize,
            );
            let text = match cell.get_value() {
                DataRef::Empty => continue,
                DataRef::DateTime(moment) => {
                    let (year, month, day, ..) = moment.to_ymd_hms_milli();
                    format!("{year:04}-{month:02}-{day:02}")
                }
                other => calamine::Data::from(other.clone()).to_string(),
            };
            if rows.last().is_none_or(|row| row.line != line) {
                rows.push(Row {
                    line,
                    ..Row::default()
                });
            }
            let Some(row) = rows.last_mut() else { continue };
            held += 1 + column
                .checked_sub(row.cells.len())
                .ok_or("its cells are out of order")?;
            if held > MAX_SHEET_CELLS {
                return Err(io::Error::other(format!(
                    "it is past the limit of {MAX_SHEET_CELLS} cells"
                ))
                .into());
            }
            (row.cells.len()..column).for_each(|_| row.cells.push_field(""));
            row.cells.push_field(&files::composed(&text));
        }
        rows.retain(|row| row.width() > 0);
        if !rows.is_empty() {
            if sheets.len() > 1 {
                tracing::info!("{}: read the sheet `{name}` only", path.display());
            }
            return Ok(rows);
        }
    }
    Ok(Vec::new())
}
