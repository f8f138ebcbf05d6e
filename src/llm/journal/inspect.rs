//! Reading journals without their index: statistics, merging, transcripts, and why a request missed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Record, StoredRecord, Tally, segments};
use crate::support::error::clip;
use crate::support::files::{self, AtomicFile};
use crate::{Error, Result};

/// The file and line of each damaged record.
type Damage = Vec<(PathBuf, usize)>;

/// Visits every good record of a journal's folder, or of one segment.
fn scan(
    journal: &Path,
    mut visit: impl FnMut(StoredRecord, &[u8]) -> Result<()>,
) -> Result<Damage> {
    let mut damage = Vec::new();
    for path in if journal.is_file() {
        vec![journal.to_owned()]
    } else {
        segments::list(journal)?
    } {
        let lines = segments::scan(&path, |stored, _, line| visit(stored, line))?;
        damage.extend(lines.into_iter().map(|line| (path.clone(), line)));
    }
    Ok(damage)
}

fn no_journal(path: &Path) -> Error {
    let error = Error::input("there is no journal here").in_file(path);
    error.remedy("name a study, its output folder, or the `journal` folder in that")
}

/// Checks every record, and counts them by population and source.
pub(crate) fn tallies(journal: &Path) -> Result<(Vec<Tally>, Damage)> {
    let mut tallies = Vec::new();
    let damage = scan(journal, |stored, _| {
        Tally::count(&mut tallies, &stored.record);
        Ok(())
    })?;
    if tallies.is_empty() && damage.is_empty() {
        return Err(no_journal(journal));
    }
    Ok((tallies, damage))
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Merged {
    pub added: usize,
    pub already_there: usize,
    /// Added, but not used, because an earlier reply answers the same request.
    pub second_replies: usize,
    pub damaged: usize,
}

/// Adds to `into`, as one new segment, every record of `others` that it lacks.
pub(crate) fn merge(into: &Path, others: &[PathBuf]) -> Result<Merged> {
    others
        .iter()
        .try_for_each(|other| tallies(other).map(drop))?;
    files::create_folder(into)?;
    let _lock = super::lock(into)?;
    let (mut ids, mut answered) = (HashSet::new(), HashSet::new());
    let mut note = |StoredRecord { id, record }: StoredRecord| {
        (
            ids.insert(id),
            record.reply.is_some() && !answered.insert(record.key),
        )
    };
    scan(into, |stored, _| {
        note(stored);
        Ok(())
    })?;
    let (mut merged, mut segment) = (
        Merged::default(),
        AtomicFile::create(&segments::next_path(into)?)?,
    );
    for other in others {
        let copy = |stored, line: &[u8]| {
            let (is_new, is_second) = note(stored);
            merged.already_there += usize::from(!is_new);
            merged.added += usize::from(is_new);
            merged.second_replies += usize::from(is_new && is_second);
            if is_new {
                segment.write(&[line.trim_ascii_end(), b"\n"].concat())
            } else {
                Ok(())
            }
        };
        merged.damaged += scan(other, copy)?.len();
    }
    if merged.added > 0 {
        segment.finish()?;
    }
    Ok(merged)
}

/// One persona's records, in the order in which they were made.
pub(crate) fn transcript(
    journal: &Path,
    respondent: &str,
    population: Option<&str>,
) -> Result<Vec<Record>> {
    let (mut records, mut known, mut elsewhere) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    if !journal.exists() {
        return Err(no_journal(journal));
    }
    scan(journal, |StoredRecord { record, .. }, _| {
        if population.is_none_or(|name| *record.population == *name) {
            known.insert(record.respondent.clone());
            records.extend((*record.respondent == *respondent).then_some(record));
        } else if *record.respondent == *respondent {
            elsewhere.insert(record.population);
        }
        Ok(())
    })?;
    if records.is_empty() && !elsewhere.is_empty() {
        return Err(Error::input(format!(
            "`{respondent}` was asked only as one of {}",
            crate::support::words::listed(elsewhere)
        ))
        .in_file(journal)
        .remedy(
            "give the name that the population had when it was asked, or leave out --population",
        ));
    }
    if records.is_empty() {
        let remedy = if known.is_empty() {
            "`groundswell journal stats` lists the populations".to_owned()
        } else {
            crate::support::error::suggest(respondent, known)
        };
        return Err(Error::input(format!("no persona `{respondent}` was asked"))
            .in_file(journal)
            .remedy(remedy));
    }
    Ok(records)
}

/// Says how the stored request that is most like `wanted` differs from it. `wanted` holds its system message.
pub(crate) fn nearest_difference(journal: &Path, wanted: &Record) -> Result<String> {
    let mut systems: HashMap<String, Option<std::sync::Arc<str>>> = HashMap::new();
    let mut nearest: Option<(usize, Vec<String>)> = None;
    let mut has_records = false;
    let damage = scan(journal, |StoredRecord { id, mut record }, _| {
        has_records = true;
        if record.respondent == wanted.respondent {
            record.system = record
                .system
                .or_else(|| systems.get(record.parent.as_ref()?)?.clone());
            systems.insert(id, record.system.clone());
            let found = differences(&record, wanted);
            // A record of the same population counts as nearer than one difference fewer.
            let distance =
                2 * found.len() + 3 * usize::from(record.population != wanted.population);
            if record.step == wanted.step
                && nearest.as_ref().is_none_or(|(least, _)| distance < *least)
            {
                nearest = Some((distance, found));
            }
        }
        Ok(())
    })?;
    let Record {
        step, respondent, ..
    } = wanted;
    let damaged = if damage.is_empty() {
        ""
    } else {
        ", or its record is among the damaged lines"
    };
    Ok(match nearest {
        _ if !has_records => "the journal is empty".to_owned(),
        None if systems.is_empty() => {
            format!("the persona `{respondent}` was never asked{damaged}")
        }
        None => format!("{step} of the persona `{respondent}` was never asked{damaged}"),
        Some((_, found)) if found.is_empty() => {
            format!("the conversation before {step} of `{respondent}` differs")
        }
        Some((_, found)) => format!(
            "for {step} of `{respondent}`, {}{damaged}",
            found.join(", and ")
        ),
    })
}

fn differences(stored: &Record, wanted: &Record) -> Vec<String> {
    let facts = |record: &Record| {
        let settings = &record.source.settings;
        let or_unset = |value: Option<String>| value.unwrap_or_else(|| "unset".to_owned());
        [
            ("the endpoint", record.source.endpoint.clone()),
            ("the model", record.source.model.clone()),
            (
                "temperature",
                or_unset(settings.temperature.map(|value| value.to_string())),
            ),
            (
                "max_tokens",
                or_unset(settings.max_tokens.map(|value| value.to_string())),
            ),
            (
                "reasoning_effort",
                or_unset(settings.reasoning_effort.clone()),
            ),
            (
                "answer_format",
                (if settings.json { "json" } else { "text" }).to_owned(),
            ),
            ("extra", files::json(&settings.extra)),
            ("the repeat number", record.repeat.to_string()),
            ("the attempt", record.attempt.to_string()),
            (
                "the system prompt (persona and scenario)",
                record.system.as_deref().unwrap_or("").to_owned(),
            ),
            ("the task prompt", (*record.prompt).to_owned()),
        ]
    };
    let describe = |((name, old), (_, new)): ((&str, String), (&str, String))| {
        let same = old
            .char_indices()
            .zip(new.chars())
            .take_while(|((_, a), b)| a == b)
            .last()
            .map_or(0, |((at, _), _)| at);
        let from = old[..same]
            .rfind(char::is_whitespace)
            .map_or(0, |space| old.ceil_char_boundary(space + 1));
        (old != new).then(|| {
            format!(
                "{name} was `{}` and is now `{}`",
                clip(&old[from..], 50),
                clip(&new[from..], 50)
            )
        })
    };
    facts(stored)
        .into_iter()
        .zip(facts(wanted))
        .filter_map(describe)
        .collect()
}
