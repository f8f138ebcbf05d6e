//! Checks on the answers in hand. They cost nothing, so every run shows them.

mod gaps;
mod personas;
mod pooled;
mod position;
mod sheets;
mod verdict;

use pooled::PooledLogit;
pub(crate) use sheets::Sheets;
pub(crate) use verdict::{Check, Status, Verdict};

use crate::estimate::Warning;

/// The chance that one check flags sound answers. Over five checks, it is at most 5%.
pub(crate) const ERROR_RATE: f64 = 0.01;

/// The name of the check of whether it matters who is asked.
pub(crate) const PERSONAS_MATTER: &str = "personas-matter";

/// The name of the check for a favourite position, and the code of its warning.
const POSITION_BIAS: &str = "position-bias";

/// Runs the checks that every population gets.
pub(crate) fn run(sheets: &Sheets) -> Vec<Check> {
    let pooled = PooledLogit::fit(sheets);
    vec![
        position::bias(sheets, &pooled).named(POSITION_BIAS),
        personas::matter(sheets, &pooled).named(PERSONAS_MATTER),
        position::straight_lining(sheets).named("straight-lining"),
        gaps::by_subgroup(sheets).named("gaps-by-subgroup"),
        gaps::by_level(sheets).named("gaps-by-level"),
    ]
}

/// Checks for a favourite label, in answers whose labels were shuffled apart from their positions.
pub(crate) fn label_bias(sheets: &Sheets) -> Check {
    position::label_bias(sheets).named("label-bias")
}

/// Returns a warning if `checks` found a favourite position.
pub(crate) fn position_warning(checks: &[Check]) -> Option<Warning> {
    let check = checks.iter().find(|check| check.name == POSITION_BIAS)?;
    if check.verdict.status != Status::Fail {
        return None;
    }

    let message = format!(
        "{} Shuffled options turn such a leaning into noise, and a fixed order hides it in every \
         threshold. If the order is fixed, ask with `order = \"shuffled\"`. Otherwise try another \
         model.",
        check.verdict.reason
    );
    Some(Warning::new(POSITION_BIAS, message))
}

/// Words a p-value as it is reported.
pub(crate) fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p < 0.001".to_owned()
    } else {
        format!("p = {p:.3}")
    }
}

#[cfg(test)]
mod tests;
