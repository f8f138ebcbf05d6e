//! How well a posterior predicts choices.

use std::collections::HashMap;

use rayon::prelude::*;

use super::sampler::lanes::{LANES, Lanes, vectorised};
use super::{Posterior, Score};
use crate::conjoint::choices::{Choice, Choices};
use crate::conjoint::experiment::Coding;
use crate::support::stats;

/// The posterior's view of one choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    /// The respondent's place in the posterior.
    pub respondent: usize,
    pub is_hit: bool,
    pub log_density: f64,
    /// The log density had this task been left out of the fit, with all its repeats.
    pub left_out_log_density: f64,
    pub log_chance: f64,
    pub none_probability: f64,
    pub chose_none: bool,
}

impl Score {
    pub fn of(predictions: &[Prediction]) -> Option<Self> {
        Some(Self {
            hit_rate: stats::share(predictions.iter().map(|own| own.is_hit))?,
            log_density: stats::average(predictions.iter().map(|own| own.log_density))?,
            chance: stats::average(predictions.iter().map(|own| own.log_chance))?,
            tasks: predictions.len(),
        })
    }
}

/// Predicts the choices of each respondent whom the posterior knows.
pub(crate) fn predict(
    posterior: &Posterior,
    coding: &Coding,
    choices: &Choices,
) -> Vec<Prediction> {
    let places: HashMap<&String, usize> = posterior.respondents.iter().zip(0..).collect();
    (choices.respondents.par_iter())
        .filter_map(|own| Some((*places.get(&own.id)?, own)))
        .flat_map_iter(|(place, own)| {
            let draws = in_lanes(posterior, place);
            let (mut predictions, of_picked): (Vec<_>, Vec<_>) = own
                .choices
                .iter()
                .map(|choice| predict_one(posterior, coding, (place, &draws), choice))
                .unzip();
            let mut of_task: HashMap<&str, Vec<f64>> = HashMap::new();
            for (choice, chances) in own.choices.iter().zip(&of_picked) {
                let sums = of_task
                    .entry(&choice.task.id)
                    .or_insert_with(|| vec![0.0; chances.len()]);
                sums.iter_mut()
                    .zip(chances)
                    .for_each(|(sum, chance)| *sum += libm::log(chance.max(1e-300)));
            }
            for ((prediction, choice), chances) in
                predictions.iter_mut().zip(&own.choices).zip(&of_picked)
            {
                prediction.left_out_log_density = left_out(chances, &of_task[&*choice.task.id]);
            }
            predictions
        })
        .collect()
}

/// The log of the mean of `chances` without the answers that have these log likelihoods, draw by draw.
///
/// Leaving answers out reweights each draw by the inverse of their likelihood; truncating the
/// weights keeps their variance finite (Ionides 2008).
fn left_out(chances: &[f64], log_likelihoods: &[f64]) -> f64 {
    let mut weights: Vec<f64> = log_likelihoods.iter().map(|own| -own).collect();
    stats::softmax(&mut weights);
    let cap = (weights.len() as f64).sqrt().recip();
    weights
        .iter_mut()
        .for_each(|weight| *weight = weight.min(cap));
    libm::log(stats::dot(&weights, chances) / weights.iter().sum::<f64>())
}

/// A respondent's coefficients in eight draws at a time. Spare lanes repeat the last draw.
fn in_lanes(posterior: &Posterior, respondent: usize) -> Vec<Lanes> {
    let draws: Vec<&[f32]> = posterior.draws_of(respondent).collect();
    let column =
        |own: &[&[f32]], column: usize| Lanes::from_fn(|lane| own[lane.min(own.len() - 1)][column]);
    draws
        .chunks(LANES)
        .flat_map(|own| (0..posterior.size).map(move |place| column(own, place)))
        .collect()
}

/// Each option's chance, for one group of draws after another.
#[inline(always)]
fn chances(rows: &[Vec<f64>], draws: &[Lanes]) -> Vec<Lanes> {
    let groups = draws.chunks_exact(rows[0].len());
    let mut chances = vec![Lanes::ZERO; groups.len() * rows.len()];
    for (coefficients, own) in groups.zip(chances.chunks_exact_mut(rows.len())) {
        let (mut top, mut total) = (Lanes::splat(f32::MIN), Lanes::ZERO);
        for (utility, row) in own.iter_mut().zip(rows) {
            for (&cell, &coefficient) in row.iter().zip(coefficients) {
                *utility = utility.plus(Lanes::splat(cell as f32), coefficient);
            }
            top = top.max(*utility);
        }
        for weight in &mut *own {
            *weight = (*weight - top).exp();
            total += *weight;
        }
        for weight in own {
            *weight = *weight / total;
        }
    }
    chances
}

/// A prediction that leaves nothing out yet, and each draw's chance of the option that was picked.
fn predict_one(
    posterior: &Posterior,
    coding: &Coding,
    (respondent, draws): (usize, &[Lanes]),
    choice: &Choice,
) -> (Prediction, Vec<f64>) {
    let (rows, picked) = (coding.rows(&choice.task), usize::from(choice.picked));
    let chances = vectorised(
        #[inline(always)]
        || chances(&rows, draws),
    );
    let of_option = |option: usize| {
        let own = chances[option..]
            .iter()
            .step_by(rows.len())
            .flat_map(|lanes| lanes.0);
        own.take(posterior.joint_draws().len()).map(f64::from)
    };
    let sums: Vec<f64> = (0..rows.len())
        .map(|option| of_option(option).sum())
        .collect();
    let of_picked: Vec<f64> = of_option(picked).collect();
    let draws = of_picked.len() as f64;
    let prediction = Prediction {
        respondent,
        is_hit: sums
            .iter()
            .enumerate()
            .all(|(option, &sum)| option == picked || sum < sums[picked]),
        log_density: libm::log(stats::mean(&of_picked)),
        left_out_log_density: f64::NAN,
        log_chance: -libm::log(rows.len() as f64),
        none_probability: coding.none.map_or(0.0, |_| sums[rows.len() - 1] / draws),
        chose_none: coding.none.is_some() && picked == rows.len() - 1,
    };
    (prediction, of_picked)
}
