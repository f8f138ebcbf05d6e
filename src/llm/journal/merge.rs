//! Adding the records of other journals to one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::scanner::Scanner;
use super::{Key, StoredRecord, lock_folder, segments, verify};
use crate::Result;
use crate::support::files::{self, AtomicFile};

/// What a merge did with the other journals' lines.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Merged {
    pub added: usize,
    pub already_there: usize,
    /// Those that were added but will not be used, because an earlier reply answers their request.
    pub second_replies: usize,
    pub damaged: usize,
}

/// Adds to `into`, as one new segment, every record of `others` that it lacks.
pub(crate) fn merge(into: &Path, others: &[PathBuf]) -> Result<Merged> {
    // A wrong path is reported before anything is created.
    for other in others {
        verify(other)?;
    }
    files::create_folder(into)?;
    let _lock = lock_folder(into)?;

    let mut known = KnownRecords::default();
    let mut scanner = Scanner::open(into)?;
    while let Some(scanned) = scanner.next_record()? {
        known.insert(scanned.stored);
    }

    let mut merged = Merged::default();
    let mut segment = AtomicFile::create(&segments::next_path(into)?)?;
    for other in others {
        let mut scanner = Scanner::open(other)?;
        while let Some(scanned) = scanner.next_record()? {
            let novelty = known.insert(scanned.stored);
            if novelty == Novelty::Duplicate {
                merged.already_there += 1;
                continue;
            }

            segment.write(scanned.bytes.trim_ascii_end())?;
            segment.write(b"\n")?;
            merged.added += 1;
            if novelty == Novelty::SecondReply {
                merged.second_replies += 1;
            }
        }
        merged.damaged += scanner.into_damaged().len();
    }

    if merged.added > 0 {
        segment.finish()?;
    }
    Ok(merged)
}

/// The records that the merged journal holds so far.
#[derive(Default)]
struct KnownRecords {
    ids: HashSet<String>,
    /// The keys that have a reply.
    answered: HashSet<Key>,
}

/// How a record stands to those before it.
#[derive(PartialEq, Eq)]
enum Novelty {
    /// The very same record is there already.
    Duplicate,
    /// The record is new, but its request has a reply already.
    SecondReply,
    New,
}

impl KnownRecords {
    fn insert(&mut self, stored: StoredRecord) -> Novelty {
        if !self.ids.insert(stored.id) {
            return Novelty::Duplicate;
        }
        if stored.record.reply.is_some() && !self.answered.insert(stored.record.key) {
            return Novelty::SecondReply;
        }
        Novelty::New
    }
}
