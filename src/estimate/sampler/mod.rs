//! A blocked sampler for the hierarchical logit.
//!
//! Respondent `i` has coefficients `βᵢ = M wᵢ + L zᵢ`, with covariates `wᵢ` (a 1 comes first),
//! standard normal `zᵢ`, and `Σ = L Lᵀ`. An iteration interweaves four moves, each of which mixes
//! well where another is slow (after Yu and Meng 2011, "To center or not to center"):
//!
//! 1. [`respondents`]: each `βᵢ`, by Hamiltonian Monte Carlo under its own curvature.
//! 2. [`conjugate`]: `M` and `Σ` given the `βᵢ`, exactly. Fast when answers say much about each person.
//! 3. [`joint`]: `M` and `L` given the `zᵢ`, carrying everyone along. Fast when they say little.
//! 4. [`stretch`]: the overall scale, which near-deterministic answers leave almost free, and the
//!    spread of each attribute, which can be almost zero.

mod conjugate;
mod joint;
pub(super) mod lanes;
mod likelihood;
mod prior;
mod respondents;
mod stretch;

use lanes::{LANES, Lanes, Shared, vectorised};
use likelihood::Block;
pub(crate) use likelihood::Rivals;
pub(super) use prior::Hyperprior;

use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// The data and the prior, which all chains share.
pub(super) struct Model {
    blocks: Vec<Block>,
    /// `wᵢ` for each block in turn; all zero in lanes that hold no one.
    covariates: Vec<Lanes>,
    prior: Hyperprior,
    respondents: usize,
    /// The length of `βᵢ`.
    size: usize,
    /// The length of `wᵢ`.
    predictors: usize,
}

impl Model {
    /// `covariates` has a row for each respondent, and orthogonal columns of mean square 1, the first all 1.
    pub fn new(
        respondents: impl Iterator<Item = Rivals>,
        rivals: usize,
        covariates: &Matrix,
        prior: Hyperprior,
    ) -> Self {
        let (size, count) = (prior.scale.rows, covariates.rows);
        let mut respondents = respondents;
        let block = |_| {
            Block::new(
                &respondents.by_ref().take(LANES).collect::<Vec<_>>(),
                size,
                rivals,
            )
        };
        let blocks: Vec<Block> = (0..count.div_ceil(LANES)).map(block).collect();
        let lanes = |first: usize, column: usize| {
            Lanes::from_fn(|lane| {
                if first + lane < count {
                    covariates[(first + lane, column)] as f32
                } else {
                    0.0
                }
            })
        };
        Self {
            covariates: (0..count)
                .step_by(LANES)
                .flat_map(|first| (0..covariates.columns).map(move |c| lanes(first, c)))
                .collect(),
            predictors: covariates.columns,
            respondents: count,
            blocks,
            prior,
            size,
        }
    }

    fn row_buffer(&self) -> Vec<Lanes> {
        vec![Lanes::ZERO; self.blocks.iter().map(Block::rows).max().unwrap_or(0)]
    }

    fn covariates_of(&self, block: usize) -> &[Lanes] {
        &self.covariates[block * self.predictors..][..self.predictors]
    }

    /// `βᵢ − M wᵢ` for everyone.
    #[inline(always)]
    fn deviations(&self, state: &State) -> Vec<Lanes> {
        let means = Shared::new(&state.means);
        let mut deviations = vec![Lanes::ZERO; state.coefficients.len()];
        for (block, own) in deviations.chunks_exact_mut(self.size).enumerate() {
            means.apply(self.covariates_of(block), own);
            for (deviation, &coefficient) in
                own.iter_mut().zip(&state.coefficients[block * self.size..])
            {
                *deviation = coefficient - *deviation;
            }
        }
        deviations
    }
}

/// One point in the posterior.
pub(super) struct State {
    /// `βᵢ` for each block in turn; zero in lanes that hold no one.
    coefficients: Vec<Lanes>,
    /// `M`, whose first column is the population mean.
    pub means: Matrix,
    pub covariance: Matrix,
    /// Each column's half-t scale under the default prior; 1 under the others.
    scales: Vec<f64>,
}

/// A step size that is tuned during warm-up towards a rate of acceptance.
#[derive(Clone, Copy)]
struct Step(f64);

impl Step {
    fn tune(&mut self, acceptance: f64, target: f64, gain: f64, most: f64) {
        self.0 = (self.0 * libm::exp(gain * (acceptance - target))).clamp(1e-5, most);
    }
}

/// The chance of accepting a proposal; 0 if its density overflowed.
fn acceptance(log_ratio: f64) -> f64 {
    if log_ratio.is_finite() {
        libm::exp(log_ratio.min(0.0))
    } else {
        0.0
    }
}

/// How far into warm-up an iteration is.
#[derive(Clone, Copy)]
struct Tuning {
    /// The gain for step sizes.
    gain: f64,
    /// The weight of this iteration in running averages of curvature; 0 if it is skipped.
    weight: f64,
}

pub(super) struct Chain<'m> {
    model: &'m Model,
    pub state: State,
    stream: Stream,
    respondents: respondents::Move,
    joint: joint::Move,
    stretch: stretch::Move,
}

impl<'m> Chain<'m> {
    /// Starts from a random point, so that chains which agree have forgotten where they began.
    pub fn new(model: &'m Model, mut stream: Stream) -> Self {
        let size = model.size;
        let spread = libm::exp(2.0 * stream.uniform() - 1.3);
        let means = Matrix::from_fn(size, model.predictors, |_, c| {
            if c == 0 {
                4.0 * stream.uniform() - 2.0
            } else {
                0.0
            }
        });
        let mut coefficients = Vec::new();
        for block in 0..model.blocks.len() {
            let present = model.covariates_of(block)[0];
            let mut draw = |row: usize| {
                Lanes::from_fn(|_| (means[(row, 0)] + spread * stream.normal()) as f32)
            };
            coefficients.extend((0..size).map(|row| present * draw(row)));
        }
        let scales = vec![
            if model.prior.spreads.is_empty() {
                1.0
            } else {
                spread
            };
            size
        ];
        let covariance = Matrix::identity(size).scaled(spread * spread);
        Self {
            state: State {
                coefficients,
                means,
                covariance,
                scales,
            },
            respondents: respondents::Move::new(model),
            joint: joint::Move::new(model),
            stretch: stretch::Move::new(model),
            model,
            stream,
        }
    }

    pub fn warm_up(&mut self, iterations: usize) {
        for iteration in 0..iterations {
            // Averages forget their first half, when the chain was still far from the posterior.
            let settled = (iteration as f64 - iterations as f64 / 2.0).max(0.0);
            let measures = iteration < 16 || iteration.is_multiple_of(4);
            let weight = if iteration == 0 {
                1.0
            } else {
                f64::from(measures) / (5.0 + settled / 4.0)
            };
            self.iterate(Some(Tuning {
                gain: 0.6 / (1.0 + settled / 10.0),
                weight,
            }));
        }
    }

    /// Lengthens the joint move, given how many iterations an effective sample has taken so far.
    pub fn lengthen(&mut self, autocorrelation_time: f64) {
        self.joint.lengthen(autocorrelation_time);
    }

    pub fn advance(&mut self) {
        self.iterate(None);
    }

    fn iterate(&mut self, tuning: Option<Tuning>) {
        let Self {
            model,
            state,
            stream,
            respondents,
            joint,
            stretch,
        } = self;
        vectorised(
            #[inline(always)]
            || respondents.run(model, state, stream, tuning),
        );
        vectorised(
            #[inline(always)]
            || conjugate::run(model, state, stream),
        );
        vectorised(
            #[inline(always)]
            || joint.run(model, state, &respondents.total_curvature, stream, tuning),
        );
        vectorised(
            #[inline(always)]
            || stretch.run(model, state, stream, tuning),
        );
    }

    /// Everyone's coefficients, respondent after respondent, each column times its entry in `units`.
    pub fn coefficients(&self, units: &[f64], into: &mut Vec<f64>) {
        into.clear();
        for who in 0..self.model.respondents {
            let own = &self.state.coefficients[who / LANES * self.model.size..];
            into.extend(
                own.iter()
                    .zip(units)
                    .map(|(lanes, unit)| f64::from(lanes.0[who % LANES]) * unit),
            );
        }
    }
}

#[cfg(test)]
mod tests;
