//! Reading one record from the middle of a segment.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::locations::Location;
use super::segments;
use crate::support::files;
use crate::{Error, Result};

/// Reads lines by their locations.
pub(super) struct Seeker {
    /// The segment that was read last, which is the likeliest to be read next.
    last_read: Option<OpenSegment>,
    /// The text of all gzipped segments, since one cannot seek in those. The file has no name, and
    /// is gone when it is closed.
    unpacked: Option<File>,
    /// Where each gzipped segment starts in that file.
    unpacked_starts: HashMap<usize, u64>,
}

struct OpenSegment {
    segment: usize,
    file: File,
}

impl Seeker {
    /// Unpacks those of `segments` that are gzipped.
    pub fn new(segments: &[PathBuf]) -> Result<Self> {
        let mut seeker = Self {
            last_read: None,
            unpacked: None,
            unpacked_starts: HashMap::new(),
        };
        for (segment, path) in segments.iter().enumerate() {
            if segments::is_gzipped(path) {
                let start = seeker.unpack(&mut files::open(path)?);
                let start = start.map_err(|error| cannot_unpack(path, &error))?;
                seeker.unpacked_starts.insert(segment, start);
            }
        }
        Ok(seeker)
    }

    /// Adds `text` to the unpacked file, and returns where it starts.
    fn unpack(&mut self, text: &mut dyn Read) -> io::Result<u64> {
        let file = match &mut self.unpacked {
            Some(file) => file,
            None => self.unpacked.insert(tempfile::tempfile()?),
        };
        let start = file.stream_position()?;
        io::copy(text, file)?;
        Ok(start)
    }

    /// The line at `location` in one of `segments`, unless it cannot be read.
    pub fn read(&mut self, segments: &[PathBuf], location: Location) -> Option<Vec<u8>> {
        let (file, start) = match self.unpacked_starts.get(&location.segment) {
            Some(&start) => (self.unpacked.as_mut()?, start),
            None => (self.open(segments, location.segment)?, 0),
        };

        let mut line = vec![0; location.length];
        file.seek(SeekFrom::Start(start + location.offset)).ok()?;
        file.read_exact(&mut line).ok()?;
        Some(line)
    }

    fn open(&mut self, segments: &[PathBuf], segment: usize) -> Option<&mut File> {
        let is_open = matches!(&self.last_read, Some(open) if open.segment == segment);
        if !is_open {
            let file = File::open(segments.get(segment)?).ok()?;
            self.last_read = Some(OpenSegment { segment, file });
        }
        Some(&mut self.last_read.as_mut()?.file)
    }
}

fn cannot_unpack(path: &Path, error: &io::Error) -> Error {
    Error::failure(format!("cannot unpack this part of the journal: {error}"))
        .in_file(path)
        .remedy("restore it from a copy if it is damaged, or make room in the temporary folder")
}
