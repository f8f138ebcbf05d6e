//! The folder in which shards leave their files for the merge.

use std::path::{Path, PathBuf};

use super::Sweep;
use super::shard::is_of_other_split;
use super::shard_file::{ShardReader, unfinished_error};
use crate::support::files;
use crate::{Error, Result};

/// Lists the shards' files in order, if all are of this sweep, finished, and there exactly once.
pub(crate) fn find_shards(sweep: &Sweep, folder: &Path) -> Result<Vec<PathBuf>> {
    // The first file says how many shards there are, and each then fills its own slot.
    let mut slots: Vec<Option<PathBuf>> = Vec::new();
    for path in list_folder(folder) {
        if !files::has_extension(&path, "jsonl") {
            continue;
        }

        let reader = ShardReader::open(&path)?;
        let Some(shard) = reader.shard() else {
            return Err(stray_error(&path, "this is not a shard, or it is damaged"));
        };
        if !reader.belongs_to(sweep) {
            let cause =
                "this shard belongs to another study, or to other estimates or another seed";
            return Err(stray_error(&path, cause));
        }
        let count = shard.count();
        if !slots.is_empty() && slots.len() != count {
            let cause = format!(
                "this shard is one of {count}, but others are of {}, so they overlap",
                slots.len()
            );
            return Err(stray_error(&path, &cause));
        }

        // The merge would find this out too, but only after it had touched the earlier results.
        let finished = reader.count_finished(sweep, shard);
        if finished.count < shard.units(sweep.units()).len() {
            return Err(unfinished_error(&path));
        }

        slots.resize(count, None);
        let slot = &mut slots[shard.index() - 1];
        if let Some(earlier) = slot {
            let cause = format!(
                "shard {}/{count} is doubled: {} holds it too",
                shard.index(),
                earlier.display()
            );
            return Err(stray_error(&path, &cause));
        }
        *slot = Some(path);
    }
    require_all(slots, folder)
}

/// Removes the files of every split but the one into `count` shards.
///
/// Shards of another split would make the merge refuse. Those of this one are resumed or redone.
pub(crate) fn remove_other_splits(folder: &Path, count: usize) -> Result<()> {
    for path in list_folder(folder) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_of_other_split(&name, count) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

/// Lists a folder in the order of its names. One that cannot be read counts as empty.
fn list_folder(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Returns the file in each slot, or names the shards that are missing.
fn require_all(slots: Vec<Option<PathBuf>>, folder: &Path) -> Result<Vec<PathBuf>> {
    let count = slots.len();
    if count == 0 {
        return Err(missing_error(folder, "there are no shards to merge"));
    }

    let mut paths = Vec::new();
    let mut missing = Vec::new();
    for (index, slot) in slots.into_iter().enumerate() {
        match slot {
            Some(path) => paths.push(path),
            None => missing.push(format!("{}/{count}", index + 1)),
        }
    }
    if !missing.is_empty() {
        let cause = format!("shard {} is missing", missing.join(", "));
        return Err(missing_error(folder, &cause));
    }
    Ok(paths)
}

fn stray_error(path: &Path, cause: &str) -> Error {
    Error::input(cause)
        .in_file(path)
        .remedy("remove the file that does not belong, or run its shard again")
}

fn missing_error(folder: &Path, cause: &str) -> Error {
    Error::input(cause)
        .in_file(folder)
        .remedy("run `groundswell simulate STUDY --shard I/N` for each")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_shards_of_other_splits_are_removed() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let kept = ["notes.txt", "part-1-of-2.jsonl"].map(|name| folder.join(name));
        let others = ["part-1-of-12.jsonl", "part-2-of-3.jsonl"].map(|name| folder.join(name));
        for path in kept.iter().chain(&others) {
            std::fs::write(path, "").unwrap();
        }

        remove_other_splits(folder, 2).unwrap();
        assert_eq!(list_folder(folder), kept);

        remove_other_splits(&folder.join("missing"), 2).unwrap();
    }
}
