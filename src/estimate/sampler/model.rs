//! The choices, the covariates and the prior, laid out in blocks of eight respondents.

use super::lanes::{LANES, Lanes};
use super::likelihood::{RespondentBlock, Rivals};
use super::linalg::SharedMatrix;
use super::{ChainState, CurveDesign, Hyperprior};
use crate::support::stats::Matrix;

/// The data and the prior, which all chains share.
#[derive(Clone)]
pub(crate) struct LogitModel {
    pub(super) blocks: Vec<RespondentBlock>,
    /// `wᵢ` for each block in turn. It is all zero in lanes that hold no one.
    pub(super) covariates: Vec<Lanes>,
    pub(super) prior: Hyperprior,
    /// The number of respondents.
    pub(super) respondents: usize,
    /// The length of `βᵢ`.
    pub(super) size: usize,
    /// The length of `wᵢ`.
    pub(super) predictors: usize,
    /// The column of the none constant, which has a move of its own.
    pub none: Option<usize>,
    /// This is missing if the response to peers is the line.
    pub curve: Option<CurveDesign>,
}

impl LogitModel {
    /// `covariates` has a row for each respondent. Its columns are orthogonal and have a mean
    /// square of 1, and the first is all 1.
    pub fn new(
        mut respondents: impl Iterator<Item = Rivals>,
        rivals_per_task: usize,
        covariates: &Matrix,
        prior: Hyperprior,
    ) -> Self {
        let size = prior.scale.rows;
        let mut blocks = Vec::new();
        let mut covariate_lanes = Vec::new();

        for first in (0..covariates.rows).step_by(LANES) {
            let members: Vec<Rivals> = respondents.by_ref().take(LANES).collect();
            blocks.push(RespondentBlock::new(&members, size, rivals_per_task));
            for predictor in 0..covariates.columns {
                let mut lanes = Lanes::ZERO;
                for lane in 0..members.len() {
                    lanes.0[lane] = covariates[(first + lane, predictor)] as f32;
                }
                covariate_lanes.push(lanes);
            }
        }
        Self {
            blocks,
            covariates: covariate_lanes,
            prior,
            respondents: covariates.rows,
            size,
            predictors: covariates.columns,
            none: None,
            curve: None,
        }
    }

    /// Gives each respondent's answers their weight in the likelihood, which is 1 until then.
    pub fn weigh(&mut self, weights: impl Iterator<Item = f64>) {
        for (respondent, weight) in weights.enumerate() {
            self.blocks[respondent / LANES].weights.0[respondent % LANES] = weight as f32;
        }
    }

    /// The shares at which the response to peers may bend.
    pub fn knots(&self) -> &[f64] {
        match &self.curve {
            Some(design) => &design.knots,
            None => &[],
        }
    }

    /// The number of coefficients that all respondents have together.
    pub fn coefficient_count(&self) -> usize {
        self.respondents * self.size
    }

    /// Makes a buffer that can hold a value for each row of any block.
    pub(super) fn row_buffer(&self) -> Vec<Lanes> {
        let rows = self.blocks.iter().map(RespondentBlock::rows).max();
        vec![Lanes::ZERO; rows.unwrap_or(0)]
    }

    /// The `wᵢ` of one block.
    #[inline]
    pub(super) fn covariates_of(&self, block: usize) -> &[Lanes] {
        &self.covariates[block * self.predictors..][..self.predictors]
    }

    /// This is 1 in each lane of the block that holds a respondent, and 0 in the others.
    #[inline]
    pub(super) fn occupied_lanes(&self, block: usize) -> Lanes {
        self.covariates_of(block)[0]
    }

    /// Finds `βᵢ − M wᵢ` for each block in turn.
    #[inline(always)]
    pub(super) fn deviations(&self, state: &ChainState) -> Vec<Lanes> {
        let means = SharedMatrix::new(&state.means);
        let mut everyone = vec![Lanes::ZERO; state.coefficients.len()];
        for (block, deviations) in everyone.chunks_exact_mut(self.size).enumerate() {
            means.apply(self.covariates_of(block), deviations);
            let coefficients = &state.coefficients[block * self.size..];
            for (deviation, &coefficient) in deviations.iter_mut().zip(coefficients) {
                *deviation = coefficient - *deviation;
            }
        }
        everyone
    }
}
