//! CSV results, in which users' text stays text when a spreadsheet opens them.

use std::fmt::Write;
use std::path::Path;

use crate::Result;
use crate::support::files::AtomicFile;

const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Whether a spreadsheet would run `text`, or it could be mistaken for text that was guarded.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Undoes the guard, so that our own files import again.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|rest| needs_guard(rest))
        .unwrap_or(cell)
}

/// A value that can stand in a CSV file.
pub(crate) trait Cell {
    fn append_to(&self, line: &mut String);
}

impl Cell for str {
    fn append_to(&self, line: &mut String) {
        let guard = if needs_guard(self) { "'" } else { "" };
        // Semicolons and tabs part cells in some locales, so they are quoted too.
        if self.contains([',', '"', '\n', '\r', ';', '\t']) {
            line.extend(["\"", guard, &self.replace('"', "\"\""), "\""]);
        } else {
            line.extend([guard, self]);
        }
    }
}

impl Cell for String {
    fn append_to(&self, line: &mut String) {
        self.as_str().append_to(line);
    }
}

impl Cell for usize {
    fn append_to(&self, line: &mut String) {
        let _ = write!(line, "{self}");
    }
}

impl Cell for bool {
    fn append_to(&self, line: &mut String) {
        line.push(if *self { '1' } else { '0' });
    }
}

/// Written in full, so that it reads back the same; empty if it is not a number.
impl Cell for f64 {
    fn append_to(&self, line: &mut String) {
        if !self.is_nan() {
            let _ = write!(line, "{}", self + 0.0);
        }
    }
}

impl<T: Cell> Cell for Option<T> {
    fn append_to(&self, line: &mut String) {
        self.iter().for_each(|value| value.append_to(line));
    }
}

impl<T: Cell + ?Sized> Cell for &T {
    fn append_to(&self, line: &mut String) {
        (**self).append_to(line);
    }
}

/// An estimate rounded to seven significant digits, which is more than its error leaves.
pub(crate) fn decimal(value: f64) -> f64 {
    format!("{value:.6e}").parse().unwrap_or(value)
}

/// A CSV file that is written row by row and appears when it is whole.
pub(crate) struct CsvFile {
    file: AtomicFile,
    line: String,
}

impl CsvFile {
    pub fn create<S: Cell>(path: &Path, header: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut csv = Self {
            file: AtomicFile::create(path)?,
            line: String::new(),
        };
        csv.cells(header).end_row()?;
        Ok(csv)
    }

    pub fn cell(&mut self, value: impl Cell) -> &mut Self {
        value.append_to(&mut self.line);
        self.line.push(',');
        self
    }

    pub fn cells<C: Cell>(&mut self, values: impl IntoIterator<Item = C>) -> &mut Self {
        values.into_iter().fold(self, |csv, value| csv.cell(value))
    }

    /// Adds estimates, rounded by [`decimal`].
    pub fn estimates(&mut self, values: impl IntoIterator<Item = f64>) -> &mut Self {
        self.cells(values.into_iter().map(decimal))
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.line.pop();
        self.line.push('\n');
        self.file.write(self.line.as_bytes())?;
        self.line.clear();
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.file.finish()
    }
}
