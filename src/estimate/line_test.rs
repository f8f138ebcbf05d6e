//! How the response to peers is shaped: read from a monotone fit, or from a test of a linear one.
//!
//! The test needs no second fit. It frees the curve's value at each knot, and finds the values that
//! the linear fit's draws make likeliest.

use super::Posterior;
use super::curve::{from_zero_to_one, knots_of};
use super::curve_likelihood::CurveLikelihood;
use super::format::summary::CurveEstimate;
use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::Coding;
use crate::support::stats::{self, Interval, Matrix, Z_90};

const MAX_STEPS: usize = 4;
/// The steps end when no value moves by this much.
const SETTLED: f64 = 0.03;
/// This is added to each value's information. Without a none option, nothing else fixes their
/// common level.
const RIDGE: f64 = 1.0;
/// The curve is scaled by its rise, so that rise must be this many standard errors above 0.
const CLEAR_RISE: f64 = 4.0;

impl CurveEstimate {
    /// Estimates the curve, unless the `fitted` choices cannot show its shape.
    pub(super) fn of(posterior: &Posterior, coding: &Coding, fitted: &Choices) -> Option<Self> {
        if !posterior.curves.is_empty() {
            return Some(Self::from_draws(posterior));
        }
        // Part-worths from elsewhere have no draws to average over.
        posterior.diagnostics.as_ref()?;
        // Any two points lie on a line.
        let knots = knots_of(fitted, coding).filter(|knots| knots.len() > 2)?;
        let likelihood = CurveLikelihood::new(posterior, coding, fitted, &knots)?;
        Self::by_newton_steps(knots, &likelihood)
    }

    /// The straight line at each of the shares, on the scale of the response.
    pub(crate) fn line(&self) -> Vec<f64> {
        from_zero_to_one(&self.shares)
    }

    fn from_draws(posterior: &Posterior) -> Self {
        let shares = posterior.curves[0].knots.clone();
        let mut by_knot = vec![Vec::new(); shares.len()];
        for curve in &posterior.curves {
            for (draws, value) in by_knot.iter_mut().zip(from_zero_to_one(&curve.values)) {
                draws.push(value);
            }
        }
        Self {
            shares,
            response: by_knot.iter().map(|draws| Interval::of(draws)).collect(),
            is_fitted: true,
        }
    }

    /// Climbs from the line to the likeliest curve, and takes its band from the curvature there.
    fn by_newton_steps(knots: Vec<f64>, likelihood: &CurveLikelihood) -> Option<Self> {
        let count = knots.len();
        let mut values = knots.clone();
        let mut covariance = Matrix::identity(count);
        for _ in 0..MAX_STEPS {
            let slopes = likelihood.slopes_at(&values);
            let mut precision = Matrix::identity(count).scaled(RIDGE);
            precision.add(1.0, &slopes.information);
            covariance = precision.cholesky()?.inverted()?.transposed().gram();

            let mut largest_change = 0.0_f64;
            for (knot, value) in values.iter_mut().enumerate() {
                let change = stats::dot(covariance.row(knot), &slopes.score);
                *value += change;
                largest_change = largest_change.max(change.abs());
            }
            if largest_change < SETTLED {
                break;
            }
        }
        Self::from_values(knots, &values, &covariance)
    }

    fn from_values(knots: Vec<f64>, values: &[f64], covariance: &Matrix) -> Option<Self> {
        let count = knots.len();
        let last = count - 1;
        let sd_along = |direction: &[f64]| {
            let rows = (0..count).map(|row| stats::dot(covariance.row(row), direction));
            stats::dot(&rows.collect::<Vec<f64>>(), direction).sqrt()
        };

        let rise = values[last] - values[0];
        let mut ends = vec![0.0; count];
        ends[0] = -1.0;
        ends[last] = 1.0;
        if !rise.is_finite() || rise < CLEAR_RISE * sd_along(&ends) {
            return None;
        }

        let mut response = Vec::new();
        for (knot, mean) in from_zero_to_one(values).into_iter().enumerate() {
            // This is the gradient of the scaled value, for the delta method.
            let mut gradient = vec![0.0; count];
            gradient[knot] += 1.0 / rise;
            gradient[0] -= (1.0 - mean) / rise;
            gradient[last] -= mean / rise;
            let margin = Z_90 * sd_along(&gradient);
            response.push(Interval {
                mean,
                low: mean - margin,
                high: mean + margin,
            });
        }
        Some(Self {
            shares: knots,
            response,
            is_fitted: false,
        })
    }
}
