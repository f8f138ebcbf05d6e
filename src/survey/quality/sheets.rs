//! Answers as the checks see them, whether they were asked or read from a file.

use std::collections::HashMap;

use crate::conjoint::choices::{Choices, Respondent};
use crate::conjoint::experiment::{Experiment, Order, Task};
use crate::conjoint::persona::Persona;
use crate::survey::answers::{Answers, Pick, Sitting};

/// A larger population is judged on evenly spaced respondents, which is ample for every check.
const MAX_RESPONDENTS: usize = 3_000;

/// The answer sheets of one population.
pub(crate) struct Sheets<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) respondents: Vec<AnswerSheet<'a>>,
    /// Whether every option, none included, was as likely to stand in one position as in another.
    pub(super) is_shuffled: bool,
}

/// One respondent's answers. Later repeats show the same cards again, so they are only counted.
pub(super) struct AnswerSheet<'a> {
    pub persona: Option<&'a Persona>,
    /// The tasks of the first sitting that brought a choice.
    pub answered: Vec<AnsweredTask<'a>>,
    /// The tasks of the first sitting's gaps. A file does not keep them.
    pub unanswered: Vec<&'a Task>,
    /// The number of tasks that were put, in all repeats.
    pub tasks: usize,
    /// The number of those that brought no choice.
    pub gaps: usize,
}

/// A task, and the option that was chosen in it.
pub(super) struct AnsweredTask<'a> {
    pub task: &'a Task,
    pub pick: Pick,
}

impl<'a> Sheets<'a> {
    /// Makes the sheets of a survey that was asked here.
    pub fn asked(experiment: &'a Experiment, answers: &'a Answers) -> Self {
        let by_persona = answers.sittings.chunk_by(|a, b| a.persona == b.persona);
        let mut respondents = Vec::new();
        for sittings in by_persona.step_by(stride(answers.personas.len())) {
            let persona = &answers.personas[sittings[0].persona];
            respondents.push(AnswerSheet::asked(persona, sittings));
        }

        Self {
            experiment,
            respondents,
            is_shuffled: experiment.order == Order::Shuffled,
        }
    }

    /// Makes the sheets of `choices` from a file. Some respondents may be among the `personas`.
    pub fn read(experiment: &'a Experiment, choices: &'a Choices, personas: &'a [Persona]) -> Self {
        let mut by_id = HashMap::new();
        for persona in personas {
            by_id.insert(persona.id.as_str(), persona);
        }

        let everyone = &choices.respondents;
        let mut respondents = Vec::new();
        for respondent in everyone.iter().step_by(stride(everyone.len())) {
            let persona = by_id.get(respondent.id.as_str()).copied();
            respondents.push(AnswerSheet::read(persona, respondent));
        }

        Self {
            experiment,
            respondents,
            is_shuffled: false,
        }
    }

    /// Iterates over the answered tasks on every sheet.
    pub(super) fn answered(&self) -> impl Iterator<Item = &AnsweredTask<'a>> {
        self.respondents.iter().flat_map(|sheet| &sheet.answered)
    }

    /// Returns the number of positions among which `answer` shows a preference, if it shows one.
    ///
    /// In a fixed order none is always last, and choosing it cannot be told from liking the last
    /// position.
    pub(super) fn positions(&self, answer: &AnsweredTask) -> Option<usize> {
        let experiment = self.experiment;
        if self.is_shuffled {
            return Some(experiment.options(answer.task));
        }
        if experiment.is_none(answer.task, answer.pick.option.into()) {
            return None;
        }
        Some(experiment.profiles(answer.task).len())
    }
}

/// Returns the step between the respondents who are checked.
fn stride(respondents: usize) -> usize {
    respondents.div_ceil(MAX_RESPONDENTS).max(1)
}

impl<'a> AnswerSheet<'a> {
    fn asked(persona: &'a Persona, sittings: &'a [Sitting]) -> Self {
        let mut answered = Vec::new();
        let mut unanswered = Vec::new();
        for answer in &sittings[0].answers {
            let task = &answer.task;
            match answer.outcome {
                Ok(pick) => answered.push(AnsweredTask { task, pick }),
                Err(_) => unanswered.push(task),
            }
        }

        let mut tasks = 0;
        let mut gaps = 0;
        for answer in sittings.iter().flat_map(|sitting| &sitting.answers) {
            tasks += 1;
            if answer.outcome.is_err() {
                gaps += 1;
            }
        }

        Self {
            persona: Some(persona),
            answered,
            unanswered,
            tasks,
            gaps,
        }
    }

    fn read(persona: Option<&'a Persona>, respondent: &'a Respondent) -> Self {
        let mut answered = Vec::new();
        for choice in &respondent.choices {
            if choice.repeat != respondent.choices[0].repeat {
                continue;
            }
            // An alternative's number in the file is taken for its position. Its label is unknown.
            let pick = Pick {
                option: choice.chosen as u8,
                position: choice.chosen as u8,
                label: 0,
            };
            answered.push(AnsweredTask {
                task: &choice.task,
                pick,
            });
        }

        Self {
            persona,
            answered,
            unanswered: Vec::new(),
            tasks: respondent.choices.len() + respondent.gaps,
            gaps: respondent.gaps,
        }
    }
}
