//! How the replies behind some choices were read.

/// The counts of one job's questions that were not simply understood at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Readings {
    /// All questions that asked for a choice, and have an answer or are a gap.
    pub questions: usize,
    /// The calls that asked a model to confirm its reply.
    pub confirmations: usize,
    /// Choices that rest on the first release's looser reading.
    pub loose: usize,
    /// Replies that the first release plainly misread, and that are gaps until they are confirmed.
    pub misread: usize,
    /// Choices of the first release that are gaps, because the model would not confirm them.
    pub not_confirmed: usize,
    /// Choices that were gaps in the first release.
    pub overlooked: usize,
    /// Answers for which the server counted no more input than for the turn before, and so must
    /// have dropped some of the conversation.
    pub forgetful: usize,
}

impl Readings {
    /// The replies of the first release that a user can have confirmed.
    pub fn unconfirmed(&self) -> usize {
        self.loose + self.misread
    }

    /// Whether so many replies needed a confirmation that a user should be told.
    pub fn has_many_confirmations(&self) -> bool {
        const MIN_CONFIRMATIONS: usize = 10;
        const MIN_SHARE: f64 = 0.1;

        self.confirmations >= MIN_CONFIRMATIONS
            && self.confirmations as f64 >= MIN_SHARE * self.questions as f64
    }

    /// The share of questions whose reply needed a confirmation, or would need one today.
    pub fn confirmation_share(&self) -> f64 {
        let confirmations = self.confirmations + self.unconfirmed();
        (confirmations as f64 / self.questions.max(1) as f64).min(1.0)
    }
}
