//! No verdict on a fit that failed its own checks.

use super::Audit;
use super::card::REALISM;
use crate::estimate::Evidence;
use crate::fitted::Fitted;
use crate::survey::quality::{Status, Verdict};

impl Audit {
    /// Makes "not tested" of each verdict that rests on one of `fitted` that failed its checks.
    ///
    /// An audit that the first release stored needs this as much as a new one does.
    pub fn withhold_verdicts(&mut self, fitted: &[Fitted]) {
        let fit_of = |name: &str| fitted.iter().find(|fit| fit.record.name == name);
        for arm in &mut self.arms {
            if let Some(verdict) = &mut arm.verdict
                && verdict.status != Status::NotTested
                && let Some(not_tested) = fit_of(&arm.population).and_then(verdict_of_failure)
            {
                *verdict = not_tested;
            }
        }

        // Realism passes on a comparison of the population's fit with that of people.
        let people = first_human(fitted);
        for card in &mut self.cards {
            let mut fits = fit_of(&card.population).into_iter().chain(people);
            let Some(not_tested) = fits.find_map(verdict_of_failure) else {
                continue;
            };
            for principle in &mut card.principles {
                if principle.name == REALISM && principle.verdict.status == Status::Pass {
                    principle.verdict = not_tested.clone();
                }
            }
        }
    }
}

/// Finds the population that an audit takes for people.
pub(super) fn first_human(fitted: &[Fitted]) -> Option<&Fitted> {
    let mut fits = fitted.iter();
    fits.find(|fit| fit.record.summary.evidence == Evidence::Human)
}

/// Returns the verdict that stands in for any other, if `fit` failed its own checks.
fn verdict_of_failure(fit: &Fitted) -> Option<Verdict> {
    let warning = fit.record.summary.failed_check()?;
    Some(Status::NotTested.because(format!(
        "The fit of {} failed its own check ({}), so no conclusion can be drawn.",
        fit.record.name, warning.code
    )))
}
