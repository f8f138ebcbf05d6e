//! What came of each task: a choice or a counted gap.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::prompt::Card;
use crate::Result;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Experiment, Task};
use crate::conjoint::persona::Persona;
use crate::llm::Gap;
use crate::support::table::CsvFile;

const COLUMNS: [&str; 7] = [
    "respondent",
    "repeat",
    "task",
    "outcome",
    "label",
    "alternative",
    "position",
];

/// All that one population answered.
#[derive(Debug)]
pub(crate) struct Answers {
    pub personas: Arc<Vec<Persona>>,
    /// These are ordered by persona and then by repeat.
    pub sittings: Vec<Sitting>,
}

/// One persona taking the survey once.
#[derive(Debug)]
pub(crate) struct Sitting {
    /// The persona's index in [`Answers::personas`].
    pub persona: usize,
    /// The first repeat is 1.
    pub repeat: u16,
    pub answers: Vec<Answer>,
}

/// One task, and what came of it.
#[derive(Debug)]
pub(crate) struct Answer {
    pub task: Task,
    pub outcome: Result<Pick, Gap>,
}

/// The option that was chosen. The fields are bytes because there can be millions of picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pick {
    /// The option's index in the design.
    pub option: u8,
    /// Where it stood on the card, from 0.
    pub position: u8,
    /// Its letter, in ASCII.
    pub label: u8,
}

impl Pick {
    /// Picks the option at `position` on `card`.
    pub(super) fn at(card: &Card, position: usize) -> Self {
        let shown = &card.options[position];
        Self {
            option: shown.option as u8,
            position: position as u8,
            label: shown.label as u8,
        }
    }
}

impl Answer {
    /// Returns the name of the outcome in results.
    fn outcome_name(&self, experiment: &Experiment) -> &'static str {
        match self.outcome {
            Ok(pick) if experiment.is_none(&self.task, pick.option.into()) => "none",
            Ok(_) => "chose",
            Err(gap) => gap.name(),
        }
    }
}

impl Answers {
    /// Iterates over the answers of every sitting.
    pub fn all(&self) -> impl Iterator<Item = &Answer> + Clone {
        self.sittings.iter().flat_map(|sitting| &sitting.answers)
    }

    /// Counts the tasks that had each outcome.
    pub fn outcomes(&self, experiment: &Experiment) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for answer in self.all() {
            let name = answer.outcome_name(experiment);
            if let Some(count) = counts.get_mut(name) {
                *count += 1;
            } else {
                counts.insert(name.to_owned(), 1);
            }
        }
        counts
    }

    /// Writes a table with a row for each task. Alternatives and positions count from 1 there.
    pub fn write(&self, path: &Path, experiment: &Experiment) -> Result<()> {
        let mut file = CsvFile::create(path, COLUMNS)?;
        for sitting in &self.sittings {
            for answer in &sitting.answers {
                let pick = answer.outcome.ok();
                file.cell(&self.personas[sitting.persona].id)
                    .cell(usize::from(sitting.repeat))
                    .cell(&*answer.task.id)
                    .cell(answer.outcome_name(experiment))
                    .cell(pick.map(|pick| char::from(pick.label).to_string()))
                    .cell(pick.map(|pick| usize::from(pick.option) + 1))
                    .cell(pick.map(|pick| usize::from(pick.position) + 1));
                file.end_row()?;
            }
        }
        file.finish()
    }

    /// Turns the answers into choices to fit. Each persona is one respondent, whatever the repeats.
    pub fn into_choices(self) -> Choices {
        let mut respondents = Vec::with_capacity(self.personas.len());
        for sitting in self.sittings {
            let is_first_sitting = respondents.len() == sitting.persona;
            if is_first_sitting {
                respondents.push(Respondent {
                    id: self.personas[sitting.persona].id.clone(),
                    choices: Vec::with_capacity(sitting.answers.len()),
                    gaps: 0,
                });
            }

            let respondent = &mut respondents[sitting.persona];
            for answer in sitting.answers {
                match answer.outcome {
                    Ok(pick) => respondent.choices.push(Choice {
                        task: answer.task,
                        repeat: sitting.repeat,
                        chosen: pick.option.into(),
                    }),
                    Err(_) => respondent.gaps += 1,
                }
            }
        }
        Choices { respondents }
    }
}
