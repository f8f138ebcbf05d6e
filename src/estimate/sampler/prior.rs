//! The three priors, as one family: an inverse Wishart whose scale may itself be unknown.

use std::ops::Range;

use crate::conjoint::experiment::Coding;
use crate::estimate::Prior;
use crate::support::stats::Matrix;

/// The half-t's degrees of freedom. Six gives correlations the same prior as `choicemodelr` does.
const HALF_T_FREEDOM: f64 = 6.0;
/// The default prior's sd for a mean, and its scale for a spread, as effects over a column's whole range.
const MEAN_SD: f64 = 20.0;
const SPREAD_SCALE: f64 = 5.0;
/// Under the reproduction priors, `μ | Σ ~ N(0, 100 Σ)`.
const MEAN_INFLATION: f64 = 100.0;

/// `Σ ~ IW(freedom, D · scale · D)`, where `D` holds each column's half-normal scale, or is `I`.
#[derive(Clone, Debug)]
pub(crate) struct Hyperprior {
    pub freedom: f64,
    pub scale: Matrix,
    /// The columns that share a scale, and the sd of its half-normal. Empty if the scale is fixed.
    pub spreads: Vec<(Range<usize>, f64)>,
    /// If not 0, the population mean is normal with covariance `Σ / tie`.
    pub tie: f64,
    /// Each column's prior precision for covariate effects, and for the mean when `tie` is 0.
    pub mean_precision: Vec<f64>,
}

impl Hyperprior {
    /// The prior for columns that were multiplied by `units`.
    pub fn new(prior: Prior, coding: &Coding, units: &[f64]) -> Self {
        let size = coding.size;
        // The covariance of effects codes under which all levels are alike, whichever comes last.
        let mut shape = Matrix::identity(size);
        for factor in coding
            .factors
            .iter()
            .filter(|factor| !factor.levels.is_empty())
        {
            for row in factor.columns.clone() {
                factor
                    .columns
                    .clone()
                    .for_each(|column| shape[(row, column)] -= 1.0 / factor.levels.len() as f64);
            }
        }
        if prior == Prior::HalfT {
            // Effects codes run from −1 to 1; other columns are scaled to a range of 1.
            let range = |factor: &crate::conjoint::experiment::Factor| {
                if factor.levels.is_empty() { 1.0 } else { 2.0 }
            };
            let precision = |factor| (range(factor) / MEAN_SD).powi(2);
            return Self {
                freedom: HALF_T_FREEDOM + size as f64 - 1.0,
                scale: shape.scaled(HALF_T_FREEDOM),
                spreads: coding
                    .factors
                    .iter()
                    .map(|own| (own.columns.clone(), SPREAD_SCALE / range(own)))
                    .collect(),
                tie: 0.0,
                mean_precision: coding
                    .factors
                    .iter()
                    .flat_map(|own| own.columns.clone().map(move |_| precision(own)))
                    .collect(),
            };
        }
        let freedom = size as f64 + if prior == Prior::Bayesm { 3.0 } else { 5.0 };
        let scale = if prior == Prior::Bayesm {
            Matrix::identity(size).scaled(freedom)
        } else {
            if let Some(none) = coding.none {
                // ChoiceModelR codes none as ±1 with variance ½; our constant is twice that coefficient.
                shape[(none, none)] = 2.0;
            }
            shape.scaled(2.0 * freedom)
        };
        Self {
            freedom,
            scale: Matrix::from_fn(size, size, |row, column| {
                scale[(row, column)] / (units[row] * units[column])
            }),
            spreads: Vec::new(),
            tie: MEAN_INFLATION.recip(),
            mean_precision: units
                .iter()
                .map(|unit| unit * unit / MEAN_INFLATION)
                .collect(),
        }
    }

    /// The inverse Wishart's scale matrix, given each column's scale.
    pub(super) fn scale_given(&self, scales: &[f64]) -> Matrix {
        Matrix::from_fn(scales.len(), scales.len(), |row, column| {
            self.scale[(row, column)] * scales[row] * scales[column]
        })
    }

    /// Adds what a mean tied to `Σ` contributes to the scale matrix.
    pub(super) fn add_tied_mean(&self, scale: &mut Matrix, means: &Matrix) {
        let outer = Matrix::from_fn(scale.rows, scale.rows, |row, column| {
            means[(row, 0)] * means[(column, 0)]
        });
        scale.add(self.tie, &outer);
    }

    /// The degrees of freedom, counting a tied mean as one observation.
    pub(super) fn freedom_with_mean(&self) -> f64 {
        self.freedom + f64::from(self.tie > 0.0)
    }

    /// The precision of a cell of `M` that does not depend on `Σ`.
    pub(super) fn free_precision(&self, row: usize, predictor: usize) -> f64 {
        if predictor == 0 && self.tie > 0.0 {
            0.0
        } else {
            self.mean_precision[row]
        }
    }
}
