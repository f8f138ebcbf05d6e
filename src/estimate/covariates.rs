//! Persona columns as predictors of the population mean.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::conjoint::persona::{self, Persona};
use crate::support::error::suggest;
use crate::support::stats::{Matrix, average, dot};
use crate::support::table::same_name;
use crate::{Error, Result};

const MAX_PREDICTORS: usize = 40;

/// Centred predictors: a number as it is, and a 0/1 column for each category but the first.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Covariates {
    pub names: Vec<String>,
    pub(super) columns: Vec<Vec<f64>>,
}

impl Covariates {
    /// A respondent who lacks a value gets the average.
    pub fn new(wanted: &[String], respondents: &[Option<&Persona>]) -> Result<Self> {
        let mut covariates = Self::default();
        let known = persona::columns(respondents.iter().flatten().copied());
        for name in wanted {
            if !known.iter().any(|column| same_name(column, name)) {
                return Err(
                    Error::input(format!("no respondent has the trait `{name}`"))
                        .remedy(suggest(name, &known)),
                );
            }
            let values: Vec<Option<&str>> = respondents
                .iter()
                .map(|own| own.and_then(|own| own.get(name)))
                .collect();
            let number = |value: &str| {
                value
                    .parse::<f64>()
                    .ok()
                    .filter(|number| number.is_finite())
            };
            if values.iter().flatten().all(|value| number(value).is_some()) {
                covariates.add(
                    name.clone(),
                    values.iter().map(|value| value.and_then(number)).collect(),
                );
                continue;
            }
            for category in values
                .iter()
                .flatten()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .skip(1)
                .take(MAX_PREDICTORS + 1)
            {
                let flags = values
                    .iter()
                    .map(|value| value.map(|value| f64::from(value == *category)));
                covariates.add(format!("{name}:{category}"), flags.collect());
            }
        }
        if covariates.names.len() > MAX_PREDICTORS {
            let cause =
                format!("these covariates make more than the limit of {MAX_PREDICTORS} predictors");
            return Err(
                Error::input(cause).remedy("use fewer, or merge their categories with `labels`")
            );
        }
        Ok(covariates)
    }

    fn add(&mut self, name: String, values: Vec<Option<f64>>) {
        let centre = average(values.iter().flatten().copied()).unwrap_or(0.0);
        self.names.push(name);
        self.columns.push(
            values
                .iter()
                .map(|value| value.map_or(0.0, |value| value - centre))
                .collect(),
        );
    }

    /// Orthogonal columns of mean square 1 after a column of ones, as the sampler needs them; and
    /// for each predictor that the others leave room for, its name and the weights that turn
    /// effects of those columns into its own effect.
    pub(super) fn whitened(&self, respondents: usize) -> (Matrix, Vec<(String, Vec<f64>)>) {
        let count = respondents as f64;
        let mut basis = vec![vec![1.0; respondents]];
        let mut kept = vec![("", basis[0].clone())];
        for (name, column) in self.names.iter().zip(&self.columns) {
            let mut rest = column.clone();
            for earlier in &basis {
                let overlap = dot(earlier, &rest) / count;
                rest.iter_mut()
                    .zip(earlier)
                    .for_each(|(cell, earlier)| *cell -= overlap * earlier);
            }
            if dot(&rest, &rest) > 1e-9 * dot(column, column) {
                let length = (dot(&rest, &rest) / count).sqrt();
                basis.push(rest.iter().map(|cell| cell / length).collect());
                kept.push((name, column.clone()));
            } else {
                tracing::warn!(
                    "the covariate `{name}` adds nothing to those before it, and is left out"
                );
            }
        }
        let overlaps = Matrix::from_fn(basis.len(), basis.len(), |a, b| {
            dot(&basis[a], &kept[b].1) / count
        });
        let back = overlaps
            .inverse()
            .map_or_else(|| Matrix::identity(basis.len()), |(inverse, _)| inverse);
        let effects = kept
            .iter()
            .enumerate()
            .skip(1)
            .map(|(row, (name, _))| ((*name).to_owned(), back.row(row).to_vec()));
        (
            Matrix::from_fn(respondents, basis.len(), |who, column| basis[column][who]),
            effects.collect(),
        )
    }
}
