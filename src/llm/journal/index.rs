//! From a key to its place in the segments.
//!
//! A damaged sled database can lose entries without a word, and a lost entry would be bought again.
//! So a clean close leaves a seal with a hash of sled's files and the size and time of each segment.
//! Unless all of it still holds, the index is rebuilt, and sled never sees a damaged file.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::places::{Place, Places};
use super::{Key, Record, Source, StoredRecord, segments};
use crate::support::files;
use crate::{Error, Result};

/// What one population has asked of one source.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub population: Arc<str>,
    pub source: Arc<Source>,
    pub replies: u64,
    pub failures: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    /// Replies that had no known price when they came.
    pub unpriced: u64,
}

impl Tally {
    pub(super) fn count(tallies: &mut Vec<Self>, record: &Record) {
        let (population, source) = (record.population.clone(), record.source.clone());
        let place = tallies
            .iter()
            .rposition(|own| own.population == population && own.source == source)
            .unwrap_or_else(|| {
                tallies.push(Self {
                    population,
                    source,
                    replies: 0,
                    failures: 0,
                    input_tokens: 0,
                    output_tokens: 0,
                    cost_usd: 0.0,
                    unpriced: 0,
                });
                tallies.len() - 1
            });
        let own = &mut tallies[place];
        let Some(reply) = &record.reply else {
            return own.failures += 1;
        };
        let usage = reply.usage.unwrap_or_default();
        own.replies += 1;
        own.input_tokens = own.input_tokens.saturating_add(usage.input);
        own.output_tokens = own.output_tokens.saturating_add(usage.output);
        own.cost_usd += record.cost_usd.unwrap_or(0.0);
        own.unpriced += u64::from(record.cost_usd.is_none());
    }
}

#[derive(Serialize, Deserialize)]
struct Seal {
    files: String,
    tallies: Vec<Tally>,
    damaged: usize,
}

pub(super) struct Index {
    folder: PathBuf,
    segments: Vec<PathBuf>,
    reader: Option<(usize, File)>,
    places: Places,
    tallies: Vec<Tally>,
    damaged: usize,
    /// It was rebuilt while in use, and may have counted a record that was in flight twice.
    is_suspect: bool,
}

impl Index {
    pub fn open(folder: &Path) -> Result<Self> {
        let mut index = Self {
            folder: folder.to_owned(),
            segments: segments::list(folder)?,
            reader: None,
            places: Places::default(),
            tallies: Vec::new(),
            damaged: 0,
            is_suspect: false,
        };
        let seal = fs::read(index.seal_path())
            .ok()
            .filter(|line| files::verified(line).is_some());
        let seal = seal.and_then(|line| serde_json::from_slice::<Seal>(&line).ok());
        match seal
            .filter(|seal| Some(&seal.files) == index.describe_files().as_ref())
            .and_then(|seal| {
                Some((
                    seal,
                    Places::open(&index.sled_path(), index.segments.len())?,
                ))
            }) {
            Some((seal, places)) => {
                (index.places, index.tallies, index.damaged) = (places, seal.tallies, seal.damaged)
            }
            None => index.rebuild()?,
        }
        if index.damaged > 0 {
            tracing::warn!(
                "{}: {} damaged line(s) are passed over; `groundswell journal verify` lists them",
                folder.display(),
                index.damaged
            );
        }
        Ok(index)
    }

    fn sled_path(&self) -> PathBuf {
        self.folder.join("index")
    }

    fn seal_path(&self) -> PathBuf {
        self.folder.join("index.seal")
    }

    fn rebuild(&mut self) -> Result<()> {
        (self.places, self.tallies, self.damaged) = (Places::default(), Vec::new(), 0);
        for (segment, path) in self.segments.iter().enumerate() {
            let visit = |StoredRecord { record, .. }, offset, line: &[u8]| {
                Tally::count(&mut self.tallies, &record);
                let place = Place::new(segment, offset, line.len(), record.reply.is_some());
                self.places
                    .insert(record.key, place)
                    .map_err(|_| Error::failure("cannot index the journal"))
            };
            self.damaged += segments::scan(path, visit)?.len();
        }
        Ok(())
    }

    /// Starts afresh when a file has changed under the index.
    fn recover(&mut self) -> Result<()> {
        self.is_suspect = true;
        let _ = fs::remove_file(self.seal_path());
        self.rebuild()
    }

    pub fn add_segment(&mut self, path: PathBuf) {
        self.segments.push(path);
    }

    /// Notes a record that was appended to the newest segment.
    pub fn add(&mut self, record: &Record, offset: u64, length: usize) -> Result<()> {
        Tally::count(&mut self.tallies, record);
        let place = Place::new(
            self.segments.len() - 1,
            offset,
            length,
            record.reply.is_some(),
        );
        self.places
            .insert(record.key, place)
            .or_else(|_| self.recover())
    }

    pub fn get(&mut self, key: Key) -> Result<Option<StoredRecord>> {
        if let Some(found) = self.read(key) {
            return Ok(found);
        }
        // A read error is never taken for a miss.
        self.recover()?;
        tracing::warn!(
            "{}: found damage; `groundswell journal verify` lists it",
            self.folder.display()
        );
        self.read(key).ok_or_else(|| {
            Error::failure("the journal changes while it is read").in_file(&self.folder)
        })
    }

    /// The outer `None` means that the index is wrong.
    fn read(&mut self, key: Key) -> Option<Option<StoredRecord>> {
        let Some(place) = self.places.find(key).ok()? else {
            return Some(None);
        };
        let segment = place.segment();
        if self
            .reader
            .as_ref()
            .is_none_or(|(open, _)| *open != segment)
        {
            self.reader = Some((segment, File::open(self.segments.get(segment)?).ok()?));
        }
        let (file, mut line) = (&mut self.reader.as_mut()?.1, vec![0; place.length()]);
        file.seek(SeekFrom::Start(place.offset()))
            .and_then(|_| file.read_exact(&mut line))
            .ok()?;
        segments::parse(&line)
            .ok()?
            .filter(|stored| stored.record.key == key)
            .map(Some)
    }

    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    fn describe_files(&self) -> Option<String> {
        let mut hasher = blake3::Hasher::new();
        for path in &self.segments {
            let facts = fs::metadata(path).ok()?;
            hasher.update(
                format!(
                    "{:?} {} {:?}\n",
                    path.file_name(),
                    facts.len(),
                    facts.modified().ok()?
                )
                .as_bytes(),
            );
        }
        let mut open = vec![self.sled_path()];
        while let Some(path) = open.pop() {
            if path.is_dir() {
                open.extend(
                    fs::read_dir(&path)
                        .ok()?
                        .filter_map(|entry| Some(entry.ok()?.path())),
                );
                open.sort();
            } else {
                hasher.update_reader(File::open(path).ok()?).ok()?;
            }
        }
        Some(hasher.finalize().to_string())
    }

    /// Saves the index and vouches for its files. If that fails, the next run rebuilds it.
    pub fn seal(&mut self) {
        // An unused segment was removed, and it can only have been the last.
        self.segments.pop_if(|path| !path.exists());
        let places = std::mem::take(&mut self.places);
        if self.is_suspect || self.segments.is_empty() {
            return;
        }
        if let Some(files) = places
            .save(&self.sled_path())
            .and_then(|()| self.describe_files())
        {
            let seal = Seal {
                files,
                tallies: std::mem::take(&mut self.tallies),
                damaged: self.damaged,
            };
            let _ = fs::write(self.seal_path(), files::checksummed(&seal));
        }
    }
}
