//! Choice data: what every population comes down to, whether it was asked or read from a file.

mod import;
mod sawtooth;
mod structure;

use std::path::Path;

pub(crate) use import::{ChoiceReader, Unchosen};
use serde::{Deserialize, Serialize};
pub(crate) use structure::{design_faults, value_ranges};

use crate::Result;
use crate::conjoint::experiment::{Experiment, Task};
use crate::support::table::CsvFile;

/// One answered task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choice {
    pub task: Task,
    /// Which asking of the survey this was, from 1.
    pub repeat: u16,
    /// The option's place in the design, from 0; the none option comes last.
    pub picked: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Respondent {
    pub id: String,
    pub choices: Vec<Choice>,
    /// Tasks that were put but brought no choice.
    pub gaps: usize,
}

/// The choices of one population, with respondents in the order of their ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choices {
    pub respondents: Vec<Respondent>,
}

impl Choices {
    pub fn all(&self) -> impl Iterator<Item = &Choice> + Clone {
        self.respondents
            .iter()
            .flat_map(|respondent| &respondent.choices)
    }

    pub fn gaps(&self) -> usize {
        self.respondents
            .iter()
            .map(|respondent| respondent.gaps)
            .sum()
    }

    pub fn repeats(&self) -> u16 {
        self.all().map(|choice| choice.repeat).max().unwrap_or(1)
    }

    /// The share of tasks in which a later repeat made the first one's choice.
    pub fn agreement_between_repeats(&self) -> Option<f64> {
        crate::support::stats::share(self.respondents.iter().flat_map(|own| {
            own.choices.iter().filter_map(|later| {
                let first = own.choices.iter().find(|first| first.task == later.task)?;
                (first.repeat != later.repeat).then_some(first.picked == later.picked)
            })
        }))
    }

    /// The same respondents with only the choices that `keep` accepts, less any left with none.
    pub fn filtered(&self, keep: impl Fn(&Respondent, &Choice) -> bool) -> Self {
        let kept = |own: &Respondent| Respondent {
            id: own.id.clone(),
            choices: own
                .choices
                .iter()
                .filter(|choice| keep(own, choice))
                .cloned()
                .collect(),
            gaps: own.gaps,
        };
        Self {
            respondents: self
                .respondents
                .iter()
                .map(kept)
                .filter(|own| !own.choices.is_empty())
                .collect(),
        }
    }

    /// Writes the long form: a row for each option, which imports again.
    pub fn write(&self, path: &Path, experiment: &Experiment) -> Result<()> {
        let repeated = self.repeats() > 1;
        let keys = ["respondent", "task", "alternative", "chosen", "none"];
        let header = keys
            .into_iter()
            .chain(experiment.names())
            .chain(repeated.then_some("repeat"));
        let mut file = CsvFile::create(path, header)?;
        for respondent in &self.respondents {
            for Choice {
                task,
                repeat,
                picked,
            } in &respondent.choices
            {
                let mut profiles = experiment.profiles(task);
                for option in 0..experiment.options(task) {
                    let profile = profiles.next();
                    file.cell(&respondent.id).cell(&*task.id).cell(option + 1);
                    file.cell(option == usize::from(*picked))
                        .cell(profile.is_none());
                    for place in 0..experiment.width() {
                        match (profile, experiment.attributes.get(place)) {
                            (Some(cells), Some(attribute)) => {
                                file.cell(attribute.value(cells[place]))
                            }
                            (Some(cells), None) => file.cell(cells[place]),
                            (None, _) => file.cell(""),
                        };
                    }
                    file.cells(repeated.then_some(usize::from(*repeat)))
                        .end_row()?;
                }
            }
        }
        file.finish()
    }
}

#[cfg(test)]
mod tests;
