//! `cascade`: one run of the threshold model, from files.

use std::path::Path;

use super::args::CascadeArgs;
use super::terminal::say;
use crate::spread::network::{NODE_COLUMNS, Network, ReadOptions};
use crate::support::table::{Cell, Row, Rows};
use crate::{Error, Result};

struct Thresholds {
    of_node: Vec<f64>,
    /// Nodes that the table lists but that have no tie.
    untied: std::collections::BTreeSet<String>,
}

fn read_thresholds(path: &Path, network: &Network) -> Result<Thresholds> {
    let expected = [&NODE_COLUMNS[..], &["threshold"]].concat();
    let mut rows = Rows::open_spaced(path)?;
    let notation = rows.no_header().notation;
    let is_never =
        |cell: &str| ["inf", "infinity", "never"].contains(&cell.to_lowercase().as_str());
    let first = &rows.preview(&expected)?[0];
    let has_header = notation.read(first.get(1)).is_err() && !is_never(first.get(1));
    let header = if has_header {
        rows.header(&expected)?
    } else {
        rows.no_header()
    };
    let (node, value) = if has_header {
        (
            header.require(&NODE_COLUMNS)?,
            header.require(&["threshold"])?,
        )
    } else {
        (0, 1)
    };
    let (mut found, mut row) = (
        Thresholds {
            of_node: vec![f64::NAN; network.nodes()],
            untied: Default::default(),
        },
        Row::default(),
    );
    while rows.next(&mut row)? {
        if !has_header && row.width() > 2 {
            return Err(header.error(
                &row,
                "this row has more than a node and a threshold",
                "head the columns `node` and `threshold`",
            ));
        }
        let label = header.filled(&row, node)?;
        let threshold = if is_never(row.get(value)) {
            f64::INFINITY
        } else {
            header.number(&row, value)?
        };
        let is_new = match network.find(label) {
            Some(node) => std::mem::replace(&mut found.of_node[node], threshold).is_nan(),
            None => found.untied.insert(label.to_owned()),
        };
        if !is_new {
            return Err(header.error(
                &row,
                format!("the node `{label}` is doubled"),
                "give each node one row",
            ));
        }
    }
    if let Some(node) = found
        .of_node
        .iter()
        .position(|threshold| threshold.is_nan())
    {
        let error = Error::input(format!(
            "the node `{}` has no threshold",
            network.label(node).unwrap_or_default()
        ))
        .in_file(path);
        return Err(error.remedy("give every node a row; ids are labels, so 007 and 7 differ"));
    }
    if let Some(first) = found.untied.first() {
        tracing::warn!(
            "{}: {} node(s), such as `{first}`, are not in the network, and count as isolated",
            path.display(),
            found.untied.len()
        );
    }
    Ok(found)
}

pub(super) fn run(args: &CascadeArgs) -> Result<()> {
    let CascadeArgs {
        directed,
        reverse,
        unweighted,
        ..
    } = *args;
    let reading = ReadOptions {
        directed,
        reverse,
        unweighted,
        split: args.split.clone(),
        ..ReadOptions::default()
    };
    let network = reading.read_one(&args.network, args.part.as_deref())?;
    let mut thresholds = read_thresholds(&args.thresholds, &network)?;
    let labels: std::collections::BTreeSet<&str> =
        args.seeds.iter().map(|seed| seed.trim()).collect();
    let (untied, tied): (Vec<&str>, Vec<&str>) = labels
        .into_iter()
        .partition(|&seed| thresholds.untied.remove(seed));
    let seeds: Vec<usize> = tied
        .iter()
        .map(|seed| {
            network
                .node(seed)
                .map_err(|error| error.in_file(&args.network))
        })
        .collect::<Result<_>>()?;
    let cascade = crate::cascade(&network, &thresholds.of_node, &seeds)?;
    let mut text = String::from("node,round\n");
    let mut print = |label: &str, round: usize| {
        label.append_to(&mut text);
        text.push(',');
        round.append_to(&mut text);
        text.push('\n');
        if text.len() < 1 << 16 {
            Ok(())
        } else {
            say(&std::mem::take(&mut text))
        }
    };
    untied.into_iter().try_for_each(|label| print(label, 0))?;
    for (round, nodes) in cascade.by_round().enumerate() {
        let mut nodes = nodes.to_vec();
        nodes.sort_unstable();
        nodes
            .into_iter()
            .try_for_each(|node| print(&network.label(node as usize).unwrap_or_default(), round))?;
    }
    say(&text)
}
