//! What one agent saw and did in one round, both of the reader's choosing.

use serde_json::{Value, json};

use crate::present::report::page::{Dropdown, PageBlock};
use crate::society::ArmOutcome;
use crate::society::format::TurnV1;

/// The round that is shown first, if the society ran for that long.
const FIRST_ROUND_SHOWN: usize = 3;

/// Makes the controls and the spot that the script fills, or nothing if no agent took a turn.
pub(super) fn blocks(arm: &ArmOutcome) -> Vec<PageBlock> {
    let turns = arm.diaries.iter().flatten();
    let Some(last_round) = turns.map(|turn| turn.view.round).max() else {
        return Vec::new();
    };

    let mut agents = Vec::new();
    for agent in arm.agents.iter().take(arm.diaries.len()) {
        agents.push(format!("node {} (persona {})", agent.node, agent.persona));
    }
    let rounds = (1..=last_round).map(|round| round.to_string()).collect();
    let selected_round = last_round.min(FIRST_ROUND_SHOWN);

    vec![
        PageBlock::heading("Through one agent's eyes"),
        PageBlock::Dropdowns(vec![
            Dropdown::new("agent", "Agent", agents),
            Dropdown::new("turn", "Round", rounds).with_selected(selected_round - 1),
        ]),
        PageBlock::Diary,
        PageBlock::note(
            "These are the first agents of the main arm. `society/events.jsonl` has everyone's \
             actions, and the journal every prompt.",
        ),
    ]
}

/// Gives the script each agent's turns.
pub(super) fn script_data(arm: &ArmOutcome) -> Value {
    let mut diaries: Vec<Vec<TurnV1>> = Vec::new();
    for diary in &arm.diaries {
        diaries.push(diary.iter().map(TurnV1::from).collect());
    }
    json!(diaries)
}
