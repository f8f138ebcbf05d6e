//! Reading segments from end to end, past any damage.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{StoredRecord, segments};
use crate::support::files;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Every record starts with this, and JSON's escapes keep it out of any text.
const RECORD_START: &[u8] = br#"{"format":1,"key":"#;
/// Every record's last member starts with this.
const CHECKSUM_START: &[u8] = br#","sum":""#;
/// The length of that member and of the brace that closes the record.
const RECORD_END_BYTES: usize = br#","sum":"0123456789abcdef"}"#.len();

/// A line that fails its checksum.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct DamagedLine {
    pub path: PathBuf,
    /// The line's number, counted from 1.
    pub number: usize,
    /// Whether it ends its file without a line end, as a write that was cut short does.
    pub is_torn: bool,
}

/// An intact record, and where it was found.
pub(super) struct ScannedRecord<'a> {
    pub stored: StoredRecord,
    /// The position of its segment among those that are scanned.
    pub segment: usize,
    /// The position of its first byte in that segment.
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// Yields the intact records of some segments in order, and notes the damaged lines.
#[derive(Default)]
pub(super) struct Scanner {
    paths: Vec<PathBuf>,
    /// The position in `paths` of the segment that is being read.
    segment: usize,
    reader: Option<BufReader<Box<dyn Read>>>,
    line: Vec<u8>,
    line_number: usize,
    line_offset: u64,
    /// The parts of a damaged line that are still to be tried as records.
    fragments: VecDeque<Range<usize>>,
    damaged: Vec<DamagedLine>,
}

impl Scanner {
    /// Scans the segments at `paths`.
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self {
            paths,
            ..Self::default()
        }
    }

    /// Scans a journal's folder, or one segment.
    pub fn open(journal: &Path) -> Result<Self> {
        if journal.is_file() {
            return Ok(Self::new(vec![journal.to_owned()]));
        }
        Ok(Self::new(segments::list(journal)?))
    }

    /// Reads the next intact record, unless the last segment has ended.
    pub fn next_record(&mut self) -> Result<Option<ScannedRecord<'_>>> {
        loop {
            while let Some(fragment) = self.fragments.pop_front() {
                if let Some(stored) = self.parse(fragment.clone())? {
                    return Ok(Some(self.locate(stored, fragment)));
                }
            }

            if !self.advance()? {
                return Ok(None);
            }
            let whole_line = 0..self.line.len();
            if let Some(stored) = self.parse(whole_line.clone())? {
                return Ok(Some(self.locate(stored, whole_line)));
            }

            if !self.line.trim_ascii().is_empty() {
                self.damaged.push(DamagedLine {
                    path: self.paths[self.segment].clone(),
                    number: self.line_number,
                    is_torn: !self.line.ends_with(b"\n"),
                });
                self.fragments = possible_records(&self.line);
            }
        }
    }

    /// The damaged lines that were passed over.
    pub fn into_damaged(self) -> Vec<DamagedLine> {
        self.damaged
    }

    /// Moves to the next line, which may be in a later segment, and says whether there was one.
    fn advance(&mut self) -> Result<bool> {
        while self.segment < self.paths.len() {
            if self.read_line()? > 0 {
                return Ok(true);
            }
            self.leave_segment();
        }
        Ok(false)
    }

    /// Reads a line of the current segment, and returns its length, which is 0 at the end.
    fn read_line(&mut self) -> Result<usize> {
        let path = &self.paths[self.segment];
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => self
                .reader
                .insert(BufReader::with_capacity(BUFFER_BYTES, files::open(path)?)),
        };

        self.line_offset += self.line.len() as u64;
        self.line_number += 1;
        self.line.clear();
        reader
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut self.line)
            .map_err(|error| Error::unreadable(path, error))
    }

    fn leave_segment(&mut self) {
        self.segment += 1;
        self.reader = None;
        self.line_number = 0;
        self.line_offset = 0;
    }

    fn parse(&self, part: Range<usize>) -> Result<Option<StoredRecord>> {
        StoredRecord::from_line(&self.line[part])
            .map_err(|error| error.at(&self.paths[self.segment], self.line_number))
    }

    fn locate(&self, stored: StoredRecord, part: Range<usize>) -> ScannedRecord<'_> {
        ScannedRecord {
            stored,
            segment: self.segment,
            offset: self.line_offset + part.start as u64,
            bytes: &self.line[part],
        }
    }
}

/// Where whole records might lie in a damaged line: a lost line end joins two good ones.
fn possible_records(line: &[u8]) -> VecDeque<Range<usize>> {
    let mut ranges = VecDeque::new();
    let mut record_start = None;
    for position in 0..line.len() {
        let rest = &line[position..];
        if rest.starts_with(RECORD_START) {
            record_start = Some(position);
        } else if rest.starts_with(CHECKSUM_START)
            && let Some(start) = record_start
        {
            let end = line.len().min(position + RECORD_END_BYTES);
            ranges.push_back(start..end);
        }
    }
    ranges
}
