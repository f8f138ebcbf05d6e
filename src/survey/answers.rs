//! What came of each task: a choice or a counted gap.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use crate::Result;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Experiment, Task};
use crate::conjoint::persona::Persona;
use crate::support::table::CsvFile;
use crate::survey::prompt::Gap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pick {
    /// The option's place in the design, and on the card, from 0.
    pub option: u8,
    pub position: u8,
    pub label: u8,
}

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub task: Task,
    pub outcome: Result<Pick, Gap>,
}

impl Answer {
    pub fn outcome_name(&self, experiment: &Experiment) -> &'static str {
        match self.outcome {
            Ok(pick) if experiment.is_none(&self.task, pick.option.into()) => "none",
            Ok(_) => "chose",
            Err(gap) => gap.name(),
        }
    }
}

/// One persona taking the survey once.
#[derive(Clone, Debug)]
pub(crate) struct Sitting {
    /// The persona's place in the list.
    pub persona: usize,
    pub repeat: u16,
    pub answers: Vec<Answer>,
}

/// A population's sittings, by persona and then by repeat.
#[derive(Clone, Debug)]
pub(crate) struct Answers {
    pub personas: Arc<Vec<Persona>>,
    pub sittings: Vec<Sitting>,
}

impl Answers {
    pub fn all(&self) -> impl Iterator<Item = &Answer> + Clone {
        self.sittings.iter().flat_map(|sitting| &sitting.answers)
    }

    /// How many tasks had each outcome.
    pub fn outcomes(&self, experiment: &Experiment) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.all()
            .for_each(|answer| *counts.entry(answer.outcome_name(experiment)).or_default() += 1);
        counts
            .into_iter()
            .map(|(name, count)| (name.to_owned(), count))
            .collect()
    }

    pub fn write(&self, path: &Path, experiment: &Experiment) -> Result<()> {
        let mut file = CsvFile::create(
            path,
            [
                "respondent",
                "repeat",
                "task",
                "outcome",
                "label",
                "alternative",
                "position",
            ],
        )?;
        for Sitting {
            persona,
            repeat,
            answers,
        } in &self.sittings
        {
            for answer in answers {
                let pick = answer.outcome.ok();
                file.cell(&self.personas[*persona].id)
                    .cell(usize::from(*repeat))
                    .cell(&*answer.task.id);
                file.cell(answer.outcome_name(experiment))
                    .cell(pick.map(|pick| char::from(pick.label).to_string()));
                file.cell(pick.map(|pick| usize::from(pick.option) + 1))
                    .cell(pick.map(|pick| usize::from(pick.position) + 1));
                file.end_row()?;
            }
        }
        file.finish()
    }

    pub fn into_choices(self) -> Choices {
        let mut respondents: Vec<Respondent> = Vec::with_capacity(self.personas.len());
        for Sitting {
            persona,
            repeat,
            answers,
        } in self.sittings
        {
            if respondents.len() == persona {
                let choices = Vec::with_capacity(answers.len());
                respondents.push(Respondent {
                    id: self.personas[persona].id.clone(),
                    choices,
                    gaps: 0,
                });
            }
            for Answer { task, outcome } in answers {
                match outcome {
                    Ok(pick) => respondents[persona].choices.push(Choice {
                        task,
                        repeat,
                        picked: pick.option.into(),
                    }),
                    Err(_) => respondents[persona].gaps += 1,
                }
            }
        }
        Choices { respondents }
    }
}
