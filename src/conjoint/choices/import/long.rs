//! Reading a file of choices in long form, with a row for each option. The rows may be in any
//! order.

use std::cmp::Ordering;
use std::path::Path;

use super::task::TaskReader;
use super::{ALTERNATIVE_COLUMNS, CHOICE_COLUMNS, ChoiceReader, TASK_COLUMNS, whole_number};
use crate::Result;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::Task;
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::table::{Row, natural_order};

/// A row, with the cells that say which option it is.
struct OptionRow<'a> {
    respondent: &'a str,
    repeat: u16,
    task: &'a str,
    alternative: &'a str,
    row: &'a Row,
}

impl OptionRow<'_> {
    fn order(&self, other: &Self) -> Ordering {
        natural_order(self.respondent, other.respondent)
            .then(self.repeat.cmp(&other.repeat))
            .then_with(|| natural_order(self.task, other.task))
            .then_with(|| natural_order(self.alternative, other.alternative))
    }
}

impl ChoiceReader<'_> {
    /// Reads a file with a row for each option.
    pub fn read(&self, path: &Path) -> Result<Choices> {
        let table = self.read_table(path)?;
        let header = &table.header;
        let respondent_column = self.column(header, "respondent", &ID_COLUMNS)?;
        let task_column = self.column(header, "task", &TASK_COLUMNS)?;
        let alternative_column = self.column(header, "alternative", &ALTERNATIVE_COLUMNS)?;
        let choice_column = self.column(header, "chosen", &CHOICE_COLUMNS)?;
        let task_reader = TaskReader::new(self, &table, alternative_column, choice_column)?;
        let repeat_column = self.optional_column(header, "repeat")?;

        let mut options = Vec::with_capacity(table.rows.len());
        for row in &table.rows {
            let repeat = match repeat_column {
                Some(column) => whole_number(header, row, column)?,
                None => 1,
            };
            options.push(OptionRow {
                respondent: header.filled(row, respondent_column)?,
                repeat,
                task: header.filled(row, task_column)?,
                alternative: header.filled(row, alternative_column)?,
                row,
            });
        }
        options.sort_by(OptionRow::order);

        let mut respondents = Vec::new();
        for respondent_rows in options.chunk_by(|a, b| a.respondent == b.respondent) {
            respondents.push(read_respondent(&task_reader, respondent_rows)?);
        }
        Ok(Choices { respondents })
    }
}

/// Reads the tasks of one respondent from their sorted rows.
fn read_respondent(task_reader: &TaskReader, options: &[OptionRow]) -> Result<Respondent> {
    let mut respondent = Respondent::new(options[0].respondent);
    for task_rows in options.chunk_by(|a, b| a.repeat == b.repeat && a.task == b.task) {
        let first = &task_rows[0];
        let name = format!("task {} of respondent {}", first.task, first.respondent);
        let rows: Vec<&Row> = task_rows.iter().map(|option| option.row).collect();

        let imported = task_reader.read(&rows, &name)?;
        let Some(chosen) = imported.chosen else {
            respondent.gaps += 1;
            continue;
        };
        respondent.choices.push(Choice {
            task: Task {
                id: first.task.into(),
                cells: imported.cells.into(),
            },
            repeat: first.repeat,
            chosen: chosen as u16,
        });
    }
    Ok(respondent)
}
