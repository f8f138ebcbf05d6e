//! What comes of a question.

/// A question has an answer, is a gap, or has not been asked yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome<T> {
    Answer(T),
    Gap(Gap),
    /// The journal has no reply. This is not a gap, and nothing may be concluded from it.
    Pending,
}

impl<T> Outcome<T> {
    /// The answer or the gap, unless the question is pending.
    pub fn settled(self) -> Option<Result<T, Gap>> {
        match self {
            Self::Answer(answer) => Some(Ok(answer)),
            Self::Gap(gap) => Some(Err(gap)),
            Self::Pending => None,
        }
    }

    /// The same outcome, with its answer converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Self::Answer(answer) => Outcome::Answer(convert(answer)),
            Self::Gap(gap) => Outcome::Gap(gap),
            Self::Pending => Outcome::Pending,
        }
    }
}

/// Why a question that was asked brought no answer. A gap is counted, and is never taken for an
/// answer.
///
/// Results hold the names that are given here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
pub(crate) enum Gap {
    #[strum(serialize = "refused")]
    Refused,
    #[strum(serialize = "unreadable")]
    Unreadable,
    #[strum(serialize = "truncated")]
    Truncated,
    /// The call brought no reply.
    #[strum(serialize = "failed")]
    Failed,
}

impl Gap {
    /// The gap's name in results.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
