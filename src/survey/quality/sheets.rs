//! Answers as the checks see them, whether they were asked or read from a file.

use std::collections::HashMap;

use crate::conjoint::choices::Choices;
use crate::conjoint::experiment::{Experiment, Order, Task};
use crate::conjoint::persona::Persona;
use crate::survey::answers::{Answers, Pick};

/// A larger population is judged on evenly spaced respondents, which is ample for every check.
const MAX_RESPONDENTS: usize = 3_000;

/// One respondent's answers. Repeats show the same cards again, so only their counts are kept.
pub(super) struct Sheet<'a> {
    pub persona: Option<&'a Persona>,
    pub picks: Vec<(&'a Task, Pick)>,
    /// In all repeats: the tasks that were put, and those that brought no choice.
    pub tasks: usize,
    pub gaps: usize,
    /// The tasks of the first sitting's gaps; a file does not keep them.
    pub unanswered: Vec<&'a Task>,
}

pub(crate) struct Sheets<'a> {
    pub(super) experiment: &'a Experiment,
    pub(super) sheets: Vec<Sheet<'a>>,
    /// Whether every option, none included, was as likely to stand in one place as in another.
    pub(super) is_shuffled: bool,
}

fn spaced<T>(items: impl Iterator<Item = T>, count: usize) -> impl Iterator<Item = T> {
    items.step_by(count.div_ceil(MAX_RESPONDENTS).max(1))
}

impl<'a> Sheets<'a> {
    pub fn asked(experiment: &'a Experiment, answers: &'a Answers) -> Self {
        let by_persona = answers.sittings.chunk_by(|a, b| a.persona == b.persona);
        let sheets = spaced(by_persona, answers.personas.len()).map(|sittings| {
            let (sitting, repeated) = (&sittings[0], sittings.iter().flat_map(|own| &own.answers));
            let all = sitting.answers.iter();
            let unanswered: Vec<&Task> = all
                .clone()
                .filter(|own| own.outcome.is_err())
                .map(|own| &own.task)
                .collect();
            Sheet {
                persona: Some(&answers.personas[sitting.persona]),
                picks: all
                    .filter_map(|own| Some((&own.task, own.outcome.ok()?)))
                    .collect(),
                tasks: repeated.clone().count(),
                gaps: repeated.filter(|own| own.outcome.is_err()).count(),
                unanswered,
            }
        });
        Self {
            experiment,
            sheets: sheets.collect(),
            is_shuffled: experiment.order == Order::Shuffled,
        }
    }

    /// An alternative's number in the file is taken for its place.
    pub fn read(experiment: &'a Experiment, choices: &'a Choices, traits: &'a [Persona]) -> Self {
        let known: HashMap<&String, &Persona> = traits
            .iter()
            .map(|persona| (&persona.id, persona))
            .collect();
        let sheets = spaced(choices.respondents.iter(), choices.respondents.len()).map(|own| {
            let first = own
                .choices
                .iter()
                .filter(|choice| choice.repeat == own.choices[0].repeat);
            let pick = |option: u8| Pick {
                option,
                position: option,
                label: 0,
            };
            Sheet {
                persona: known.get(&own.id).copied(),
                picks: first
                    .map(|choice| (&choice.task, pick(choice.picked as u8)))
                    .collect(),
                tasks: own.choices.len() + own.gaps,
                gaps: own.gaps,
                unanswered: Vec::new(),
            }
        });
        Self {
            experiment,
            sheets: sheets.collect(),
            is_shuffled: false,
        }
    }

    pub(super) fn picks(&self) -> impl Iterator<Item = &(&'a Task, Pick)> + Clone {
        self.sheets.iter().flat_map(|sheet| &sheet.picks)
    }

    /// The places among which a pick shows a leaning, or none if it shows nothing. In a fixed order
    /// none is always last, and choosing it cannot be told from liking the last place.
    pub(super) fn places(&self, (task, pick): &(&Task, Pick)) -> Option<usize> {
        match self.is_shuffled {
            true => Some(self.experiment.options(task)),
            false if self.experiment.is_none(task, pick.option.into()) => None,
            false => Some(self.experiment.profiles(task).len()),
        }
    }
}
