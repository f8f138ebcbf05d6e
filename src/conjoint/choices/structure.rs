//! What a set of tasks can and cannot identify, judged before anything is paid for or fitted.

use crate::conjoint::experiment::{Coding, Experiment, Task};
use crate::support::stats::Matrix;

/// A column is tied to the others when they explain all but this share of its variation.
const UNEXPLAINED: f64 = 0.005;
/// More tasks than this add nothing to the verdict.
const SAMPLE: usize = 20_000;

/// The lowest and highest cell shown for each attribute and for the social signal.
pub(crate) fn value_ranges<'t>(
    experiment: &Experiment,
    tasks: impl Iterator<Item = &'t Task>,
) -> Vec<(f64, f64)> {
    let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); experiment.width()];
    for profile in tasks.flat_map(|task| experiment.profiles(task)) {
        for ((low, high), &cell) in ranges.iter_mut().zip(profile) {
            (*low, *high) = (low.min(cell), high.max(cell));
        }
    }
    ranges
}

/// Names each level that is never shown, and each set of attributes that move together.
pub(crate) fn design_faults<'t>(
    experiment: &Experiment,
    tasks: impl Iterator<Item = &'t Task> + Clone,
) -> Vec<String> {
    let coding = Coding::new(experiment);
    let mut faults = Vec::new();
    let mut incomplete = Vec::new();
    for (place, factor) in coding.factors.iter().enumerate() {
        for (level, name) in factor.levels.iter().enumerate() {
            if !tasks
                .clone()
                .flat_map(|task| experiment.profiles(task))
                .any(|profile| profile[place] == level as f64)
            {
                faults.push(format!(
                    "the level `{name}` of `{}` is never shown",
                    factor.name
                ));
                incomplete.push(place);
            }
        }
    }
    let mut spread = Matrix::zeros(coding.size, coding.size);
    let stride = tasks.clone().count().div_ceil(SAMPLE).max(1);
    for rows in tasks.step_by(stride).map(|task| coding.rows(task)) {
        // Only differences within a task inform a logit.
        let centre: Vec<f64> = (0..coding.size)
            .map(|c| rows.iter().map(|row| row[c]).sum::<f64>() / rows.len() as f64)
            .collect();
        let centred = Matrix::from_fn(coding.size, rows.len(), |column, row| {
            rows[row][column] - centre[column]
        });
        spread.add(1.0, &centred.gram());
    }
    let owner = |column: usize| {
        coding
            .factors
            .iter()
            .position(|factor| factor.columns.contains(&column))
            .unwrap_or(0)
    };
    // The none constant goes first, so that it is never the one blamed.
    let order = coding
        .none
        .into_iter()
        .chain((0..coding.size).filter(|&column| Some(column) != coding.none));
    let mut basis: Vec<usize> = Vec::new();
    for column in order.filter(|&column| !incomplete.contains(&owner(column))) {
        let Some(partners) = explained_by(&spread, &basis, column) else {
            basis.push(column);
            continue;
        };
        let mut names: Vec<String> = (partners.into_iter())
            .filter(|&other| Some(other) != coding.none && owner(other) != owner(column))
            .map(|other| format!("`{}`", coding.factors[owner(other)].name))
            .collect();
        names.dedup();
        let name = &coding.factors[owner(column)].name;
        faults.push(match names[..] {
            [] => format!("`{name}` hardly varies within a task"),
            _ => format!(
                "`{name}` always moves together with {}",
                names.join(" and ")
            ),
        });
    }
    faults.dedup();
    faults
}

/// The columns of `basis` that explain `column`, if they all but do.
fn explained_by(spread: &Matrix, basis: &[usize], column: usize) -> Option<Vec<usize>> {
    let own = spread[(column, column)];
    if own < 1e-18 {
        return Some(Vec::new());
    }
    let cross = Matrix::from_fn(basis.len(), 1, |row, _| spread[(basis[row], column)]);
    let slopes = Matrix::from_fn(basis.len(), basis.len(), |a, b| {
        spread[(basis[a], basis[b])]
    })
    .inverse()?
    .0
    .times(&cross);
    let matters =
        |&(&other, slope): &(&usize, &f64)| slope * slope * spread[(other, other)] > 0.01 * own;
    (own - slopes.inner(&cross) < UNEXPLAINED * own).then(|| {
        basis
            .iter()
            .zip(&slopes.cells)
            .filter(matters)
            .map(|(&other, _)| other)
            .collect()
    })
}
