//! What the prior says of each factor by which the stretch move multiplies a part of the state.

use super::prior::SpreadPrior;
use super::{ChainState, LogitModel};

/// The log prior and Jacobian of a factor `c`, which is
/// `power · ln c − (square · c² + inverse_square / c²) / 2 − linear · c − inverse / c`.
#[derive(Default)]
pub(super) struct FactorPrior {
    power: f64,
    square: f64,
    inverse_square: f64,
    linear: f64,
    inverse: f64,
}

impl FactorPrior {
    /// The prior of a factor on the whole state.
    pub fn overall(model: &LogitModel, state: &ChainState) -> Option<Self> {
        let prior = &model.prior;
        let mut power = (model.size * model.predictors) as f64;
        let mut square = 0.0;
        let mut inverse_square = 0.0;

        for row in 0..model.size {
            for (predictor, mean) in state.means.row(row).iter().enumerate() {
                square += prior.free_precision(row, predictor) * mean * mean;
            }
        }
        if prior.has_fixed_scale() {
            let precision = state.covariance.inverted()?;
            power -= model.size as f64 * prior.freedom_with_mean();
            inverse_square = precision.inner(&prior.scale);
        }
        // Scales stretch along with Σ, which leaves the inverse Wishart's density as it was.
        for spread in &prior.spreads {
            let of_spread = Self::of_spread(spread, state);
            power += of_spread.power;
            square += of_spread.square;
        }

        Some(Self {
            power,
            square,
            inverse_square,
            ..Self::default()
        })
    }

    /// The prior of a factor on everyone's distance from `pivot` in a `column` that is an attribute
    /// of its own.
    pub fn about_pivot(
        model: &LogitModel,
        state: &ChainState,
        column: usize,
        pivot: f64,
    ) -> Option<Self> {
        let prior = &model.prior;
        let mut spreads = prior.spreads.iter();
        let mut terms = match spreads.find(|spread| spread.columns.start == column) {
            Some(spread) => Self::of_spread(spread, state),
            None => Self::default(),
        };

        // The population mean becomes pivot + c · offset, and covariates' effects are multiplied.
        let mut offsets = state.means.clone();
        offsets[(column, 0)] -= pivot;
        terms.power += model.predictors as f64;
        terms.linear = prior.free_precision(column, 0) * pivot * offsets[(column, 0)];
        for (predictor, offset) in offsets.row(column).iter().enumerate() {
            terms.square += prior.free_precision(column, predictor) * offset * offset;
        }

        // The column's row and column of Σ⁻¹ are divided by c, against a scale matrix that stays as
        // it is but for a tied mean.
        if prior.has_fixed_scale() {
            let precision = state.covariance.inverted()?;
            let pull = prior.mean_weight * pivot;
            terms.power -= prior.freedom_with_mean();
            for (other, &cell) in precision.row(column).iter().enumerate() {
                terms.inverse += cell * pull * offsets[(other, 0)];
                if other == column {
                    terms.inverse_square = cell * (prior.scale[(column, column)] + pull * pivot);
                } else {
                    terms.inverse += cell * prior.scale[(column, other)];
                }
            }
        }
        Some(terms)
    }

    /// The prior of a factor on one attribute's half-normal scale.
    pub fn of_spread(spread: &SpreadPrior, state: &ChainState) -> Self {
        Self {
            power: 1.0,
            square: (state.scales[spread.columns.start] / spread.sd).powi(2),
            ..Self::default()
        }
    }

    /// The log density of `ln factor`, up to a constant.
    #[inline]
    pub fn log_density(&self, factor: f64) -> f64 {
        let quadratic = self.square * factor * factor + self.inverse_square / (factor * factor);
        let linear = self.linear * factor + self.inverse / factor;
        self.power * libm::log(factor) - 0.5 * quadratic - linear
    }
}

#[cfg(test)]
mod tests {
    use super::super::Rivals;
    use super::super::tests::{PREDICTORS, SIZE, covariates, fixed_scale_prior, half_t_prior};
    use super::*;
    use crate::support::seed::{Draw, Seed};
    use crate::support::stats::Matrix;

    const COLUMN: usize = SIZE - 1;
    const PIVOT: f64 = 1.5;

    /// The log prior of `M`, `Σ` and the scales, by the textbook's formulas.
    fn log_prior(model: &LogitModel, state: &ChainState) -> f64 {
        let prior = &model.prior;
        let (precision, log_determinant) =
            state.covariance.inverted_with_log_determinant().unwrap();
        let mut scale = prior.scale_given(&state.scales);
        prior.add_tied_mean(&mut scale, &state.means);

        let exponent = prior.freedom_with_mean() + (SIZE + 1) as f64;
        let mut density = -0.5 * (exponent * log_determinant + precision.inner(&scale));
        for row in 0..SIZE {
            density += prior.freedom * state.scales[row].ln();
            for (predictor, mean) in state.means.row(row).iter().enumerate() {
                density -= 0.5 * prior.free_precision(row, predictor) * mean * mean;
            }
        }
        for spread in &prior.spreads {
            density -= 0.5 * (state.scales[spread.columns.start] / spread.sd).powi(2);
        }
        density
    }

    /// Stretches the population's parameters about the pivot, and returns the log of the Jacobian.
    fn stretch(model: &LogitModel, state: &mut ChainState, factor: f64) -> f64 {
        state.means[(COLUMN, 0)] = PIVOT + factor * (state.means[(COLUMN, 0)] - PIVOT);
        state.means[(COLUMN, 1)] *= factor;
        for other in 0..SIZE {
            state.covariance[(COLUMN, other)] *= factor;
            state.covariance[(other, COLUMN)] *= factor;
        }

        let mut power = PREDICTORS + SIZE + 1;
        if !model.prior.has_fixed_scale() {
            state.scales[COLUMN] *= factor;
            power += 1;
        }
        power as f64 * factor.ln()
    }

    #[test]
    fn the_prior_of_a_stretch_about_a_pivot_is_the_density_times_the_jacobian() {
        let mut correlated = fixed_scale_prior();
        correlated.scale[(0, COLUMN)] = 1.5;
        correlated.scale[(COLUMN, 0)] = 1.5;

        let stream = &mut Seed::new(1).stream();
        for prior in [correlated, half_t_prior()] {
            let covariates = covariates();
            let no_answers = std::iter::repeat_n(Rivals::new(), covariates.rows);
            let model = LogitModel::new(no_answers, 1, &covariates, prior);
            for factor in [0.4, 0.8, 1.3, 2.0, 3.0] {
                let mut state = ChainState::random(&model, stream);
                state.means = Matrix::from_fn(SIZE, PREDICTORS, |_, _| stream.normal());
                state.covariance = Matrix::from_fn(SIZE, 2 * SIZE, |_, _| stream.normal()).gram();

                let terms = FactorPrior::about_pivot(&model, &state, COLUMN, PIVOT).unwrap();
                let found = terms.log_density(factor) - terms.log_density(1.0);

                let before = log_prior(&model, &state);
                let log_jacobian = stretch(&model, &mut state, factor);
                let expected = log_prior(&model, &state) + log_jacobian - before;
                assert!(
                    (found - expected).abs() < 1e-9,
                    "{found} against {expected}"
                );
            }
        }
    }
}
