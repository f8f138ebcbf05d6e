//! The three priors, as one family: an inverse Wishart whose scale may itself be unknown.

use std::ops::Range;

use crate::conjoint::experiment::Coding;
use crate::estimate::Prior;
use crate::support::stats::Matrix;

/// The half-t's degrees of freedom. Six gives correlations the same prior as `choicemodelr` does.
const HALF_T_FREEDOM: f64 = 6.0;
/// The default prior's sd for a mean, as an effect over a column's whole range.
const MEAN_SD: f64 = 20.0;
/// The default prior's scale for a spread, in the same terms.
const SPREAD_SCALE: f64 = 5.0;
/// Under the priors that reproduce R packages, `μ | Σ ~ N(0, 100 Σ)`.
const MEAN_INFLATION: f64 = 100.0;

/// The prior on `M` and `Σ`.
///
/// `Σ ~ IW(freedom, D · scale · D)`, where the diagonal `D` holds each column's half-normal scale,
/// or is the identity.
#[derive(Clone)]
pub(crate) struct Hyperprior {
    /// The inverse Wishart's degrees of freedom.
    pub freedom: f64,
    pub scale: Matrix,
    /// The priors on `D`. There are none if the scale is fixed.
    pub spreads: Vec<SpreadPrior>,
    /// If this is not 0, the population mean is tied to `Σ`: its covariance is `Σ / mean_weight`.
    pub mean_weight: f64,
    /// Each column's prior precision for covariate effects, and for a mean that is not tied.
    pub mean_precision: Vec<f64>,
}

/// The half-normal prior on a scale that one attribute's columns share.
#[derive(Clone)]
pub(crate) struct SpreadPrior {
    pub columns: Range<usize>,
    pub sd: f64,
}

impl Hyperprior {
    /// The prior for columns that were multiplied by `units`.
    pub fn new(prior: Prior, coding: &Coding, units: &[f64]) -> Self {
        match prior {
            Prior::HalfT => Self::half_t(coding),
            Prior::Choicemodelr => Self::choicemodelr(coding, units),
            Prior::Bayesm => Self::bayesm(coding, units),
        }
    }

    fn half_t(coding: &Coding) -> Self {
        let mut spreads = Vec::new();
        let mut mean_precision = vec![0.0; coding.size];
        for factor in &coding.factors {
            // Effects codes run from −1 to 1, and other columns are scaled to a range of 1.
            let range = if factor.levels.is_empty() { 1.0 } else { 2.0 };
            spreads.push(SpreadPrior {
                columns: factor.columns.clone(),
                sd: SPREAD_SCALE / range,
            });
            mean_precision[factor.columns.clone()].fill((range / MEAN_SD).powi(2));
        }
        Self {
            freedom: HALF_T_FREEDOM + coding.size as f64 - 1.0,
            scale: exchangeable_covariance(coding).scaled(HALF_T_FREEDOM),
            spreads,
            mean_weight: 0.0,
            mean_precision,
        }
    }

    fn choicemodelr(coding: &Coding, units: &[f64]) -> Self {
        let freedom = coding.size as f64 + 5.0;
        let mut covariance = exchangeable_covariance(coding);
        if let Some(none) = coding.none {
            // ChoiceModelR codes none as ±1 with variance ½, and our constant is twice that
            // coefficient.
            covariance[(none, none)] = 2.0;
        }
        Self::with_fixed_scale(freedom, covariance.scaled(2.0 * freedom), units)
    }

    fn bayesm(coding: &Coding, units: &[f64]) -> Self {
        let freedom = coding.size as f64 + 3.0;
        let scale = Matrix::identity(coding.size).scaled(freedom);
        Self::with_fixed_scale(freedom, scale, units)
    }

    /// A normal-inverse-Wishart prior, whose `scale` is given for the columns in their own units.
    fn with_fixed_scale(freedom: f64, mut scale: Matrix, units: &[f64]) -> Self {
        let mut mean_precision = Vec::new();
        for (row, row_unit) in units.iter().enumerate() {
            for (column, column_unit) in units.iter().enumerate() {
                scale[(row, column)] /= row_unit * column_unit;
            }
            mean_precision.push(row_unit * row_unit / MEAN_INFLATION);
        }
        Self {
            freedom,
            scale,
            spreads: Vec::new(),
            mean_weight: MEAN_INFLATION.recip(),
            mean_precision,
        }
    }

    /// Whether the inverse Wishart's scale is known, so that `D` is the identity.
    #[inline]
    pub(super) fn has_fixed_scale(&self) -> bool {
        self.spreads.is_empty()
    }

    /// Whether the prior on the population mean depends on `Σ`.
    #[inline]
    pub(super) fn has_tied_mean(&self) -> bool {
        self.mean_weight > 0.0
    }

    /// The inverse Wishart's scale matrix, given each column's scale.
    pub(super) fn scale_given(&self, scales: &[f64]) -> Matrix {
        Matrix::from_fn(scales.len(), scales.len(), |row, column| {
            self.scale[(row, column)] * scales[row] * scales[column]
        })
    }

    /// Adds what a tied mean contributes to the scale matrix.
    pub(super) fn add_tied_mean(&self, scale: &mut Matrix, means: &Matrix) {
        let outer_product = Matrix::from_fn(scale.rows, scale.rows, |row, column| {
            means[(row, 0)] * means[(column, 0)]
        });
        scale.add(self.mean_weight, &outer_product);
    }

    /// The degrees of freedom, counting a tied mean as one observation.
    #[inline]
    pub(super) fn freedom_with_mean(&self) -> f64 {
        if self.has_tied_mean() {
            self.freedom + 1.0
        } else {
            self.freedom
        }
    }

    /// The part of the prior precision of a cell of `M` that does not depend on `Σ`.
    #[inline]
    pub(super) fn free_precision(&self, row: usize, predictor: usize) -> f64 {
        if predictor == 0 && self.has_tied_mean() {
            0.0
        } else {
            self.mean_precision[row]
        }
    }
}

/// The covariance of effects codes under which all levels are alike, whichever comes last.
fn exchangeable_covariance(coding: &Coding) -> Matrix {
    let mut covariance = Matrix::identity(coding.size);
    for factor in &coding.factors {
        if factor.levels.is_empty() {
            continue;
        }
        for row in factor.columns.clone() {
            for column in factor.columns.clone() {
                covariance[(row, column)] -= 1.0 / factor.levels.len() as f64;
            }
        }
    }
    covariance
}
