//! From a key to its place in the segments.
//!
//! A damaged sled database can lose entries without a word, and a lost entry would be bought again.
//! So a clean close leaves a seal with a hash of sled's files and the size and time of each segment.
//! Unless all of it still holds, the index is rebuilt, and sled never sees a damaged file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Key, Record, Source, Stored, segments};
use crate::{Error, Result, files};

const CACHE_BYTES: u64 = 8 << 20;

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
        let Some(reply) = &record.reply else { return own.failures += 1 };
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

/// The segment, the offset, the length, and 1 for a reply or 0 for a failure.
type Place = [u8; 17];

enum Store {
    Sled(sled::Db),
    /// For a folder that is read-only or full.
    Memory(HashMap<Key, Place>),
}

pub(super) struct Index {
    folder: PathBuf,
    segments: Vec<PathBuf>,
    reader: Option<(usize, File)>,
    store: Store,
    tallies: Vec<Tally>,
    damaged: usize,
}

impl Index {
    pub fn open(folder: &Path) -> Result<Self> {
        let (segments, store) = (segments::list(folder)?, Store::Memory(HashMap::new()));
        let mut index = Self {
            folder: folder.to_owned(),
            segments,
            reader: None,
            store,
            tallies: Vec::new(),
            damaged: 0,
        };
        let seal = fs::read(index.seal_path()).ok().filter(|line| files::verified(line).is_some());
        let seal = seal.and_then(|line| serde_json::from_slice::<Seal>(&line).ok());
        match seal
            .filter(|seal| Some(&seal.files) == index.describe_files().as_ref())
            .and_then(|seal| Some((seal, index.open_sled()?)))
        {
            Some((seal, sled)) => {
                (index.store, index.tallies, index.damaged) = (sled, seal.tallies, seal.damaged)
            }
            None if index.segments.is_empty() => {}
            None => index.rebuild(true)?,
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

    fn open_sled(&self) -> Option<Store> {
        let config =
            sled::Config::new().path(self.sled_path()).cache_capacity(CACHE_BYTES).flush_every_ms(None);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| config.open().ok())).ok()?.map(Store::Sled)
    }

    /// Starts an empty store: on disk if that is wanted and can be had.
    fn clear(&mut self, on_disk: bool) {
        self.store = Store::Memory(HashMap::new());
        let removed =
            files::remove(&self.seal_path()).and_then(|()| files::remove(&self.sled_path())).is_ok();
        if let Some(sled) = (removed && on_disk).then(|| self.open_sled()).flatten() {
            self.store = sled;
        }
    }

    fn rebuild(&mut self, on_disk: bool) -> Result<()> {
        self.clear(on_disk);
        (self.tallies, self.damaged) = (Vec::new(), 0);
        let mut entries: Vec<(Key, Place)> = Vec::new();
        for (segment, path) in self.segments.iter().enumerate() {
            let visit = |Stored { record, .. }, offset, line: &[u8]| {
                Tally::count(&mut self.tallies, &record);
                entries.push((record.key, place(segment, offset, line.len(), &record)));
                Ok(())
            };
            self.damaged += segments::scan(path, visit)?.len();
        }
        // sled takes keys in order much faster. The sort is stable, so the first reply still wins.
        entries.sort_by_key(|(key, _)| key.0);
        if !entries.iter().all(|&(key, place)| self.insert(key, place).is_ok()) {
            return self.rebuild(false);
        }
        Ok(())
    }

    fn find(&self, key: Key) -> sled::Result<Option<Place>> {
        Ok(match &self.store {
            Store::Sled(db) => db.get(key.0)?.and_then(|place| (*place).try_into().ok()),
            Store::Memory(map) => map.get(&key).copied(),
        })
    }

    /// A reply takes the place of a failure, and nothing takes the place of a reply.
    fn insert(&mut self, key: Key, place: Place) -> sled::Result<()> {
        if self.find(key)?.is_none_or(|old| old[16] == 0) {
            match &mut self.store {
                Store::Sled(db) => drop(db.insert(key.0, &place[..])?),
                Store::Memory(map) => drop(map.insert(key, place)),
            }
        }
        Ok(())
    }

    pub fn add_segment(&mut self, path: PathBuf) {
        if self.segments.is_empty() {
            self.clear(true);
        }
        self.segments.push(path);
    }

    /// Notes a record that was appended to the newest segment.
    pub fn add(&mut self, record: &Record, offset: u64, length: usize) -> Result<()> {
        Tally::count(&mut self.tallies, record);
        self.insert(record.key, place(self.segments.len() - 1, offset, length, record))
            .or_else(|_| self.rebuild(false))
    }

    pub fn get(&mut self, key: Key) -> Result<Option<Stored>> {
        if let Some(found) = self.read(key) {
            return Ok(found);
        }
        // A segment changed under the index. A read error is never taken for a miss.
        self.rebuild(false)?;
        tracing::warn!("{}: found damage; `groundswell journal verify` lists it", self.folder.display());
        self.read(key)
            .ok_or_else(|| Error::failure("the journal changes while it is read").in_file(&self.folder))
    }

    /// The outer `None` means that the index is wrong.
    fn read(&mut self, key: Key) -> Option<Option<Stored>> {
        let Some(place) = self.find(key).ok()? else { return Some(None) };
        let number = |bytes: &[u8]| bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let segment = number(&place[..4]) as usize;
        if self.reader.as_ref().is_none_or(|(open, _)| *open != segment) {
            self.reader = Some((segment, File::open(self.segments.get(segment)?).ok()?));
        }
        let (file, mut line) = (&mut self.reader.as_mut()?.1, vec![0; number(&place[12..16]) as usize]);
        file.seek(SeekFrom::Start(number(&place[4..12]))).and_then(|_| file.read_exact(&mut line)).ok()?;
        segments::parse(&line).ok()?.filter(|stored| stored.record.key == key).map(Some)
    }

    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    fn describe_files(&self) -> Option<String> {
        let mut hasher = blake3::Hasher::new();
        for path in &self.segments {
            let facts = fs::metadata(path).ok()?;
            hasher.update(
                format!("{:?} {} {:?}\n", path.file_name(), facts.len(), facts.modified().ok()?).as_bytes(),
            );
        }
        let mut open = vec![self.sled_path()];
        while let Some(path) = open.pop() {
            if path.is_dir() {
                open.extend(fs::read_dir(&path).ok()?.filter_map(|entry| Some(entry.ok()?.path())));
                open.sort();
            } else {
                hasher.update_reader(File::open(path).ok()?).ok()?;
            }
        }
        Some(hasher.finalize().to_string())
    }

    /// Closes sled and vouches for its files. If that fails, the next run rebuilds the index.
    pub fn seal(&mut self) {
        let Store::Sled(db) = std::mem::replace(&mut self.store, Store::Memory(HashMap::new())) else {
            return;
        };
        let flushed = db.flush().is_ok();
        drop(db);
        // An unused segment was removed, and it can only have been the last.
        self.segments.retain(|path| path.exists());
        if let Some(files) = self.describe_files().filter(|_| flushed) {
            let seal = Seal { files, tallies: std::mem::take(&mut self.tallies), damaged: self.damaged };
            let _ = fs::write(self.seal_path(), files::checksummed(&seal));
        }
    }
}

fn place(segment: usize, offset: u64, length: usize, record: &Record) -> Place {
    let mut place = [u8::from(record.reply.is_some()); 17];
    place[..4].copy_from_slice(&(segment as u32).to_be_bytes());
    place[4..12].copy_from_slice(&offset.to_be_bytes());
    place[12..16].copy_from_slice(&(length as u32).to_be_bytes());
    place
}
