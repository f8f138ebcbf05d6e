//! The report's sections, each a list of blocks. One with nothing to show is left out.

pub(super) mod audit;
pub(super) mod cascade;
pub(super) mod comparisons;
pub(super) mod finding;
pub(super) mod methods;
pub(super) mod society;
pub(super) mod spread;
pub(super) mod thresholds;

use crate::support::stats::Interval;

/// A scatter shows at most this many evenly spaced dots. Its CSV file has them all.
const MAX_DOTS: usize = 500;

fn ends(own: Interval) -> [f64; 3] {
    [own.mean, own.low, own.high]
}

fn two_places(value: f64) -> String {
    format!("{value:.2}")
}

fn some_of<T>(dots: &[T]) -> impl Iterator<Item = &T> {
    dots.iter().step_by(dots.len().div_ceil(MAX_DOTS).max(1))
}
