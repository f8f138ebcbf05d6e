//! Arms: the same study with one thing changed, and how far that moves the threshold.

mod changes;
mod result;

use std::sync::Arc;

pub(super) use changes::{BuiltInArm, CustomArm};
pub(super) use result::FittedArm;
pub(crate) use result::{ArmResult, FAMILY_ERROR_RATE};

use super::{AuditSettings, format};
use crate::Result;
use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::Experiment;
use crate::conjoint::persona::Persona;
use crate::llm::backend::{ModelProfile, Sampling};
use crate::support::seed::{Draw, Seed};
use crate::support::toml_file::TomlFile;
use crate::survey::prompt::{PeerWording, share_shown_by_messages};
use crate::survey::quality::{self, Check, Sheets};
use crate::survey::{Answers, Survey};

/// The name of the arm that changes nothing.
pub(super) const CONTROL: &str = "as written";

/// Two arms are taken to be the same if they send the same requests to this many personas.
const PERSONAS_COMPARED: usize = 10;

/// The arms that one population takes, the control first.
pub(crate) struct PopulationArms {
    pub population: String,
    pub arms: Vec<Arm>,
}

/// One way of asking the survey.
#[derive(Clone)]
pub(crate) struct Arm {
    pub name: String,
    pub survey: Survey,
    pub sampling: Sampling,
    /// This is false if the change can make no difference to this model's replies.
    pub is_worth_asking: bool,
    pub only_changes_temperature: bool,
}

/// The answers to one arm.
pub(super) struct ArmAnswers {
    pub choices: Choices,
    /// The checks that only this arm allows.
    pub checks: Vec<Check>,
}

impl Arm {
    /// Makes the control, whose answers the study has already, and then each arm in `settings`. All
    /// are asked of one subsample.
    pub fn all(
        settings: &AuditSettings,
        survey: &Survey,
        sampling: &Sampling,
        model: &ModelProfile,
        file: &TomlFile,
    ) -> Result<Vec<Self>> {
        let control = Self {
            name: CONTROL.to_owned(),
            survey: Survey {
                personas: Arc::new(subsample(survey, settings.personas)),
                ..survey.clone()
            },
            sampling: sampling.clone(),
            is_worth_asking: true,
            only_changes_temperature: false,
        };

        let mut arms = vec![control.clone()];
        for built_in in &settings.arms {
            let mut arm = control.renamed(built_in.name());
            built_in.apply(&mut arm)?;
            arm.set_against(&control, model)?;
            arms.push(arm);
        }
        for (index, custom) in settings.custom.iter().enumerate() {
            let mut arm = control.renamed(&custom.name);
            custom.apply(&mut arm, file, &format!("audit.custom.{index}"))?;
            arm.set_against(&control, model)?;
            arms.push(arm);
        }
        Ok(arms)
    }

    /// Works out whether asking could show any difference from `control`.
    fn set_against(&mut self, control: &Self, model: &ModelProfile) -> Result<()> {
        let mut at_same_temperature = self.clone();
        at_same_temperature.sampling.temperature = control.sampling.temperature;
        let differs_otherwise = at_same_temperature.requests()? != control.requests()?;

        self.only_changes_temperature =
            !differs_otherwise && self.sampling.temperature != control.sampling.temperature;
        self.is_worth_asking = differs_otherwise
            || (self.only_changes_temperature && model.heeds_temperature(&self.sampling));
        Ok(())
    }

    fn renamed(&self, name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..self.clone()
        }
    }

    /// Whether this is the study as written. No other arm may take the control's name.
    pub fn is_control(&self) -> bool {
        self.name == CONTROL
    }

    /// Returns a hash of what the first few personas would be sent.
    pub fn requests(&self) -> Result<String> {
        let survey = &self.survey;
        let mut messages = Vec::new();
        for persona in survey.personas.iter().take(PERSONAS_COMPARED) {
            messages.push(survey.system(persona)?);
            for task in survey.tasks_of(persona) {
                let card = survey.card(persona, &task);
                messages.push(survey.prompt(&task, &card, self.sampling.wants_json)?);
            }
        }

        let memory = survey.experiment.memory;
        Ok(format::requests_hash(&messages, memory, &self.sampling))
    }

    /// Turns this arm's `answers` into choices to fit, and runs the checks that only it allows.
    pub(super) fn interpret(&self, answers: Answers) -> ArmAnswers {
        let experiment = &self.survey.experiment;
        let presentation = self.survey.presentation;

        let mut checks = Vec::new();
        if presentation.shuffle_labels {
            checks.push(quality::label_bias(&Sheets::asked(experiment, &answers)));
        }

        let mut choices = answers.into_choices();
        if presentation.peers == PeerWording::Messages {
            round_shares_as_shown(&mut choices, experiment);
        }
        ArmAnswers { choices, checks }
    }
}

/// Draws up to `size` of the survey's personas, and keeps them in their order.
fn subsample(survey: &Survey, size: usize) -> Vec<Persona> {
    let personas = &survey.personas;
    let seed = Seed::new(survey.experiment.seed).named("audit");

    // Each persona draws a random key of its own, so a larger subsample keeps the smaller one.
    let mut indices: Vec<usize> = (0..personas.len()).collect();
    indices.sort_by_cached_key(|&index| seed.named(&personas[index].id).stream().below(usize::MAX));
    indices.truncate(size);
    indices.sort_unstable();

    indices
        .into_iter()
        .map(|index| personas[index].clone())
        .collect()
}

/// Rounds each social signal to the tenths that ten peers can show. The fit must use the share that
/// was seen.
fn round_shares_as_shown(choices: &mut Choices, experiment: &Experiment) {
    for respondent in &mut choices.respondents {
        for choice in &mut respondent.choices {
            for profile in choice.task.cells.chunks_mut(experiment.width()) {
                if let Some(share) = profile.last_mut() {
                    *share = share_shown_by_messages(*share);
                }
            }
        }
    }
}
