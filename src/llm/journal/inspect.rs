//! Reading a journal without its index or its lock: checking it, and finding a transcript.
//!
//! Each function takes a journal's folder or one of its segments.

use std::collections::BTreeSet;
use std::path::Path;

use super::scanner::{DamagedLine, Scanner};
use super::{Record, Source, Tally};
use crate::support::error::suggest;
use crate::support::words::listed;
use crate::{Error, Result};

/// What a journal holds.
pub(crate) struct Inventory {
    /// The totals of the intact records, by population and source.
    pub tallies: Vec<Tally>,
    pub damaged: Vec<DamagedLine>,
}

/// Checks every record, and counts them by population and source.
pub(crate) fn verify(journal: &Path) -> Result<Inventory> {
    let mut tallies = Vec::new();
    let mut scanner = Scanner::open(journal)?;
    while let Some(scanned) = scanner.next_record()? {
        Tally::count(&mut tallies, &scanned.stored.record);
    }

    let damaged = scanner.into_damaged();
    if tallies.is_empty() && damaged.is_empty() {
        return Err(no_journal(journal));
    }
    Ok(Inventory { tallies, damaged })
}

/// Every record of `source`, in the order in which they were made.
pub(crate) fn records_of(journal: &Path, source: &Source) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    let mut scanner = Scanner::open(journal)?;
    while let Some(scanned) = scanner.next_record()? {
        if *scanned.stored.record.source == *source {
            records.push(scanned.stored.record);
        }
    }
    Ok(records)
}

/// One persona's records, in the order in which they were made.
pub(crate) fn transcript(
    journal: &Path,
    respondent: &str,
    population: Option<&str>,
) -> Result<Vec<Record>> {
    if !journal.exists() {
        return Err(no_journal(journal));
    }

    let mut records = Vec::new();
    let mut other_respondents = BTreeSet::new();
    let mut other_populations = BTreeSet::new();
    let mut scanner = Scanner::open(journal)?;
    while let Some(scanned) = scanner.next_record()? {
        let record = scanned.stored.record;
        let is_in_population = population.is_none_or(|name| *record.population == *name);
        let is_respondent = *record.respondent == *respondent;
        if is_in_population && is_respondent {
            records.push(record);
        } else if is_in_population {
            other_respondents.insert(record.respondent);
        } else if is_respondent {
            other_populations.insert(record.population);
        }
    }
    if !records.is_empty() {
        return Ok(records);
    }

    if !other_populations.is_empty() {
        let populations = listed(other_populations);
        let cause = format!("`{respondent}` was asked only as one of {populations}");
        return Err(Error::input(cause).in_file(journal).remedy(
            "give the name that the population had when it was asked, or leave out --population",
        ));
    }
    let remedy = if other_respondents.is_empty() {
        "`groundswell journal stats` lists the populations".to_owned()
    } else {
        suggest(respondent, other_respondents)
    };
    let cause = format!("no persona `{respondent}` was asked");
    Err(Error::input(cause).in_file(journal).remedy(remedy))
}

fn no_journal(path: &Path) -> Error {
    Error::input("there is no journal here")
        .in_file(path)
        .remedy("name a study, its output folder, or the `journal` folder in that")
}
