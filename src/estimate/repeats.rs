//! How much evidence a repeated answer adds.
//!
//! A model that is asked the same thing again often gives the same answer, because part of what the
//! logit calls noise is fixed by the prompt. With `ρ` as that part, each of `R` repeats gets the
//! weight `1 / (1 + (R − 1) ρ)`: 1 if they are independent, and `1 / R` if they are copies.

use std::collections::HashSet;

use super::Posterior;
use super::format::summary::RepeatWeight;
use super::predict::{apply_curve, option_probabilities};
use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::support::stats;

/// The expected disagreement is averaged over this many joint draws.
const DRAWS: usize = 50;

/// Keeps each respondent's first answer to each task.
pub(super) fn first_answers(choices: &Choices) -> Choices {
    choices.filtered(|respondent, choice| {
        let mut answers = respondent.choices.iter();
        !answers.any(|other| other.repeat < choice.repeat && other.task == choice.task)
    })
}

/// Estimates `ρ` from how often repeats agree, and a `pilot` fit of the `first_answers` alone.
pub(super) fn fixed_noise(
    agreement: f64,
    pilot: &Posterior,
    first_answers: &Choices,
    coding: &Coding,
) -> f64 {
    let mut disagreements = Vec::new();
    for (index, respondent) in first_answers.respondents.iter().enumerate() {
        for choice in &respondent.choices {
            let mut rows = coding.rows(&choice.task);
            let mut probabilities = vec![0.0; rows.len()];
            let mut agreements = Vec::with_capacity(DRAWS);
            for (draw, coefficients) in pilot.draws_of(index).take(DRAWS).enumerate() {
                apply_curve(pilot.curve(draw), coding, &choice.task, &mut rows);
                option_probabilities(&rows, coefficients, &mut probabilities);
                agreements.push(stats::dot(&probabilities, &probabilities));
            }
            disagreements.push(1.0 - stats::mean(&agreements));
        }
    }

    let expected = stats::mean(&disagreements).max(f64::MIN_POSITIVE);
    (1.0 - (1.0 - agreement) / expected).clamp(0.0, 1.0)
}

/// The weight of each of a respondent's answers in the likelihood.
pub(super) fn weight_of(respondent: &Respondent, fixed_noise: Option<f64>) -> f64 {
    let Some(fixed_noise) = fixed_noise else {
        return 1.0;
    };
    let answers = respondent.choices.iter();
    let tasks: HashSet<&str> = answers.map(|choice| &*choice.task.id).collect();
    let repeats = respondent.choices.len() as f64 / tasks.len() as f64;
    1.0 / (1.0 + (repeats - 1.0) * fixed_noise)
}

impl RepeatWeight {
    /// Describes how the `fitted` choices were weighted, if any task was repeated.
    pub(super) fn of(posterior: &Posterior, fitted: &Choices) -> Option<Self> {
        let fixed_noise = posterior.fixed_noise?;
        let respondents = fitted.respondents.iter();
        let weights = respondents.map(|respondent| weight_of(respondent, Some(fixed_noise)));
        Some(Self {
            fixed_noise,
            weight: stats::average(weights)?,
        })
    }
}
