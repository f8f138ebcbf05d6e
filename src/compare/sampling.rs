//! Differences in mean threshold that allow for who was sampled.
//!
//! A replicate takes one posterior draw of each side, and weights its respondents by a Bayesian
//! bootstrap. A persona that answered on both sides has the same weight on both, so what the two
//! sides have in common cancels.

use super::respondents::{SideMembers, personas_among};
use crate::estimate::SamplingWeights;
use crate::fitted::Fitted;
use crate::support::seed::{Draw, Seed};
use crate::support::stats;

const REPLICATES: usize = 2_000;

/// The thresholds of both sides, ready to be weighted.
pub(super) struct SampledSides<'a> {
    pub sides: [SampledSide<'a>; 2],
}

/// One side's respondents and their thresholds.
pub(super) struct SampledSide<'a> {
    fitted: &'a Fitted,
    /// Each respondent's mean threshold, averaged over the draws.
    pub means: Vec<f64>,
    /// Each respondent's mean threshold in every joint draw. The draws are in a random order.
    draws: Vec<Vec<f64>>,
    weight_seed: Seed,
}

/// The mean threshold of one group on each side, and the uncertainty of their difference.
pub(super) struct SampledDifference {
    pub first: f64,
    pub second: f64,
    /// The number of different personas on each side.
    pub personas: [usize; 2],
    /// The first less the second in each replicate. All groups share their replicates.
    pub replicates: Vec<f64>,
}

impl<'a> SampledSides<'a> {
    /// Works out the thresholds of two fits that have some. With `different_respondents`, a shared
    /// id does not mean a shared person.
    pub fn new(fits: [&'a Fitted; 2], seeds: [Seed; 2], different_respondents: bool) -> Self {
        let weight_seeds = if different_respondents {
            seeds
        } else {
            [Seed::new(0); 2]
        };
        Self {
            sides: [0, 1].map(|side| SampledSide::new(fits[side], seeds[side], weight_seeds[side])),
        }
    }

    /// Replicates the difference between the sides in each of `groups`.
    pub fn differences(&self, groups: &[&SideMembers]) -> Vec<SampledDifference> {
        let [first, second] = &self.sides;
        let mut differences = Vec::new();
        for [first_members, second_members] in groups {
            differences.push(SampledDifference {
                first: first.mean_among(first_members),
                second: second.mean_among(second_members),
                personas: [
                    personas_among(first.fitted, first_members),
                    personas_among(second.fitted, second_members),
                ],
                replicates: Vec::with_capacity(REPLICATES),
            });
        }

        let mut first_sampling = first.weights();
        let mut second_sampling = second.weights();
        for replicate in 0..REPLICATES {
            let first_weights = first_sampling.next_draw();
            let second_weights = second_sampling.next_draw();
            for (members, difference) in groups.iter().zip(&mut differences) {
                let first_mean = first.weighted_mean(replicate, &first_weights, &members[0]);
                let second_mean = second.weighted_mean(replicate, &second_weights, &members[1]);
                difference.replicates.push(first_mean - second_mean);
            }
        }
        differences
    }
}

impl<'a> SampledSide<'a> {
    fn new(fitted: &'a Fitted, order_seed: Seed, weight_seed: Seed) -> Self {
        let measures = fitted.measures();
        let mut draws = Vec::new();
        for (coefficients, curve) in fitted.posterior.curved_draws() {
            draws.push(measures.respondent_thresholds(coefficients, curve));
        }
        order_seed.stream().shuffle(&mut draws);

        let mut means = vec![0.0; fitted.posterior.respondents.len()];
        for draw in &draws {
            for (mean, threshold) in means.iter_mut().zip(draw) {
                *mean += threshold / draws.len() as f64;
            }
        }
        Self {
            fitted,
            means,
            draws,
            weight_seed,
        }
    }

    fn weights(&self) -> SamplingWeights {
        SamplingWeights::new(&self.fitted.posterior.respondents, self.weight_seed)
    }

    fn mean_among(&self, members: &[usize]) -> f64 {
        let means: Vec<f64> = members.iter().map(|&member| self.means[member]).collect();
        stats::mean(&means)
    }

    /// Averages the thresholds of `members` in one replicate. The draws are reused in turn.
    fn weighted_mean(&self, replicate: usize, weights: &[f64], members: &[usize]) -> f64 {
        let thresholds = &self.draws[replicate % self.draws.len()];
        let mut sum = 0.0;
        let mut total_weight = 0.0;
        for &member in members {
            sum += weights[member] * thresholds[member];
            total_weight += weights[member];
        }
        sum / total_weight
    }
}

impl SampledDifference {
    /// The first less the second.
    pub fn mean(&self) -> f64 {
        self.first - self.second
    }
}
