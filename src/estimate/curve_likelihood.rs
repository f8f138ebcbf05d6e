//! The likelihood of a curve, with each respondent's coefficients averaged out.
//!
//! A linear fit's draws serve for curves near the line, once each respondent's are weighted by how
//! much likelier the curve makes their answers. The same draws give the curvature (Louis 1982).

use rayon::prelude::*;

use super::curve::knot_weights;
use super::predict::option_probabilities;
use super::{Posterior, repeats};
use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::support::stats::{self, Matrix};

/// Each respondent's coefficients are averaged over this many draws.
const DRAWS: usize = 100;

/// The likelihood as a function of the curve's value at each knot.
pub(super) struct CurveLikelihood<'a> {
    posterior: &'a Posterior,
    coding: &'a Coding,
    respondents: &'a [Respondent],
    knots: Vec<f64>,
    /// The index of the social coefficient.
    social: usize,
    /// Each respondent's log likelihood under the line, draw by draw.
    on_line: Vec<Vec<f64>>,
}

/// The gradient of a log likelihood, and its negative Hessian.
pub(super) struct LikelihoodSlopes {
    pub score: Vec<f64>,
    pub information: Matrix,
}

/// What a curve makes of one respondent's answers, draw by draw.
struct CurvedAnswers {
    log_likelihoods: Vec<f64>,
    tasks: Vec<CurvedTask>,
}

struct CurvedTask {
    chosen: usize,
    /// A row for each option, with each knot's weight in its share.
    design: Matrix,
    /// The options' probabilities, draw after draw.
    probabilities: Vec<f64>,
}

impl<'a> CurveLikelihood<'a> {
    /// The `posterior` must be a linear fit of the `fitted` choices. It needs a social signal.
    pub fn new(
        posterior: &'a Posterior,
        coding: &'a Coding,
        fitted: &'a Choices,
        knots: &[f64],
    ) -> Option<Self> {
        let mut likelihood = Self {
            posterior,
            coding,
            respondents: &fitted.respondents,
            knots: knots.to_vec(),
            social: coding.social?,
            on_line: Vec::new(),
        };
        likelihood.on_line = (0..fitted.respondents.len())
            .into_par_iter()
            .map(|index| likelihood.answers_of(index, knots).log_likelihoods)
            .collect();
        Some(likelihood)
    }

    /// The slopes where the curve has these `values`.
    pub fn slopes_at(&self, values: &[f64]) -> LikelihoodSlopes {
        let by_respondent: Vec<LikelihoodSlopes> = (0..self.respondents.len())
            .into_par_iter()
            .map(|index| self.slopes_of(index, values))
            .collect();

        let mut total = LikelihoodSlopes {
            score: vec![0.0; values.len()],
            information: Matrix::zeros(values.len(), values.len()),
        };
        for slopes in by_respondent {
            for (sum, score) in total.score.iter_mut().zip(slopes.score) {
                *sum += score;
            }
            total.information.add(1.0, &slopes.information);
        }
        total
    }

    fn answer_weight(&self, index: usize) -> f64 {
        repeats::weight_of(&self.respondents[index], self.posterior.fixed_noise)
    }

    fn answers_of(&self, index: usize, values: &[f64]) -> CurvedAnswers {
        let draws: Vec<&[f32]> = self.posterior.draws_of(index).take(DRAWS).collect();
        let answer_weight = self.answer_weight(index);
        let mut answers = CurvedAnswers {
            log_likelihoods: vec![0.0; draws.len()],
            tasks: Vec::new(),
        };

        for choice in &self.respondents[index].choices {
            let mut rows = self.coding.rows(&choice.task);
            let options = rows.len();
            let shares: Vec<f64> = self.coding.shares(&choice.task).collect();
            let weights = knot_weights(&self.knots, &shares, options);
            for (row, weights) in rows.iter_mut().zip(&weights) {
                row[self.social] = stats::dot(weights, values);
            }

            let chosen = usize::from(choice.chosen);
            let mut probabilities = vec![0.0; draws.len() * options];
            for (draw, of_draw) in probabilities.chunks_exact_mut(options).enumerate() {
                option_probabilities(&rows, draws[draw], of_draw);
                let log_probability = libm::log(of_draw[chosen].max(f64::MIN_POSITIVE));
                answers.log_likelihoods[draw] += answer_weight * log_probability;
            }
            answers.tasks.push(CurvedTask {
                chosen,
                design: Matrix::from_fn(options, values.len(), |row, knot| weights[row][knot]),
                probabilities,
            });
        }
        answers
    }

    fn slopes_of(&self, index: usize, values: &[f64]) -> LikelihoodSlopes {
        let knots = values.len();
        let answers = self.answers_of(index, values);
        let answer_weight = self.answer_weight(index);
        let draws = self.posterior.draws_of(index);
        let social_weights: Vec<f64> = draws
            .take(DRAWS)
            .map(|draw| f64::from(draw[self.social]))
            .collect();

        let mut draw_weights = answers.log_likelihoods;
        for (weight, on_line) in draw_weights.iter_mut().zip(&self.on_line[index]) {
            *weight -= on_line;
        }
        stats::softmax(&mut draw_weights);

        // These are the score in each draw, and the information if the coefficients were known.
        let mut scores = Matrix::zeros(knots, draw_weights.len());
        let mut information = Matrix::zeros(knots, knots);
        for task in &answers.tasks {
            let by_option = task.design.transposed();
            scores.add(
                answer_weight,
                &by_option.times(&task.residuals(&social_weights)),
            );
            let curvature = task.curvature(&social_weights, &draw_weights);
            information.add(
                answer_weight,
                &by_option.times(&curvature).times(&task.design),
            );
        }

        // Not knowing them takes the variance of the score from the information.
        let score: Vec<f64> = (0..knots)
            .map(|knot| stats::dot(scores.row(knot), &draw_weights))
            .collect();
        let deviations = Matrix::from_fn(knots, draw_weights.len(), |knot, draw| {
            draw_weights[draw].sqrt() * (scores[(knot, draw)] - score[knot])
        });
        information.add(-1.0, &deviations.gram());
        LikelihoodSlopes { score, information }
    }
}

impl CurvedTask {
    /// The gradient of the task's log likelihood in each option's `g(share)`, with a column a draw.
    fn residuals(&self, social_weights: &[f64]) -> Matrix {
        let options = self.design.rows;
        Matrix::from_fn(options, social_weights.len(), |option, draw| {
            let probability = self.probabilities[draw * options + option];
            social_weights[draw] * (f64::from(option == self.chosen) - probability)
        })
    }

    /// The negative Hessian in the same values, averaged over the draws.
    fn curvature(&self, social_weights: &[f64], draw_weights: &[f64]) -> Matrix {
        let options = self.design.rows;
        let mut curvature = Matrix::zeros(options, options);
        for (draw, probabilities) in self.probabilities.chunks_exact(options).enumerate() {
            let weight = draw_weights[draw] * social_weights[draw].powi(2);
            for (option, probability) in probabilities.iter().enumerate() {
                curvature[(option, option)] += weight * probability;
                for (other, rival) in probabilities.iter().enumerate() {
                    curvature[(option, other)] -= weight * probability * rival;
                }
            }
        }
        curvature
    }
}
