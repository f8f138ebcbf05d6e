//! Step sizes, how warm-up adapts them, and the Metropolis rule that they answer to.

use crate::support::seed::{Draw, Stream};

const SMALLEST_STEP: f64 = 1e-5;
/// The gain for step sizes in the first half of warm-up.
const FIRST_GAIN: f64 = 0.6;
/// The curvature is measured in each of this many first iterations.
const EARLY_ITERATIONS: usize = 16;
/// After those, it is measured once in this many.
const CURVATURE_INTERVAL: usize = 4;

/// How strongly one iteration of warm-up adapts the moves.
#[derive(Clone, Copy)]
pub(super) struct Adaptation {
    /// How far a step size follows this iteration's rate of acceptance.
    gain: f64,
    /// This iteration's weight in the running averages of curvature, if it measures that.
    pub curvature_weight: Option<f64>,
}

impl Adaptation {
    /// The adaptation in one `iteration`, counted from 0, of a warm-up that has `length` of them.
    pub fn at(iteration: usize, length: usize) -> Self {
        // The weights fall only in the second half. Averages thus forget the first, when the chain
        // was still far from the posterior.
        let past_half = (iteration as f64 - length as f64 / 2.0).max(0.0);
        let curvature_weight = if iteration == 0 {
            Some(1.0)
        } else if iteration < EARLY_ITERATIONS || iteration.is_multiple_of(CURVATURE_INTERVAL) {
            Some(1.0 / (5.0 + past_half / CURVATURE_INTERVAL as f64))
        } else {
            None
        };
        Self {
            gain: FIRST_GAIN / (1.0 + past_half / 10.0),
            curvature_weight,
        }
    }
}

/// What a move asks of its step size.
pub(super) struct StepTarget {
    /// The rate of acceptance to aim for.
    pub acceptance: f64,
    pub largest_step: f64,
}

/// A step size that is tuned during warm-up.
#[derive(Clone, Copy)]
pub(super) struct StepSize(pub f64);

impl StepSize {
    /// Grows after a proposal that was likelier to be accepted than `target` asks, and otherwise
    /// shrinks.
    #[inline]
    pub fn tune(&mut self, acceptance: f64, target: &StepTarget, adaptation: Adaptation) {
        let factor = libm::exp(adaptation.gain * (acceptance - target.acceptance));
        self.0 = (self.0 * factor).clamp(SMALLEST_STEP, target.largest_step);
    }
}

/// A random factor from 0.7 to 1.2 for a step size, so that paths do not resonate with an orbit.
#[inline]
pub(super) fn step_jitter(stream: &mut Stream) -> f64 {
    0.7 + 0.5 * stream.uniform()
}

/// The number of leapfrog steps that cover a path, rounded at random and kept from 1 to `most`.
#[inline]
pub(super) fn leap_count(path_length: f64, step: f64, most: usize, stream: &mut Stream) -> usize {
    (path_length / step + stream.uniform()).clamp(1.0, most as f64) as usize
}

/// The probability of accepting a proposal. It is 0 if the proposal's density overflowed.
#[inline]
pub(super) fn acceptance_probability(log_ratio: f64) -> f64 {
    if log_ratio.is_finite() {
        libm::exp(log_ratio.min(0.0))
    } else {
        0.0
    }
}
