//! Small numerics: summaries, tests, convergence diagnostics and dense matrices.

mod convergence;
mod matrix;
mod tails;

pub(crate) use convergence::{Convergence, convergence};
pub(crate) use matrix::Matrix;
use serde::{Deserialize, Serialize};
pub(crate) use tails::{binomial_tail, chi_square_tail, permutation_p};

/// Half the width of a normal 90% interval, in standard deviations.
pub(crate) const Z_90: f64 = 1.644_853_626_951_472;

/// A mean with its central 90% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interval {
    /// The mean of the draws.
    pub mean: f64,
    /// Their 5% quantile.
    pub low: f64,
    /// Their 95% quantile.
    pub high: f64,
}

impl Interval {
    pub(crate) fn of(draws: &[f64]) -> Self {
        let ordered = sorted(draws);
        Self {
            mean: mean(draws),
            low: quantile(&ordered, 0.05),
            high: quantile(&ordered, 0.95),
        }
    }

    pub(crate) fn excludes(&self, value: f64) -> bool {
        value < self.low || self.high < value
    }

    /// A normal interval for the mean of independent values.
    pub(crate) fn of_mean(values: &[f64]) -> Self {
        let (mean, margin) = (mean(values), Z_90 * standard_error(values));
        Self {
            mean,
            low: mean - margin,
            high: mean + margin,
        }
    }
}

impl std::fmt::Display for Interval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digits = f.precision().unwrap_or(3);
        let [mean, low, high] = [self.mean, self.low, self.high]
            // A figure that rounds to nothing is not shown as negative.
            .map(|own| {
                if own.abs() < 0.5 / 10f64.powi(digits as i32) {
                    0.0
                } else {
                    own
                }
            })
            .map(|own| {
                if f.sign_plus() {
                    format!("{own:+.digits$}")
                } else {
                    format!("{own:.digits$}")
                }
            });
        write!(f, "{mean} ({low} to {high})")
    }
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean of whatever `values` yields, if it yields anything.
pub(crate) fn average(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values
        .into_iter()
        .fold((0.0, 0u64), |(sum, n), value| (sum + value, n + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The share of `flags` that are set, if there are any.
pub(crate) fn share(flags: impl IntoIterator<Item = bool>) -> Option<f64> {
    average(flags.into_iter().map(f64::from))
}

/// The sample variance; 0 for fewer than two values.
pub(crate) fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    if values.len() < 2 {
        0.0
    } else {
        squares / (values.len() - 1) as f64
    }
}

pub(crate) fn covariance(a: &[f64], b: &[f64]) -> f64 {
    let (centre_a, centre_b) = (mean(a), mean(b));
    a.iter()
        .zip(b)
        .map(|(a, b)| (a - centre_a) * (b - centre_b))
        .sum::<f64>()
        / (a.len() as f64 - 1.0)
}

pub(crate) fn sd(values: &[f64]) -> f64 {
    variance(values).sqrt()
}

pub(crate) fn standard_error(values: &[f64]) -> f64 {
    (variance(values) / values.len() as f64).sqrt()
}

pub(crate) fn sorted(values: &[f64]) -> Vec<f64> {
    let mut ordered = values.to_vec();
    ordered.sort_unstable_by(f64::total_cmp);
    ordered
}

/// The linearly interpolated quantile (R's type 7) of values in rising order.
pub(crate) fn quantile(ordered: &[f64], probability: f64) -> f64 {
    let Some(last) = ordered.len().checked_sub(1) else {
        return f64::NAN;
    };
    let place = probability * last as f64;
    let (below, above) = (
        ordered[place.floor() as usize],
        ordered[place.ceil() as usize],
    );
    if below == above {
        below
    } else {
        below + (above - below) * place.fract()
    }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Turns utilities into logit choice probabilities.
pub(crate) fn softmax(utilities: &mut [f64]) {
    let top = utilities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    utilities
        .iter_mut()
        .for_each(|utility| *utility = libm::exp(*utility - top));
    let total: f64 = utilities.iter().sum();
    utilities.iter_mut().for_each(|weight| *weight /= total);
}

pub(crate) fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

/// The inverse of [`normal_cdf`]: Abramowitz and Stegun's 26.2.23, polished by Halley's method.
pub(crate) fn normal_quantile(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);
    let t = (-2.0 * libm::log(tail)).sqrt();
    let mut z = (2.515517 + t * (0.802853 + t * 0.010328))
        / (1.0 + t * (1.432788 + t * (0.189269 + t * 0.001308)))
        - t;
    let step = (normal_cdf(z) - tail) * std::f64::consts::TAU.sqrt() * libm::exp(z * z / 2.0);
    z -= step / (1.0 + z * step / 2.0);
    if probability > 0.5 { -z } else { z }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_tables() {
        assert!((normal_quantile(0.975) - 1.959_963_985).abs() < 1e-8);
        assert!((normal_quantile(1e-6) + 4.753_424_309).abs() < 1e-8);
        assert_eq!(quantile(&[1.0, 2.0, 4.0], 0.75), 3.0);
        assert_eq!(
            quantile(&[1.0, f64::INFINITY, f64::INFINITY], 0.9),
            f64::INFINITY
        );
    }
}
