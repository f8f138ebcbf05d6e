//! Sawtooth's pair of CSV exports: a design by version, and one row of responses a respondent.

use std::collections::BTreeMap;
use std::path::Path;

use super::import::whole_number;
use super::{Choice, ChoiceReader, Choices, Respondent};
use crate::Result;
use crate::conjoint::experiment::Task;
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::table::{Table, is_missing, natural_order};

/// The concepts of each version and task, by their numbers.
type Design = BTreeMap<(u16, u16), BTreeMap<u16, Vec<f64>>>;

/// The task that a column such as `CBC_Random3` answers.
fn task_number(column: &str) -> Option<u16> {
    let lower = column.to_lowercase();
    let stem = lower.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_task = !stem.starts_with("sys_")
        && ["random", "ran", "task"]
            .iter()
            .any(|end| stem.trim_end_matches(['_', ' ']).ends_with(end));
    lower[stem.len()..].parse().ok().filter(|_| is_task)
}

impl ChoiceReader<'_> {
    fn design(&self, table: &Table) -> Result<Design> {
        let header = &table.header;
        let keys = [
            header.require(&["version"])?,
            self.task_column(header)?,
            self.alternative_column(header)?,
        ];
        let profiles = self.profile_columns(table)?;
        let mut design = Design::new();
        for row in &table.rows {
            let [version, task, concept] = keys.map(|column| whole_number(header, row, column));
            let (concepts, concept) = (design.entry((version?, task?)).or_default(), concept?);
            let is_none =
                usize::from(concept) > self.experiment.alternatives && profiles.is_blank(row);
            if !is_none && concepts.insert(concept, profiles.read(row)?).is_some() {
                return Err(header.error(
                    row,
                    "this version, task and concept are doubled",
                    "list them once",
                ));
            }
        }
        Ok(design)
    }

    pub fn read_sawtooth(&self, responses: &Path, design: &Path) -> Result<Choices> {
        let design = self.design(&self.table(design)?)?;
        let table = self.table(responses)?;
        let header = &table.header;
        let ids = table.ids(self.column(header, "respondent", &ID_COLUMNS)?)?;
        let versions = header
            .names
            .iter()
            .map(String::as_str)
            .filter(|name| name.to_lowercase().contains("version"));
        let version = self.column(header, "version", &versions.collect::<Vec<_>>())?;
        let mut tasks = BTreeMap::new();
        for (column, name) in header.names.iter().enumerate() {
            if name.to_lowercase().contains("fixed") {
                tracing::info!(
                    "{}: the fixed task `{name}` is not used",
                    responses.display()
                );
            }
            if let Some(other) = task_number(name).and_then(|task| tasks.insert(task, column)) {
                let cause = format!(
                    "`{name}` and `{}` answer the same task",
                    header.names[other]
                );
                return Err(crate::Error::input(cause)
                    .at(responses, header.line)
                    .remedy("export one exercise at a time"));
            }
        }
        if tasks.is_empty() {
            header.require(&["CBC_Random1"])?;
        }
        let alternatives = self.experiment.alternatives;
        let mut respondents = Vec::new();
        for (row, id) in table.rows.iter().zip(ids) {
            let mut respondent = Respondent {
                id: id.to_owned(),
                choices: Vec::new(),
                gaps: 0,
            };
            for (&task, &column) in &tasks {
                if is_missing(row.get(column)) {
                    respondent.gaps += 1;
                    continue;
                }
                let (version, answer) = (
                    whole_number(header, row, version)?,
                    whole_number(header, row, column)?,
                );
                let is_whole = |concepts: &&BTreeMap<u16, _>| {
                    concepts.keys().copied().eq(1..=alternatives as u16)
                };
                let concepts = design.get(&(version, task)).filter(is_whole).ok_or_else(|| {
                    let cause = format!(
                        "the design lacks concepts 1 to {alternatives} for task {task} of version {version}"
                    );
                    header.error(
                        row,
                        cause,
                        "export the design that these respondents saw, and check `alternatives`",
                    )
                })?;
                let task = Task {
                    id: task.to_string().into(),
                    cells: concepts.values().flatten().copied().collect(),
                };
                if !(1..=self.experiment.options(&task)).contains(&usize::from(answer)) {
                    let cause = format!("`{}` has no option {answer}", header.names[column]);
                    return Err(header.error(
                        row,
                        cause,
                        "give the concept's number, or one more than the last for none",
                    ));
                }
                respondent.choices.push(Choice {
                    task,
                    repeat: 1,
                    picked: answer - 1,
                });
            }
            respondents.push(respondent);
        }
        respondents.sort_by(|a, b| natural_order(&a.id, &b.id));
        Ok(Choices { respondents })
    }
}
