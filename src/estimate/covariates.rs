//! Persona columns as predictors of the population mean.

use std::collections::BTreeSet;

use crate::conjoint::persona::{self, Persona};
use crate::support::error::suggest;
use crate::support::stats::{Matrix, average, dot};
use crate::support::table::same_name;
use crate::{Error, Result};

const MAX_PREDICTORS: usize = 40;
/// A predictor is left out if those before it leave less than this share of its sum of squares.
const COLLINEARITY_TOLERANCE: f64 = 1e-9;

/// Centred predictors: a number as it is, and a 0/1 column for each category but the first.
#[derive(Default)]
pub(crate) struct Covariates {
    /// The name of each predictor, such as `age` or `town:north`.
    pub names: Vec<String>,
    /// Each predictor's value for every respondent.
    pub(super) columns: Vec<Vec<f64>>,
}

/// The predictors as the sampler needs them.
pub(super) struct WhitenedCovariates {
    /// A row for each respondent. The columns are orthogonal and have a mean square of 1, and the
    /// first is all 1.
    pub basis: Matrix,
    /// How to recover the effect of each predictor that was not left out as collinear.
    pub effects: Vec<CovariateEffect>,
    /// The names of the covariates that add nothing to those before them.
    pub left_out: Vec<String>,
}

/// How one predictor's effect follows from the effects of the whitened columns.
pub(super) struct CovariateEffect {
    pub name: String,
    /// The weight of each whitened column's effect.
    pub weights: Vec<f64>,
}

impl Covariates {
    /// Makes predictors of the `wanted` traits. A respondent who lacks a value gets the average.
    pub fn new(wanted: &[String], respondents: &[Option<&Persona>]) -> Result<Self> {
        let known = persona::columns(respondents.iter().flatten().copied());
        let mut covariates = Self::default();
        for name in wanted {
            if !known.iter().any(|column| same_name(column, name)) {
                let error = Error::input(format!("no respondent has the trait `{name}`"));
                return Err(error.remedy(suggest(name, &known)));
            }

            let mut values = Vec::new();
            for respondent in respondents {
                values.push(respondent.and_then(|persona| persona.get(name)));
            }
            match as_numbers(&values) {
                Some(numbers) => covariates.add(name.clone(), &numbers),
                None => covariates.add_categories(name, &values),
            }
        }

        if covariates.names.len() > MAX_PREDICTORS {
            let error = Error::input(format!(
                "these covariates make more than the limit of {MAX_PREDICTORS} predictors"
            ));
            return Err(error.remedy("use fewer, or merge their categories with `labels`"));
        }
        Ok(covariates)
    }

    /// Adds an indicator for each category but the first in sorted order.
    fn add_categories(&mut self, name: &str, values: &[Option<&str>]) {
        let mut categories = BTreeSet::new();
        for &category in values.iter().flatten() {
            categories.insert(category);
        }

        // One past the limit is enough to refuse a column that has a category for everyone.
        for category in categories.into_iter().skip(1).take(MAX_PREDICTORS + 1) {
            let mut indicators = Vec::new();
            for value in values {
                indicators.push(value.map(|value| f64::from(value == category)));
            }
            self.add(format!("{name}:{category}"), &indicators);
        }
    }

    fn add(&mut self, name: String, values: &[Option<f64>]) {
        let mean = average(values.iter().flatten().copied()).unwrap_or(0.0);
        let mut centred = Vec::new();
        for value in values {
            centred.push(match value {
                Some(value) => value - mean,
                None => 0.0,
            });
        }
        self.names.push(name);
        self.columns.push(centred);
    }

    /// Makes the predictors orthogonal, by the Gram-Schmidt process.
    pub(super) fn whitened(&self, respondents: usize) -> WhitenedCovariates {
        let count = respondents as f64;
        let intercept = vec![1.0; respondents];
        let mut basis = vec![intercept.clone()];
        let mut kept_columns = vec![&intercept];
        let mut kept_names = Vec::new();
        let mut left_out = Vec::new();

        for (name, column) in self.names.iter().zip(&self.columns) {
            if let Some(direction) = new_direction(column, &basis) {
                basis.push(direction);
                kept_columns.push(column);
                kept_names.push(name);
            } else {
                left_out.push(name.clone());
            }
        }

        let size = basis.len();
        let projections = Matrix::from_fn(size, size, |row, column| {
            dot(&basis[row], kept_columns[column]) / count
        });
        let weights = projections
            .inverted()
            .unwrap_or_else(|| Matrix::identity(size));
        let mut effects = Vec::new();
        for (index, name) in kept_names.into_iter().enumerate() {
            // The first row is the intercept's.
            effects.push(CovariateEffect {
                name: name.clone(),
                weights: weights.row(index + 1).to_vec(),
            });
        }

        WhitenedCovariates {
            basis: Matrix::from_fn(respondents, size, |row, column| basis[column][row]),
            effects,
            left_out,
        }
    }
}

/// Reads the values as numbers, if all that are present are finite numbers.
fn as_numbers(values: &[Option<&str>]) -> Option<Vec<Option<f64>>> {
    let mut numbers = Vec::new();
    for value in values {
        let Some(text) = value else {
            numbers.push(None);
            continue;
        };
        let number: f64 = text.parse().ok()?;
        if !number.is_finite() {
            return None;
        }
        numbers.push(Some(number));
    }
    Some(numbers)
}

/// The part of `column` that is orthogonal to `basis`, scaled to a mean square of 1, if any.
fn new_direction(column: &[f64], basis: &[Vec<f64>]) -> Option<Vec<f64>> {
    let count = column.len() as f64;
    let mut residual = column.to_vec();
    for direction in basis {
        let projection = dot(direction, &residual) / count;
        for (cell, component) in residual.iter_mut().zip(direction) {
            *cell -= projection * component;
        }
    }

    let sum_of_squares = dot(&residual, &residual);
    let is_independent = sum_of_squares > COLLINEARITY_TOLERANCE * dot(column, column);
    if !is_independent {
        return None;
    }

    let root_mean_square = (sum_of_squares / count).sqrt();
    for cell in &mut residual {
        *cell /= root_mean_square;
    }
    Some(residual)
}
