//! The survey that a study's models take: its tasks and its prompts.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Origin, Study};
use crate::conjoint::choices::{ChoiceReader, Choices, design_faults};
use crate::conjoint::experiment::{Designer, Task};
use crate::survey::prompt::{Presentation, Templates};
use crate::survey::{SampleMessages, Survey, Tasks};
use crate::{Error, Result};

/// A design is judged on this many tasks: enough that no fault of it is mere chance.
const TRIAL_TASKS: usize = 2_000;

impl Study {
    /// The survey of a study that is known to ask a population.
    pub(crate) fn asked_survey(&self) -> &Survey {
        self.survey
            .as_ref()
            .expect("a study that asks has a survey")
    }

    /// What the first population that is asked is sent first.
    pub(crate) fn first_prompt(&self) -> Result<Option<SampleMessages>> {
        let Some(model) = self.asked().next() else {
            return Ok(None);
        };
        self.asked_survey()
            .sample_messages(model.sampling.wants_json)
            .map(Some)
    }

    pub(super) fn load_survey(&self) -> Result<Survey> {
        let tasks = match &self.experiment.tasks_from {
            Some(source) => self.copied_tasks(source)?,
            None => self.designed_tasks()?,
        };
        let mut templates = Templates::new(self.language.clone())?
            .overridden_from(&self.file.folder().join("prompts"))?;
        if self.has_bundled_personas {
            templates = templates.for_bundled_personas();
        }

        let survey = Survey {
            experiment: self.experiment.clone(),
            personas: self.personas.clone(),
            tasks,
            templates,
            presentation: Presentation::default(),
        };

        // A faulty template should fail now, and not after some calls.
        let wants_json = false;
        let sample = survey.sample_messages(wants_json)?;
        survey.templates.reask(&sample.prompt)?;
        for wants_json in [false, true] {
            survey.templates.confirmation(&['A', 'B'], wants_json)?;
        }
        Ok(survey)
    }

    fn designed_tasks(&self) -> Result<Tasks> {
        let designer = Designer::new(&self.experiment, &self.file)?;
        let mut trial = Vec::new();
        for persona in 0..TRIAL_TASKS.div_ceil(self.experiment.tasks) {
            trial.extend(designer.tasks(&persona.to_string()));
        }

        let faults = design_faults(&self.experiment, trial.iter());
        self.file.require(
            faults.is_empty(),
            "experiment.prohibited",
            &format!(
                "this design cannot tell every effect apart: {}",
                faults.join("; ")
            ),
            "prohibit fewer pairs, or merge the attributes",
        )?;
        Ok(Tasks::Designed(designer))
    }

    /// The tasks that respondents saw, from a population of this name or else from a file.
    fn copied_tasks(&self, source: &str) -> Result<Tasks> {
        const KEY: &str = "experiment.tasks_from";

        let population = self
            .populations
            .iter()
            .find(|population| population.name == source);
        let tasks = match population.map(|population| &population.origin) {
            Some(Origin::Read { choices, .. }) => tasks_of_first_repeat(choices),
            _ => {
                let reader = ChoiceReader {
                    experiment: &self.experiment,
                    columns: &Default::default(),
                    unchosen: None,
                };
                tasks_of_first_repeat(&reader.read(&self.file.file(KEY, source)?)?)
            }
        };

        for persona in self.personas.iter() {
            if !tasks.contains_key(&persona.id) {
                let id = &persona.id;
                let cause = format!("the persona `{id}` has no counterpart in `{source}`");
                let remedy =
                    "use those respondents' demographics as the personas, with the same ids";
                return Err(self.file.blame(KEY, Error::input(cause).remedy(remedy)));
            }
        }
        Ok(Tasks::Copied(Arc::new(tasks)))
    }
}

/// The tasks that each respondent answered the first time, by id.
fn tasks_of_first_repeat(choices: &Choices) -> HashMap<String, Vec<Task>> {
    let first_repeat =
        choices.filtered(|respondent, choice| choice.repeat == respondent.choices[0].repeat);

    let mut tasks = HashMap::new();
    for respondent in first_repeat.respondents {
        let answered = respondent
            .choices
            .into_iter()
            .map(|choice| choice.task)
            .collect();
        tasks.insert(respondent.id, answered);
    }
    tasks
}
