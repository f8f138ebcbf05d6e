//! Whether it matters who is asked.
//!
//! Take away what the attributes explain, and what is left of one respondent's choices should lean
//! the same way from task to task. If personas make no difference, it does not.

use super::pooled::add_square;
use super::{ERROR_RATE, Pooled, Sheets, Status, Verdict};
use crate::support::stats::{self, Matrix, dot};

const FEWEST_RESPONDENTS: usize = 20;
/// Personas are flagged if they surely account for less than these shares of what is left: in all, and
/// in choosing none. Thresholds hang on the latter, which an average over attributes would drown.
const NEGLIGIBLE: [f64; 2] = [0.025, 0.05];

/// The correlation between two of one respondent's scores, and its margin of error, as `length` measures them.
fn correlation(everyone: &[Vec<Vec<f64>>], length: impl Fn(&[f64]) -> f64) -> (f64, f64) {
    let usual = stats::average(everyone.iter().flatten().map(|own| length(own)))
        .unwrap_or(0.0)
        .max(f64::MIN_POSITIVE);
    let of_respondent = |scores: &Vec<Vec<f64>>| {
        let total: Vec<f64> = (0..scores[0].len())
            .map(|column| scores.iter().map(|own| own[column]).sum())
            .collect();
        (length(&total) - scores.iter().map(|own| length(own)).sum::<f64>())
            / (scores.len() * (scores.len() - 1)) as f64
            / usual
    };
    let all: Vec<f64> = everyone.iter().map(of_respondent).collect();
    (
        stats::mean(&all),
        stats::normal_quantile(1.0 - ERROR_RATE) * stats::standard_error(&all),
    )
}

pub(super) fn matter(sheets: &Sheets, pooled: &Pooled) -> Verdict {
    let score = |(task, pick): &(&_, crate::survey::answers::Pick)| {
        pooled.surprises(task).1.swap_remove(pick.option.into())
    };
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
    everyone
        .iter()
        .flatten()
        .for_each(|own| add_square(&mut covariance, 1.0 / choices as f64, own));
    let Some((precision, _)) = covariance.inverse() else {
        return Status::NotTested.because("The tasks cannot tell the attributes apart.");
    };
    let in_all = correlation(&everyone, |own| {
        (0..size)
            .map(|row| own[row] * dot(precision.row(row), own))
            .sum()
    });
    let in_none = sheets
        .experiment
        .none
        .as_ref()
        .map(|_| correlation(&everyone, |own| own[size - 1].powi(2)));
    let describe = |(share, margin): (f64, f64)| {
        format!(
            "{:.1}% (give or take {:.1})",
            100.0 * share.max(0.0),
            100.0 * margin
        )
    };
    let finding = format!(
        "Who is asked accounts for {} of what the attributes leave unexplained{}.",
        describe(in_all),
        in_none
            .map(|own| format!(", and {} in choosing none", describe(own)))
            .unwrap_or_default()
    );
    let found = || std::iter::once(in_all).chain(in_none);
    if found().any(|(share, margin)| share - margin > 0.0) {
        Verdict::of(false, choices, finding)
    } else if found()
        .zip(NEGLIGIBLE)
        .all(|((share, margin), negligible)| share + margin < negligible)
    {
        Status::Fail.because(format!("Personas make little or no difference. {finding}"))
    } else {
        Status::NotTested.because(format!("There are too few answers to tell. {finding}"))
    }
}
