//! Reading a file of choices with a row for each option.
//!
//! The choice is either a 0/1 flag on each row, or the chosen alternative's number on the task's
//! first row (ChoiceModelR's form) or on all of its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;

use super::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Experiment, Task};
use crate::conjoint::persona::ID_COLUMNS;
use crate::support::table::{Header, Row, Table, is_missing, natural_order, same_name};
use crate::{Error, Result};

const TASK: [&str; 8] = [
    "task",
    "ques",
    "question",
    "task_id",
    "set",
    "choice_set",
    "obs_id",
    "chid",
];
const ALTERNATIVE: [&str; 6] = [
    "alternative",
    "alt",
    "concept",
    "alt_id",
    "option",
    "profile",
];
const FLAG: [&str; 2] = ["chosen", "selected"];
const CHOICE: [&str; 6] = ["chosen", "selected", "choice", "response", "answer", "y"];

/// What a task means when none has no row and no alternative is marked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Unchosen {
    None,
    Gap,
}

/// How to read one population's file.
pub(crate) struct ChoiceReader<'a> {
    pub experiment: &'a Experiment,
    /// From our name for a column to the file's.
    pub columns: &'a BTreeMap<String, String>,
    pub unchosen: Option<Unchosen>,
}

/// Where a file keeps the cells of a profile.
pub(super) struct ProfileColumns<'a> {
    experiment: &'a Experiment,
    header: &'a Header,
    columns: Vec<usize>,
    /// For a column that holds level numbers from 1, the cell that each stands for.
    numbered: Vec<Option<Vec<f64>>>,
}

struct Layout<'a> {
    header: &'a Header,
    alternative: usize,
    choice: usize,
    none: Option<usize>,
    profiles: ProfileColumns<'a>,
    /// Whether `choice` holds flags, not an alternative's number.
    flags: bool,
}

impl ChoiceReader<'_> {
    /// The names that `columns` can map.
    pub fn roles(experiment: &Experiment) -> Vec<&str> {
        [
            "respondent",
            "task",
            "alternative",
            "chosen",
            "none",
            "repeat",
            "version",
        ]
        .into_iter()
        .chain(experiment.names())
        .collect()
    }

    /// The column that the study maps to `role`, or else the first of its usual names.
    pub(super) fn column(&self, header: &Header, role: &str, usual: &[&str]) -> Result<usize> {
        if let Some(mapped) = self.columns.get(role) {
            return header.require(&[mapped]);
        }
        // A column that holds an attribute is not free to play another part.
        let names = self.experiment.names();
        let is_free = |name: &&str| *name == role || !names.iter().any(|own| same_name(own, name));
        let usual: Vec<&str> = usual.iter().copied().filter(is_free).collect();
        // Sawtooth heads its columns "Att 1 - Brand".
        let suffixed = |name: &String| {
            name.split_once(" - ")
                .is_some_and(|(_, rest)| same_name(rest, role))
        };
        header.find(&usual).or_else(|| header.names.iter().position(suffixed)).ok_or_else(|| {
            Error::input(format!("there is no column `{role}`")).at(&header.path, header.line).remedy(format!(
                "say which column it is with `columns = {{ {role} = \"…\" }}` in the population; the file has: {}",
                header.names.join(", ")
            ))
        })
    }

    fn optional(&self, header: &Header, role: &str) -> Result<Option<usize>> {
        let found = self.column(header, role, &[role]);
        if self.columns.contains_key(role) {
            found.map(Some)
        } else {
            Ok(found.ok())
        }
    }

    pub(super) fn table(&self, path: &Path) -> Result<Table> {
        let mapped = self.columns.values().map(String::as_str);
        let usual = [
            &ID_COLUMNS[..],
            &TASK,
            &ALTERNATIVE,
            &CHOICE,
            &self.experiment.names(),
        ]
        .concat();
        Table::read(path, &usual.into_iter().chain(mapped).collect::<Vec<_>>())
    }

    pub(super) fn task_column(&self, header: &Header) -> Result<usize> {
        self.column(header, "task", &TASK)
    }

    pub(super) fn alternative_column(&self, header: &Header) -> Result<usize> {
        self.column(header, "alternative", &ALTERNATIVE)
    }

    pub fn read(&self, path: &Path) -> Result<Choices> {
        let table = self.table(path)?;
        let header = &table.header;
        let (respondent, task) = (
            self.column(header, "respondent", &ID_COLUMNS)?,
            self.task_column(header)?,
        );
        let (alternative, choice) = (
            self.alternative_column(header)?,
            self.column(header, "chosen", &CHOICE)?,
        );
        let is_flag = |row: &Row| is_missing(row.get(choice)) || header.flag(row, choice).is_some();
        let layout = Layout {
            header,
            alternative,
            choice,
            none: self.optional(header, "none")?,
            profiles: self.profile_columns(&table)?,
            flags: header.find(&FLAG) == Some(choice) || table.rows.iter().all(is_flag),
        };
        let repeat = self.optional(header, "repeat")?;
        let mut keyed = Vec::with_capacity(table.rows.len());
        for row in &table.rows {
            let repeat = repeat.map_or(Ok(1), |column| whole_number(header, row, column))?;
            let [who, task, option] =
                [respondent, task, alternative].map(|column| header.filled(row, column));
            keyed.push(((who?, repeat, task?), option?, row));
        }
        keyed.sort_by(|(a, a_option, _), (b, b_option, _)| {
            (natural_order(a.0, b.0).then(a.1.cmp(&b.1)))
                .then_with(|| natural_order(a.2, b.2))
                .then_with(|| natural_order(a_option, b_option))
        });
        let mut respondents = Vec::new();
        for own in keyed.chunk_by(|a, b| a.0.0 == b.0.0) {
            let mut respondent = Respondent {
                id: own[0].0.0.to_owned(),
                choices: Vec::new(),
                gaps: 0,
            };
            for options in own.chunk_by(|a, b| a.0 == b.0) {
                let (_, repeat, id) = options[0].0;
                let rows: Vec<&Row> = options.iter().map(|option| option.2).collect();
                match self.task(
                    &layout,
                    &rows,
                    &format!("task {id} of respondent {}", respondent.id),
                )? {
                    (cells, Some(picked)) => {
                        let task = Task {
                            id: id.into(),
                            cells: cells.into(),
                        };
                        respondent.choices.push(Choice {
                            task,
                            repeat,
                            picked: picked as u16,
                        });
                    }
                    (_, None) => respondent.gaps += 1,
                }
            }
            respondents.push(respondent);
        }
        Ok(Choices { respondents })
    }

    /// The profiles of one task and the option picked, from its rows in the order of their alternatives.
    fn task(
        &self,
        layout: &Layout,
        rows: &[&Row],
        name: &str,
    ) -> Result<(Vec<f64>, Option<usize>)> {
        let (header, experiment) = (layout.header, self.experiment);
        if let Some(pair) = rows
            .windows(2)
            .find(|pair| pair[0].get(layout.alternative) == pair[1].get(layout.alternative))
        {
            let cause = format!(
                "an alternative of {name} is doubled: line {} has it too",
                pair[0].line
            );
            return Err(header.error(
                pair[1],
                cause,
                "give each respondent, task and alternative one row",
            ));
        }
        let none_row = self.none_row(layout, rows, name)?;
        let shown = rows.len() - usize::from(none_row.is_some());
        if shown != experiment.alternatives {
            let cause = format!(
                "{name} has {shown} alternative(s), but the study says {}",
                experiment.alternatives
            );
            return Err(header.error(
                rows[0],
                cause,
                "look for a lost row, or correct `alternatives`, which leaves out none",
            ));
        }
        let mut cells = Vec::with_capacity(shown * experiment.width());
        for (_, row) in rows
            .iter()
            .enumerate()
            .filter(|(place, _)| Some(*place) != none_row)
        {
            cells.extend(layout.profiles.read(row)?);
        }
        let implied_none = experiment.none.is_some() && none_row.is_none();
        let marked = if layout.flags {
            layout.flagged(rows, name)?
        } else {
            layout.named(rows, implied_none, name)?
        };
        let answered = rows.iter().all(|row| !is_missing(row.get(layout.choice)));
        let picked = match (marked, none_row) {
            (Some(row), Some(none)) if row == none => Some(shown),
            (Some(row), Some(none)) if row > none => Some(row - 1),
            (Some(row), _) => Some(row),
            (None, _) if implied_none && layout.flags && answered => match self.unchosen {
                Some(meaning) => (meaning == Unchosen::None).then_some(shown),
                None => {
                    let cause =
                        format!("nothing is chosen in {name}, which could mean none or no answer");
                    return Err(header.error(
                        rows[0],
                        cause,
                        "add `unchosen = \"none\"` or `\"gap\"` to the population",
                    ));
                }
            },
            (None, _) => None,
        };
        Ok((cells, picked))
    }

    fn none_row(&self, layout: &Layout, rows: &[&Row], name: &str) -> Result<Option<usize>> {
        let is_flagged = |row: &Row| {
            layout
                .none
                .is_some_and(|column| layout.header.flag(row, column) == Some(true))
                || row.get(layout.alternative).eq_ignore_ascii_case("none")
        };
        let mut flagged = (0..rows.len()).filter(|&place| is_flagged(rows[place]));
        let (first, last) = (flagged.next(), rows.len() - 1);
        if let Some(second) = flagged.next() {
            let remedy = "mark only the none option's row with 1 in the column `none`";
            return Err(layout.header.error(
                rows[second],
                format!("{name} has two none rows"),
                remedy,
            ));
        }
        let found = first.or((last == self.experiment.alternatives
            && layout.profiles.is_blank(rows[last]))
        .then_some(last));
        match found {
            Some(place) if self.experiment.none.is_none() => Err(layout.header.error(
                rows[place],
                format!("{name} has a none option, but the study has none"),
                "add `none = \"…\"` under [experiment]",
            )),
            _ => Ok(found),
        }
    }

    pub(super) fn profile_columns<'t>(
        &'t self,
        Table { header, rows }: &'t Table,
    ) -> Result<ProfileColumns<'t>> {
        let experiment = self.experiment;
        let columns: Vec<usize> = experiment
            .names()
            .iter()
            .map(|name| self.column(header, name, &[name]))
            .collect::<Result<_>>()?;
        let numbered = |(place, &column): (usize, &usize)| {
            let texts: BTreeSet<&str> = rows
                .iter()
                .map(|row| row.get(column))
                .filter(|text| !is_blank(text))
                .collect();
            let (cells, readable) = match (experiment.attributes.get(place), &experiment.social) {
                (Some(own), _) => (
                    own.cells(),
                    texts.iter().all(|text| {
                        own.cell_of(text, header.notation)
                            .is_some_and(|cell| own.cells().contains(&cell))
                    }),
                ),
                (None, social) => (social.as_ref()?.levels.clone(), false),
            };
            let is_numbered = texts.len() == cells.len()
                && (1..=cells.len()).all(|n| texts.contains(n.to_string().as_str()));
            (is_numbered && !readable).then(|| {
                let (path, name) = (header.path.display(), &header.names[column]);
                tracing::info!(
                    "{path}: `{name}` holds level numbers, read in the order of the study's levels"
                );
                cells
            })
        };
        Ok(ProfileColumns {
            experiment,
            header,
            numbered: columns.iter().enumerate().map(numbered).collect(),
            columns,
        })
    }
}

fn is_blank(text: &str) -> bool {
    is_missing(text) || text.trim_matches(['0', '.', ',', '%', ' ']).is_empty()
}

pub(super) fn whole_number(header: &Header, row: &Row, column: usize) -> Result<u16> {
    let number = header.number(row, column)?;
    if number == f64::from(number as u16) {
        return Ok(number as u16);
    }
    let cause = format!(
        "`{}` in column `{}` is not a small whole number",
        row.get(column),
        header.names[column]
    );
    Err(header.error(row, cause, "correct it"))
}

impl ProfileColumns<'_> {
    pub fn is_blank(&self, row: &Row) -> bool {
        self.columns.iter().all(|&column| is_blank(row.get(column)))
    }

    pub fn read(&self, row: &Row) -> Result<Vec<f64>> {
        let header = self.header;
        let cell = |(place, &column): (usize, &usize)| {
            if let Some(cells) = &self.numbered[place] {
                let level = usize::from(whole_number(header, row, column)?).checked_sub(1);
                let cause = || format!("`{}` has no level 0", header.names[column]);
                return level
                    .and_then(|level| cells.get(level).copied())
                    .ok_or_else(|| header.error(row, cause(), "number levels from 1"));
            }
            if let Some(attribute) = self.experiment.attributes.get(place) {
                return attribute.read(header, row, column);
            }
            match header.number(row, column)? {
                share if (0.0..=1.0).contains(&share) => Ok(share),
                _ => {
                    let cause = format!(
                        "`{}` in column `{}` is not a share from 0 to 1",
                        row.get(column),
                        header.names[column]
                    );
                    Err(header.error(row, cause, "write it as 0.45 or 45%"))
                }
            }
        };
        self.columns.iter().enumerate().map(cell).collect()
    }
}

impl Layout<'_> {
    fn flagged(&self, rows: &[&Row], name: &str) -> Result<Option<usize>> {
        let mut picked: Option<usize> = None;
        for (place, row) in rows
            .iter()
            .enumerate()
            .filter(|(_, row)| !is_missing(row.get(self.choice)))
        {
            match (self.header.flag(row, self.choice), picked) {
                (Some(false), _) => {}
                (Some(true), None) => picked = Some(place),
                (Some(true), Some(first)) => {
                    let cause = format!(
                        "{name} has two choices: line {} is chosen too",
                        rows[first].line
                    );
                    return Err(self.header.error(row, cause, "mark one row of each task"));
                }
                (None, _) => {
                    let cause = format!(
                        "`{}` does not say whether this row was chosen",
                        row.get(self.choice)
                    );
                    return Err(self.header.error(row, cause, "write 1 or 0"));
                }
            }
        }
        Ok(picked)
    }

    /// The row that the choice names, or one past the last for a none option that has no row.
    fn named(&self, rows: &[&Row], implied_none: bool, name: &str) -> Result<Option<usize>> {
        let marks: Vec<&Row> = rows
            .iter()
            .copied()
            .filter(|row| !is_blank(row.get(self.choice)))
            .collect();
        let Some(&first) = marks.first() else {
            return Ok(None);
        };
        let answer = first.get(self.choice);
        if let Some(other) = marks.iter().find(|row| row.get(self.choice) != answer) {
            let cause = format!("{name} has two choices: line {} says {answer}", first.line);
            return Err(self.header.error(other, cause, "give each task one choice"));
        }
        let number = self.header.notation.read(answer).ok();
        let names_it = |row: &&Row| {
            let own = row.get(self.alternative);
            same_name(own, answer)
                || (number.is_some() && self.header.notation.read(own).ok() == number)
        };
        let place = rows.iter().position(names_it);
        if marks.len() < rows.len() && (marks.len() > 1 || first.line != rows[0].line) {
            let cause = format!(
                "the column `{}` mixes 0/1 flags with alternatives' numbers",
                self.header.names[self.choice]
            );
            return Err(self.header.error(
                first,
                cause,
                "use only 0 and 1, or put the chosen number on each task's first row",
            ));
        }
        let means_none =
            number == Some(rows.len() as f64 + 1.0) || answer.eq_ignore_ascii_case("none");
        place
            .or((implied_none && means_none).then_some(rows.len()))
            .map(Some)
            .ok_or_else(|| {
                self.header.error(
                    first,
                    format!("{name} has no alternative `{answer}`"),
                    "name one of its alternatives",
                )
            })
    }
}
