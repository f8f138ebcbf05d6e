//! How the response to peers is shaped: read from a monotone fit, or from a test of a linear one.
//!
//! The test needs no second fit. It frees the curve's value at each knot, and takes one Newton step
//! from the line, on the likelihood with each respondent's coefficients averaged out. The draws
//! give that likelihood's slope and curvature (Louis 1982).

use rayon::prelude::*;

use super::curve::{from_zero_to_one, knot_weights, knots_of};
use super::format::summary::CurveEstimate;
use super::predict::option_probabilities;
use super::{Posterior, repeats};
use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::support::stats::{self, Interval, Matrix, Z_90};

/// The test looks at this many joint draws.
const DRAWS: usize = 100;
/// The precision of a weak prior on each value. Without a none option, nothing else fixes their
/// common level.
const PRIOR_PRECISION: f64 = 1.0;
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
        let knots = knots_of(fitted, coding)?;
        let evidence = LineEvidence::of_everyone(posterior, coding, fitted, &knots)?;
        Self::by_newton_step(knots, &evidence)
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

    fn by_newton_step(knots: Vec<f64>, evidence: &LineEvidence) -> Option<Self> {
        let count = knots.len();
        let last = count - 1;
        let mut precision = Matrix::identity(count).scaled(PRIOR_PRECISION);
        precision.add(1.0, &evidence.information);
        let covariance = precision.cholesky()?.inverted()?.transposed().gram();
        let sd_along = |direction: &[f64]| {
            let rows = (0..count).map(|row| stats::dot(covariance.row(row), direction));
            stats::dot(&rows.collect::<Vec<f64>>(), direction).sqrt()
        };

        let mut values = knots.clone();
        for (knot, value) in values.iter_mut().enumerate() {
            *value += stats::dot(covariance.row(knot), &evidence.score);
        }

        let rise = values[last] - values[0];
        let mut ends = vec![0.0; count];
        ends[0] = -1.0;
        ends[last] = 1.0;
        if rise < CLEAR_RISE * sd_along(&ends) {
            return None;
        }

        let mut response = Vec::new();
        for (knot, mean) in from_zero_to_one(&values).into_iter().enumerate() {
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

/// The slope and the negative curvature of the log likelihood in the curve's values, at the line.
struct LineEvidence {
    score: Vec<f64>,
    information: Matrix,
}

impl LineEvidence {
    fn of_everyone(
        posterior: &Posterior,
        coding: &Coding,
        fitted: &Choices,
        knots: &[f64],
    ) -> Option<Self> {
        let by_respondent: Option<Vec<Self>> = fitted
            .respondents
            .par_iter()
            .enumerate()
            .map(|(index, respondent)| Self::of_one(posterior, coding, index, respondent, knots))
            .collect();

        let mut total = Self {
            score: vec![0.0; knots.len()],
            information: Matrix::zeros(knots.len(), knots.len()),
        };
        for evidence in by_respondent? {
            for (sum, score) in total.score.iter_mut().zip(evidence.score) {
                *sum += score;
            }
            total.information.add(1.0, &evidence.information);
        }
        Some(total)
    }

    fn of_one(
        posterior: &Posterior,
        coding: &Coding,
        index: usize,
        respondent: &Respondent,
        knots: &[f64],
    ) -> Option<Self> {
        let social = coding.social?;
        let count = knots.len();
        let weight = repeats::weight_of(respondent, posterior.fixed_noise);
        let draws: Vec<&[f32]> = posterior.draws_of(index).take(DRAWS).collect();

        // The score of each knot in each draw, and the information were the coefficients known.
        let mut scores = vec![vec![0.0; draws.len()]; count];
        let mut information = Matrix::zeros(count, count);
        for choice in &respondent.choices {
            let rows = coding.rows(&choice.task);
            let options = rows.len();
            let shares: Vec<f64> = coding.shares(&choice.task).collect();
            let weights = knot_weights(knots, &shares, options);
            let design = Matrix::from_fn(options, count, |option, knot| weights[option][knot]);

            let mut probabilities = vec![0.0; options];
            let mut between_options = Matrix::zeros(options, options);
            for (draw, coefficients) in draws.iter().enumerate() {
                option_probabilities(&rows, coefficients, &mut probabilities);
                let slope = f64::from(coefficients[social]);
                for (option, &probability) in probabilities.iter().enumerate() {
                    let chosen = f64::from(option == usize::from(choice.chosen));
                    for (scores, share) in scores.iter_mut().zip(&weights[option]) {
                        scores[draw] += weight * slope * (chosen - probability) * share;
                    }

                    between_options[(option, option)] += slope * slope * probability;
                    for (other, rival) in probabilities.iter().enumerate() {
                        between_options[(option, other)] -= slope * slope * probability * rival;
                    }
                }
            }
            let of_task = design.transposed().times(&between_options).times(&design);
            information.add(weight / draws.len() as f64, &of_task);
        }

        // Not knowing the coefficients takes the variance of the score from the information.
        let lost = Matrix::from_fn(count, count, |row, column| {
            stats::covariance(&scores[row], &scores[column])
        });
        information.add(-1.0, &lost);
        Some(Self {
            score: scores.iter().map(|draws| stats::mean(draws)).collect(),
            information,
        })
    }
}
