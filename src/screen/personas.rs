//! Whether it matters who is asked.
//!
//! Take away what the attributes explain, and what is left of one respondent's choices should lean
//! the same way from task to task. If personas make no difference, it does not.

use super::pooled::add_square;
use super::{ERROR_RATE, Pooled, Sheets, Status, Verdict};
use crate::stats::{self, Matrix, dot};

const FEWEST_RESPONDENTS: usize = 20;
/// Personas are flagged if they surely account for less than this share of what is left.
const NEGLIGIBLE: f64 = 0.025;

pub(super) fn matter(sheets: &Sheets, pooled: &Pooled) -> Verdict {
    let score =
        |(task, pick): &(&_, crate::elicit::Pick)| pooled.surprises(task).1.swap_remove(pick.option.into());
    let everyone: Vec<Vec<Vec<f64>>> = sheets
        .sheets
        .iter()
        .filter(|own| own.picks.len() > 1)
        .map(|own| own.picks.iter().map(score).collect())
        .collect();
    if everyone.len() < FEWEST_RESPONDENTS {
        return Status::NotTested.because(format!(
            "It needs {FEWEST_RESPONDENTS} respondents with two choices or more, and there are {}.",
            everyone.len()
        ));
    }
    let (size, choices) = (pooled.size(), everyone.iter().map(Vec::len).sum::<usize>());
    let mut covariance = Matrix::identity(size).scaled(1e-9);
    everyone.iter().flatten().for_each(|own| add_square(&mut covariance, 1.0 / choices as f64, own));
    let Some((precision, _)) = covariance.inverse() else {
        return Status::NotTested.because("The tasks cannot tell the attributes apart.");
    };
    let length =
        |vector: &[f64]| (0..size).map(|row| vector[row] * dot(precision.row(row), vector)).sum::<f64>();
    let correlation = |scores: &Vec<Vec<f64>>| {
        let total: Vec<f64> = (0..size).map(|column| scores.iter().map(|own| own[column]).sum()).collect();
        let pairs = (scores.len() * (scores.len() - 1) * size) as f64;
        (length(&total) - scores.iter().map(|own| length(own)).sum::<f64>()) / pairs
    };
    let correlations: Vec<f64> = everyone.iter().map(correlation).collect();
    let margin = stats::normal_quantile(1.0 - ERROR_RATE) * stats::standard_error(&correlations);
    let share = stats::mean(&correlations);
    let finding = format!(
        "Who is asked accounts for {:.1}% (give or take {:.1}) of what the attributes leave unexplained.",
        100.0 * share.max(0.0),
        100.0 * margin
    );
    match () {
        () if share - margin > 0.0 => Verdict::of(false, choices, finding),
        () if share + margin < NEGLIGIBLE => {
            Status::Fail.because(format!("Personas make little or no difference. {finding}"))
        }
        () => Status::NotTested.because(format!("There are too few answers to tell. {finding}")),
    }
}
