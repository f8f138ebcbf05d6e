//! The PIMMUR card (arXiv 2509.18052): six principles, each judged by itself. There is no overall grade.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::probes::{Probe, minimal_control, unawareness};
use crate::compare::{Comparison, SMALL_GROUP};
use crate::conjoint::experiment::Memory;
use crate::conjoint::persona::Persona;
use crate::fitted::Fitted;
use crate::society::Society;
use crate::survey::quality::{Check, Status, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PimmurCard {
    pub population: String,
    /// `survey` or `society`.
    pub instrument: String,
    pub principles: Vec<Check>,
}

/// What one population's cards are judged from.
pub(crate) struct CardEvidence<'a> {
    pub fitted: &'a Fitted,
    pub personas: &'a [Persona],
    /// The population against people, if the study has any.
    pub against_people: Option<&'a Comparison>,
    pub probes: &'a [Probe],
}

impl CardEvidence<'_> {
    fn profile(&self) -> Verdict {
        let describe = |own: &Persona| crate::support::files::json(&(&own.traits, &own.text));
        let distinct = self
            .personas
            .iter()
            .map(describe)
            .collect::<HashSet<_>>()
            .len();
        let found = self
            .fitted
            .record
            .checks
            .iter()
            .find(|check| check.name == "personas-matter");
        match found.filter(|_| distinct > 1) {
            Some(Check { verdict, .. }) => verdict.status.because(format!(
                "There are {distinct} different profiles among {} personas. {}",
                self.personas.len(),
                verdict.reason
            )),
            None => Status::Fail.because("Every persona has the same profile."),
        }
    }

    fn realism(&self) -> Verdict {
        match self.against_people {
            Some(own) if own.has_few() => Status::NotTested.because(format!(
                "It needs {SMALL_GROUP} personas and as many people, and there are {} and {}.",
                own.first.respondents, own.second.respondents
            )),
            Some(own) => Status::Pass.because(format!(
                "The answers were checked against people's. {}",
                own.sentence
            )),
            None => Status::Fail.because(
                "No human answers check these; add a population with `evidence = \"human\"`.",
            ),
        }
    }

    fn card(&self, instrument: &str, [interaction, memory, realism]: [Verdict; 3]) -> PimmurCard {
        let principles = vec![
            self.profile().named("Profile"),
            interaction.named("Interaction"),
            memory.named("Memory"),
            minimal_control(self.probes, instrument).named("Minimal control"),
            unawareness(self.probes, instrument).named("Unawareness"),
            realism.named("Realism"),
        ];
        PimmurCard {
            population: self.fitted.record.name.clone(),
            instrument: instrument.to_owned(),
            principles,
        }
    }

    pub fn survey(&self) -> PimmurCard {
        let interaction = Status::Fail.because(
            "Agents see a share that the researcher supplies, not what particular others do. That suits a comparison \
             with people who saw the same card; the `messages` arm shows what it costs.",
        );
        let memory = match self.fitted.record.experiment.memory {
            Memory::Conversation => {
                Status::Pass.because("Each persona keeps one growing conversation.")
            }
            Memory::None => Status::Fail.because("Each task is asked afresh."),
        };
        self.card("survey", [interaction, memory, self.realism()])
    }

    pub fn society(&self, society: &Society) -> PimmurCard {
        let arm = &society.arms[0];
        let either = |holds: bool, yes: &str, no: &str| match holds {
            _ if society.live_count(arm) == 0 || arm.activity == 0.0 => {
                Status::NotTested.because("No live agent takes a turn.")
            }
            true => Status::Pass.because(yes),
            false => Status::Fail.because(no),
        };
        let interaction = either(
            arm.feed_size > 0,
            "Agents read what particular others said and did.",
            "The feed is empty.",
        );
        let memory = either(
            arm.memory,
            "Each agent keeps and updates a stream of memories.",
            "Memory is switched off.",
        );
        self.card(
            "society",
            [
                interaction,
                memory,
                Status::Fail.because("No record of people acting among each other checks it."),
            ],
        )
    }
}
