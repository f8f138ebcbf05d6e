//! The proof that a saved index can be trusted.
//!
//! A damaged sled database can lose entries without a word, and a lost entry would be bought again.
//! So a clean close leaves a seal with a hash of sled's files and the size and time of each
//! segment. Unless all of it still holds, the index is rebuilt, and sled never sees a damaged file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::format::SealV1;
use crate::support::files;

/// Reads the seal at `path`, unless it is missing or damaged.
pub(super) fn read(path: &Path) -> Option<SealV1> {
    let line = fs::read(path).ok()?;
    files::verified(&line)?;
    files::parse_json(&line)
}

/// Writes a seal. If that fails, the next run rebuilds the index.
pub(super) fn write(path: &Path, seal: &SealV1) {
    let _ = fs::write(path, files::checksummed(seal));
}

/// Hashes the name, size and time of each segment, and every byte of the database.
pub(super) fn hash_files(segments: &[PathBuf], database: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    for path in segments {
        let metadata = fs::metadata(path)?;
        let name = path.file_name();
        let description = format!("{name:?} {} {:?}\n", metadata.len(), metadata.modified()?);
        hasher.update(description.as_bytes());
    }

    let mut unvisited = vec![database.to_owned()];
    while let Some(path) = unvisited.pop() {
        if path.is_dir() {
            for entry in fs::read_dir(&path)?.flatten() {
                unvisited.push(entry.path());
            }
            // A folder lists its files in no fixed order.
            unvisited.sort();
        } else {
            hasher.update_reader(File::open(path)?)?;
        }
    }
    Ok(hasher.finalize().to_string())
}
