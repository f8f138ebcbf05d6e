//! Exact draws of the population's parameters, given everyone's coefficients.

use rand::RngExt;
use rand_distr::ChiSquared;

use super::linalg::cross_products;
use super::{ChainState, Hyperprior, LogitModel};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// Draws `Σ`, then `M`, then the half-t scales, each given all the rest.
#[inline(always)]
pub(super) fn run(model: &LogitModel, state: &mut ChainState, stream: &mut Stream) -> Option<()> {
    let prior = &model.prior;
    let blocks = model.blocks.len();

    let deviations = model.deviations(state);
    let mut scatter = cross_products(&deviations, &deviations, blocks);
    scatter.add(1.0, &prior.scale_given(&state.scales));
    prior.add_tied_mean(&mut scatter, &state.means);
    let freedom = prior.freedom_with_mean() + model.respondents as f64;
    let covariance = inverse_wishart(freedom, &scatter, stream)?;
    let precision = covariance.inverted()?;
    state.covariance = covariance;

    let moments = cross_products(&state.coefficients, &model.covariates, blocks);
    draw_means(model, &precision, &moments, &mut state.means, stream)?;
    draw_scales(prior, &precision, &mut state.scales, stream);
    Some(())
}

/// Draws `M`, given `Σ⁻¹` and the `moments`, which are the sum of `βᵢ wᵢᵀ`. The covariates are
/// orthogonal, so the columns of `M` are independent.
fn draw_means(
    model: &LogitModel,
    precision: &Matrix,
    moments: &Matrix,
    means: &mut Matrix,
    stream: &mut Stream,
) -> Option<()> {
    let size = model.size;
    let weighted_moments = precision.times(moments);

    for predictor in 0..model.predictors {
        let mut observations = model.respondents as f64;
        if predictor == 0 {
            observations += model.prior.mean_weight;
        }
        let mut posterior_precision = precision.clone().scaled(observations);
        let mut information = Matrix::zeros(size, 1);
        for row in 0..size {
            posterior_precision[(row, row)] += model.prior.free_precision(row, predictor);
            information[(row, 0)] = weighted_moments[(row, predictor)];
        }

        // With a precision of C Cᵀ, the draw is C⁻ᵀ (C⁻¹ information + noise).
        let inverse_root = posterior_precision.cholesky()?.inverted()?;
        let mut whitened = inverse_root.times(&information);
        for cell in &mut whitened.cells {
            *cell += stream.normal();
        }
        let draw = inverse_root.transposed().times(&whitened);
        for row in 0..size {
            means[(row, predictor)] = draw[(row, 0)];
        }
    }
    Some(())
}

/// Draws each attribute's scale, given `Σ⁻¹`. Its square has a gamma distribution.
fn draw_scales(prior: &Hyperprior, precision: &Matrix, scales: &mut [f64], stream: &mut Stream) {
    for spread in &prior.spreads {
        let mut trace = 0.0;
        for row in spread.columns.clone() {
            for column in spread.columns.clone() {
                trace += prior.scale[(row, column)] * precision[(row, column)];
            }
        }
        let freedom = spread.columns.len() as f64 * prior.freedom + 1.0;
        let square = chi_squared(freedom, stream) / (trace + spread.sd.powi(-2));
        scales[spread.columns.clone()].fill(square.sqrt());
    }
}

/// Draws from an inverse Wishart distribution, by Bartlett's decomposition.
pub(super) fn inverse_wishart(freedom: f64, scale: &Matrix, stream: &mut Stream) -> Option<Matrix> {
    let mut bartlett = Matrix::zeros(scale.rows, scale.rows);
    for row in 0..scale.rows {
        for column in 0..row {
            bartlett[(row, column)] = stream.normal();
        }
        bartlett[(row, row)] = chi_squared(freedom - row as f64, stream).sqrt();
    }

    let inverse = bartlett.inverted()?;
    let root = scale.cholesky()?.times(&inverse.transposed());
    Some(root.gram())
}

fn chi_squared(freedom: f64, stream: &mut Stream) -> f64 {
    let distribution = ChiSquared::new(freedom).expect("degrees of freedom are positive");
    stream.sample(distribution)
}
