//! Tasks and choices, which are hashed but never read back. There can be millions, so they are
//! borrowed.

use serde::{Serialize, Serializer};

use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::Task;
use crate::support::files::fingerprint;

/// Returns a hash of the choices alone, without the gaps, since that is what `choices.csv` keeps.
pub(crate) fn choices_stamp(choices: &Choices) -> String {
    let mut answered = Vec::new();
    for respondent in &choices.respondents {
        if !respondent.choices.is_empty() {
            answered.push((&respondent.id, ChoiceListV1(&respondent.choices)));
        }
    }
    fingerprint(&answered)
}

/// The frozen form of [`Task`].
#[derive(Serialize)]
pub(crate) struct TaskV1<'a> {
    id: &'a str,
    cells: &'a [f64],
}

impl<'a> From<&'a Task> for TaskV1<'a> {
    fn from(task: &'a Task) -> Self {
        Self {
            id: &task.id,
            cells: &task.cells,
        }
    }
}

/// The frozen form of [`Choice`].
#[derive(Serialize)]
struct ChoiceV1<'a> {
    task: TaskV1<'a>,
    repeat: u16,
    picked: u16,
}

impl<'a> From<&'a Choice> for ChoiceV1<'a> {
    fn from(choice: &'a Choice) -> Self {
        Self {
            task: TaskV1::from(&choice.task),
            repeat: choice.repeat,
            picked: choice.chosen,
        }
    }
}

/// An array of [`ChoiceV1`]. Each is made as it is written, so the list is never copied.
struct ChoiceListV1<'a>(&'a [Choice]);

impl Serialize for ChoiceListV1<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(ChoiceV1::from))
    }
}

/// The frozen form of [`Respondent`].
#[derive(Serialize)]
struct RespondentV1<'a> {
    id: &'a str,
    choices: ChoiceListV1<'a>,
    gaps: usize,
}

impl<'a> From<&'a Respondent> for RespondentV1<'a> {
    fn from(respondent: &'a Respondent) -> Self {
        Self {
            id: &respondent.id,
            choices: ChoiceListV1(&respondent.choices),
            gaps: respondent.gaps,
        }
    }
}

/// The frozen form of [`Choices`].
#[derive(Serialize)]
pub(crate) struct ChoicesV1<'a> {
    respondents: Vec<RespondentV1<'a>>,
}

impl<'a> From<&'a Choices> for ChoicesV1<'a> {
    fn from(choices: &'a Choices) -> Self {
        Self {
            respondents: choices.respondents.iter().map(RespondentV1::from).collect(),
        }
    }
}
