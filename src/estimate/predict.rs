//! How well a posterior predicts choices.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Posterior;
use crate::choices::{Choice, Choices};
use crate::experiment::Coding;
use crate::stats::{self, softmax};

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
            own.choices.iter().map(move |choice| predict_one(posterior, coding, place, choice))
        })
        .collect()
}

fn predict_one(posterior: &Posterior, coding: &Coding, respondent: usize, choice: &Choice) -> Prediction {
    let (rows, picked) = (coding.rows(&choice.task), usize::from(choice.picked));
    let (mut sums, mut chances) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
    let mut of_picked = Vec::new();
    for draw in posterior.draws_of(respondent) {
        for (chance, row) in chances.iter_mut().zip(&rows) {
            *chance = row.iter().zip(draw).map(|(cell, &coefficient)| cell * f64::from(coefficient)).sum();
        }
        softmax(&mut chances);
        sums.iter_mut().zip(&chances).for_each(|(sum, chance)| *sum += chance);
        of_picked.push(chances[picked].max(1e-100));
    }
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
