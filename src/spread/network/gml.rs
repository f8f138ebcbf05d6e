//! GML: nested lists of keys and values.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Builder, ReadOptions};
use crate::{Error, Result};

const MAX_DEPTH: usize = 64;

/// Each word, bracket or quoted text with its line. A quoted text keeps its opening quote.
fn tokens(text: &str) -> impl Iterator<Item = (&str, usize)> {
    let (mut rest, mut line) = (text, 1);
    std::iter::from_fn(move || {
        loop {
            let (first, start) = (rest.chars().next()?, line);
            let length = match first {
                '#' => rest.find('\n').unwrap_or(rest.len()),
                '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
                _ if first.is_whitespace() || first == '[' || first == ']' => first.len_utf8(),
                _ => rest
                    .find(|c: char| c.is_whitespace() || c == '[' || c == ']')
                    .unwrap_or(rest.len()),
            };
            let token;
            (token, rest) = rest.split_at(length);
            line += token.matches('\n').count();
            if first != '#' && !first.is_whitespace() {
                return Some((token, start));
            }
        }
    })
}

fn unquoted(token: &str) -> String {
    let text = token.trim_matches('"');
    quick_xml::escape::unescape(text).map_or_else(|_| text.to_owned(), |text| text.into_owned())
}

/// A node or an edge: its line and its plain values.
type Entry<'t> = (usize, HashMap<&'t str, &'t str>);

pub(super) fn parse(path: &Path, text: &str, reading: &ReadOptions) -> Result<Builder> {
    let malformed = |cause: &str, line| {
        Error::input(cause)
            .at(path, line)
            .remedy("export the network again as GML, or as an edge list")
    };
    let (mut nodes, mut edges): (Vec<Entry>, Vec<Entry>) = (Vec::new(), Vec::new());
    let (mut open, mut tokens, mut graphs) = (Vec::new(), tokens(text), 0);
    let mut is_mutual = false;
    while let Some((key, line)) = tokens.next() {
        if key == "]" {
            open.pop()
                .ok_or_else(|| malformed("this bracket closes nothing", line))?;
            continue;
        }
        let value = tokens
            .next()
            .map(|(value, _)| value)
            .filter(|value| *value != "]" && key != "[");
        match (
            &open[..],
            key,
            value.ok_or_else(|| malformed("a key here has no value", line))?,
        ) {
            (outer, _, "[") => {
                match (outer, key) {
                    (["graph"], "node") => nodes.push((line, HashMap::new())),
                    (["graph"], "edge") => edges.push((line, HashMap::new())),
                    ([], "graph") => graphs += 1,
                    _ => {}
                }
                if graphs > 1 || open.len() == MAX_DEPTH {
                    return Err(malformed(
                        "a second graph, or a list that is nested too deeply, starts here",
                        line,
                    ));
                }
                open.push(key);
            }
            (["graph"], "directed", value) => {
                reading.note_direction(path, value == "1");
                is_mutual = reading.directed && value == "0";
            }
            (["graph", "node"], _, value) => nodes
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|node| _ = node.1.insert(key, value)),
            (["graph", "edge"], _, value) => edges
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|edge| _ = edge.1.insert(key, value)),
            _ => {}
        }
    }
    if !open.is_empty() {
        return Err(malformed(
            "the file ends before its last bracket closes",
            text.lines().count(),
        ));
    }
    let has_weight = |edge: &Entry| {
        reading
            .weight
            .as_deref()
            .is_some_and(|key| edge.1.contains_key(key))
    };
    reading.require_weight(path, edges.iter().any(has_weight))?;
    // Labels name the nodes if every node has its own; otherwise the ids do.
    let labelled: HashSet<_> = nodes
        .iter()
        .filter_map(|node| node.1.get("label"))
        .map(|label| unquoted(label))
        .collect();
    let naming = if labelled.len() == nodes.len() {
        "label"
    } else {
        "id"
    };
    let (mut builder, mut labels) = (Builder::default(), HashMap::new());
    for (line, node) in &nodes {
        let id = unquoted(
            node.get("id")
                .ok_or_else(|| malformed("this node has no id", *line))?,
        );
        let label = unquoted(node[naming]);
        builder.node(&label);
        if labels.insert(id, label).is_some() {
            return Err(malformed("this node's id is doubled", *line));
        }
    }
    for (line, edge) in &edges {
        let end = |key| {
            edge.get(key)
                .and_then(|id| labels.get(&unquoted(id)))
                .ok_or_else(|| malformed(&format!("this edge's {key} is not a node"), *line))
        };
        let weight = reading
            .weight
            .as_deref()
            .map_or(edge.get("weight").or(edge.get("value")), |key| {
                edge.get(key)
            });
        let weight = weight
            .map_or(Ok(1.0), |weight| unquoted(weight).parse())
            .map_err(|_| malformed("this edge's weight is not a number", *line))?;
        builder
            .link(end("source")?, end("target")?, weight, is_mutual)
            .map_err(|error| error.at(path, *line))?;
    }
    Ok(builder)
}
