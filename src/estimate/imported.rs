//! Part-worths that were fitted elsewhere, as a population.

use std::path::Path;

use super::{Measures, Posterior};
use crate::Result;
use crate::conjoint::experiment::{Coding, Factor};
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::seed::{Draw, Seed};
use crate::support::table::{Header, Table, natural_order};

const RESAMPLES: usize = 1_000;

/// A level's column: `cost:4` as we write it, `cost4` as R does, or with another mark between.
fn level_column(header: &Header, factor: &Factor, level: &str) -> Result<usize> {
    let names = [":", "", ".", "=", "-"].map(|mark| format!("{}{mark}{level}", factor.name));
    header.require(&names.each_ref().map(String::as_str))
}

/// Each respondent's id and coefficients, from a table with a column for every level.
pub(crate) fn read_partworths(path: &Path, coding: &Coding) -> Result<Vec<(String, Vec<f64>)>> {
    let table = Table::read(path, &ID_COLUMNS)?;
    let header = &table.header;
    let ids = table.ids(header.require(&ID_COLUMNS)?)?;
    let mut everyone: Vec<(String, Vec<f64>)> =
        ids.iter().map(|&id| (id.to_owned(), Vec::new())).collect();
    // What centring takes from every product is taken from none too, so that thresholds stay put.
    let mut shifts = vec![0.0; everyone.len()];
    for factor in &coding.factors {
        let is_none = Some(factor.columns.start) == coding.none;
        let columns: Vec<usize> = match (header.find(&["noneTRUE"]), header.find(&["noneFALSE"])) {
            (Some(on), Some(off)) if is_none => vec![on, off],
            _ if factor.levels.is_empty() => vec![header.require(&[&factor.name])?],
            _ => factor
                .levels
                .iter()
                .map(|level| level_column(header, factor, level))
                .collect::<Result<_>>()?,
        };
        for ((row, (_, own)), shift) in table.rows.iter().zip(&mut everyone).zip(&mut shifts) {
            let values: Vec<f64> = columns
                .iter()
                .map(|&column| header.number(row, column))
                .collect::<Result<_>>()?;
            if is_none {
                own.push(values[0] - values.get(1).unwrap_or(&0.0) - *shift);
            } else if factor.levels.is_empty() {
                own.push(values[0]);
            } else {
                let centre = crate::support::stats::mean(&values);
                own.extend(
                    values[..values.len() - 1]
                        .iter()
                        .map(|value| value - centre),
                );
                *shift += centre;
            }
        }
    }
    everyone.sort_by(|a, b| natural_order(&a.0, &b.0));
    Ok(everyone)
}

/// A posterior of one draw. With no other uncertainty to hand, its intervals resample the respondents.
pub(crate) fn from_partworths(
    everyone: &[(String, Vec<f64>)],
    measures: &Measures,
    seed: Seed,
) -> Posterior {
    let means: Vec<f64> = everyone.iter().flat_map(|(_, own)| own).copied().collect();
    let resampled = |values: Vec<f64>| {
        let mut stream = seed.named("resamples").stream();
        let count = values.len();
        (0..RESAMPLES)
            .map(|_| (0..count).map(|_| values[stream.below(count)]).sum::<f64>() / count as f64)
            .collect()
    };
    let importances: Vec<Vec<f64>> = everyone
        .iter()
        .map(|(_, own)| measures.importances(own))
        .collect();
    Posterior {
        respondents: everyone.iter().map(|(id, _)| id.clone()).collect(),
        size: measures.coding.size,
        mean_thresholds: if measures.products > 0 {
            resampled(measures.respondent_thresholds(&means))
        } else {
            Vec::new()
        },
        importances: (0..measures.coding.factors.len())
            .map(|factor| resampled(importances.iter().map(|own| own[factor]).collect()))
            .collect(),
        parameters: Vec::new(),
        sampling: None,
        draws: means.iter().map(|&mean| mean as f32).collect(),
        means,
    }
}
