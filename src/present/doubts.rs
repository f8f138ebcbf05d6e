//! What the fits' own checks mean for the results that rest on them.
//!
//! A fit that failed its check forbids a verdict. A fit that misses how respondents differ still
//! gives a mean, but not the shape of the thresholds, on which the spread depends.

use crate::audit::ArmResult;
use crate::fitted::Fitted;
use crate::support::words::listed;

const POOR_FIT: &str = "poor-fit";
const MISFIT: &str = "heterogeneity-misfit";

const FAILED_MARK: &str = "‡";
const MISFIT_MARK: &str = "†";

/// The doubts about some populations' fits, and so about a result that rests on all of them.
#[derive(Clone, Default)]
pub(crate) struct Doubts<'a> {
    /// The populations whose fit does not predict their answers.
    poor_fits: Vec<&'a str>,
    /// Those whose fit failed only in that it did not converge.
    unconverged: Vec<&'a str>,
    /// The arms of an audit whose own fit failed.
    failed_arms: Vec<&'a str>,
    /// The populations whose fit passed, but misses how their respondents differ.
    misfits: Vec<&'a str>,
}

/// Populations whose fits failed in the same way.
struct FailedFits<'a> {
    populations: &'a [&'a str],
    /// What those fits did, as the end of a sentence.
    fault: &'static str,
}

impl<'a> Doubts<'a> {
    /// Gathers the doubts about these `fits`.
    pub fn of(fits: impl IntoIterator<Item = &'a Fitted>) -> Self {
        let mut doubts = Self::default();
        for fit in fits {
            let name = fit.record.name.as_str();
            let summary = &fit.record.summary;
            // Longer chains would not mend a poor fit, so that fault is the one to name.
            if summary.has_warning(POOR_FIT) {
                doubts.poor_fits.push(name);
            } else if summary.failed_check().is_some() {
                doubts.unconverged.push(name);
            } else if summary.has_warning(MISFIT) {
                doubts.misfits.push(name);
            }
        }
        doubts
    }

    /// Gathers the doubts about those of `fitted` that have one of these `names`.
    pub fn among(fitted: &'a [Fitted], names: &[&str]) -> Self {
        let fits = fitted.iter();
        Self::of(fits.filter(|fit| names.contains(&fit.record.name.as_str())))
    }

    /// Adds the doubts about the fits of these `arms`.
    pub fn with_arms(mut self, arms: impl IntoIterator<Item = &'a ArmResult>) -> Self {
        for arm in arms {
            if arm.has_failed_fit && !self.failed_arms.contains(&arm.arm.as_str()) {
                self.failed_arms.push(&arm.arm);
            }
        }
        self
    }

    /// Keeps only the doubts that bear on a mean threshold, an importance or the response to peers.
    pub fn of_means(mut self) -> Self {
        self.misfits.clear();
        self
    }

    /// Tells whether any of the fits failed its own check.
    pub fn forbid_verdict(&self) -> bool {
        self.failed().next().is_some()
    }

    fn failed(&self) -> impl Iterator<Item = &&'a str> {
        let populations = self.poor_fits.iter().chain(&self.unconverged);
        populations.chain(&self.failed_arms)
    }

    /// Says about which populations no conclusion can be drawn, and why, if there are any.
    pub fn no_conclusion(&self) -> Option<String> {
        let mut sentences = Vec::new();
        for FailedFits { populations, fault } in self.failures() {
            let fits = if populations.len() == 1 {
                "its fit"
            } else {
                "their fits"
            };
            sentences.push(format!(
                "No conclusion can be drawn about {}: {fits} {fault}.",
                listed(populations)
            ));
        }
        self.forbid_verdict().then(|| sentences.join(" "))
    }

    /// Says that no conclusion can be drawn about `topic`, and why, if any of the fits failed.
    pub fn no_conclusion_about(&self, topic: &str) -> Option<String> {
        let mut reasons = Vec::new();
        for FailedFits { populations, fault } in self.failures() {
            let fits = if populations.len() == 1 {
                "fit"
            } else {
                "fits"
            };
            reasons.push(format!("the {fits} of {} {fault}", listed(populations)));
        }

        let reasons = reasons.join(", and ");
        self.forbid_verdict()
            .then(|| format!("No conclusion can be drawn about {topic}: {reasons}."))
    }

    fn failures(&self) -> Vec<FailedFits<'_>> {
        let mut failures = vec![
            FailedFits {
                populations: &self.poor_fits,
                fault: "did not predict the answers (poor-fit)",
            },
            FailedFits {
                populations: &self.unconverged,
                fault: "did not converge (not-converged)",
            },
        ];
        failures.retain(|failure| !failure.populations.is_empty());
        failures
    }

    /// Returns the mark of a figure that rests on these fits. It is empty if there is no doubt.
    pub fn mark(&self) -> &'static str {
        if self.forbid_verdict() {
            FAILED_MARK
        } else if self.misfits.is_empty() {
            ""
        } else {
            MISFIT_MARK
        }
    }

    /// Marks a table's cell or a chart's label. The mark goes first, so that digits stay aligned
    /// and a label that is cut short keeps it.
    pub fn marked(&self, text: String) -> String {
        match self.mark() {
            "" => text,
            mark => format!("{mark} {text}"),
        }
    }

    /// Explains each mark that a figure may get from one of these fits.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.misfit_note());
        if self.forbid_verdict() {
            notes.push(format!(
                "{FAILED_MARK} This rests on a fit that failed its own checks ({}), so no \
                 conclusion can be drawn from it.",
                listed(self.failed())
            ));
        }
        notes
    }

    /// Explains the mark of a misfit alone, for where nothing of a failed fit is shown.
    pub fn misfit_note(&self) -> Option<String> {
        if self.misfits.is_empty() {
            return None;
        }
        Some(format!(
            "{MISFIT_MARK} This is in doubt. It depends on how thresholds are distributed, and the \
             respondents of {} differ in a way that the fit does not capture ({MISFIT}).",
            listed(&self.misfits)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_named_with_its_own_populations() {
        let doubts = Doubts {
            poor_fits: vec!["a"],
            unconverged: vec!["b", "c"],
            misfits: vec!["d"],
            ..Doubts::default()
        };
        assert_eq!(
            doubts.no_conclusion().unwrap(),
            "No conclusion can be drawn about a: its fit did not predict the answers (poor-fit). \
             No conclusion can be drawn about b and c: their fits did not converge (not-converged)."
        );
        assert_eq!(doubts.marked("1.20".to_owned()), "‡ 1.20");
        assert_eq!(doubts.notes().len(), 2);
    }

    #[test]
    fn a_misfit_marks_shapes_but_neither_marks_a_mean_nor_forbids_a_verdict() {
        let doubts = Doubts {
            misfits: vec!["d"],
            ..Doubts::default()
        };
        assert_eq!(doubts.no_conclusion_about("the spread"), None);
        assert_eq!(doubts.marked("1.20".to_owned()), "† 1.20");
        assert_eq!(doubts.of_means().marked("0.50".to_owned()), "0.50");
    }
}
