//! Metropolis moves for the curve `g` that turns a share of peers into the social column.
//!
//! The curve is held at its ends, and each value between them takes a random walk. Its rises from
//! knot to knot have a Dirichlet prior, with more weight for a wider gap. Utilities are linear in
//! each value, so a proposal costs only the logit's normalisation.

use super::lanes::{LANES, Lanes};
use super::likelihood::{RespondentBlock, Rivals};
use super::stretch::StretchedLikelihood;
use super::tuning::{Adaptation, StepSize, StepTarget, acceptance_probability};
use super::{ChainState, LogitModel};
use crate::support::seed::{Draw, Stream};

/// The number of proposals for each value in each iteration.
const PROPOSALS: usize = 3;
const FIRST_STEP: StepSize = StepSize(0.05);
const STEP_TARGET: StepTarget = StepTarget {
    acceptance: 0.45,
    largest_step: 0.5,
};

/// How the social column of every row follows from the curve's values.
#[derive(Clone)]
pub(crate) struct CurveDesign {
    /// The shares at which the curve bends.
    pub(super) knots: Vec<f64>,
    /// The index of the social coefficient.
    column: usize,
    /// The model's rows, with a column for each knot in place of one for each coefficient.
    blocks: Vec<RespondentBlock>,
}

impl CurveDesign {
    /// Each row of `respondents`, times the curve's values, gives that row's social `column`.
    pub fn new(
        knots: Vec<f64>,
        column: usize,
        respondents: &[Rivals],
        rivals_per_task: usize,
    ) -> Self {
        let blocks = respondents
            .chunks(LANES)
            .map(|members| RespondentBlock::new(members, knots.len(), rivals_per_task))
            .collect();
        Self {
            knots,
            column,
            blocks,
        }
    }

    /// The log prior of the two rises beside `knot`, were it to have this `value`. It is not finite
    /// if the curve would fall.
    fn log_prior(&self, values: &[f64], knot: usize, value: f64) -> f64 {
        let knots = &self.knots;
        let mean_gap = (knots[knots.len() - 1] - knots[0]) / (knots.len() - 1) as f64;
        // A weight below 1 would put a spike at no rise, in which the walk would stick.
        let weight = |gap: f64| (gap / mean_gap).max(1.0);
        let log_density = |gap: f64, rise: f64| (weight(gap) - 1.0) * libm::log(rise);

        log_density(knots[knot] - knots[knot - 1], value - values[knot - 1])
            + log_density(knots[knot + 1] - knots[knot], values[knot + 1] - value)
    }
}

/// The move, with a step size for each knot.
pub(super) struct CurveMove<'a> {
    design: &'a CurveDesign,
    steps: Vec<StepSize>,
    likelihood: StretchedLikelihood,
}

impl<'a> CurveMove<'a> {
    /// Makes a move that has not been tuned.
    pub fn new(model: &LogitModel, design: &'a CurveDesign) -> Self {
        Self {
            design,
            steps: vec![FIRST_STEP; design.knots.len()],
            likelihood: StretchedLikelihood::new(model),
        }
    }

    /// Moves each inner value of the curve, and rewrites the social column of `model` to match.
    #[inline(always)]
    pub fn run(
        &mut self,
        model: &mut LogitModel,
        state: &mut ChainState,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) {
        self.likelihood.select_all(model, &state.coefficients);
        for knot in 1..state.curve.len() - 1 {
            self.select_knot(model, state, knot);
            self.walk(model, &mut state.curve, knot, stream, adaptation);
        }

        let values = state.curve.iter().map(|&value| Lanes::splat(value as f32));
        let values: Vec<Lanes> = values.collect();
        let mut cells = model.row_buffer();
        for (block, design) in model.blocks.iter_mut().zip(&self.design.blocks) {
            design.utilities(&values, 0..values.len(), &mut cells);
            block.set_column(self.design.column, &cells);
        }
    }

    /// Selects what each utility gains when the value at `knot` rises by 1.
    #[inline(always)]
    fn select_knot(&mut self, model: &LogitModel, state: &ChainState, knot: usize) {
        let design = self.design;
        let mut slopes = vec![Lanes::ZERO; design.knots.len()];
        for (index, selected) in self.likelihood.selected_by_block().enumerate() {
            slopes[knot] = state.coefficients[index * model.size + design.column];
            design.blocks[index].utilities(&slopes, knot..knot + 1, selected);
        }
    }

    #[inline(always)]
    fn walk(
        &mut self,
        model: &LogitModel,
        values: &mut [f64],
        knot: usize,
        stream: &mut Stream,
        adaptation: Option<Adaptation>,
    ) {
        // A factor of 1 + x adds x times the selected part.
        let start = values[knot];
        let factor_for = |value: f64| 1.0 + value - start;

        for _ in 0..PROPOSALS {
            let proposed = values[knot] + self.steps[knot].0 * stream.normal();
            let log_likelihood = self.likelihood.evaluate(model, factor_for(proposed));
            let log_ratio = log_likelihood - self.likelihood.current
                + self.design.log_prior(values, knot, proposed)
                - self.design.log_prior(values, knot, values[knot]);

            let acceptance = acceptance_probability(log_ratio);
            if stream.chance(acceptance) {
                values[knot] = proposed;
                self.likelihood.current = log_likelihood;
            }
            if let Some(adaptation) = adaptation {
                self.steps[knot].tune(acceptance, &STEP_TARGET, adaptation);
            }
        }
        self.likelihood.stretch(factor_for(values[knot]));
    }
}
