//! Reading a population's choices from a user's files, and finding the columns that they are in.

mod long;
mod profiles;
mod sawtooth;
mod task;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::conjoint::experiment::Experiment;
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::table::{Header, Row, Table, is_missing, same_name};
use crate::{Error, Result};

/// What a column can hold, besides the cells of a profile.
const ROLES: [&str; 7] = [
    "respondent",
    "task",
    "alternative",
    "chosen",
    "none",
    "repeat",
    "version",
];

// The names that other programs give to these columns, in the order in which they are tried.
const TASK_COLUMNS: [&str; 8] = [
    "task",
    "ques",
    "question",
    "task_id",
    "set",
    "choice_set",
    "obs_id",
    "chid",
];
const ALTERNATIVE_COLUMNS: [&str; 6] = [
    "alternative",
    "alt",
    "concept",
    "alt_id",
    "option",
    "profile",
];
const CHOICE_COLUMNS: [&str; 6] = ["chosen", "selected", "choice", "response", "answer", "y"];

/// What a task means when the none option has no row and no alternative is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unchosen {
    /// The respondent chose the none option.
    None,
    /// The respondent did not answer.
    Gap,
}

/// How to read one population's file.
pub(crate) struct ChoiceReader<'a> {
    pub experiment: &'a Experiment,
    /// A map from our name for a column to the file's.
    pub columns: &'a BTreeMap<String, String>,
    pub unchosen: Option<Unchosen>,
}

impl ChoiceReader<'_> {
    /// Returns the names that `columns` can map.
    pub fn roles(experiment: &Experiment) -> Vec<&str> {
        let mut roles = ROLES.to_vec();
        roles.extend(experiment.names());
        roles
    }

    /// Reads a table, telling the reader which names its header is likely to hold.
    fn read_table(&self, path: &Path) -> Result<Table> {
        let mut expected = ID_COLUMNS.to_vec();
        expected.extend_from_slice(&TASK_COLUMNS);
        expected.extend_from_slice(&ALTERNATIVE_COLUMNS);
        expected.extend_from_slice(&CHOICE_COLUMNS);
        expected.extend(self.experiment.names());
        for mapped in self.columns.values() {
            expected.push(mapped);
        }
        Table::read(path, &expected)
    }

    /// Finds the column that the study maps to `role`, or else the first of its usual names.
    fn column(&self, header: &Header, role: &str, usual_names: &[&str]) -> Result<usize> {
        if let Some(mapped) = self.columns.get(role) {
            return header.require(&[mapped]);
        }

        let attributes = self.experiment.names();
        for &name in usual_names {
            // A column that holds an attribute is not free to play another role.
            let is_attribute = attributes.iter().any(|other| same_name(other, name));
            if is_attribute && name != role {
                continue;
            }
            if let Some(column) = header.find(&[name]) {
                return Ok(column);
            }
        }

        // Sawtooth heads its columns "Att 1 - Brand".
        for (column, name) in header.names.iter().enumerate() {
            if let Some((_, suffix)) = name.split_once(" - ")
                && same_name(suffix, role)
            {
                return Ok(column);
            }
        }

        let cause = format!("there is no column `{role}`");
        let remedy = format!(
            "say which column it is with `columns = {{ {role} = \"…\" }}` in the population; \
             the file has: {}",
            header.names.join(", ")
        );
        Err(Error::input(cause)
            .at(&header.path, header.line)
            .remedy(remedy))
    }

    /// Finds a column that the file may lack, unless the study maps it.
    fn optional_column(&self, header: &Header, role: &str) -> Result<Option<usize>> {
        let found = self.column(header, role, &[role]);
        if self.columns.contains_key(role) {
            Ok(Some(found?))
        } else {
            Ok(found.ok())
        }
    }
}

/// Returns whether a cell is missing or zero. Files fill the none option's row with either.
fn is_blank(text: &str) -> bool {
    is_missing(text) || text.trim_matches(['0', '.', ',', '%', ' ']).is_empty()
}

/// Reads a small whole number, such as the number of a task or a level.
fn whole_number(header: &Header, row: &Row, column: usize) -> Result<u16> {
    let number = header.number(row, column)?;
    let whole = number as u16;
    if f64::from(whole) == number {
        return Ok(whole);
    }

    let cause = format!(
        "`{}` in column `{}` is not a small whole number",
        row.get(column),
        header.names[column]
    );
    Err(header.error(row, cause, "correct it"))
}
