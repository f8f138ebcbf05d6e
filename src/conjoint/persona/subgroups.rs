//! Respondents who share a trait.

use super::{Persona, columns};
use crate::support::table::natural_order;

/// A column with more values is cut into quarters if they are numbers, and otherwise keeps its commonest.
const MAX_VALUES: usize = 12;
const MAX_COLUMNS: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Subgroup {
    trait_name: String,
    value: String,
    /// Places in the list of respondents.
    pub members: Vec<usize>,
}

impl Subgroup {
    pub fn name(&self) -> String {
        format!("{}: {}", self.trait_name, self.value)
    }
}

/// The groups of two or more in each column that parts `respondents`.
pub(crate) fn subgroups(respondents: &[Option<&Persona>]) -> Vec<Subgroup> {
    let mut all = Vec::new();
    for column in columns(respondents.iter().flatten().copied())
        .into_iter()
        .take(MAX_COLUMNS)
    {
        let mut values: Vec<(&str, usize)> = respondents
            .iter()
            .zip(0..)
            .filter_map(|(own, place)| Some(((*own)?.get(column)?, place)))
            .collect();
        values.sort_by(|a, b| natural_order(a.0, b.0));
        let name = respondents
            .iter()
            .flatten()
            .find_map(|own| own.find(column))
            .map_or(column, |own| &own.name);
        let group = |value: String, members: Vec<usize>| Subgroup {
            trait_name: name.to_owned(),
            value,
            members,
        };
        let mut groups: Vec<Subgroup> = (values.chunk_by(|a, b| a.0 == b.0))
            .map(|same| group(same[0].0.to_owned(), same.iter().map(|own| own.1).collect()))
            .collect();
        if groups.len() > MAX_VALUES {
            match quarters(&values) {
                Some(quarters) => {
                    groups = quarters
                        .into_iter()
                        .map(|(value, members)| group(value, members))
                        .collect()
                }
                None => groups.sort_by_key(|own| std::cmp::Reverse(own.members.len())),
            }
        }
        let parts = |own: &Subgroup| (2..respondents.len()).contains(&own.members.len());
        all.extend(groups.into_iter().take(MAX_VALUES).filter(parts));
    }
    all
}

fn quarters(values: &[(&str, usize)]) -> Option<Vec<(String, Vec<usize>)>> {
    let number = |&(text, place): &(&str, usize)| {
        Some((
            text.parse::<f64>().ok().filter(|own| own.is_finite())?,
            place,
        ))
    };
    let mut numbers: Vec<(f64, usize)> = values.iter().map(number).collect::<Option<_>>()?;
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let quarter = |value: f64| 4 * numbers.partition_point(|own| own.0 < value) / numbers.len();
    let describe = |own: &[(f64, usize)]| {
        (
            format!("{} to {}", own[0].0, own[own.len() - 1].0),
            own.iter().map(|own| own.1).collect(),
        )
    };
    Some(
        numbers
            .chunk_by(|a, b| quarter(a.0) == quarter(b.0))
            .map(describe)
            .collect(),
    )
}
