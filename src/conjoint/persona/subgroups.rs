//! Respondents who share a trait.

use std::cmp::Reverse;

use super::{Persona, columns};
use crate::support::table::natural_order;

/// A column with more values than this is cut into quartiles if they are numbers. Otherwise it
/// keeps only its commonest values.
const MAX_VALUES: usize = 12;
const MAX_COLUMNS: usize = 30;

/// The respondents who have one value of a trait, or one range of values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Subgroup {
    trait_name: String,
    value: String,
    /// Indices into the list of respondents.
    pub members: Vec<usize>,
}

impl Subgroup {
    /// Returns a name such as `age: 18-24`.
    pub fn name(&self) -> String {
        format!("{}: {}", self.trait_name, self.value)
    }
}

/// The value that one respondent has of a trait.
struct TraitValue<T> {
    value: T,
    respondent: usize,
}

/// Returns the subgroups of each column, leaving out any that holds one respondent or all of them.
pub(crate) fn subgroups(respondents: &[Option<&Persona>]) -> Vec<Subgroup> {
    let mut columns = columns(respondents.iter().flatten().copied());
    columns.truncate(MAX_COLUMNS);

    let mut subgroups = Vec::new();
    for column in columns {
        for subgroup in split_by_column(respondents, column) {
            if (2..respondents.len()).contains(&subgroup.members.len()) {
                subgroups.push(subgroup);
            }
        }
    }
    subgroups
}

fn split_by_column(respondents: &[Option<&Persona>], column: &str) -> Vec<Subgroup> {
    let mut trait_name = column;
    let mut values = Vec::new();
    for (respondent, persona) in respondents.iter().enumerate() {
        if let Some(persona) = persona
            && let Some(known) = persona.find(column)
        {
            if values.is_empty() {
                trait_name = &known.name;
            }
            values.push(TraitValue {
                value: known.value.as_str(),
                respondent,
            });
        }
    }
    values.sort_by(|a, b| natural_order(a.value, b.value));

    let mut subgroups = Vec::new();
    for alike in values.chunk_by(|a, b| a.value == b.value) {
        subgroups.push(Subgroup {
            trait_name: trait_name.to_owned(),
            value: alike[0].value.to_owned(),
            members: members(alike),
        });
    }
    if subgroups.len() <= MAX_VALUES {
        return subgroups;
    }

    if let Some(numbers) = as_numbers(&values) {
        return split_into_quartiles(trait_name, numbers);
    }
    subgroups.sort_by_key(|subgroup| Reverse(subgroup.members.len()));
    subgroups.truncate(MAX_VALUES);
    subgroups
}

/// Reads the values as numbers, if every one of them is a finite number.
fn as_numbers(values: &[TraitValue<&str>]) -> Option<Vec<TraitValue<f64>>> {
    let mut numbers = Vec::with_capacity(values.len());
    for text in values {
        let value: f64 = text.value.parse().ok()?;
        if !value.is_finite() {
            return None;
        }
        numbers.push(TraitValue {
            value,
            respondent: text.respondent,
        });
    }
    Some(numbers)
}

fn split_into_quartiles(trait_name: &str, mut numbers: Vec<TraitValue<f64>>) -> Vec<Subgroup> {
    numbers.sort_by(|a, b| a.value.total_cmp(&b.value));

    let mut subgroups = Vec::new();
    let chunks =
        numbers.chunk_by(|a, b| quartile(&numbers, a.value) == quartile(&numbers, b.value));
    for chunk in chunks {
        let lowest = chunk[0].value;
        let highest = chunk[chunk.len() - 1].value;
        subgroups.push(Subgroup {
            trait_name: trait_name.to_owned(),
            value: format!("{lowest} to {highest}"),
            members: members(chunk),
        });
    }
    subgroups
}

/// Returns the quartile of `value`, from 0. Equal values always share one.
fn quartile(sorted: &[TraitValue<f64>], value: f64) -> usize {
    let below = sorted.partition_point(|other| other.value < value);
    4 * below / sorted.len()
}

fn members<T>(values: &[TraitValue<T>]) -> Vec<usize> {
    values.iter().map(|value| value.respondent).collect()
}
