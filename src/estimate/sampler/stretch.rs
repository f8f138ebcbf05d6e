//! Metropolis moves that multiply a part of the state by one factor (Liu and Sabatti 2000).
//!
//! Utilities are linear in the factor, so a proposal costs only the logit's normalisation.

use std::ops::Range;

use super::factor_prior::FactorPrior;
use super::lanes::Lanes;
use super::linalg::{add_scaled, scale};
use super::tuning::{Adaptation, StepSize, StepTarget, acceptance_probability};
use super::{ChainState, LogitModel};
use crate::support::seed::{Draw, Stream};

/// The walk for the factor that multiplies the whole state.
const OVERALL_WALK: FactorWalk = FactorWalk {
    step: StepSize(0.05),
    proposals: 2,
};
/// The walk for the factor that multiplies everyone's distance from the none constant's pivot.
const NONE_WALK: FactorWalk = FactorWalk {
    step: StepSize(0.2),
    proposals: 3,
};
/// The walk for a factor that multiplies one attribute's spread.
const SPREAD_WALK: FactorWalk = FactorWalk {
    step: StepSize(0.2),
    proposals: 2,
};
const STEP_TARGET: StepTarget = StepTarget {
    acceptance: 0.45,
    largest_step: 1.5,
};

/// The move, with a random walk for each of its factors.
pub(super) struct StretchMove {
    overall: FactorWalk,
    none: FactorWalk,
    spreads: Vec<FactorWalk>,
    likelihood: StretchedLikelihood,
}

impl StretchMove {
    /// Makes a move that has not been tuned.
    pub fn new(model: &LogitModel) -> Self {
        Self {
            overall: OVERALL_WALK,
            none: NONE_WALK,
            spreads: vec![SPREAD_WALK; model.prior.spreads.len()],
            likelihood: StretchedLikelihood::new(model),
        }
    }

    /// Stretches the whole state, then the none constant about `none_pivot`, and then under the
    /// default prior each attribute's spread.
    #[inline(always)]
    pub fn run(
        &mut self,
        model: &LogitModel,
        state: &mut ChainState,
        none_pivot: f64,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) -> Option<()> {
        let Self {
            overall,
            none,
            spreads,
            likelihood,
        } = self;

        likelihood.select_all(model, &state.coefficients);
        let prior = FactorPrior::overall(model, state)?;
        let factor = overall.draw(model, likelihood, &prior, stream, adaptation);
        stretch_all(model, state, factor);

        // Where few ever choose none, the answers fix only the upper tail of its constant. The mean
        // and the spread then trade off along a ridge, which a stretch about that tail follows.
        if let Some(column) = model.none {
            let columns = column..column + 1;
            let distances = distances_from(none_pivot, column, model, state);
            likelihood.select(model, &distances, &columns);
            let prior = FactorPrior::about_pivot(model, state, column, none_pivot)?;
            let factor = none.draw(model, likelihood, &prior, stream, adaptation);

            stretch_spread(model, state, &distances, &columns, factor);
            state.means[(column, 0)] -= none_pivot;
            for predictor in 0..model.predictors {
                state.means[(column, predictor)] *= factor;
            }
            state.means[(column, 0)] += none_pivot;
        }
        if model.prior.has_fixed_scale() {
            return Some(());
        }

        let deviations = model.deviations(state);
        for (spread, walk) in model.prior.spreads.iter().zip(spreads) {
            likelihood.select(model, &deviations, &spread.columns);
            let prior = FactorPrior::of_spread(spread, state);
            let factor = walk.draw(model, likelihood, &prior, stream, adaptation);
            stretch_spread(model, state, &deviations, &spread.columns, factor);
        }
        Some(())
    }
}

/// Multiplies all coefficients, their means and their spreads by `factor`.
#[inline(always)]
fn stretch_all(model: &LogitModel, state: &mut ChainState, factor: f64) {
    scale(&mut state.coefficients, Lanes::splat(factor as f32));
    for mean in &mut state.means.cells {
        *mean *= factor;
    }
    for cell in &mut state.covariance.cells {
        *cell *= factor * factor;
    }
    if !model.prior.has_fixed_scale() {
        for scale in &mut state.scales {
            *scale *= factor;
        }
    }
}

/// Everyone's coefficients, with `pivot` taken from those in `column`.
#[inline(always)]
fn distances_from(pivot: f64, column: usize, model: &LogitModel, state: &ChainState) -> Vec<Lanes> {
    let mut everyone = state.coefficients.clone();
    for (block, distances) in everyone.chunks_exact_mut(model.size).enumerate() {
        distances[column] += model.occupied_lanes(block) * Lanes::splat(-pivot as f32);
    }
    everyone
}

/// Multiplies everyone's deviation from a centre in `columns`, and its spread, by `factor`.
#[inline(always)]
fn stretch_spread(
    model: &LogitModel,
    state: &mut ChainState,
    deviations: &[Lanes],
    columns: &Range<usize>,
    factor: f64,
) {
    let size = model.size;
    let change = Lanes::splat(factor as f32 - 1.0);
    let blocks = state.coefficients.chunks_exact_mut(size);
    for (coefficients, deviations) in blocks.zip(deviations.chunks_exact(size)) {
        let stretched = &mut coefficients[columns.clone()];
        add_scaled(stretched, change, &deviations[columns.clone()]);
    }

    for column in columns.clone() {
        if !model.prior.has_fixed_scale() {
            state.scales[column] *= factor;
        }
        for other in 0..size {
            state.covariance[(column, other)] *= factor;
            state.covariance[(other, column)] *= factor;
        }
    }
}

/// A random walk on the logarithm of a factor.
#[derive(Clone)]
struct FactorWalk {
    step: StepSize,
    /// The number of proposals in each iteration.
    proposals: usize,
}

impl FactorWalk {
    /// Draws a factor for the selected part of the utilities, and stretches that part by it.
    #[inline(always)]
    fn draw(
        &mut self,
        model: &LogitModel,
        likelihood: &mut StretchedLikelihood,
        prior: &FactorPrior,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) -> f64 {
        let mut factor = 1.0;
        for _ in 0..self.proposals {
            let proposed = factor * libm::exp(self.step.0 * stream.normal());
            let log_likelihood = likelihood.evaluate(model, proposed);
            let log_posterior = log_likelihood + prior.log_density(proposed);
            let log_ratio = log_posterior - likelihood.current - prior.log_density(factor);

            let acceptance = acceptance_probability(log_ratio);
            if stream.chance(acceptance) {
                factor = proposed;
                likelihood.current = log_likelihood;
            }
            if let Some(adaptation) = adaptation {
                self.step.tune(acceptance, &STEP_TARGET, adaptation);
            }
        }
        likelihood.stretch(factor);
        factor
    }
}

/// The likelihood as a function of a factor on a selected part of the utilities.
pub(super) struct StretchedLikelihood {
    /// The utilities of each block in turn, each as long as `trial`.
    utilities: Vec<Lanes>,
    /// The part of them that the factor multiplies.
    selected: Vec<Lanes>,
    /// One block's utilities under a proposed factor.
    trial: Vec<Lanes>,
    /// The log likelihood under the last factor that was accepted.
    pub current: f64,
}

impl StretchedLikelihood {
    /// Makes room for the utilities of `model`.
    pub fn new(model: &LogitModel) -> Self {
        let trial = model.row_buffer();
        let zeros = vec![Lanes::ZERO; trial.len() * model.blocks.len()];
        Self {
            utilities: zeros.clone(),
            selected: zeros,
            trial,
            current: 0.0,
        }
    }

    /// Computes the utilities afresh, and selects the whole of them.
    #[inline(always)]
    pub fn select_all(&mut self, model: &LogitModel, coefficients: &[Lanes]) {
        self.select(model, coefficients, &(0..model.size));
        self.utilities.copy_from_slice(&self.selected);
        self.current = self.evaluate(model, 1.0);
    }

    /// Selects the part of the utilities that comes from these `columns` of `terms`, which are
    /// laid out like the coefficients.
    #[inline(always)]
    fn select(&mut self, model: &LogitModel, terms: &[Lanes], columns: &Range<usize>) {
        let rows = self.trial.len();
        for (index, block) in model.blocks.iter().enumerate() {
            let terms = &terms[index * model.size..][..model.size];
            let selected = &mut self.selected[index * rows..][..rows];
            block.utilities(terms, columns.clone(), selected);
        }
    }

    /// Lends each block's selected part, to be overwritten.
    #[inline(always)]
    pub fn selected_by_block(&mut self) -> impl Iterator<Item = &mut [Lanes]> {
        self.selected.chunks_exact_mut(self.trial.len())
    }

    /// The log likelihood if the selected part were multiplied by `factor`.
    #[inline(always)]
    pub fn evaluate(&mut self, model: &LogitModel, factor: f64) -> f64 {
        let rows = self.trial.len();
        let change = Lanes::splat(factor as f32 - 1.0);
        let mut log_likelihood = 0.0;
        for (index, block) in model.blocks.iter().enumerate() {
            let utilities = &self.utilities[index * rows..][..rows];
            let selected = &self.selected[index * rows..][..rows];
            for ((trial, utility), &part) in self.trial.iter_mut().zip(utilities).zip(selected) {
                *trial = utility.add_product(change, part);
            }
            log_likelihood += block.normalise(&mut self.trial).sum();
        }
        log_likelihood
    }

    /// Multiplies the selected part of the utilities by `factor`.
    #[inline(always)]
    pub fn stretch(&mut self, factor: f64) {
        let change = Lanes::splat(factor as f32 - 1.0);
        add_scaled(&mut self.utilities, change, &self.selected);
    }
}
