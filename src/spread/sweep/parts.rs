//! A shard's file: a line that says whose it is, then a checksummed line for each finished unit.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Sweep;
use super::unit::UnitResult;
use crate::support::files;
use crate::support::progress::Monitor;
use crate::{Error, Result};

const FORMAT: u64 = 1;
const MAX_SHARDS: usize = 1_000;
/// Small units are run in batches of about this many visits to a node, between writes.
const BATCH_WORK: usize = 20_000_000;

/// Part `index` (from 1) of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Shard {
    pub index: usize,
    pub count: usize,
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        shard.filter(Self::is_sound).ok_or(format!(
            "write I/N, such as 2/8, with I from 1 to N and N at most {MAX_SHARDS}"
        ))
    }
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    fn is_sound(&self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= MAX_SHARDS
    }

    pub fn file_name(self) -> String {
        format!("part-{}-of-{}.jsonl", self.index, self.count)
    }

    /// Units are dealt in turn, so that every shard gets its share of the large networks.
    fn units(self, total: usize) -> impl Iterator<Item = usize> {
        (self.index - 1..total).step_by(self.count)
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Head {
    format: u64,
    stamp: String,
    shard: Shard,
}

pub(super) struct PartReader {
    pub path: PathBuf,
    lines: BufReader<File>,
}

impl PartReader {
    pub fn open(path: &Path) -> Result<(Self, Option<Shard>, Option<String>)> {
        let file = File::open(path).map_err(|e| Error::unreadable(path, e))?;
        let mut reader = Self {
            path: path.to_owned(),
            lines: BufReader::new(file),
        };
        let head = reader
            .next::<Head>()
            .filter(|head| head.format == FORMAT && head.shard.is_sound());
        Ok((
            reader,
            head.as_ref().map(|head| head.shard),
            head.map(|head| head.stamp),
        ))
    }

    /// The next line's value, if the line is whole.
    pub fn next<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut line = Vec::new();
        self.lines.read_until(b'\n', &mut line).ok()?;
        files::verified(&line)
            .filter(|_| line.ends_with(b"\n"))
            .and_then(|_| serde_json::from_slice(&line).ok())
    }
}

/// How many of this shard's units `path` holds already, and how many bytes they take.
fn finished(path: &Path, head: &Head, total: usize) -> Option<(usize, u64)> {
    #[derive(Deserialize)]
    struct Numbered {
        unit: usize,
    }
    let (mut reader, shard, stamp) = PartReader::open(path).ok()?;
    let mut whole = (shard? == head.shard && stamp? == head.stamp)
        .then_some((0, reader.lines.stream_position().ok()?))?;
    for unit in head.shard.units(total) {
        if reader
            .next::<Numbered>()
            .is_none_or(|line| line.unit != unit)
        {
            break;
        }
        whole = (whole.0 + 1, reader.lines.stream_position().ok()?);
    }
    Some(whole)
}

pub(super) fn unfinished(path: &Path) -> Error {
    Error::input("this shard is unfinished or damaged")
        .in_file(path)
        .remedy("run it again; it resumes where it stopped")
}

/// Runs the units of `shard` that the file at `path` still lacks.
pub(crate) fn run_shard(sweep: &Sweep, shard: Shard, path: &Path, monitor: &Monitor) -> Result<()> {
    let unwritable = |e| Error::unwritable(path, e);
    files::create_folder(path.parent().unwrap_or(path))?;
    let _lock = files::lock(path, false)?;
    let head = Head {
        format: FORMAT,
        stamp: sweep.stamp.clone(),
        shard,
    };
    let (done, bytes) = finished(path, &head, sweep.units()).unwrap_or((0, 0));
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .map_err(unwritable)?;
    file.set_len(bytes).map_err(unwritable)?;
    if bytes == 0 {
        file.write_all(files::checksummed(&head).as_bytes())
            .map_err(unwritable)?;
    } else if done > 0 {
        tracing::info!(
            "resuming the sweep after {} cascades",
            done * sweep.unit_size()
        );
    }
    let tracker = monitor.track(
        "simulating",
        Some(shard.units(sweep.units()).count() * sweep.unit_size()),
    );
    tracker.advance(done * sweep.unit_size());
    let mut units = shard.units(sweep.units()).skip(done).peekable();
    while units.peek().is_some() {
        tracker.check_cancelled()?;
        let (mut batch, mut work) = (Vec::new(), 0);
        while let Some(unit) = units.next_if(|_| work < BATCH_WORK) {
            let nodes = sweep.networks[sweep.unit(unit).network].nodes();
            work += (sweep.unit_size() + 20) * nodes.max(200);
            batch.push(unit);
        }
        let lines = batch.par_iter().map(|&unit| {
            sweep
                .run_unit(unit)
                .map(|result: UnitResult| files::checksummed(&result))
        });
        file.write_all(lines.collect::<Result<String>>()?.as_bytes())
            .map_err(unwritable)?;
        tracker.advance(batch.len() * sweep.unit_size());
    }
    file.sync_data().map_err(unwritable)
}

/// The shards in `folder`, in order, if they are all of this sweep and each is there once.
pub(crate) fn find_shards(sweep: &Sweep, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    let mut slots: Vec<Option<PathBuf>> = Vec::new();
    for path in paths.into_iter().filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    }) {
        let refuse = |cause: String| {
            Error::input(cause)
                .in_file(&path)
                .remedy("remove the file that does not belong, or run its shard again")
        };
        let (_, Some(shard), stamp) = PartReader::open(&path)? else {
            return Err(refuse("this is not a shard, or it is damaged".into()));
        };
        if stamp.as_ref() != Some(&sweep.stamp) {
            return Err(refuse(
                "this shard belongs to another study, or to other estimates or another seed".into(),
            ));
        }
        if !slots.is_empty() && slots.len() != shard.count {
            return Err(refuse(format!(
                "this shard is one of {}, but others are of {}, so they overlap",
                shard.count,
                slots.len()
            )));
        }
        // Found now, before the merge has touched any earlier result.
        let head = Head {
            format: FORMAT,
            stamp: sweep.stamp.clone(),
            shard,
        };
        let done = finished(&path, &head, sweep.units()).map_or(0, |(done, _)| done);
        if done < shard.units(sweep.units()).count() {
            return Err(unfinished(&path));
        }
        slots.resize(shard.count, None);
        if let Some(twin) = slots[shard.index - 1].replace(path.clone()) {
            return Err(refuse(format!(
                "shard {}/{} is doubled: {} holds it too",
                shard.index,
                shard.count,
                twin.display()
            )));
        }
    }
    let missing: Vec<String> = (1..)
        .zip(&slots)
        .filter(|(_, slot)| slot.is_none())
        .map(|(index, _)| format!("{index}/{}", slots.len()))
        .collect();
    if slots.is_empty() || !missing.is_empty() {
        let cause = if slots.is_empty() {
            "there are no shards to merge".to_owned()
        } else {
            format!("shard {} is missing", missing.join(", "))
        };
        return Err(Error::input(cause)
            .in_file(folder)
            .remedy("run `groundswell simulate STUDY --shard I/N` for each"));
    }
    Ok(slots.into_iter().flatten().collect())
}
