//! What a check can say: pass, fail or not tested, always with a reason.

/// A check passes only on this many choices. It can fail on fewer.
const ENOUGH_CHOICES: usize = 200;

/// A verdict, with the name of what it is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Check {
    pub name: String,
    pub verdict: Verdict,
}

/// What a check found, or why it could not look.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub status: Status,
    /// One or more full sentences.
    pub reason: String,
}

/// The result of a check. Too little data is never a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub(crate) enum Status {
    #[strum(serialize = "pass")]
    Pass,
    #[strum(serialize = "fail")]
    Fail,
    #[strum(serialize = "not tested")]
    NotTested,
}

impl Status {
    /// Returns the status as users read it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Makes a verdict of this status.
    pub fn because(self, reason: impl Into<String>) -> Verdict {
        Verdict {
            status: self,
            reason: reason.into(),
        }
    }
}

impl Verdict {
    /// Makes this the verdict of the check `name`.
    pub fn named(self, name: &str) -> Check {
        Check {
            name: name.to_owned(),
            verdict: self,
        }
    }

    /// Gives the verdict of a test on this many `choices`, which fails if it `found_fault`.
    pub(super) fn of_test(found_fault: bool, choices: usize, finding: String) -> Self {
        if found_fault {
            Status::Fail.because(finding)
        } else {
            Self::no_fault(choices, finding)
        }
    }

    /// Gives the verdict of finding no fault, which is a pass only if there were enough `choices`.
    pub(super) fn no_fault(choices: usize, finding: String) -> Self {
        if choices < ENOUGH_CHOICES {
            return Status::NotTested.because(format!(
                "It needs {ENOUGH_CHOICES} usable answers, and there are {choices}."
            ));
        }
        Status::Pass.because(finding)
    }
}
