//! A blocked sampler for the hierarchical logit.
//!
//! Respondent `i` has coefficients `βᵢ = M wᵢ + L zᵢ`, with covariates `wᵢ` (a 1 comes first),
//! standard normal `zᵢ`, and `Σ = L Lᵀ`. An iteration interweaves four moves, each of which mixes
//! well where another is slow (after Yu and Meng 2011, "To center or not to center"):
//!
//! 1. [`respondents`]: each `βᵢ`, by Hamiltonian Monte Carlo under its own curvature.
//! 2. [`conjugate`]: `M` and `Σ` given the `βᵢ`, exactly. It is fast when answers say much about
//!    each person.
//! 3. [`joint`]: `M` and `L` given the `zᵢ`, carrying everyone along. It is fast when they say
//!    little.
//! 4. [`stretch`]: the overall scale, which near-deterministic answers leave almost free; the
//!    none constant, which is as free if few choose none; and the spread of each attribute, which
//!    can be almost zero.
//!
//! Under a monotone response to peers, a fifth move, [`curve`], changes that response.
//!
//! A move gives up, and returns `None`, if a matrix is too ill-conditioned to factor. The state is
//! still valid, and the chain goes on to the next move.
//!
//! Each move is compiled for the processor's instruction set by [`vectorised`]. That reaches only
//! what is inlined, so whatever does arithmetic on [`Lanes`] must be `#[inline(always)]`, or call
//! [`vectorised`] itself.

mod conjugate;
mod curve;
mod factor_prior;
mod joint;
pub(super) mod lanes;
mod likelihood;
mod linalg;
mod model;
mod prior;
mod respondents;
mod stretch;
mod tuning;

use std::borrow::Cow;

pub(super) use curve::CurveDesign;
use curve::CurveMove;
use joint::JointMove;
use lanes::{LANES, Lanes, vectorised};
pub(super) use likelihood::Rivals;
pub(super) use model::LogitModel;
pub(super) use prior::Hyperprior;
use respondents::RespondentMove;
use stretch::StretchMove;
use tuning::Adaptation;

use crate::support::seed::{Draw, Stream};
use crate::support::stats::Matrix;

/// One point in the posterior.
pub(super) struct ChainState {
    /// `βᵢ` for each block in turn. It is zero in lanes that hold no one.
    coefficients: Vec<Lanes>,
    /// `M`, whose first column is the population mean.
    pub means: Matrix,
    /// `Σ`, the covariance between respondents.
    pub covariance: Matrix,
    /// Each column's half-t scale under the default prior, and 1 under the others.
    scales: Vec<f64>,
    /// The value of the response to peers at each of its knots. It is empty for the line.
    pub curve: Vec<f64>,
}

impl ChainState {
    /// Draws a dispersed starting point, so that chains which agree have forgotten where they
    /// began. The means lie between −2 and 2, and the spread between about ¼ and 2.
    fn random(model: &LogitModel, stream: &mut Stream) -> Self {
        let size = model.size;
        let spread = libm::exp(2.0 * stream.uniform() - 1.3);
        let mut means = Matrix::zeros(size, model.predictors);
        for row in 0..size {
            means[(row, 0)] = 4.0 * stream.uniform() - 2.0;
        }

        let mut coefficients = Vec::with_capacity(model.blocks.len() * size);
        for block in 0..model.blocks.len() {
            for row in 0..size {
                let draws = Lanes::from_fn(|_| (means[(row, 0)] + spread * stream.normal()) as f32);
                coefficients.push(model.occupied_lanes(block) * draws);
            }
        }

        let scale = if model.prior.has_fixed_scale() {
            1.0
        } else {
            spread
        };
        Self {
            coefficients,
            means,
            covariance: Matrix::identity(size).scaled(spread * spread),
            scales: vec![scale; size],
            curve: model.knots().to_vec(),
        }
    }
}

/// One Markov chain.
pub(super) struct Chain<'a> {
    /// A chain that moves the curve needs its own copy, since the rows follow from the curve.
    model: Cow<'a, LogitModel>,
    /// Where the chain is.
    pub state: ChainState,
    stream: Stream,
    respondents: RespondentMove,
    joint: JointMove,
    stretch: StretchMove,
    curve: Option<CurveMove<'a>>,
}

impl<'a> Chain<'a> {
    /// Starts a chain at a random point. All its draws come from `stream`.
    pub fn new(model: &'a LogitModel, mut stream: Stream) -> Self {
        Self {
            model: Cow::Borrowed(model),
            state: ChainState::random(model, &mut stream),
            stream,
            respondents: RespondentMove::new(model),
            joint: JointMove::new(model),
            stretch: StretchMove::new(model),
            curve: model
                .curve
                .as_ref()
                .map(|design| CurveMove::new(model, design)),
        }
    }

    /// Runs one `iteration`, counted from 0, of a warm-up that has `length` of them.
    pub fn warm_up(&mut self, iteration: usize, length: usize) {
        self.iterate(Some(Adaptation::at(iteration, length)));
    }

    /// Runs one iteration after warm-up.
    pub fn advance(&mut self) {
        self.iterate(None);
    }

    /// Lengthens the joint move, given how many iterations an effective sample has taken so far.
    pub fn lengthen_paths(&mut self, autocorrelation_time: f64) {
        self.joint.lengthen_path(autocorrelation_time);
    }

    /// Finds everyone's coefficients, respondent after respondent, with each column multiplied by
    /// its entry in `units`.
    pub fn copy_coefficients(&self, units: &[f64], everyone: &mut [f64]) {
        let size = self.model.size;
        for (respondent, coefficients) in everyone.chunks_exact_mut(size).enumerate() {
            let block = &self.state.coefficients[respondent / LANES * size..];
            let lane = respondent % LANES;
            for ((coefficient, lanes), unit) in coefficients.iter_mut().zip(block).zip(units) {
                *coefficient = f64::from(lanes.0[lane]) * unit;
            }
        }
    }

    fn iterate(&mut self, adaptation: Option<Adaptation>) {
        let Self {
            model,
            state,
            stream,
            respondents,
            joint,
            stretch,
            curve,
        } = self;

        vectorised(
            #[inline(always)]
            || respondents.run(model, state, stream, adaptation),
        );
        vectorised(
            #[inline(always)]
            || conjugate::run(model, state, stream),
        );
        let curvature = &respondents.total_curvature;
        vectorised(
            #[inline(always)]
            || joint.run(model, state, curvature, stream, adaptation),
        );
        let none_pivot = respondents.none_pivot(model);
        vectorised(
            #[inline(always)]
            || stretch.run(model, state, none_pivot, stream, adaptation),
        );
        if let Some(curve) = curve {
            vectorised(
                #[inline(always)]
                || curve.run(model.to_mut(), state, stream, adaptation),
            );
        }
    }
}

#[cfg(test)]
mod tests;
