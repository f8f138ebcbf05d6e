//! Where each key's record lies: in sled between runs, and in memory during a long one.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::format::LocationV1;
use super::key::{KEY_BYTES, Key};
use crate::support::files;

const CACHE_BYTES: u64 = 8 << 20;
/// Keys are hashes, so each look-up in a large index reads a page from disk. After this many, it is
/// cheaper to read all of it once, at about 40 bytes a record.
pub(super) const LOOKUPS_BEFORE_LOADING: usize = 5_000;

/// Where one record lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    /// The position of its segment among the journal's, oldest first.
    pub segment: usize,
    pub offset: u64,
    pub length: usize,
    /// Whether the record holds a reply, and not a failure.
    pub is_reply: bool,
}

/// The index cannot be read or does not match the segments, so it must be rebuilt.
pub(super) struct BrokenIndex;

/// A map from keys to locations.
///
/// Nothing is written to sled until the end, so a full or read-only disk costs only the next start
/// some time.
#[derive(Default)]
pub(super) struct Locations {
    database: Option<sled::Db>,
    /// How many segments the database covers.
    saved_segments: usize,
    /// What is new, and after many look-ups all that the database holds too. The stored form is
    /// kept because it is the smaller.
    in_memory: BTreeMap<[u8; KEY_BYTES], LocationV1>,
    lookups: usize,
}

impl Locations {
    /// Opens the locations in the first `segments` segments, as they were saved at `path`.
    pub fn open(path: &Path, segments: usize) -> Option<Self> {
        Some(Self {
            database: Some(open_database(path)?),
            saved_segments: segments,
            ..Self::default()
        })
    }

    /// Finds the record that is used for `key`, if there is one.
    pub fn find(&mut self, key: Key) -> Result<Option<Location>, BrokenIndex> {
        self.lookups += 1;
        if self.lookups == LOOKUPS_BEFORE_LOADING {
            self.load()?;
        }

        if let Some(&location) = self.in_memory.get(&key.0) {
            return Ok(Some(location.into()));
        }
        let is_loaded = self.lookups >= LOOKUPS_BEFORE_LOADING;
        if !is_loaded
            && let Some(database) = &self.database
            && let Some(bytes) = database.get(key.0).map_err(|_| BrokenIndex)?
        {
            return Ok(Some(decode(&bytes)?.into()));
        }
        Ok(None)
    }

    /// Notes a record. A reply replaces a failure, and nothing replaces a reply.
    pub fn insert(&mut self, key: Key, location: Location) -> Result<(), BrokenIndex> {
        let has_reply = self.find(key)?.is_some_and(|earlier| earlier.is_reply);
        if !has_reply {
            self.in_memory.insert(key.0, location.into());
        }
        Ok(())
    }

    /// Writes what is new to the database at `path`, and closes it.
    pub fn save(self, path: &Path) -> Result<(), BrokenIndex> {
        let database = match self.database {
            Some(database) => database,
            None => {
                files::remove(path).map_err(|_| BrokenIndex)?;
                open_database(path).ok_or(BrokenIndex)?
            }
        };

        for (key, &location) in &self.in_memory {
            if Location::from(location).segment >= self.saved_segments {
                let bytes = location.0.as_slice();
                database.insert(key, bytes).map_err(|_| BrokenIndex)?;
            }
        }
        database.flush().map_err(|_| BrokenIndex)?;
        Ok(())
    }

    /// Reads the whole database into memory. An entry that is in memory already is newer, and wins.
    fn load(&mut self) -> Result<(), BrokenIndex> {
        let Some(database) = &self.database else {
            return Ok(());
        };

        let mut entries = Vec::new();
        for entry in database.iter() {
            let (key, location) = entry.map_err(|_| BrokenIndex)?;
            let key = (*key).try_into().map_err(|_| BrokenIndex)?;
            entries.push((key, decode(&location)?));
        }

        // A map that is built at once is denser than one that is filled a key at a time.
        let mut all = BTreeMap::from_iter(entries);
        all.extend(&self.in_memory);
        self.in_memory = all;
        Ok(())
    }
}

fn open_database(path: &Path) -> Option<sled::Db> {
    let config = sled::Config::new()
        .path(path)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);
    // sled may panic on files that it cannot use, and a run can do without it.
    let opened = catch_unwind(AssertUnwindSafe(|| config.open())).ok()?;
    opened.ok()
}

fn decode(bytes: &[u8]) -> Result<LocationV1, BrokenIndex> {
    match bytes.try_into() {
        Ok(bytes) => Ok(LocationV1(bytes)),
        Err(_) => Err(BrokenIndex),
    }
}
