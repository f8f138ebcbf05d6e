//! Where each key's record lies: in sled between runs, and in memory during a long one.

use std::collections::BTreeMap;
use std::path::Path;

use super::Key;

const CACHE_BYTES: u64 = 8 << 20;
/// Keys are hashes, so each look-up in a large index reads a page from disk. After this many, it is
/// cheaper to read all of it once, at about 40 bytes a record.
pub(super) const LOOKUPS_BEFORE_LOADING: usize = 5_000;

/// The segment, the offset, the length, and 1 for a reply or 0 for a failure.
#[derive(Clone, Copy)]
pub(super) struct Place([u8; 17]);

impl Place {
    pub fn new(segment: usize, offset: u64, length: usize, is_reply: bool) -> Self {
        let mut bytes = [u8::from(is_reply); 17];
        bytes[..4].copy_from_slice(&(segment as u32).to_be_bytes());
        bytes[4..12].copy_from_slice(&offset.to_be_bytes());
        bytes[12..16].copy_from_slice(&(length as u32).to_be_bytes());
        Self(bytes)
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    fn number(self, bytes: std::ops::Range<usize>) -> u64 {
        self.0[bytes]
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    pub fn segment(self) -> usize {
        self.number(0..4) as usize
    }

    pub fn offset(self) -> u64 {
        self.number(4..12)
    }

    pub fn length(self) -> usize {
        self.number(12..16) as usize
    }

    fn is_reply(self) -> bool {
        self.0[16] == 1
    }
}

/// sled could not be read, so the index must be rebuilt.
pub(super) struct Unreadable;

/// Nothing is written to sled until the end, so a full or read-only disk costs only the next start some time.
#[derive(Default)]
pub(super) struct Places {
    saved: Option<sled::Db>,
    /// How many segments `saved` covers.
    saved_segments: usize,
    known: BTreeMap<[u8; 16], Place>,
    lookups: usize,
}

fn open_sled(path: &Path) -> Option<sled::Db> {
    let config = sled::Config::new()
        .path(path)
        .cache_capacity(CACHE_BYTES)
        .flush_every_ms(None);
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| config.open().ok())).ok()?
}

impl Places {
    /// The places of the first `segments` segments, as they were saved at `path`.
    pub fn open(path: &Path, segments: usize) -> Option<Self> {
        Some(Self {
            saved: Some(open_sled(path)?),
            saved_segments: segments,
            ..Self::default()
        })
    }

    pub fn find(&mut self, key: Key) -> Result<Option<Place>, Unreadable> {
        self.lookups += 1;
        if self.lookups == LOOKUPS_BEFORE_LOADING {
            self.load().ok_or(Unreadable)?;
        }
        match (self.known.get(&key.0), &self.saved) {
            (None, Some(saved)) if self.lookups < LOOKUPS_BEFORE_LOADING => {
                let bytes = saved.get(key.0).map_err(|_| Unreadable)?;
                bytes
                    .map(|bytes| Place::read(&bytes).ok_or(Unreadable))
                    .transpose()
            }
            (place, _) => Ok(place.copied()),
        }
    }

    fn load(&mut self) -> Option<()> {
        let Some(saved) = &self.saved else {
            return Some(());
        };
        let read = |(key, place): (sled::IVec, sled::IVec)| {
            Some(((*key).try_into().ok()?, Place::read(&place)?))
        };
        let mut all: BTreeMap<_, _> = saved
            .iter()
            .map(|entry| read(entry.ok()?))
            .collect::<Option<_>>()?;
        all.extend(&self.known);
        self.known = all;
        Some(())
    }

    /// A reply takes the place of a failure, and nothing takes the place of a reply.
    pub fn insert(&mut self, key: Key, place: Place) -> Result<(), Unreadable> {
        if self.find(key)?.is_none_or(|old| !old.is_reply()) {
            self.known.insert(key.0, place);
        }
        Ok(())
    }

    /// Writes what is new to the sled at `path`, and closes it.
    pub fn save(self, path: &Path) -> Option<()> {
        let saved = self.saved.or_else(|| {
            crate::support::files::remove(path)
                .ok()
                .and_then(|()| open_sled(path))
        })?;
        for (key, place) in self
            .known
            .iter()
            .filter(|(_, place)| place.segment() >= self.saved_segments)
        {
            saved.insert(key, &place.0[..]).ok()?;
        }
        saved.flush().ok().map(drop)
    }
}
