//! Reading the profile that a row of a user's file describes.

use std::collections::BTreeSet;

use super::{ChoiceReader, is_blank, whole_number};
use crate::Result;
use crate::conjoint::experiment::Attribute;
use crate::support::table::{Header, Notation, Row, Table};

/// Where a file keeps the cells of a profile, and how it writes them.
pub(super) struct ProfileColumns<'a> {
    header: &'a Header,
    columns: Vec<ProfileColumn<'a>>,
}

struct ProfileColumn<'a> {
    index: usize,
    notation: LevelNotation<'a>,
}

/// How a column writes its levels.
enum LevelNotation<'a> {
    /// The levels are numbered from 1, and these are the cells that the numbers stand for.
    Numbered(Vec<f64>),
    /// The column holds the names or values of this attribute's levels.
    Named(&'a Attribute),
    /// The column holds the social signal's shares.
    Share,
}

impl<'a> ProfileColumns<'a> {
    /// Finds the column of each attribute and of the social signal.
    pub fn find(reader: &ChoiceReader<'a>, table: &'a Table) -> Result<Self> {
        let experiment = reader.experiment;
        let header = &table.header;

        let mut indices = Vec::new();
        for name in experiment.names() {
            indices.push(reader.column(header, name, &[name])?);
        }

        let mut columns = Vec::new();
        for (position, cells) in experiment.listed_cells().into_iter().enumerate() {
            let index = indices[position];
            let attribute = experiment.attributes.get(position);
            let notation = LevelNotation::detect(table, index, attribute, cells);
            columns.push(ProfileColumn { index, notation });
        }
        Ok(Self { header, columns })
    }

    /// Returns whether every cell of the profile in `row` is blank, as in the none option's row.
    pub fn is_blank(&self, row: &Row) -> bool {
        self.columns
            .iter()
            .all(|column| is_blank(row.get(column.index)))
    }

    /// Appends the cells of the profile in `row` to `cells`.
    pub fn read_into(&self, row: &Row, cells: &mut Vec<f64>) -> Result<()> {
        for column in &self.columns {
            cells.push(match &column.notation {
                LevelNotation::Numbered(levels) => self.read_numbered(row, column.index, levels)?,
                LevelNotation::Named(attribute) => {
                    attribute.read(self.header, row, column.index)?
                }
                LevelNotation::Share => self.read_share(row, column.index)?,
            });
        }
        Ok(())
    }

    fn read_numbered(&self, row: &Row, column: usize, levels: &[f64]) -> Result<f64> {
        let number = usize::from(whole_number(self.header, row, column)?);
        if (1..=levels.len()).contains(&number) {
            return Ok(levels[number - 1]);
        }

        // The column holds no number above the last level's, or it would not count as numbered.
        let cause = format!("`{}` has no level 0", self.header.names[column]);
        Err(self.header.error(row, cause, "number levels from 1"))
    }

    fn read_share(&self, row: &Row, column: usize) -> Result<f64> {
        let share = self.header.number(row, column)?;
        if (0.0..=1.0).contains(&share) {
            return Ok(share);
        }

        let cause = format!(
            "`{}` in column `{}` is not a share from 0 to 1",
            row.get(column),
            self.header.names[column]
        );
        Err(self.header.error(row, cause, "write it as 0.45 or 45%"))
    }
}

impl<'a> LevelNotation<'a> {
    /// Judges a column by all that it holds. It is the social signal's if there is no `attribute`,
    /// and `cells` are those of the levels that the study lists for it.
    fn detect(
        table: &Table,
        column: usize,
        attribute: Option<&'a Attribute>,
        cells: Vec<f64>,
    ) -> Self {
        let header = &table.header;
        let mut texts = BTreeSet::new();
        for row in &table.rows {
            let text = row.get(column);
            if !is_blank(text) {
                texts.insert(text);
            }
        }

        let is_numbered = are_numbers_up_to(&texts, cells.len());
        if let Some(attribute) = attribute {
            // Levels may themselves be called 1, 2 and 3, and then those are their names.
            if !is_numbered || are_levels_of(&texts, attribute, header.notation) {
                return Self::Named(attribute);
            }
        } else if !is_numbered {
            return Self::Share;
        }

        tracing::info!(
            "{}: `{}` holds level numbers, read in the order of the study's levels",
            header.path.display(),
            header.names[column]
        );
        Self::Numbered(cells)
    }
}

/// Returns whether `texts` are exactly the numbers from 1 to `last`.
fn are_numbers_up_to(texts: &BTreeSet<&str>, last: usize) -> bool {
    texts.len() == last && (1..=last).all(|number| texts.contains(number.to_string().as_str()))
}

/// Returns whether each of `texts` names a level that `attribute` lists.
fn are_levels_of(texts: &BTreeSet<&str>, attribute: &Attribute, notation: Notation) -> bool {
    let listed = attribute.cells();
    for text in texts {
        let cell = attribute.cell_of(text, notation);
        if !cell.is_some_and(|cell| listed.contains(&cell)) {
            return false;
        }
    }
    true
}
