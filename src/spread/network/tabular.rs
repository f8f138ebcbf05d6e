//! Networks in tables: edge lists and adjacency matrices.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Builder, ReadOptions};
use crate::support::table::{
    Header, Notation, Row, Rows, Table, is_missing, natural_order, same_name,
};
use crate::{Error, Result};

const SOURCE: [&str; 11] = [
    "source",
    "from",
    "ego",
    "sender",
    "src",
    "node1",
    "node_a",
    "id1",
    "source_id",
    "from_id",
    "nominator",
];
const TARGET: [&str; 11] = [
    "target",
    "to",
    "alter",
    "receiver",
    "dst",
    "node2",
    "node_b",
    "id2",
    "target_id",
    "to_id",
    "nominee",
];
const WEIGHT: [&str; 2] = ["weight", "strength"];
pub(crate) const SPLIT: [&str; 7] = [
    "network",
    "network_id",
    "graph",
    "village",
    "community",
    "school",
    "classroom",
];
pub(crate) const NODE: [&str; 6] = ["node", "id", "name", "label", "hh", "household"];

enum Shape {
    Edges {
        has_header: bool,
    },
    Matrix {
        has_header: bool,
        has_row_names: bool,
    },
}

fn is_number(cell: &str) -> bool {
    Notation::Point.read(cell).is_ok()
}

/// R puts a letter before a column's name if that is a number.
fn names_match(column: &str, row: &str) -> bool {
    column.trim_start_matches(['V', 'X']) == row.trim_start_matches(['V', 'X'])
}

fn shape(rows: &[Row], is_named: bool) -> Option<Shape> {
    let (first, width) = (&rows[0], rows[0].width());
    if is_named || (width == 3 && first.get(2).starts_with('{')) {
        return Some(Shape::Edges {
            has_header: is_named,
        });
    }
    let body = &rows[1..];
    let is_binary = |rows: &[Row]| {
        rows.iter().all(|row| {
            row.iter()
                .all(|cell| matches!(cell.parse::<f64>(), Ok(0.0 | 1.0)))
        })
    };
    let repeats_header = body
        .iter()
        .zip(first.iter().skip(1))
        .all(|(row, name)| names_match(name, row.get(0)));
    let is_wide = width > 4 && body.iter().all(|row| row.iter().skip(1).all(is_number));
    // A symmetric matrix with no names repeats its first row too, but has a number in the corner.
    if width > 2
        && (body.len() == width - 1 || is_wide)
        && !body.is_empty()
        && repeats_header
        && !is_number(first.get(0))
    {
        return Some(Shape::Matrix {
            has_header: true,
            has_row_names: true,
        });
    }
    // A small 0/1 matrix with one bad cell must be refused as a matrix, and not pass for three ties.
    let odd_cells = body
        .iter()
        .flat_map(Row::iter)
        .filter(|cell| !["0", "1"].contains(cell));
    if width > 2 && body.len() == width && !first.iter().any(is_number) && odd_cells.count() <= 1 {
        return Some(Shape::Matrix {
            has_header: true,
            has_row_names: false,
        });
    }
    // The preview may not reach the end of a large matrix, so its rows cannot always be counted.
    let counts_up = |start: usize| {
        first
            .iter()
            .zip(start..)
            .all(|(cell, place)| cell.parse() == Ok(place))
    };
    let has_header = !first.iter().all(is_number)
        || (body.len() == width && width > 2 && !is_binary(&rows[..1]))
        || (is_wide && rows.len() < width && (counts_up(0) || counts_up(1)));
    let data = if has_header { body } else { rows };
    let zero_diagonal = || {
        data.iter()
            .enumerate()
            .all(|(place, row)| row.get(place).parse::<f64>() == Ok(0.0))
    };
    if is_wide || (data.len() == width && (is_binary(data) || (width > 2 && zero_diagonal()))) {
        return Some(Shape::Matrix {
            has_header,
            has_row_names: false,
        });
    }
    let ends = |row: &Row| [row.get(0).to_owned(), row.get(1).to_owned()];
    let recurs = body
        .iter()
        .flat_map(ends)
        .any(|label| ends(first).contains(&label));
    let is_generic = [["i", "j"], ["u", "v"], ["v1", "v2"], ["x1", "x2"]]
        .contains(&[&first.get(0).to_lowercase(), &first.get(1).to_lowercase()]);
    match (
        ends(first).iter().any(|cell| is_number(cell)),
        body.iter().flat_map(ends).all(|cell| is_number(&cell)),
    ) {
        (true, _) => Some(Shape::Edges { has_header: false }),
        _ if recurs || body.is_empty() => Some(Shape::Edges { has_header: false }),
        (false, numeric_body) => {
            (numeric_body || is_generic).then_some(Shape::Edges { has_header: true })
        }
    }
}

pub(super) fn read(
    path: &Path,
    mut rows: Rows,
    reading: &ReadOptions,
) -> Result<Vec<(String, Builder)>> {
    let given = [&reading.source, &reading.target]
        .into_iter()
        .flatten()
        .map(String::as_str);
    let expected: Vec<&str> = given.chain(SOURCE).chain(TARGET).collect();
    let preview = rows.preview(&expected)?;
    let named = preview[0]
        .iter()
        .filter(|cell| expected.iter().any(|name| same_name(cell, name)))
        .count();
    let line = preview[0].line;
    match shape(preview, named >= 2 || reading.source.is_some()) {
        Some(Shape::Edges { has_header }) => {
            let header = if has_header {
                rows.header(&expected)?
            } else {
                rows.no_header()
            };
            edges(rows, &header, reading)
        }
        Some(Shape::Matrix {
            has_header,
            has_row_names,
        }) => {
            reading.refuse_columns(path, "an adjacency matrix", &reading.weight)?;
            Ok(vec![(
                String::new(),
                matrix(rows, has_header, has_row_names)?,
            )])
        }
        None => Err(Error::input("this row could be a header or a tie")
            .at(path, line)
            .remedy("head the columns `source` and `target`")),
    }
}

fn column(header: &Header, given: &Option<String>, usual: &[&str]) -> Result<Option<usize>> {
    given.as_ref().map_or(Ok(header.find(usual)), |name| {
        header.require(&[name]).map(Some)
    })
}

fn edges(mut rows: Rows, header: &Header, reading: &ReadOptions) -> Result<Vec<(String, Builder)>> {
    let split = column(header, &reading.split, &SPLIT)?;
    let weight = column(header, &reading.weight, &WEIGHT)?.or(header.names.is_empty().then_some(2));
    let mut free = (0..).filter(|&place| {
        ![split, weight].contains(&Some(place))
            && header.names.get(place).is_none_or(|name| !name.is_empty())
    });
    let source = column(header, &reading.source, &SOURCE)?
        .or(free.next())
        .unwrap_or(0);
    let target = column(header, &reading.target, &TARGET)?
        .or(free.find(|&place| place != source))
        .unwrap_or(1);
    for (place, name) in header
        .names
        .iter()
        .enumerate()
        .filter(|(_, name)| !name.is_empty())
    {
        if Some(place) == split && reading.split.is_none() {
            tracing::info!(
                "{}: read as one network for each `{name}`",
                header.path.display()
            );
        } else if ![Some(source), Some(target), weight, split].contains(&Some(place)) {
            tracing::info!("{}: the column `{name}` is not used", header.path.display());
        }
    }
    let (mut builders, mut row) = (BTreeMap::<String, Builder>::new(), Row::default());
    let mut usual_width = None;
    while rows.next(&mut row)? {
        let (from, to) = (row.get(source), row.get(target));
        // Without a header there is only the first row to compare with.
        let is_ragged = header.names.is_empty()
            && (row.width() > 3 || *usual_width.get_or_insert(row.width()) != row.width());
        if from.is_empty()
            || to.is_empty()
            || is_ragged
            || ["NA", "#N/A"].iter().any(|mark| [from, to].contains(mark))
        {
            let remedy = "give each row two nodes, and a weight in all rows or in none; list isolated nodes in a `node_file`";
            return Err(header.error(&row, "this row is not a tie", remedy));
        }
        let weight = match weight {
            Some(column) if !header.names.is_empty() => header.number(&row, column)?,
            Some(column) if row.get(column).starts_with('{') => {
                listed_weight(header, &row, column)?
            }
            Some(column) if !row.get(column).is_empty() => header.number(&row, column)?,
            _ => 1.0,
        };
        let part = split.map_or(Ok(""), |column| header.filled(&row, column))?;
        let builder = match builders.get_mut(part) {
            Some(builder) => builder,
            None => builders.entry(part.to_owned()).or_default(),
        };
        builder
            .tie(from, to, weight)
            .map_err(|error| error.at(&header.path, row.line))?;
    }
    let mut builders: Vec<_> = builders.into_iter().collect();
    builders.sort_by(|a, b| natural_order(&a.0, &b.0));
    if builders.is_empty() {
        builders.push(Default::default());
    }
    Ok(builders)
}

/// The weight among a tie's attributes as networkx lists them, `{'since': 2019, 'weight': 2}`; 1 if there is none.
fn listed_weight(header: &Header, row: &Row, column: usize) -> Result<f64> {
    let Some((_, rest)) = row.get(column).split_once("'weight':") else {
        return Ok(1.0);
    };
    let value = rest.split([',', '}']).next().unwrap_or(rest).trim();
    // NumPy's numbers print as `np.float64(2.0)`.
    let number = value
        .strip_prefix("np.")
        .and_then(|own| own.split(['(', ')']).nth(1))
        .unwrap_or(value);
    number.parse().map_err(|_| {
        header.error(
            row,
            format!("the weight `{value}` is not a number"),
            "correct it",
        )
    })
}

fn matrix(mut rows: Rows, has_header: bool, has_row_names: bool) -> Result<Builder> {
    let header = if has_header {
        rows.header(&[])?
    } else {
        rows.no_header()
    };
    let skip = usize::from(has_row_names);
    let mut labels: Vec<String> = header.names.iter().skip(skip).cloned().collect();
    let (mut builder, mut row, mut count) = (Builder::default(), Row::default(), 0);
    builder.is_matrix = true;
    let not_square = |row: &Row| {
        header.error(
            row,
            "this adjacency matrix is not square",
            "give it a row and a column for each node",
        )
    };
    while rows.next(&mut row)? {
        if labels.is_empty() {
            labels = (1..=row.width()).map(|node| node.to_string()).collect();
        }
        let from = labels
            .get(count)
            .filter(|_| row.width() == labels.len() + skip)
            .ok_or_else(|| not_square(&row))?;
        if has_row_names && !names_match(from, row.get(0)) {
            let cause = format!("this row is not that of `{from}`");
            return Err(header.error(&row, cause, "put the rows in the order of the columns"));
        }
        builder.node(from);
        for (column, to) in (skip..).zip(&labels).filter(|&(column, to)| {
            row.get(column) != "0" && !(to == from && is_missing(row.get(column)))
        }) {
            builder
                .tie(from, to, header.number(&row, column)?)
                .map_err(|error| error.at(&header.path, row.line))?;
        }
        count += 1;
    }
    if count < labels.len() {
        Err(not_square(&row))
    } else {
        Ok(builder)
    }
}

/// Adds the nodes that a table lists, so that those without ties are counted too.
pub(super) fn add_nodes(
    path: &Path,
    reading: &ReadOptions,
    builders: &mut [(String, Builder)],
) -> Result<()> {
    let Table { header, rows } = Table::read(path, &NODE)?;
    let node = header.require(&NODE)?;
    let split = if builders[0].0.is_empty() {
        None
    } else {
        column(&header, &reading.split, &SPLIT)?
    };
    for row in &rows {
        let part = split.map_or("", |column| row.get(column));
        let Some((_, builder)) = builders.iter_mut().find(|(own, _)| own == part) else {
            return Err(header.error(
                row,
                format!("no tie belongs to the network `{part}`"),
                "name each node's network as the ties do",
            ));
        };
        builder.node(header.filled(row, node)?);
    }
    Ok(())
}
