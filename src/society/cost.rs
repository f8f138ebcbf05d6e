//! What a society will take, before its prompts can be known.

use super::memory::RECALLED;
use super::{Conditions, Society};
use crate::llm::Workload;

/// Guesses at a feed entry or a memory, and at a reply, in tokens.
const LINE_TOKENS: u64 = 30;
pub(super) const REPLY_TOKENS: u64 = 50;

impl Society {
    /// About how many calls a whole arm makes, and their tokens.
    pub fn expected(&self, arm: &Conditions) -> Workload {
        self.expected_from(arm, 0, 0)
    }

    /// The same for the turns from `round` on, and the private questions from `question_round` on.
    pub(super) fn expected_from(
        &self,
        arm: &Conditions,
        round: usize,
        question_round: usize,
    ) -> Workload {
        let live = self.live_count(arm);
        let turns = (live * (self.rounds + 1).saturating_sub(round.max(1))) as f64 * arm.activity;
        let lines = arm
            .feed_size
            .min(2 * self.network.ties().count() / self.network.nodes() + 1);
        let reflects = (arm.memory && arm.reflection) || arm.planning;
        let reflections = f64::from(reflects)
            * turns
            * (2.0 * lines as f64 / f64::from(self.reflect_after)).min(1.0);
        let questions = live
            * self
                .questions
                .iter()
                .flat_map(|own| &own.rounds)
                .filter(|&&own| own >= question_round)
                .count();
        let answers = (turns + reflections).ceil() as usize + questions;
        let bare = self.sample().map_or(0, |(system, prompt)| {
            crate::llm::backend::message_tokens(&(system + &prompt))
        });
        let tokens = (bare + LINE_TOKENS * (lines + RECALLED * usize::from(arm.memory)) as u64)
            .min(self.prompt_tokens);
        Workload {
            unasked: answers,
            input_tokens: answers as u64 * tokens,
            output_tokens: answers as u64 * REPLY_TOKENS,
            ..Workload::default()
        }
    }
}
