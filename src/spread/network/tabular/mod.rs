//! Networks in tables: edge lists, adjacency matrices and lists of nodes.

mod edge_list;
mod matrix;
mod shape;

use std::path::Path;

use shape::TableShape;

use super::ReadOptions;
use super::read::{FilePart, no_such_column};
use crate::support::table::{Header, Rows, Table};
use crate::{Error, Result};

const SOURCE_COLUMNS: [&str; 11] = [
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
const TARGET_COLUMNS: [&str; 11] = [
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
const WEIGHT_COLUMNS: [&str; 2] = ["weight", "strength"];

/// The usual names of a column that tells apart several networks in one file.
pub(crate) const SPLIT_COLUMNS: [&str; 7] = [
    "network",
    "network_id",
    "graph",
    "village",
    "community",
    "school",
    "classroom",
];
/// The usual names of the column of labels in a table of nodes.
pub(crate) const NODE_COLUMNS: [&str; 6] = ["node", "id", "name", "label", "hh", "household"];

/// Reads an edge list or an adjacency matrix. There is at least one part.
pub(super) fn read(path: &Path, mut rows: Rows, options: &ReadOptions) -> Result<Vec<FilePart>> {
    let expected = end_column_names(options);
    let preview = rows.preview(&expected)?;

    let first = &preview[0];
    let shape = if options.source.is_some() || first.count_names(&expected) >= 2 {
        TableShape::EdgeList { has_header: true }
    } else if let Some(shape) = shape::guess(preview) {
        shape
    } else {
        return Err(Error::input("this row could be a header or a tie")
            .at(path, first.line)
            .remedy("head the columns `source` and `target`"));
    };

    match shape {
        TableShape::EdgeList { has_header } => {
            let header = if has_header {
                rows.header(&expected)?
            } else {
                rows.no_header()
            };
            edge_list::read(rows, &header, options)
        }
        TableShape::Matrix(names) => {
            if let Some(column) = options.edge_list_column().or(options.weight.as_deref()) {
                return Err(no_such_column(path, "an adjacency matrix", column));
            }
            let builder = matrix::read(rows, names)?;
            Ok(vec![FilePart::whole(builder)])
        }
    }
}

/// Lists the names that the columns of a tie's two ends may have.
fn end_column_names(options: &ReadOptions) -> Vec<&str> {
    let mut names = [SOURCE_COLUMNS, TARGET_COLUMNS].concat();
    if let Some(source) = &options.source {
        names.push(source);
    }
    if let Some(target) = &options.target {
        names.push(target);
    }
    names
}

/// Finds the column with the `given` name, which must be there, or else one with a `usual` name.
fn find_column(header: &Header, given: Option<&str>, usual: &[&str]) -> Result<Option<usize>> {
    match given {
        Some(name) => header.require(&[name]).map(Some),
        None => Ok(header.find(usual)),
    }
}

/// Adds the nodes that the table at `path` lists, so that those without ties are counted too.
pub(super) fn add_nodes(path: &Path, options: &ReadOptions, parts: &mut [FilePart]) -> Result<()> {
    let Table { header, rows } = Table::read(path, &NODE_COLUMNS)?;
    let node_column = header.require(&NODE_COLUMNS)?;
    let is_split = !parts[0].name.is_empty();
    let split_column = if is_split {
        find_column(&header, options.split.as_deref(), &SPLIT_COLUMNS)?
    } else {
        None
    };

    for row in &rows {
        let name = split_column.map_or("", |column| row.get(column));
        let Some(part) = parts.iter_mut().find(|part| part.name == name) else {
            let cause = format!("no tie belongs to the network `{name}`");
            return Err(header.error(row, cause, "name each node's network as the ties do"));
        };
        part.builder.node(header.filled(row, node_column)?);
    }
    Ok(())
}
