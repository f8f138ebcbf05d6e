//! Choices as the sampler takes them.

use super::FitInputs;
use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::Coding;
use crate::conjoint::experiment::Task;
use crate::estimate::curve::{knot_weights, knots_of};
use crate::estimate::sampler::{CurveDesign, Hyperprior, LogitModel, Rivals};
use crate::estimate::settings::SocialResponse;
use crate::estimate::{Measures, repeats};
use crate::support::stats::Matrix;

/// The factor for each column that gives a linear one a range of 1. Effects codes stay as they are.
pub(super) fn column_units(measures: &Measures) -> Vec<f64> {
    let mut units = vec![1.0; measures.coding.size];
    for (factor, range) in measures.coding.factors.iter().zip(&measures.ranges) {
        if factor.levels.is_empty() {
            units[factor.columns.clone()].fill(range.recip());
        }
    }
    units
}

/// Lays out the choices, with each column in its `units` and repeats weighted by `fixed_noise`.
pub(super) fn logit_model(
    inputs: &FitInputs,
    units: &[f64],
    predictors: &Matrix,
    fixed_noise: Option<f64>,
) -> LogitModel {
    let coding = &inputs.measures.coding;
    let respondents = inputs.choices.respondents.iter();
    let rows_of = |task: &Task| coding.rows(task);

    let mut model = LogitModel::new(
        respondents.clone().map(|one| rivals(one, &rows_of, units)),
        rivals_per_task(inputs.choices, coding),
        predictors,
        Hyperprior::new(inputs.settings.prior, coding, units),
    );
    model.none = coding.none;
    model.weigh(respondents.map(|one| repeats::weight_of(one, fixed_noise)));
    if inputs.settings.social_response == SocialResponse::Monotone {
        model.curve = curve_design(inputs.choices, coding, units);
    }
    model
}

/// There is no curve to fit if only one share was shown.
fn curve_design(choices: &Choices, coding: &Coding, units: &[f64]) -> Option<CurveDesign> {
    let column = coding.social?;
    let knots = knots_of(choices, coding)?;
    let rivals_per_task = rivals_per_task(choices, coding);

    let knot_units = vec![units[column]; knots.len()];
    let rows_of = |task: &Task| {
        let shares: Vec<f64> = coding.shares(task).collect();
        knot_weights(&knots, &shares, rivals_per_task + 1)
    };
    let mut everyone = Vec::new();
    for respondent in &choices.respondents {
        everyone.push(rivals(respondent, &rows_of, &knot_units));
    }
    Some(CurveDesign::new(knots, column, &everyone, rivals_per_task))
}

/// The number of options that are passed over, which is the same in every task.
fn rivals_per_task(choices: &Choices, coding: &Coding) -> usize {
    match choices.all().next() {
        Some(choice) => coding.rows(&choice.task).len() - 1,
        None => 1,
    }
}

/// In each of a respondent's tasks, the row of each option that was passed over less the row of the
/// chosen one.
fn rivals(
    respondent: &Respondent,
    rows_of: &dyn Fn(&Task) -> Vec<Vec<f64>>,
    units: &[f64],
) -> Rivals {
    let mut rivals = Rivals::new();
    for choice in &respondent.choices {
        let mut rows = rows_of(&choice.task);
        let chosen = rows.remove(usize::from(choice.chosen));

        let mut differences = Vec::with_capacity(rows.len() * units.len());
        for row in &rows {
            for (column, unit) in units.iter().enumerate() {
                differences.push((row[column] - chosen[column]) * unit);
            }
        }
        rivals.push(differences);
    }
    rivals
}
