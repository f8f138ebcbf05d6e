//! Metropolis moves that multiply a part of the state by one factor (Liu and Sabatti 2000).
//!
//! Utilities are linear in the factor, so a proposal costs only the logit's normalisation.

use super::lanes::{Lanes, add_scaled};
use super::{Model, State, Step, Tuning, acceptance};
use crate::support::seed::{Draw, Stream};

const WHOLE_TRIES: usize = 5;
const SPREAD_TRIES: usize = 2;

pub(super) struct Move {
    whole: Step,
    spreads: Vec<Step>,
    /// Each block's utilities in turn.
    utilities: Vec<Lanes>,
    /// The part of them that the factor multiplies.
    part: Vec<Lanes>,
    trial: Vec<Lanes>,
    log_likelihood: f64,
}

/// The log prior and Jacobian of a factor `c`: `power · ln c − (rising · c² + falling / c²) / 2`.
#[derive(Default)]
struct Shape {
    power: f64,
    rising: f64,
    falling: f64,
}

impl Shape {
    fn at(&self, factor: f64) -> f64 {
        self.power * libm::log(factor)
            - 0.5 * (self.rising * factor * factor + self.falling / (factor * factor))
    }
}

impl Move {
    pub fn new(model: &Model) -> Self {
        let trial = model.row_buffer();
        let utilities = vec![Lanes::ZERO; trial.len() * model.blocks.len()];
        let spreads = vec![Step(0.2); model.prior.spreads.len()];
        Self {
            whole: Step(0.05),
            spreads,
            part: utilities.clone(),
            utilities,
            trial,
            log_likelihood: 0.0,
        }
    }

    #[inline(always)]
    pub fn run(
        &mut self,
        model: &Model,
        state: &mut State,
        stream: &mut Stream,
        tuning: Option<Tuning>,
    ) -> Option<()> {
        let (prior, size) = (&model.prior, model.size);
        self.project(model, &state.coefficients, 0..size);
        self.utilities.copy_from_slice(&self.part);
        self.log_likelihood = self.evaluate(model, 1.0);

        let mut shape = Shape {
            power: (size * model.predictors) as f64,
            ..Shape::default()
        };
        for (cell, mean) in state.means.cells.iter().enumerate() {
            shape.rising += prior.free_precision(cell / model.predictors, cell % model.predictors)
                * mean
                * mean;
        }
        if prior.spreads.is_empty() {
            shape.power -= size as f64 * prior.freedom_with_mean();
            shape.falling = state.covariance.inverse()?.0.inner(&prior.scale);
        }
        // Scales stretch along with Σ, which leaves the inverse Wishart's density as it was.
        for (columns, sd) in &prior.spreads {
            shape.power += 1.0;
            shape.rising += (state.scales[columns.start] / sd).powi(2);
        }
        let factor;
        (factor, self.whole) = self.draw(model, &shape, self.whole, WHOLE_TRIES, stream, tuning);
        for lanes in &mut state.coefficients {
            *lanes = *lanes * Lanes::splat(factor as f32);
        }
        state
            .means
            .cells
            .iter_mut()
            .for_each(|cell| *cell *= factor);
        state
            .covariance
            .cells
            .iter_mut()
            .for_each(|cell| *cell *= factor * factor);
        if prior.spreads.is_empty() {
            return Some(());
        }
        state.scales.iter_mut().for_each(|scale| *scale *= factor);

        let deviations = model.deviations(state);
        for (place, (columns, sd)) in prior.spreads.iter().enumerate() {
            self.project(model, &deviations, columns.clone());
            let shape = Shape {
                power: 1.0,
                rising: (state.scales[columns.start] / sd).powi(2),
                falling: 0.0,
            };
            let factor;
            (factor, self.spreads[place]) = self.draw(
                model,
                &shape,
                self.spreads[place],
                SPREAD_TRIES,
                stream,
                tuning,
            );
            for (own, deviations) in state
                .coefficients
                .chunks_exact_mut(size)
                .zip(deviations.chunks_exact(size))
            {
                add_scaled(
                    &mut own[columns.clone()],
                    Lanes::splat(factor as f32 - 1.0),
                    &deviations[columns.clone()],
                );
            }
            for column in columns.clone() {
                state.scales[column] *= factor;
                for other in 0..size {
                    state.covariance[(column, other)] *= factor;
                    state.covariance[(other, column)] *= factor;
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn project(&mut self, model: &Model, vectors: &[Lanes], columns: std::ops::Range<usize>) {
        let own = vectors
            .chunks_exact(model.size)
            .zip(self.part.chunks_exact_mut(self.trial.len()));
        for (block, (vector, part)) in model.blocks.iter().zip(own) {
            block.utilities(vector, columns.clone(), part);
        }
    }

    /// The log likelihood if `part` were multiplied by `factor`.
    #[inline(always)]
    fn evaluate(&mut self, model: &Model, factor: f64) -> f64 {
        let (rows, change) = (self.trial.len(), Lanes::splat(factor as f32 - 1.0));
        let own = self
            .utilities
            .chunks_exact(rows)
            .zip(self.part.chunks_exact(rows));
        let mut total = 0.0;
        for (block, (utilities, part)) in model.blocks.iter().zip(own) {
            for ((trial, utility), &part) in self.trial.iter_mut().zip(utilities).zip(part) {
                *trial = utility.plus(change, part);
            }
            total += block.normalise(&mut self.trial).sum();
        }
        total
    }

    /// A factor for `part`, by a random walk on its logarithm, and the step as tuned.
    #[inline(always)]
    fn draw(
        &mut self,
        model: &Model,
        shape: &Shape,
        mut step: Step,
        tries: usize,
        stream: &mut Stream,
        tuning: Option<Tuning>,
    ) -> (f64, Step) {
        let mut factor = 1.0;
        for _ in 0..tries {
            let proposed = factor * libm::exp(step.0 * stream.normal());
            let log_likelihood = self.evaluate(model, proposed);
            let chance = acceptance(
                log_likelihood + shape.at(proposed) - self.log_likelihood - shape.at(factor),
            );
            if stream.chance(chance) {
                (factor, self.log_likelihood) = (proposed, log_likelihood);
            }
            if let Some(tuning) = tuning {
                step.tune(chance, 0.45, tuning.gain, 1.5);
            }
        }
        add_scaled(
            &mut self.utilities,
            Lanes::splat(factor as f32 - 1.0),
            &self.part,
        );
        (factor, step)
    }
}
