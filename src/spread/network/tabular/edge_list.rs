//! Edge lists, in which each row is a tie.

use std::collections::BTreeMap;

use super::{SOURCE_COLUMNS, SPLIT_COLUMNS, TARGET_COLUMNS, WEIGHT_COLUMNS, find_column};
use crate::Result;
use crate::spread::network::read::FilePart;
use crate::spread::network::{Builder, ReadOptions};
use crate::support::table::{Header, Row, Rows, natural_order};

// Without a header, a row is a source, a target and perhaps a weight.
const UNNAMED_WEIGHT_COLUMN: usize = 2;
const MAX_UNNAMED_WIDTH: usize = 3;

/// Reads the networks of an edge list, in the natural order of their names. There is at least one,
/// which may have no ties.
pub(super) fn read(
    mut rows: Rows,
    header: &Header,
    options: &ReadOptions,
) -> Result<Vec<FilePart>> {
    let columns = TieColumns::find(header, options)?;
    columns.log_notes(header, options);

    let mut builders: BTreeMap<String, Builder> = BTreeMap::new();
    let mut row = Row::default();
    let mut first_width = None;
    while rows.next(&mut row)? {
        let from = row.get(columns.source);
        let to = row.get(columns.target);
        let is_ragged = header.names.is_empty() && is_ragged(&row, &mut first_width);
        if is_ragged || !is_label(from) || !is_label(to) {
            let remedy = "give each row two nodes, and a weight in all rows or in none; list \
                          isolated nodes in a `node_file`";
            return Err(header.error(&row, "this row is not a tie", remedy));
        }

        let weight = columns.weight_in(header, &row)?;
        let part = match columns.split {
            Some(column) => header.filled(&row, column)?,
            None => "",
        };

        // Going straight to `entry` would copy the name for every row.
        let builder = match builders.get_mut(part) {
            Some(builder) => builder,
            None => builders.entry(part.to_owned()).or_default(),
        };
        builder
            .tie(from, to, weight)
            .map_err(|error| error.at(&header.path, row.line))?;
    }

    Ok(into_parts(builders))
}

fn into_parts(builders: BTreeMap<String, Builder>) -> Vec<FilePart> {
    if builders.is_empty() {
        return vec![FilePart::whole(Builder::default())];
    }

    let mut parts = Vec::new();
    for (name, builder) in builders {
        parts.push(FilePart { name, builder });
    }
    parts.sort_unstable_by(|a, b| natural_order(&a.name, &b.name));
    parts
}

/// Whether a cell names a node, and is not how R or Excel write a missing value.
fn is_label(cell: &str) -> bool {
    !matches!(cell, "" | "NA" | "#N/A")
}

/// Whether a row has the wrong width. Without a header there is only the first row to compare with.
fn is_ragged(row: &Row, first_width: &mut Option<usize>) -> bool {
    let width = row.width();
    width > MAX_UNNAMED_WIDTH || width != *first_width.get_or_insert(width)
}

/// Which columns of an edge list hold what.
struct TieColumns {
    source: usize,
    target: usize,
    weight: Option<usize>,
    split: Option<usize>,
}

impl TieColumns {
    fn find(header: &Header, options: &ReadOptions) -> Result<Self> {
        let split = find_column(header, options.split.as_deref(), &SPLIT_COLUMNS)?;
        let mut weight = find_column(header, options.weight.as_deref(), &WEIGHT_COLUMNS)?;
        if header.names.is_empty() {
            weight = Some(UNNAMED_WEIGHT_COLUMN);
        }
        let source = find_column(header, options.source.as_deref(), &SOURCE_COLUMNS)?;
        let target = find_column(header, options.target.as_deref(), &TARGET_COLUMNS)?;

        // An end whose column has no known name is taken from its position.
        let first_free = next_free_column(header, 0, &[split, weight]);
        let source = source.unwrap_or(first_free);
        let second_free = next_free_column(header, first_free + 1, &[split, weight, Some(source)]);
        let target = target.unwrap_or(second_free);

        Ok(Self {
            source,
            target,
            weight,
            split,
        })
    }

    /// Tells the user of a column that splits the file unasked, and of those that are not used.
    fn log_notes(&self, header: &Header, options: &ReadOptions) {
        let path = header.path.display();
        let used = [
            Some(self.source),
            Some(self.target),
            self.weight,
            self.split,
        ];
        for (column, name) in header.names.iter().enumerate() {
            if name.is_empty() {
                continue;
            }
            if self.split == Some(column) && options.split.is_none() {
                tracing::info!("{path}: read as one network for each `{name}`");
            } else if !used.contains(&Some(column)) {
                tracing::info!("{path}: the column `{name}` is not used");
            }
        }
    }

    fn weight_in(&self, header: &Header, row: &Row) -> Result<f64> {
        let Some(column) = self.weight else {
            return Ok(1.0);
        };
        if header.names.is_empty() {
            let cell = row.get(column);
            if cell.is_empty() {
                return Ok(1.0);
            }
            if cell.starts_with('{') {
                return attribute_weight(header, row, cell);
            }
        }
        header.number(row, column)
    }
}

/// Finds the first column from `start` on that is not `taken`. It passes over those with a blank
/// name, in which R and pandas number the rows.
fn next_free_column(header: &Header, start: usize, taken: &[Option<usize>]) -> usize {
    let mut column = start;
    while taken.contains(&Some(column)) || header.names.get(column).is_some_and(String::is_empty) {
        column += 1;
    }
    column
}

/// Reads the weight among a tie's `attributes`, which networkx writes as
/// `{'since': 2019, 'weight': 2}`. It is 1 if there is none.
fn attribute_weight(header: &Header, row: &Row, attributes: &str) -> Result<f64> {
    let Some((_, rest)) = attributes.split_once("'weight':") else {
        return Ok(1.0);
    };
    let end = rest.find([',', '}']).unwrap_or(rest.len());
    let value = rest[..end].trim();

    // NumPy's numbers print as `np.float64(2.0)`.
    let number = match value.strip_prefix("np.") {
        Some(call) => call.split(['(', ')']).nth(1).unwrap_or(value),
        None => value,
    };
    number.parse().map_err(|_| {
        let cause = format!("the weight `{value}` is not a number");
        header.error(row, cause, "correct it")
    })
}
