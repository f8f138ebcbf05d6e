//! The difference between two quantities, from independent draws of each.

use crate::fitted::Fitted;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval, Z_90};

/// One quantity in both populations, and the first less the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Paired {
    pub first: f64,
    pub second: f64,
    pub difference: Interval,
}

/// Gives each side a seed for the order in which its draws are paired off with the other's.
///
/// Two fits' draws are independent, so the orders differ even when a fit is compared with itself.
pub(super) fn pairing_seeds(fits: [&Fitted; 2]) -> [Seed; 2] {
    let [first_stamp, second_stamp] = fits.map(|fitted| &fitted.record.stamp);
    let pairing = Seed::new(0).named("pairing");
    let first = pairing.named(first_stamp);
    if first_stamp == second_stamp {
        [first, first.named("again")]
    } else {
        [first, pairing.named(second_stamp)]
    }
}

impl Paired {
    /// Pairs off the draws of each side at random. The side with fewer draws reuses them.
    pub(super) fn of(first_draws: &[f64], second_draws: &[f64], seeds: [Seed; 2]) -> Self {
        let first_order = seeds[0].stream().permutation(first_draws.len());
        let second_order = seeds[1].stream().permutation(second_draws.len());
        let mut differences = Vec::new();
        for index in 0..first_order.len().max(second_order.len()) {
            let first = first_draws[first_order[index % first_order.len()]];
            let second = second_draws[second_order[index % second_order.len()]];
            differences.push(first - second);
        }

        let first = stats::mean(first_draws);
        let second = stats::mean(second_draws);
        Self {
            first,
            second,
            difference: Interval {
                mean: first - second,
                ..Interval::of(&differences)
            },
        }
    }

    /// Widens the interval by a further, independent error that has this standard deviation.
    pub(super) fn widened(mut self, sd: f64) -> Self {
        let Interval { mean, low, high } = self.difference;
        let margin = Z_90 * sd;
        self.difference.low = mean - (mean - low).hypot(margin);
        self.difference.high = mean + (high - mean).hypot(margin);
        self
    }
}
