//! Thresholds and importances from one respondent's coefficients.

use crate::conjoint::choices::{Choices, value_ranges};
use crate::conjoint::experiment::{Coding, Experiment, Product};

/// A threshold as it is reported: from 0 to 1.
pub(crate) fn clipped(threshold: f64) -> f64 {
    threshold.clamp(0.0, 1.0)
}

pub(crate) struct Measures {
    pub coding: Coding,
    /// How many products have thresholds: none if the experiment lacks a social signal or a none option.
    pub products: usize,
    /// The products' rows, column after column.
    columns: Vec<f64>,
    /// For each factor with one linear coefficient, the range of its values.
    pub ranges: Vec<f64>,
}

impl Measures {
    /// A numeric attribute's range comes from its levels, or from `choices` if it lists none.
    pub fn new(experiment: &Experiment, products: &[Product], choices: &Choices) -> Self {
        let coding = Coding::new(experiment);
        let products = if experiment.has_thresholds() {
            products
        } else {
            &[]
        };
        let rows: Vec<Vec<f64>> = products
            .iter()
            .map(|product| coding.row(&product.cells))
            .collect();
        let social = experiment.social.iter().map(|social| social.levels.clone());
        let listed = experiment
            .attributes
            .iter()
            .map(|attribute| attribute.cells())
            .chain(social);
        let shown = value_ranges(experiment, choices.all().map(|choice| &choice.task));
        let range = |(levels, (low, high)): (Vec<f64>, (f64, f64))| {
            let levels = crate::support::stats::sorted(&levels);
            let range = levels.last().unwrap_or(&high) - levels.first().unwrap_or(&low);
            if range > 0.0 { range } else { 1.0 }
        };
        Self {
            columns: (0..coding.size)
                .flat_map(|column| rows.iter().map(move |row| row[column]))
                .collect(),
            ranges: listed
                .zip(shown)
                .map(range)
                .chain(coding.none.map(|_| 1.0))
                .collect(),
            products: products.len(),
            coding,
        }
    }

    /// The weight of the social signal, γ.
    pub fn social<T: Copy + Into<f64>>(&self, coefficients: &[T]) -> f64 {
        self.coding
            .social
            .map_or(0.0, |column| coefficients[column].into())
    }

    /// By how much none beats each product when no peer has adopted it.
    pub fn shortfalls<T: Copy + Into<f64>>(&self, coefficients: &[T], shortfalls: &mut [f64]) {
        shortfalls.fill(
            self.coding
                .none
                .map_or(0.0, |column| coefficients[column].into()),
        );
        for (column, &coefficient) in self
            .columns
            .chunks_exact(self.products.max(1))
            .zip(coefficients)
        {
            let coefficient: f64 = coefficient.into();
            shortfalls
                .iter_mut()
                .zip(column)
                .for_each(|(shortfall, cell)| *shortfall -= coefficient * cell);
        }
    }

    /// The unclipped threshold of each product.
    pub fn thresholds<T: Copy + Into<f64>>(&self, coefficients: &[T], thresholds: &mut [f64]) {
        self.shortfalls(coefficients, thresholds);
        let social = self.social(coefficients);
        thresholds
            .iter_mut()
            .for_each(|cell| *cell = Self::threshold(*cell, social));
    }

    /// Where peers do not help, a product is adopted at once if it beats none alone, and otherwise never.
    #[inline]
    pub fn threshold(shortfall: f64, social: f64) -> f64 {
        if social > 0.0 {
            shortfall / social
        } else if shortfall < 0.0 {
            0.0
        } else {
            f64::INFINITY
        }
    }

    /// Each respondent's clipped threshold, averaged over the products.
    pub fn respondent_thresholds<T: Copy + Into<f64>>(&self, everyone: &[T]) -> Vec<f64> {
        let mut thresholds = vec![0.0; self.products];
        let own = |coefficients| {
            self.thresholds(coefficients, &mut thresholds);
            thresholds
                .iter()
                .map(|&threshold| clipped(threshold))
                .sum::<f64>()
                / self.products as f64
        };
        everyone.chunks(self.coding.size).map(own).collect()
    }

    /// Each factor's range of utility as a share of all, averaged over respondents.
    pub fn importances(&self, everyone: &[f64]) -> Vec<f64> {
        let factors = &self.coding.factors;
        let respondents = (everyone.len() / self.coding.size) as f64;
        let (mut importances, mut own) = (vec![0.0; factors.len()], vec![0.0; factors.len()]);
        for coefficients in everyone.chunks(self.coding.size) {
            for ((factor, range), own) in factors.iter().zip(&self.ranges).zip(&mut own) {
                let levels = &coefficients[factor.columns.clone()];
                *own = if factor.levels.is_empty() {
                    levels[0].abs() * range
                } else {
                    let last = -levels.iter().sum::<f64>();
                    levels.iter().fold(last, |a, &b| a.max(b))
                        - levels.iter().fold(last, |a, &b| a.min(b))
                };
            }
            let total = own.iter().sum::<f64>().max(f64::MIN_POSITIVE) * respondents;
            importances
                .iter_mut()
                .zip(&own)
                .for_each(|(importance, own)| *importance += own / total);
        }
        importances
    }
}
