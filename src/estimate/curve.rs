//! The response to peers as a monotone curve `g`, so that their utility is `γ · g(share)`.

use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::Coding;
use crate::support::stats;

/// If more shares than this were shown, the curve bends only at this many of them.
const MAX_KNOTS: usize = 12;
/// A curve needs its two ends.
const MIN_KNOTS: usize = 2;

/// A rising curve that is straight between its knots.
///
/// It meets the line `g(share) = share` at the first and the last knot, and follows that line
/// beyond them. So `γ` has the same meaning under a curve as under the line.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SocialCurve {
    /// The shares at which the curve bends, in rising order. The line has none.
    pub knots: Vec<f64>,
    /// The curve's value at each knot.
    pub values: Vec<f64>,
}

/// The straight line.
pub(crate) static LINE: SocialCurve = SocialCurve {
    knots: Vec::new(),
    values: Vec::new(),
};

impl SocialCurve {
    /// Averages curves that have the same knots. The mean of none is the line.
    pub fn mean_of(curves: &[Self]) -> Self {
        let Some(first) = curves.first() else {
            return Self::default();
        };
        let mut values = vec![0.0; first.knots.len()];
        for curve in curves {
            for (mean, value) in values.iter_mut().zip(&curve.values) {
                *mean += value / curves.len() as f64;
            }
        }
        Self {
            knots: first.knots.clone(),
            values,
        }
    }

    /// Tells whether this is the straight line.
    #[inline]
    pub fn is_line(&self) -> bool {
        self.knots.is_empty()
    }

    /// Tells whether every share that was shown is sure to be a knot.
    pub fn has_every_share(&self) -> bool {
        self.knots.len() < MAX_KNOTS
    }

    /// Returns `g(share)`.
    #[inline]
    pub fn value_at(&self, share: f64) -> f64 {
        interpolate(&self.knots, &self.values, share)
    }

    /// Returns the share at which the curve reaches `value`.
    #[inline]
    pub fn share_at(&self, value: f64) -> f64 {
        interpolate(&self.values, &self.knots, value)
    }
}

/// Follows the straight pieces between the points (`from`, `to`), and returns `x` outside them.
#[inline]
fn interpolate(from: &[f64], to: &[f64], x: f64) -> f64 {
    let upper = from.partition_point(|&point| point < x);
    if upper == 0 || upper == from.len() {
        return x;
    }
    let lower = upper - 1;
    let part = (x - from[lower]) / (from[upper] - from[lower]);
    to[lower] + part * (to[upper] - to[lower])
}

/// The shares at which a curve through these choices may bend, unless too few were shown.
pub(super) fn knots_of(choices: &Choices, coding: &Coding) -> Option<Vec<f64>> {
    let mut shown = Vec::new();
    for choice in choices.all() {
        shown.extend(coding.shares(&choice.task));
    }

    let mut knots = stats::sorted(&shown);
    knots.dedup();
    if knots.len() > MAX_KNOTS {
        let last = knots.len() - 1;
        knots = (0..MAX_KNOTS)
            .map(|knot| knots[knot * last / (MAX_KNOTS - 1)])
            .collect();
    }
    (knots.len() >= MIN_KNOTS).then_some(knots)
}

/// For each option of a task, how much of each knot's value goes into its `g(share)`. The `shares`
/// are those of the alternatives, and any further option has no peers.
pub(super) fn knot_weights(knots: &[f64], shares: &[f64], options: usize) -> Vec<Vec<f64>> {
    let mut rows = vec![vec![0.0; knots.len()]; options];
    for (weights, &share) in rows.iter_mut().zip(shares) {
        let upper = knots.partition_point(|&knot| knot < share);
        let upper = upper.clamp(1, knots.len() - 1);
        let part = (share - knots[upper - 1]) / (knots[upper] - knots[upper - 1]);
        weights[upper - 1] = 1.0 - part;
        weights[upper] = part;
    }
    rows
}

/// Rescales `values` to run from 0 at the first to 1 at the last.
pub(super) fn from_zero_to_one(values: &[f64]) -> Vec<f64> {
    let lowest = values[0];
    let range = values[values.len() - 1] - lowest;
    let scaled = values.iter().map(|value| (value - lowest) / range);
    scaled.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_is_straight_between_its_knots_and_the_line_beyond_them() {
        let curve = SocialCurve {
            knots: vec![0.25, 0.5, 1.0],
            values: vec![0.25, 0.75, 1.0],
        };
        for (share, value) in [
            (-1.0, -1.0),
            (0.125, 0.125),
            (0.375, 0.5),
            (0.5, 0.75),
            (0.75, 0.875),
            (2.0, 2.0),
            (f64::INFINITY, f64::INFINITY),
        ] {
            assert_eq!(curve.value_at(share), value);
            assert_eq!(curve.share_at(value), share);
            assert_eq!(LINE.share_at(value), value);
        }
    }

    #[test]
    fn a_share_is_made_of_the_knots_around_it_and_none_has_no_peers() {
        assert_eq!(
            knot_weights(&[0.0, 0.5, 1.0], &[0.0, 0.625], 3),
            [[1.0, 0.0, 0.0], [0.0, 0.75, 0.25], [0.0, 0.0, 0.0]]
        );
    }
}
