//! Intervals from the samples of a scenario, of which there is one for each network and replicate.
//!
//! A resample takes *one* replicate, which is one posterior draw, and resamples the networks. It
//! does not average over replicates, so more of them sharpen an interval's ends but never narrow
//! it.
//!
//! On large networks the resamples bunch at the replicates' own values, and the middle 90% of 20
//! values hold a further one only eight times in ten. So an interval is at least as wide as the
//! range that would hold a further replicate nine times in ten.

use super::Sweep;
use crate::support::seed::Draw;
use crate::support::stats::{self, Interval};

const RESAMPLES: usize = 1_000;

/// Which samples enter an estimate, and which enter each of its resamples.
///
/// A sample's index is `network * replicates + replicate`.
pub(super) struct NetworkBootstrap {
    indices: Vec<usize>,
    resamples: Vec<Vec<usize>>,
    /// Each replicate's samples, on all the networks.
    replicates: Vec<Vec<usize>>,
}

impl NetworkBootstrap {
    /// Resamples all the networks of a sweep.
    pub fn of_all_networks(sweep: &Sweep) -> Self {
        let networks = sweep.networks.len();
        let replicates = sweep.settings.replicates;
        let mut stream = sweep.seed.named("resamples").stream();

        let mut resamples = Vec::with_capacity(RESAMPLES);
        for number in 0..RESAMPLES {
            let replicate = number % replicates;
            let mut resample = Vec::with_capacity(networks);
            for _ in 0..networks {
                resample.push(stream.below(networks) * replicates + replicate);
            }
            resamples.push(resample);
        }

        let indices = 0..networks * replicates;
        let on_all_networks = |replicate| (replicate..indices.end).step_by(replicates).collect();
        Self {
            replicates: (0..replicates).map(on_all_networks).collect(),
            indices: indices.collect(),
            resamples,
        }
    }

    /// Looks at one network alone, so that each replicate is a resample by itself.
    pub fn of_one_network(sweep: &Sweep, network: usize) -> Self {
        let replicates = sweep.settings.replicates;
        let indices = network * replicates..(network + 1) * replicates;
        let alone: Vec<Vec<usize>> = indices.clone().map(|index| vec![index]).collect();
        Self {
            resamples: alone.clone(),
            replicates: alone,
            indices: indices.collect(),
        }
    }

    /// Keeps only the first `count` resamples, for intervals that are quicker and rougher.
    pub fn truncate(&mut self, count: usize) {
        self.resamples.truncate(count);
    }

    /// Estimates the mean of `samples`, unless it is undefined.
    pub fn mean(&self, samples: &[f32]) -> Option<Interval> {
        self.interval(&|indices| mean_at(samples, indices))
    }

    /// Estimates the ratio of two means, unless it is undefined.
    pub fn ratio(&self, numerators: &[f32], denominators: &[f32]) -> Option<Interval> {
        self.interval(&|indices| {
            Some(mean_at(numerators, indices)? / mean_at(denominators, indices)?)
        })
    }

    /// Gives a statistic of all the samples, with the interval of the resamples that define it.
    fn interval(&self, statistic: &dyn Fn(&[usize]) -> Option<f64>) -> Option<Interval> {
        let estimate = statistic(&self.indices)?;
        let draws = finite_values(statistic, &self.resamples);
        if !estimate.is_finite() || draws.is_empty() {
            return None;
        }

        let mut interval = Interval {
            mean: estimate,
            ..Interval::of(&draws)
        };
        let by_replicate = stats::sorted(&finite_values(statistic, &self.replicates));
        if by_replicate.len() > 1 {
            interval.low = interval.low.min(predictive_quantile(&by_replicate, 0.05));
            interval.high = interval.high.max(predictive_quantile(&by_replicate, 0.95));
        }
        Some(interval)
    }
}

/// Computes a statistic of each set of samples, where it is defined.
fn finite_values(statistic: &dyn Fn(&[usize]) -> Option<f64>, sets: &[Vec<usize>]) -> Vec<f64> {
    let values = sets.iter().filter_map(|indices| statistic(indices));
    values.filter(|value| value.is_finite()).collect()
}

/// Returns the point below which a further value falls with this `probability` (R's type 6), as far
/// as two or more `ordered` values reach.
fn predictive_quantile(ordered: &[f64], probability: f64) -> f64 {
    let count = ordered.len() as f64;
    let rank = (probability * (count + 1.0)).clamp(1.0, count);
    stats::quantile(ordered, (rank - 1.0) / (count - 1.0))
}

/// Averages the samples at these indices. One that is NaN is a share of nobody, and is left out.
fn mean_at(samples: &[f32], indices: &[usize]) -> Option<f64> {
    let values = indices.iter().map(|&index| f64::from(samples[index]));
    stats::average(values.filter(|value| !value.is_nan()))
}
