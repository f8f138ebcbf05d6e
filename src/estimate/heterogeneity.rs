//! A posterior predictive check on how respondents differ: each one's count of none.
//!
//! The model takes respondents to come from one normal population. Each replication draws new
//! respondents from that population, and has them answer the same tasks. The fitted respondents
//! would not do, since their own coefficients have already followed their answers.

use rayon::prelude::*;

use super::predict::{apply_curve, option_probabilities};
use super::{Covariates, Posterior, repeats};
use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::stats::{self, Interval, Matrix};

const REPLICATIONS: usize = 100;
/// A count misfits when it is this many sds from its replications.
const MISFIT_SDS: f64 = 2.75;
/// It must also be off by this share of the respondents.
const MISFIT_SHARE: f64 = 0.03;
/// This is added to each variance, so that few respondents still give a covariance with a root.
const RIDGE: f64 = 1e-6;

/// The kinds of respondent that are counted, as the end of "respondents chose none …".
const HABITS: [&str; 5] = [
    "in no task",
    "in some tasks, up to a third",
    "in one to two thirds of their tasks",
    "in over two thirds of their tasks but not all",
    "in every task",
];

/// A kind of respondent of which the fit predicts too few or too many.
pub(super) struct Misfit {
    /// How often they chose none, in words.
    pub habit: &'static str,
    pub observed: usize,
    pub predicted: Interval,
    /// The distance between the two, in sds of the prediction.
    sds: f64,
}

/// Finds the kind of respondent that the posterior misses by most, if it misses any.
pub(super) fn worst_misfit(
    posterior: &Posterior,
    coding: &Coding,
    fitted: &Choices,
    covariates: &Covariates,
) -> Option<Misfit> {
    coding.none?;
    posterior.diagnostics.as_ref()?;

    // Repeats may be copies, which independent replications would not be.
    let survey = repeats::first_answers(fitted);
    let respondents = &survey.respondents;
    let predictors = covariates.whitened(respondents.len()).basis;

    let mut observed = [0; HABITS.len()];
    for respondent in respondents {
        let choices = respondent.choices.iter();
        let nones = choices
            .filter(|choice| usize::from(choice.chosen) == coding.profiles(&choice.task).len())
            .count();
        observed[habit(nones, respondent.choices.len())] += 1;
    }

    let replicated = replicate(posterior, coding, respondents, &predictors)?;
    let mut misfits = Vec::new();
    for (index, habit) in HABITS.into_iter().enumerate() {
        let counts: Vec<f64> = replicated.iter().map(|counts| counts[index]).collect();
        let predicted = Interval::of(&counts);
        let distance = (observed[index] as f64 - predicted.mean).abs();
        // A count that is nearly always 0 has a long tail, which its sd understates.
        let sds = distance / stats::sd(&counts).hypot(1.0);
        if sds > MISFIT_SDS && distance > MISFIT_SHARE * respondents.len() as f64 {
            misfits.push(Misfit {
                habit,
                observed: observed[index],
                predicted,
                sds,
            });
        }
    }
    misfits.into_iter().max_by(|a, b| a.sds.total_cmp(&b.sds))
}

/// The index in [`HABITS`] of someone who chose none in this many of their `tasks`.
fn habit(nones: usize, tasks: usize) -> usize {
    if nones == tasks {
        HABITS.len() - 1
    } else {
        (3 * nones).div_ceil(tasks)
    }
}

/// Counts each kind of respondent in every replication.
fn replicate(
    posterior: &Posterior,
    coding: &Coding,
    respondents: &[Respondent],
    predictors: &Matrix,
) -> Option<Vec<[f64; HABITS.len()]>> {
    let draws: Vec<&[f32]> = posterior.joint_draws().take(REPLICATIONS).collect();
    let populations: Option<Vec<NormalPopulation>> = draws
        .par_iter()
        .map(|draw| NormalPopulation::of(draw, predictors))
        .collect();
    let populations = populations?;

    let habits_in_replications = |(index, respondent): (usize, &Respondent)| {
        let mut stream = Seed::new(0).named("replicas").numbered(index).stream();
        let newcomers: Vec<Vec<f32>> = populations
            .iter()
            .map(|population| population.draw(predictors.row(index), &mut stream))
            .collect();

        let mut nones = vec![0; newcomers.len()];
        for choice in &respondent.choices {
            let mut rows = coding.rows(&choice.task);
            let mut probabilities = vec![0.0; rows.len()];
            for (draw, coefficients) in newcomers.iter().enumerate() {
                apply_curve(posterior.curve(draw), coding, &choice.task, &mut rows);
                option_probabilities(&rows, coefficients, &mut probabilities);
                nones[draw] += usize::from(stream.chance(probabilities[rows.len() - 1]));
            }
        }
        let tasks = respondent.choices.len();
        nones.into_iter().map(|nones| habit(nones, tasks)).collect()
    };
    let by_respondent: Vec<Vec<usize>> = respondents
        .par_iter()
        .enumerate()
        .map(habits_in_replications)
        .collect();

    let mut counts = vec![[0.0; HABITS.len()]; populations.len()];
    for habits in by_respondent {
        for (counts, habit) in counts.iter_mut().zip(habits) {
            counts[habit] += 1.0;
        }
    }
    Some(counts)
}

/// The normal population that has the means and the covariance of one joint draw.
struct NormalPopulation {
    /// A row for each coefficient, and a column for each predictor of its mean.
    means: Matrix,
    covariance_root: Matrix,
}

impl NormalPopulation {
    /// The columns of `predictors` are orthogonal, and have a mean square of 1.
    fn of(draw: &[f32], predictors: &Matrix) -> Option<Self> {
        let respondents = predictors.rows;
        let size = draw.len() / respondents;
        let per_respondent = 1.0 / respondents as f64;
        let mut deviations = Matrix::from_fn(size, respondents, |coefficient, respondent| {
            f64::from(draw[respondent * size + coefficient])
        });
        let means = deviations.times(predictors).scaled(per_respondent);
        deviations.add(-1.0, &means.times(&predictors.transposed()));

        let mut covariance = deviations.gram().scaled(per_respondent);
        covariance.add(RIDGE, &Matrix::identity(size));
        Some(Self {
            means,
            covariance_root: covariance.cholesky()?,
        })
    }

    /// Draws the coefficients of a new respondent who has these `predictors`.
    fn draw(&self, predictors: &[f64], stream: &mut Stream) -> Vec<f32> {
        let size = self.means.rows;
        let noise: Vec<f64> = (0..size).map(|_| stream.normal()).collect();
        let mut coefficients = Vec::with_capacity(size);
        for row in 0..size {
            let mean = stats::dot(self.means.row(row), predictors);
            coefficients.push((mean + stats::dot(self.covariance_root.row(row), &noise)) as f32);
        }
        coefficients
    }
}
