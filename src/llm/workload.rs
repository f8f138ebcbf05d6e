//! How much is still to be asked.

use super::backend::Usage;

/// The calls that would settle what is pending, with a guess at their tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Workload {
    /// Questions that were never asked.
    pub unasked: usize,
    /// Calls that failed in an earlier run, and would be tried again.
    pub retries: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Workload {
    /// The number of calls, before any re-asks.
    pub fn calls(&self) -> usize {
        self.unasked + self.retries
    }

    /// The tokens, without any discount for a vendor's cache.
    pub fn usage(&self) -> Usage {
        Usage {
            input: self.input_tokens,
            output: self.output_tokens,
            ..Usage::default()
        }
    }
}

impl std::ops::AddAssign for Workload {
    fn add_assign(&mut self, other: Self) {
        self.unasked += other.unasked;
        self.retries += other.retries;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
    }
}
