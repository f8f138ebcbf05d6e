//! Checks on the answers in hand. They cost nothing, so every run shows them.

mod gaps;
mod personas;
mod pooled;
mod position;
mod sheets;

use pooled::Pooled;
use serde::{Deserialize, Serialize};
pub(crate) use sheets::Sheets;

use crate::estimate::Warning;

/// The chance that one check flags sound answers. With five checks, that is at most 5% a population.
pub(crate) const ERROR_RATE: f64 = 0.01;
pub(crate) const PERSONAS_MATTER: &str = "personas-matter";
/// A check passes only on this many choices; it can fail on fewer.
const ENOUGH_CHOICES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    #[serde(rename = "pass")]
    Pass,
    #[serde(rename = "fail")]
    Fail,
    #[serde(rename = "not tested")]
    NotTested,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::NotTested => "not tested",
        }
    }

    pub fn because(self, reason: impl Into<String>) -> Verdict {
        Verdict {
            status: self,
            reason: reason.into(),
        }
    }
}

/// What a check found, or why it could not look.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub status: Status,
    pub reason: String,
}

impl Verdict {
    pub fn named(self, name: &str) -> Check {
        Check {
            name: name.to_owned(),
            verdict: self,
        }
    }

    /// Fails if a fault `was_found`. Finding none is a pass only if there were enough `choices`.
    fn of(was_found: bool, choices: usize, finding: String) -> Self {
        match was_found {
            true => Status::Fail.because(finding),
            false if choices >= ENOUGH_CHOICES => Status::Pass.because(finding),
            false => Self::too_few(choices),
        }
    }

    fn too_few(choices: usize) -> Self {
        Status::NotTested.because(format!(
            "It needs {ENOUGH_CHOICES} usable answers, and there are {choices}."
        ))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Check {
    pub name: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

pub(crate) fn run(sheets: &Sheets) -> Vec<Check> {
    let pooled = Pooled::fit(sheets);
    vec![
        position::bias(sheets, &pooled).named("position-bias"),
        personas::matter(sheets, &pooled).named("personas-matter"),
        position::straight_lining(sheets).named("straight-lining"),
        gaps::by_subgroup(sheets).named("gaps-by-subgroup"),
        gaps::by_level(sheets).named("gaps-by-level"),
    ]
}

/// For answers whose labels were shuffled apart from their places.
pub(crate) fn label_bias(sheets: &Sheets) -> Check {
    position::label_bias(sheets).named("label-bias")
}

pub(crate) fn position_warning(checks: &[Check]) -> Option<Warning> {
    let found = checks
        .iter()
        .find(|own| own.name == "position-bias" && own.verdict.status == Status::Fail)?;
    let advice = "Shuffled options turn such a leaning into noise, and a fixed order hides it in every threshold. \
        Ask with `order = \"shuffled\"`, or try another model.";
    Some(Warning::new(
        &found.name,
        format!("{} {advice}", found.verdict.reason),
    ))
}

/// A p-value as it is reported.
pub(crate) fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p < 0.001".to_owned()
    } else {
        format!("p = {p:.3}")
    }
}

#[cfg(test)]
mod tests;
