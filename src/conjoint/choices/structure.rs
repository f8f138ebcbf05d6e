//! What a set of tasks can and cannot identify, judged before anything is paid for or fitted.

use crate::conjoint::experiment::{Coding, Experiment, Task};
use crate::support::stats::Matrix;

/// A column is collinear with others when they explain all but this share of its variation.
const MIN_UNEXPLAINED: f64 = 0.005;

/// Of those others, one is named only if it accounts for more than this share.
const MIN_CONTRIBUTION: f64 = 0.01;

/// A sum of squares below this is rounding error.
const MIN_VARIATION: f64 = 1e-18;

/// More tasks than this add nothing to the verdict.
const MAX_SAMPLED_TASKS: usize = 20_000;

/// Returns the lowest and highest cell shown, for each attribute and then the social signal.
pub(crate) fn value_ranges<'t>(
    experiment: &Experiment,
    tasks: impl Iterator<Item = &'t Task>,
) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); experiment.width()];
    for task in tasks {
        for profile in experiment.profiles(task) {
            for ((low, high), &cell) in ranges.iter_mut().zip(profile) {
                *low = low.min(cell);
                *high = high.max(cell);
            }
        }
    }
    ranges
}

/// Names each level that is never shown, and each set of attributes that move together.
pub(crate) fn design_faults<'t>(
    experiment: &Experiment,
    tasks: impl Iterator<Item = &'t Task>,
) -> Vec<String> {
    let tasks: Vec<&Task> = tasks.collect();
    find_faults(experiment, &tasks)
}

fn find_faults(experiment: &Experiment, tasks: &[&Task]) -> Vec<String> {
    let coding = Coding::new(experiment);
    let mut faults = Vec::new();

    // The none constant goes first, so that it is never the one blamed.
    let mut columns = Vec::new();
    if let Some(none) = coding.none {
        columns.push(none);
    }
    for (index, factor) in coding.factors.iter().enumerate() {
        let mut is_complete = true;
        for (level, name) in factor.levels.iter().enumerate() {
            if !is_ever_shown(experiment, tasks, index, level) {
                faults.push(format!(
                    "the level `{name}` of `{}` is never shown",
                    factor.name
                ));
                is_complete = false;
            }
        }
        // A level that is never shown makes its factor collinear, which need not be said as well.
        if is_complete && coding.none != Some(factor.columns.start) {
            columns.extend(factor.columns.clone());
        }
    }

    let scatter = scatter_within_tasks(&coding, tasks);
    let mut basis = Vec::new();
    for column in columns {
        match collinear_with(&scatter, &basis, column) {
            Some(others) => faults.push(describe_collinearity(&coding, column, &others)),
            None => basis.push(column),
        }
    }
    faults.dedup();
    faults
}

fn is_ever_shown(experiment: &Experiment, tasks: &[&Task], attribute: usize, level: usize) -> bool {
    let mut profiles = tasks.iter().flat_map(|task| experiment.profiles(task));
    profiles.any(|profile| profile[attribute] == level as f64)
}

/// Returns the columns' sums of squares and products about each task's mean, since only the
/// differences within a task inform a logit.
fn scatter_within_tasks(coding: &Coding, tasks: &[&Task]) -> Matrix {
    let mut scatter = Matrix::zeros(coding.size, coding.size);
    let stride = tasks.len().div_ceil(MAX_SAMPLED_TASKS).max(1);
    for task in tasks.iter().step_by(stride) {
        let rows = coding.rows(task);
        let mut centred = Matrix::zeros(coding.size, rows.len());
        for column in 0..coding.size {
            let mean = rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
            for (option, row) in rows.iter().enumerate() {
                centred[(column, option)] = row[column] - mean;
            }
        }
        scatter.add(1.0, &centred.gram());
    }
    scatter
}

/// Regresses `column` on the columns of `basis`. If they all but explain it, returns those that
/// take part, which are none if it does not vary.
fn collinear_with(scatter: &Matrix, basis: &[usize], column: usize) -> Option<Vec<usize>> {
    let variation = scatter[(column, column)];
    if variation < MIN_VARIATION {
        return Some(Vec::new());
    }

    let size = basis.len();
    let gram = Matrix::from_fn(size, size, |a, b| scatter[(basis[a], basis[b])]);
    let products = Matrix::from_fn(size, 1, |row, _| scatter[(basis[row], column)]);
    let slopes = gram.inverted()?.times(&products);

    let unexplained = variation - slopes.inner(&products);
    let is_collinear = unexplained < MIN_UNEXPLAINED * variation;
    if !is_collinear {
        return None;
    }

    let mut others = Vec::new();
    for (&other, slope) in basis.iter().zip(&slopes.cells) {
        if slope * slope * scatter[(other, other)] > MIN_CONTRIBUTION * variation {
            others.push(other);
        }
    }
    Some(others)
}

fn describe_collinearity(coding: &Coding, column: usize, others: &[usize]) -> String {
    let factor = factor_of(coding, column);
    let mut other_names = Vec::new();
    for &other in others {
        let other_factor = factor_of(coding, other);
        if Some(other) != coding.none && other_factor != factor {
            other_names.push(format!("`{}`", coding.factors[other_factor].name));
        }
    }
    other_names.dedup();

    let name = &coding.factors[factor].name;
    if other_names.is_empty() {
        format!("`{name}` hardly varies within a task")
    } else {
        format!(
            "`{name}` always moves together with {}",
            other_names.join(" and ")
        )
    }
}

/// Returns the index of the factor that `column` belongs to.
fn factor_of(coding: &Coding, column: usize) -> usize {
    coding
        .factors
        .partition_point(|factor| factor.columns.end <= column)
}
