//! Every request and raw reply, append-only. The only thing in a run that costs money to lose.
//!
//! A journal is a folder of JSONL segments. Each run that writes starts a new one, so no byte is
//! ever rewritten, and a torn line stays harmless at the end of its file. sled indexes them, and
//! can always be thrown away.

pub(crate) mod format;
mod index;
mod inspect;
mod places;
mod record;
mod segments;
mod writer;

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use index::Index;
pub(crate) use index::Tally;
pub(crate) use inspect::{merge, nearest_difference, tallies, transcript};
pub(crate) use record::{Key, Record, Source, StoredRecord};
use writer::Writer;

use crate::support::files;
use crate::{Error, Result};

pub(crate) struct Journal {
    folder: PathBuf,
    inner: Mutex<Inner>,
}

struct Inner {
    index: Index,
    writer: Option<Writer>,
    /// Records that were handed to the writer and are not in the index.
    unindexed: usize,
    /// The keys of the failures that were appended.
    failed: HashSet<Key>,
    /// Held from when the folder exists, so that no second process touches it.
    lock: Option<File>,
}

fn lock(folder: &Path) -> Result<Option<File>> {
    files::lock(&folder.join(".lock"), false).map_err(|error| error.remedy("wait for it to finish"))
}

/// Another `--out` would start from an empty journal, and buy every answer again.
fn unwritable(error: Error) -> Error {
    error
        .remedy("free some disk space or make the folder writable, then run the same command again")
}

impl Journal {
    /// Opens the journal in `folder`, which need not exist until something is appended.
    pub fn open(folder: &Path) -> Result<Self> {
        let lock = lock(folder)?;
        let inner = Inner {
            index: Index::open(folder)?,
            writer: None,
            unindexed: 0,
            failed: HashSet::new(),
            lock,
        };
        Ok(Self {
            folder: folder.to_owned(),
            inner: Mutex::new(inner),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn inner(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reply stored under `key`, or else a failure.
    pub fn get(&self, key: Key) -> Result<Option<StoredRecord>> {
        self.inner().index.get(key)
    }

    pub fn has_failed_since_opening(&self, key: Key) -> bool {
        self.inner().failed.contains(&key)
    }

    /// What has been asked of each source, in the order first met.
    pub fn tallies(&self) -> Vec<Tally> {
        self.inner().index.tallies().to_vec()
    }

    /// Starts a segment, so that a folder which cannot be written fails before anything is paid for.
    pub fn prepare_to_write(&self) -> Result<()> {
        let mut inner = self.inner();
        if inner.writer.is_none() {
            files::create_folder(&self.folder).map_err(unwritable)?;
            if inner.lock.is_none() {
                inner.lock = lock(&self.folder)?;
            }
            let path = segments::next_path(&self.folder)?;
            inner.writer = Some(Writer::start(&path).map_err(unwritable)?);
            inner.index.add_segment(path);
        }
        Ok(())
    }

    /// Returns once `record` is safely on disk.
    pub async fn append(&self, record: Record) -> Result<StoredRecord> {
        let line = files::checksummed(&record);
        let (id, length) = (
            files::verified(line.as_bytes())
                .unwrap_or_default()
                .to_owned(),
            line.len(),
        );
        self.inner().unindexed += 1;
        let written = self
            .inner()
            .writer
            .as_ref()
            .map(|writer| writer.append(line));
        let offset = written
            .ok_or_else(|| Error::failure("the journal is not open for writing"))?
            .await?;
        let mut inner = self.inner();
        inner.index.add(&record, offset, length)?;
        inner.unindexed -= 1;
        inner
            .failed
            .extend(record.reply.is_none().then_some(record.key));
        Ok(StoredRecord { id, record })
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let mut inner = self.inner();
        // The writer must be done before the index describes the files.
        if inner.writer.take().is_none_or(Writer::finish) && inner.unindexed == 0 {
            inner.index.seal();
        }
    }
}

#[cfg(test)]
mod tests;
