//! Sawtooth's pair of CSV exports: a design by version, and a row of responses for each respondent.
//!
//! Sawtooth calls an alternative a *concept*.

use std::collections::BTreeMap;
use std::path::Path;

use super::profiles::ProfileColumns;
use super::{ALTERNATIVE_COLUMNS, ChoiceReader, TASK_COLUMNS, whole_number};
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::Task;
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::table::{Header, Row, is_missing, natural_order};
use crate::{Error, Result};

/// What the name of a column of responses ends with, before the task's number.
const TASK_SUFFIXES: [&str; 3] = ["random", "ran", "task"];

/// One task in one version of the questionnaire.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct VersionTask {
    version: u16,
    task: u16,
}

/// The cells of each concept of a task, by the concept's number.
type Concepts = BTreeMap<u16, Vec<f64>>;

type SawtoothDesign = BTreeMap<VersionTask, Concepts>;

impl ChoiceReader<'_> {
    /// Reads a file of responses, and the design that says what each respondent saw.
    pub fn read_sawtooth(&self, responses: &Path, design: &Path) -> Result<Choices> {
        let design = self.read_design(design)?;
        let table = self.read_table(responses)?;
        let header = &table.header;
        let ids = table.ids(self.column(header, "respondent", &ID_COLUMNS)?)?;
        let version_column = self.version_column(header)?;
        let response_columns = response_columns(header, responses)?;

        let mut respondents = Vec::new();
        for (row, id) in table.rows.iter().zip(ids) {
            let mut respondent = Respondent::new(id);
            for (&task, &column) in &response_columns {
                if is_missing(row.get(column)) {
                    respondent.gaps += 1;
                    continue;
                }
                let version = whole_number(header, row, version_column)?;
                let shown = VersionTask { version, task };
                let choice = self.read_response(&design, shown, header, row, column)?;
                respondent.choices.push(choice);
            }
            respondents.push(respondent);
        }

        respondents.sort_by(|a, b| natural_order(&a.id, &b.id));
        Ok(Choices { respondents })
    }

    fn read_design(&self, path: &Path) -> Result<SawtoothDesign> {
        let table = self.read_table(path)?;
        let header = &table.header;
        let version_column = header.require(&["version"])?;
        let task_column = self.column(header, "task", &TASK_COLUMNS)?;
        let concept_column = self.column(header, "alternative", &ALTERNATIVE_COLUMNS)?;
        let profiles = ProfileColumns::find(self, &table)?;

        let mut design = SawtoothDesign::new();
        for row in &table.rows {
            let version = whole_number(header, row, version_column)?;
            let task = whole_number(header, row, task_column)?;
            let concept = whole_number(header, row, concept_column)?;
            let is_none_option =
                usize::from(concept) > self.experiment.alternatives && profiles.is_blank(row);
            if is_none_option {
                continue;
            }

            let mut cells = Vec::new();
            profiles.read_into(row, &mut cells)?;
            let concepts = design.entry(VersionTask { version, task }).or_default();
            if concepts.insert(concept, cells).is_some() {
                let cause = "this version, task and concept are doubled";
                return Err(header.error(row, cause, "list them once"));
            }
        }
        Ok(design)
    }

    /// Finds the column of versions, which has a name such as `sys_CBCVersion_CBC`.
    fn version_column(&self, header: &Header) -> Result<usize> {
        let mut candidates = Vec::new();
        for name in &header.names {
            if name.to_lowercase().contains("version") {
                candidates.push(name.as_str());
            }
        }
        self.column(header, "version", &candidates)
    }

    /// Reads the cell that answers the task `shown`.
    fn read_response(
        &self,
        design: &SawtoothDesign,
        shown: VersionTask,
        header: &Header,
        row: &Row,
        column: usize,
    ) -> Result<Choice> {
        let answer = whole_number(header, row, column)?;

        let alternatives = self.experiment.alternatives;
        let Some(task) = designed_task(design, shown, alternatives) else {
            let cause = format!(
                "the design lacks concepts 1 to {alternatives} for task {} of version {}",
                shown.task, shown.version
            );
            let remedy = "export the design that these respondents saw, and check `alternatives`";
            return Err(header.error(row, cause, remedy));
        };

        if !(1..=self.experiment.options(&task)).contains(&usize::from(answer)) {
            let cause = format!("`{}` has no option {answer}", header.names[column]);
            let remedy = "give the concept's number, or one more than the last for none";
            return Err(header.error(row, cause, remedy));
        }
        Ok(Choice {
            task,
            repeat: 1,
            chosen: answer - 1,
        })
    }
}

/// Returns the task `shown`, if the design gives it exactly the concepts 1 to `alternatives`.
fn designed_task(design: &SawtoothDesign, shown: VersionTask, alternatives: usize) -> Option<Task> {
    let concepts = design.get(&shown)?;
    if !concepts.keys().copied().eq(1..=alternatives as u16) {
        return None;
    }
    Some(Task {
        id: shown.task.to_string().into(),
        cells: concepts.values().flatten().copied().collect(),
    })
}

/// Finds the column that answers each task, by the task's number.
fn response_columns(header: &Header, path: &Path) -> Result<BTreeMap<u16, usize>> {
    let mut columns = BTreeMap::new();
    for (column, name) in header.names.iter().enumerate() {
        if name.to_lowercase().contains("fixed") {
            tracing::info!("{}: the fixed task `{name}` is not used", path.display());
        }
        let Some(task) = task_number(name) else {
            continue;
        };
        if let Some(other) = columns.insert(task, column) {
            let cause = format!(
                "`{name}` and `{}` answer the same task",
                header.names[other]
            );
            let error = Error::input(cause).at(path, header.line);
            return Err(error.remedy("export one exercise at a time"));
        }
    }

    if columns.is_empty() {
        // This fails, and gives the user an example of the name that is wanted.
        header.require(&["CBC_Random1"])?;
    }
    Ok(columns)
}

/// Returns the number of the task that a column such as `CBC_Random3` answers.
fn task_number(column_name: &str) -> Option<u16> {
    let name = column_name.to_lowercase();
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &name[stem.len()..];

    let word = stem.trim_end_matches(['_', ' ']);
    let is_task = TASK_SUFFIXES.iter().any(|suffix| word.ends_with(suffix));
    if !is_task || stem.starts_with("sys_") {
        return None;
    }
    digits.parse().ok()
}
