//! The journal's files, and reading them from end to end.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::{Record, StoredRecord};
use crate::support::files;
use crate::{Error, Result};

/// Every record starts with this, and JSON's escapes keep it out of any text.
const RECORD_START: &[u8] = b"{\"format\":1,\"key\":";
const MAX_LINE_BYTES: u64 = 64 << 20;

/// The segments in `folder`, oldest first.
pub(super) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            return Ok(Vec::new());
        }
        entries => entries
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .map_err(|e| Error::unreadable(folder, e))?,
    };
    let mut paths: Vec<PathBuf> = entries.iter().map(fs::DirEntry::path).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
            && path.is_file()
    });
    paths.sort_by_cached_key(|path| (number(path), path.clone()));
    Ok(paths)
}

/// A file that someone renamed has no number, and counts as older than those that have one.
fn number(path: &Path) -> Option<u64> {
    path.file_name()?
        .to_str()?
        .split(['-', '.'])
        .next()?
        .parse()
        .ok()
}

/// A name that sorts after all the others, and that no other journal is likely to have.
pub(super) fn next_path(folder: &Path) -> Result<PathBuf> {
    let next = list(folder)?
        .last()
        .and_then(|path| number(path))
        .unwrap_or(0)
        .saturating_add(1);
    let tag = files::fingerprint(&(
        std::process::id(),
        format!("{:?}", std::time::SystemTime::now()),
    ));
    Ok(folder.join(format!("{next:06}-{}.jsonl", &tag[..8])))
}

/// The record on a line; none if the line is damaged.
pub(super) fn parse(line: &[u8]) -> Result<Option<StoredRecord>> {
    let Some(id) = files::verified(line) else {
        return Ok(None);
    };
    match serde_json::from_slice::<Record>(line) {
        Ok(record) if record.format == Record::FORMAT => Ok(Some(StoredRecord {
            id: id.to_owned(),
            record,
        })),
        // Intact but not understood: treating it as a miss would buy the answer again.
        _ => Err(
            Error::failure("this record was written by a newer Groundswell")
                .remedy("upgrade Groundswell"),
        ),
    }
}

/// Hands each good record to `visit` with its offset and bytes, and returns the damaged lines' numbers.
pub(super) fn scan(
    path: &Path,
    mut visit: impl FnMut(StoredRecord, u64, &[u8]) -> Result<()>,
) -> Result<Vec<usize>> {
    let unreadable = |e| Error::unreadable(path, e);
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
    let (mut line, mut offset, mut damaged) = (Vec::new(), 0, Vec::new());
    for number in 1.. {
        line.clear();
        if (&mut reader)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(unreadable)?
            == 0
        {
            break;
        }
        if let Some(stored) = parse(&line).map_err(|e| e.at(path, number))? {
            visit(stored, offset, &line)?;
        } else if !line.trim_ascii().is_empty() {
            damaged.push(number);
            for range in salvage(&line) {
                if let Some(stored) = parse(&line[range.clone()]).map_err(|e| e.at(path, number))? {
                    visit(stored, offset + range.start as u64, &line[range])?;
                }
            }
        }
        offset += line.len() as u64;
    }
    Ok(damaged)
}

/// Where whole records might lie in a damaged line: a lost line end joins two good ones.
fn salvage(line: &[u8]) -> Vec<std::ops::Range<usize>> {
    const SUM: &[u8] = b",\"sum\":\"";
    let (mut ranges, mut start) = (Vec::new(), None);
    for place in 0..line.len() {
        if line[place..].starts_with(RECORD_START) {
            start = Some(place);
        } else if let Some(start) = start.filter(|_| line[place..].starts_with(SUM)) {
            ranges.push(start..line.len().min(place + SUM.len() + 18));
        }
    }
    ranges
}
