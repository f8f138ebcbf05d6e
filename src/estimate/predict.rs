//! How well a posterior predicts choices.

use std::collections::HashMap;

use rayon::prelude::*;

use super::sampler::lanes::{LANES, Lanes, vectorised};
use super::{Posterior, Score, SocialCurve, repeats};
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::conjoint::experiment::Task;
use crate::support::stats;

/// The floor on a probability whose logarithm is taken, which keeps that logarithm finite.
const SMALLEST_PROBABILITY: f64 = 1e-300;

/// The posterior's view of one choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    /// The respondent's index in the posterior.
    pub respondent: usize,
    /// Whether the chosen option was likelier than every other.
    pub is_hit: bool,
    /// The log of the chosen option's probability.
    pub log_density: f64,
    /// The log density had this task been left out of the fit, with all its repeats.
    pub left_out_log_density: f64,
    /// The number of options in the task, none included.
    pub options: usize,
    /// The probability of the none option, or 0 if there is no such option.
    pub none_probability: f64,
    pub chose_none: bool,
}

impl Prediction {
    /// The log density of guessing evenly among the options.
    fn log_chance(&self) -> f64 {
        -libm::log(self.options as f64)
    }

    /// The log density of guessing none with the chance `none_share`, if there is such an option,
    /// and evenly among the others.
    pub fn log_density_of_guess(&self, none_share: Option<f64>) -> f64 {
        match none_share {
            Some(share) if self.chose_none => libm::log(share),
            Some(share) => libm::log((1.0 - share) / (self.options - 1) as f64),
            None => self.log_chance(),
        }
    }
}

impl Score {
    /// Averages the predictions, if there are any.
    pub fn of(predictions: &[Prediction]) -> Option<Self> {
        Some(Self {
            hit_rate: stats::share(predictions.iter().map(|task| task.is_hit))?,
            log_density: stats::average(predictions.iter().map(|task| task.log_density))?,
            chance: stats::average(predictions.iter().map(Prediction::log_chance))?,
            tasks: predictions.len(),
        })
    }
}

/// Predicts the choices of each respondent whom the posterior knows, in their order in `choices`.
pub(crate) fn predict(
    posterior: &Posterior,
    coding: &Coding,
    choices: &Choices,
) -> Vec<Prediction> {
    let mut indices = HashMap::new();
    for (index, id) in posterior.respondents.iter().enumerate() {
        indices.insert(id.as_str(), index);
    }

    let by_respondent: Vec<Vec<Prediction>> = choices
        .respondents
        .par_iter()
        .map(|respondent| match indices.get(respondent.id.as_str()) {
            Some(&index) => predict_respondent(posterior, coding, index, respondent),
            None => Vec::new(),
        })
        .collect();
    by_respondent.concat()
}

fn predict_respondent(
    posterior: &Posterior,
    coding: &Coding,
    index: usize,
    respondent: &Respondent,
) -> Vec<Prediction> {
    let choices = &respondent.choices;
    let weight = repeats::weight_of(respondent, posterior.fixed_noise);
    let draws = RespondentDraws::new(posterior, index);
    let probabilities: Vec<OptionProbabilities> = choices
        .iter()
        .map(|choice| draws.probabilities(coding, choice))
        .collect();

    // A task is left out with all its repeats, so their log likelihoods are summed in each draw.
    let mut log_likelihoods: HashMap<&str, Vec<f64>> = HashMap::new();
    for (choice, options) in choices.iter().zip(&probabilities) {
        let sums = log_likelihoods.entry(&choice.task.id).or_default();
        sums.resize(draws.count, 0.0);
        for (sum, probability) in sums.iter_mut().zip(&options.chosen_by_draw) {
            *sum += weight * libm::log(probability.max(SMALLEST_PROBABILITY));
        }
    }

    let mut predictions = Vec::with_capacity(choices.len());
    for (choice, options) in choices.iter().zip(&probabilities) {
        let chosen = usize::from(choice.chosen);
        let option_count = options.totals.len();
        let mut prediction = Prediction {
            respondent: index,
            is_hit: options.is_likeliest(chosen),
            log_density: libm::log(stats::mean(&options.chosen_by_draw)),
            left_out_log_density: left_out_log_density(
                &options.chosen_by_draw,
                &log_likelihoods[&*choice.task.id],
            ),
            options: option_count,
            none_probability: 0.0,
            chose_none: false,
        };
        if coding.none.is_some() {
            let none = option_count - 1;
            prediction.none_probability = options.totals[none] / draws.count as f64;
            prediction.chose_none = chosen == none;
        }
        predictions.push(prediction);
    }
    predictions
}

/// The log of the mean of `probabilities`, had some answers been left out of the fit. Both they
/// and those answers' `log_likelihoods` are given draw by draw.
///
/// Leaving answers out reweights each draw by the inverse of their likelihood. Truncating the
/// weights keeps their variance finite (Ionides 2008).
fn left_out_log_density(probabilities: &[f64], log_likelihoods: &[f64]) -> f64 {
    let mut weights: Vec<f64> = log_likelihoods.iter().map(|value| -value).collect();
    stats::softmax(&mut weights);

    let cap = (weights.len() as f64).sqrt().recip();
    for weight in &mut weights {
        *weight = weight.min(cap);
    }
    let total_weight: f64 = weights.iter().sum();
    libm::log(stats::dot(&weights, probabilities) / total_weight)
}

/// The probabilities of one task's options.
struct OptionProbabilities {
    /// Each option's probability, summed over the draws.
    totals: Vec<f64>,
    /// The chosen option's probability in each draw.
    chosen_by_draw: Vec<f64>,
}

impl OptionProbabilities {
    /// Whether this option is strictly likelier than every other.
    fn is_likeliest(&self, option: usize) -> bool {
        let mut totals = self.totals.iter().enumerate();
        totals.all(|(other, &total)| other == option || total < self.totals[option])
    }
}

/// One respondent's coefficients in all the joint draws.
struct RespondentDraws<'a> {
    posterior: &'a Posterior,
    /// The coefficients of eight draws at a time. Spare lanes repeat the last draw.
    groups: Vec<Lanes>,
    /// The number of draws.
    count: usize,
}

impl<'a> RespondentDraws<'a> {
    fn new(posterior: &'a Posterior, respondent: usize) -> Self {
        let draws: Vec<&[f32]> = posterior.draws_of(respondent).collect();
        let mut groups = Vec::new();
        for group in draws.chunks(LANES) {
            let last = group.len() - 1;
            let columns = (0..posterior.size)
                .map(|column| Lanes::from_fn(|lane| group[lane.min(last)][column]));
            groups.extend(columns);
        }
        Self {
            posterior,
            groups,
            count: draws.len(),
        }
    }

    /// What the curve adds to the straight line's utility of each of a task's `options`, for one
    /// group of draws after another.
    fn bends(&self, coding: &Coding, task: &Task, options: usize) -> Vec<Lanes> {
        let groups = self.groups.chunks_exact(coding.size);
        let mut bends = vec![Lanes::ZERO; groups.len() * options];
        if let Some(social) = coding.social
            && !self.posterior.curves.is_empty()
        {
            for (group, coefficients) in groups.enumerate() {
                for (option, share) in coding.shares(task).enumerate() {
                    let above_line = Lanes::from_fn(|lane| {
                        let curve = self.posterior.curve(group * LANES + lane);
                        (curve.value_at(share) - share) as f32
                    });
                    bends[group * options + option] = coefficients[social] * above_line;
                }
            }
        }
        bends
    }

    fn probabilities(&self, coding: &Coding, choice: &Choice) -> OptionProbabilities {
        let rows = coding.rows(&choice.task);
        let bends = self.bends(coding, &choice.task, rows.len());
        let by_group = vectorised(
            #[inline(always)]
            || logit_probabilities(&rows, &self.groups, bends),
        );

        let mut probabilities = OptionProbabilities {
            totals: Vec::with_capacity(rows.len()),
            chosen_by_draw: Vec::new(),
        };
        for option in 0..rows.len() {
            let mut by_draw = Vec::with_capacity(self.count.next_multiple_of(LANES));
            for group in by_group.chunks_exact(rows.len()) {
                by_draw.extend_from_slice(&group[option].0.map(f64::from));
            }
            by_draw.truncate(self.count);

            probabilities.totals.push(by_draw.iter().sum());
            if option == usize::from(choice.chosen) {
                probabilities.chosen_by_draw = by_draw;
            }
        }
        probabilities
    }
}

/// The probability of the option in each of `rows`, for one group of draws after another. The
/// utilities start from `bends`.
#[inline(always)]
fn logit_probabilities(rows: &[Vec<f64>], groups: &[Lanes], bends: Vec<Lanes>) -> Vec<Lanes> {
    let groups = groups.chunks_exact(rows[0].len());
    let mut probabilities = bends;
    for (coefficients, options) in groups.zip(probabilities.chunks_exact_mut(rows.len())) {
        let mut highest = Lanes::splat(f32::MIN);
        for (utility, row) in options.iter_mut().zip(rows) {
            for (&cell, &coefficient) in row.iter().zip(coefficients) {
                *utility = utility.add_product(Lanes::splat(cell as f32), coefficient);
            }
            highest = highest.max(*utility);
        }

        let mut total = Lanes::ZERO;
        for weight in &mut *options {
            *weight = (*weight - highest).exp();
            total += *weight;
        }
        for weight in options {
            *weight = *weight / total;
        }
    }
    probabilities
}

/// Finds the probability of the option in each of `rows`, for one respondent in one draw.
pub(super) fn option_probabilities(
    rows: &[Vec<f64>],
    coefficients: &[f32],
    probabilities: &mut [f64],
) {
    for (utility, row) in probabilities.iter_mut().zip(rows) {
        let terms = row.iter().zip(coefficients);
        *utility = terms.map(|(cell, &value)| cell * f64::from(value)).sum();
    }
    stats::softmax(probabilities);
}

/// Sets the social column in the `rows` of `task` to what `curve` makes of each share.
pub(super) fn apply_curve(
    curve: &SocialCurve,
    coding: &Coding,
    task: &Task,
    rows: &mut [Vec<f64>],
) {
    if let Some(social) = coding.social
        && !curve.is_line()
    {
        for (row, share) in rows.iter_mut().zip(coding.shares(task)) {
            row[social] = curve.value_at(share);
        }
    }
}
