//! From a key to its record, through an index that is rebuilt whenever it is in doubt.

use std::fs;
use std::path::{Path, PathBuf};

use super::format::{SealV1, TallyV1};
use super::locations::{BrokenIndex, Location, Locations};
use super::scanner::Scanner;
use super::seeker::Seeker;
use super::{Key, Record, StoredRecord, Tally, seal, segments};
use crate::{Error, Result};

/// Knows where each record of a journal lies, and what they add up to.
pub(super) struct Index {
    folder: PathBuf,
    /// The segments, oldest first.
    segments: Vec<PathBuf>,
    seeker: Seeker,
    locations: Locations,
    tallies: Vec<Tally>,
    damaged_lines: usize,
    /// Whether it was rebuilt while in use, and so may have counted a record in flight twice.
    is_suspect: bool,
}

impl Index {
    /// Opens the index that is saved in `folder`, or else builds one from the segments.
    pub fn open(folder: &Path) -> Result<Self> {
        let segments = segments::list(folder)?;
        let mut index = Self {
            folder: folder.to_owned(),
            seeker: Seeker::new(&segments)?,
            segments,
            locations: Locations::default(),
            tallies: Vec::new(),
            damaged_lines: 0,
            is_suspect: false,
        };
        if index.load_saved().is_err() {
            index.rebuild()?;
        }

        if index.damaged_lines > 0 {
            tracing::warn!(
                "{}: {} damaged line(s) are passed over; `groundswell journal verify` lists them",
                folder.display(),
                index.damaged_lines
            );
        }
        Ok(index)
    }

    /// The totals of all records, by population and source.
    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    /// The number of lines that fail their checksum.
    pub fn damaged_lines(&self) -> usize {
        self.damaged_lines
    }

    /// Notes a new segment, to which later records are appended.
    pub fn add_segment(&mut self, path: PathBuf) {
        self.segments.push(path);
    }

    /// Notes a record that was appended to the newest segment.
    pub fn add(&mut self, record: &Record, offset: u64, length: usize) -> Result<()> {
        Tally::count(&mut self.tallies, record);
        let location = Location {
            segment: self.segments.len() - 1,
            offset,
            length,
            is_reply: record.reply.is_some(),
        };
        if self.locations.insert(record.key, location).is_err() {
            self.recover()?;
        }
        Ok(())
    }

    /// Reads the first reply under `key`, or else the record of a call that failed.
    pub fn get(&mut self, key: Key) -> Result<Option<StoredRecord>> {
        if let Ok(found) = self.read_record(key) {
            return Ok(found);
        }

        // A read error is never taken for a miss.
        self.recover()?;
        tracing::warn!(
            "{}: found damage; `groundswell journal verify` lists it",
            self.folder.display()
        );
        self.read_record(key).map_err(|BrokenIndex| {
            Error::failure("the journal changes while it is read").in_file(&self.folder)
        })
    }

    /// Saves the index and seals it. If that fails, the next run rebuilds it.
    pub fn close(&mut self) {
        // The writer removes a segment that it did not use, and that can only have been the last.
        self.segments.pop_if(|path| !path.exists());
        let locations = std::mem::take(&mut self.locations);
        if self.is_suspect || self.segments.is_empty() {
            return;
        }

        if locations.save(&self.database_path()).is_ok()
            && let Ok(files) = seal::hash_files(&self.segments, &self.database_path())
        {
            let seal = SealV1 {
                files,
                tallies: self.tallies.iter().map(TallyV1::from).collect(),
                damaged: self.damaged_lines,
            };
            seal::write(&self.seal_path(), &seal);
        }
    }

    fn database_path(&self) -> PathBuf {
        self.folder.join("index")
    }

    fn seal_path(&self) -> PathBuf {
        self.folder.join("index.seal")
    }

    /// Loads the saved index, if its seal still holds.
    fn load_saved(&mut self) -> Result<(), BrokenIndex> {
        let database = self.database_path();
        let seal = seal::read(&self.seal_path()).ok_or(BrokenIndex)?;
        let files = seal::hash_files(&self.segments, &database).map_err(|_| BrokenIndex)?;
        if files != seal.files {
            return Err(BrokenIndex);
        }

        self.locations = Locations::open(&database, self.segments.len()).ok_or(BrokenIndex)?;
        self.tallies = seal.tallies.into_iter().map(Tally::from).collect();
        self.damaged_lines = seal.damaged;
        Ok(())
    }

    /// Forgets everything, and reads every segment.
    fn rebuild(&mut self) -> Result<()> {
        self.locations = Locations::default();
        self.tallies.clear();

        let mut scanner = Scanner::new(self.segments.clone());
        while let Some(scanned) = scanner.next_record()? {
            let record = &scanned.stored.record;
            Tally::count(&mut self.tallies, record);
            let location = Location {
                segment: scanned.segment,
                offset: scanned.offset,
                length: scanned.bytes.len(),
                is_reply: record.reply.is_some(),
            };
            if self.locations.insert(record.key, location).is_err() {
                return Err(Error::failure("cannot index the journal"));
            }
        }
        self.damaged_lines = scanner.into_damaged().len();
        Ok(())
    }

    /// Starts afresh when a file has changed under the index.
    fn recover(&mut self) -> Result<()> {
        self.is_suspect = true;
        let _ = fs::remove_file(self.seal_path());
        self.rebuild()
    }

    fn read_record(&mut self, key: Key) -> Result<Option<StoredRecord>, BrokenIndex> {
        let Some(location) = self.locations.find(key)? else {
            return Ok(None);
        };
        let line = self.seeker.read(&self.segments, location);
        let line = line.ok_or(BrokenIndex)?;
        match StoredRecord::from_line(&line) {
            Ok(Some(stored)) if stored.record.key == key => Ok(Some(stored)),
            _ => Err(BrokenIndex),
        }
    }
}
