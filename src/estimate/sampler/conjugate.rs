//! Exact draws of the population's parameters, given everyone's coefficients.

use rand::RngExt;

use super::lanes::cross_products;
use super::{Model, State};
use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// Leaves the state as it is if a matrix is too ill-conditioned to factor.
#[inline(always)]
pub(super) fn run(model: &Model, state: &mut State, stream: &mut Stream) -> Option<()> {
    let (prior, size, blocks) = (&model.prior, model.size, model.blocks.len());
    let deviations = model.deviations(state);
    let mut scatter = cross_products(&deviations, &deviations, blocks);
    scatter.add(1.0, &prior.scale_given(&state.scales));
    prior.add_tied_mean(&mut scatter, &state.means);
    let covariance = inverse_wishart(
        prior.freedom_with_mean() + model.respondents as f64,
        &scatter,
        stream,
    )?;
    let precision = covariance.inverse()?.0;
    state.covariance = covariance;

    // The covariates are orthogonal, so the columns of M are independent.
    let pulls = precision.times(&cross_products(
        &state.coefficients,
        &model.covariates,
        blocks,
    ));
    for predictor in 0..model.predictors {
        let weight = model.respondents as f64 + if predictor == 0 { prior.tie } else { 0.0 };
        let mut own = precision.clone().scaled(weight);
        (0..size).for_each(|row| own[(row, row)] += prior.free_precision(row, predictor));
        let root = own.cholesky()?.inverse()?.0;
        let mut white = root.times(&Matrix::from_fn(size, 1, |row, _| pulls[(row, predictor)]));
        white
            .cells
            .iter_mut()
            .for_each(|cell| *cell += stream.normal());
        let draw = root.transposed().times(&white);
        (0..size).for_each(|row| state.means[(row, predictor)] = draw.cells[row]);
    }

    for (columns, sd) in &prior.spreads {
        let cells = columns
            .clone()
            .flat_map(|row| columns.clone().map(move |column| (row, column)));
        let trace: f64 = cells.map(|cell| prior.scale[cell] * precision[cell]).sum();
        let square =
            chi_squared(columns.len() as f64 * prior.freedom + 1.0, stream) / (trace + sd.powi(-2));
        state.scales[columns.clone()].fill(square.sqrt());
    }
    Some(())
}

fn chi_squared(freedom: f64, stream: &mut Stream) -> f64 {
    stream.sample(rand_distr::ChiSquared::new(freedom).expect("degrees of freedom are positive"))
}

/// By Bartlett's decomposition.
pub(super) fn inverse_wishart(freedom: f64, scale: &Matrix, stream: &mut Stream) -> Option<Matrix> {
    let bartlett = Matrix::from_fn(scale.rows, scale.rows, |row, column| {
        match row.cmp(&column) {
            std::cmp::Ordering::Equal => chi_squared(freedom - row as f64, stream).sqrt(),
            std::cmp::Ordering::Greater => stream.normal(),
            std::cmp::Ordering::Less => 0.0,
        }
    });
    Some(
        scale
            .cholesky()?
            .times(&bartlett.inverse()?.0.transposed())
            .gram(),
    )
}
