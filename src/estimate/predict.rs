//! How well a posterior predicts choices.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Posterior;
use super::sampler::lanes::{LANES, Lanes, vectorised};
use crate::choices::{Choice, Choices};
use crate::experiment::Coding;
use crate::stats;

/// The posterior's view of one choice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prediction {
    /// The respondent's place in the posterior.
    pub respondent: usize,
    pub is_hit: bool,
    pub log_density: f64,
    /// The log density had this task been left out of the fit.
    pub left_out_log_density: f64,
    pub log_chance: f64,
    pub none_probability: f64,
    pub chose_none: bool,
}

/// The share of choices predicted, and their mean log probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub hit_rate: f64,
    pub log_density: f64,
    /// The log density of guessing.
    pub chance: f64,
    pub tasks: usize,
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
pub(crate) fn predict(posterior: &Posterior, coding: &Coding, choices: &Choices) -> Vec<Prediction> {
    let places: std::collections::HashMap<&String, usize> = posterior.respondents.iter().zip(0..).collect();
    (choices.respondents.par_iter())
        .filter_map(|own| Some((*places.get(&own.id)?, own)))
        .flat_map_iter(|(place, own)| {
            let draws = in_lanes(posterior, place);
            own.choices.iter().map(move |choice| predict_one(posterior, coding, (place, &draws), choice))
        })
        .collect()
}

/// A respondent's coefficients in eight draws at a time. Spare lanes repeat the last draw.
fn in_lanes(posterior: &Posterior, respondent: usize) -> Vec<Lanes> {
    let draws: Vec<&[f32]> = posterior.draws_of(respondent).collect();
    let column = |own: &[&[f32]], column: usize| Lanes::from_fn(|lane| own[lane.min(own.len() - 1)][column]);
    draws.chunks(LANES).flat_map(|own| (0..posterior.size).map(move |place| column(own, place))).collect()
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

fn predict_one(
    posterior: &Posterior,
    coding: &Coding,
    (respondent, draws): (usize, &[Lanes]),
    choice: &Choice,
) -> Prediction {
    let (rows, picked) = (coding.rows(&choice.task), usize::from(choice.picked));
    let chances = vectorised(
        #[inline(always)]
        || chances(&rows, draws),
    );
    let of_option = |option: usize| {
        let own = chances[option..].iter().step_by(rows.len()).flat_map(|lanes| lanes.0);
        own.take(posterior.joint_draws().len()).map(f64::from)
    };
    let sums: Vec<f64> = (0..rows.len()).map(|option| of_option(option).sum()).collect();
    let of_picked: Vec<f64> = of_option(picked).collect();
    let draws = of_picked.len() as f64;
    // Leaving a task out reweights each draw by the inverse of its likelihood; truncating the
    // weights keeps their variance finite (Ionides 2008).
    let cap = of_picked.iter().map(|chance| chance.recip()).sum::<f64>() / draws.sqrt();
    let weights: Vec<f64> = of_picked.iter().map(|chance| chance.recip().min(cap)).collect();
    Prediction {
        respondent,
        is_hit: sums.iter().enumerate().all(|(option, &sum)| option == picked || sum < sums[picked]),
        log_density: libm::log(stats::mean(&of_picked)),
        left_out_log_density: libm::log(stats::dot(&weights, &of_picked) / weights.iter().sum::<f64>()),
        log_chance: -libm::log(rows.len() as f64),
        none_probability: coding.none.map_or(0.0, |_| sums[rows.len() - 1] / draws),
        chose_none: coding.none.is_some() && picked == rows.len() - 1,
    }
}
