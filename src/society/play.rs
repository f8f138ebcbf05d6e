//! One arm of a society, round by round.

use std::path::PathBuf;

use super::cost::RemainingRounds;
use super::events::EventLog;
use super::history::{ArmHistory, StepStatus};
use super::{Background, Conditions, Society};
use crate::Result;
use crate::llm::client::Client;
use crate::llm::driver::Script;

/// Plays one arm of a society.
pub(crate) struct ArmScript<'a> {
    pub society: &'a Society,
    pub arm: &'a Conditions,
    /// It is needed unless every node is live.
    pub background: Option<&'a Background<'a>>,
    /// Where the events go, if they are to be kept.
    pub events_path: Option<PathBuf>,
}

/// How far a round could be played.
enum RoundStatus {
    Complete,
    /// A question is pending, and the client has not seen the questions of these rounds.
    Pending(RemainingRounds),
}

impl<'a> Script for ArmScript<'a> {
    type Output = ArmHistory<'a>;

    /// Later prompts follow from earlier replies, so play stops at the first step with a pending
    /// question, and tells `client` about what the rest would take.
    async fn run(&self, client: &Client<'_>) -> Result<Option<ArmHistory<'a>>> {
        let events = EventLog::create(self.events_path.as_deref())?;
        let mut history = ArmHistory::start(self.society, self.arm, self.background, events)?;

        for round in 0..=self.society.rounds {
            let status = play_round(&mut history, round, client).await?;
            client.end_round();

            if let RoundStatus::Pending(remaining) = status {
                client.expect(self.society.expected_workload_in(self.arm, &remaining));
                return Ok(None);
            }
            history.record_adoption();
            tracing::debug!(round, "the round is over");
        }

        // The study may once have had more rounds, which a retry now would make it buy again.
        let next_round = self.society.rounds + 1;
        client
            .look_ahead(async |scout| history.preview_turns(next_round, scout).await)
            .await?;
        Ok(Some(history))
    }

    fn builds_on(&self, step: &str, earlier_step: &str) -> bool {
        match (moment_of(step), moment_of(earlier_step)) {
            (Some(moment), Some(earlier)) => moment > earlier && earlier.phase != Phase::Question,
            _ => false,
        }
    }
}

/// When a prompt is put to an agent.
#[derive(PartialEq, PartialOrd)]
struct Moment {
    round: usize,
    phase: Phase,
}

/// The steps of a round that ask a model, in their order.
#[derive(PartialEq, PartialOrd)]
enum Phase {
    Turn,
    Reflection,
    Question,
}

/// Reads the name of a step, such as `reflection in round 3, node 7`. A survey's has no moment.
fn moment_of(step: &str) -> Option<Moment> {
    let (kind, rest) = step.split_once("round ")?;
    let phase = match kind {
        "" => Phase::Turn,
        "reflection in " => Phase::Reflection,
        "question in " => Phase::Question,
        _ => return None,
    };
    let (round, _) = rest.split_once(',')?;
    let round = round.parse().ok()?;
    Some(Moment { round, phase })
}

/// Plays news, turns, reflections and then private questions. Round 0 has only the questions.
async fn play_round(
    history: &mut ArmHistory<'_>,
    round: usize,
    client: &Client<'_>,
) -> Result<RoundStatus> {
    if round > 0 {
        history.deliver_shocks(round)?;

        let mut status = history.take_turns(round, client).await?;
        if status == StepStatus::Settled {
            status = history.reflect(round, client).await?;
        }
        if status == StepStatus::Pending {
            return Ok(RoundStatus::Pending(RemainingRounds {
                turns_from: round + 1,
                questions_from: round,
            }));
        }
    }

    match history.ask_private_questions(round, client).await? {
        StepStatus::Settled => Ok(RoundStatus::Complete),
        StepStatus::Pending => Ok(RoundStatus::Pending(RemainingRounds {
            turns_from: round + 1,
            questions_from: round + 1,
        })),
    }
}
