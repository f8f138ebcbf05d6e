//! Pajek's .net files.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::{Builder, MAX_NODES, ReadOptions};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Preamble,
    Vertices,
    Pairs,
    Lists,
    Matrix { row: usize },
}

impl Section {
    fn lacks_rows(self, count: usize) -> bool {
        matches!(self, Self::Matrix { row } if row <= count)
    }
}

/// A vertex's label: the quoted text or the word that opens `rest`.
fn label(rest: &str) -> Option<&str> {
    match rest.trim_start().strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => rest.split_whitespace().next(),
    }
}

pub(super) fn parse(path: &Path, text: &str, reading: &ReadOptions) -> Result<Builder> {
    let (mut section, mut count) = (Section::Preamble, 0);
    let (mut labels, mut ties) = (BTreeMap::new(), Vec::new());
    let (mut builder, mut both_ways) = (Builder::default(), false);
    reading.require_weight(path, false)?;
    for (line, number) in text
        .lines()
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with('%'))
    {
        let malformed = |cause: &str| {
            Error::input(cause)
                .at(path, number)
                .remedy("export the network again for Pajek, or as an edge list")
        };
        let words: Vec<&str> = line.split_whitespace().collect();
        let vertex = |word: Option<&&str>| {
            let parsed = word
                .and_then(|word| word.parse::<usize>().ok())
                .filter(|vertex| (1..=count).contains(vertex));
            parsed.ok_or_else(|| malformed(&format!("a vertex must be a number from 1 to {count}")))
        };
        let weight = |word: &&str| {
            word.parse::<f64>()
                .map_err(|_| malformed("a weight here is not a number"))
        };
        let first = words[0].to_lowercase();
        if first.starts_with('*') {
            both_ways = reading.directed && first.starts_with("*edges");
            if section.lacks_rows(count) {
                return Err(malformed("the matrix above is not square"));
            }
        }
        match (first.as_str(), section) {
            ("*network", _) => {}
            ("*vertices", Section::Preamble) => {
                let declared = words
                    .get(1)
                    .and_then(|word| word.parse().ok())
                    .filter(|&declared| declared <= MAX_NODES);
                count = declared.ok_or_else(|| {
                    malformed(&format!(
                        "the number of vertices must follow, and be at most {MAX_NODES}"
                    ))
                })?;
                section = Section::Vertices;
            }
            ("*edges" | "*arcs", _) => section = Section::Pairs,
            ("*edgeslist" | "*arcslist", _) => section = Section::Lists,
            ("*matrix", _) => (section, builder.is_matrix) = (Section::Matrix { row: 1 }, true),
            (word, _) if word.starts_with('*') => {
                return Err(malformed(
                    "this section is doubled, or is not part of a network",
                ));
            }
            (_, Section::Preamble) => return Err(malformed("`*Vertices` must come first")),
            (_, Section::Vertices) => {
                if labels
                    .insert(
                        vertex(words.first())?,
                        label(&line[words[0].len()..]).unwrap_or(words[0]),
                    )
                    .is_some()
                {
                    return Err(malformed("this vertex is doubled"));
                }
            }
            (_, Section::Pairs) => {
                // Drawing options, such as `c Blue`, may stand where the weight would.
                let given = words
                    .get(2)
                    .filter(|word| !word.starts_with(char::is_alphabetic));
                ties.push((
                    vertex(words.first())?,
                    vertex(words.get(1))?,
                    given.map_or(Ok(1.0), weight)?,
                    both_ways,
                    number,
                ));
            }
            (_, Section::Lists) => {
                for word in &words[1..] {
                    ties.push((
                        vertex(words.first())?,
                        vertex(Some(word))?,
                        1.0,
                        both_ways,
                        number,
                    ));
                }
            }
            (_, Section::Matrix { row }) if row <= count && words.len() == count => {
                for (column, word) in (1..).zip(&words).filter(|(_, word)| **word != "0") {
                    ties.push((row, column, weight(word)?, false, number));
                }
                section = Section::Matrix { row: row + 1 };
            }
            (_, Section::Matrix { .. }) => return Err(malformed("this matrix is not square")),
        }
        reading.note_direction(path, first.starts_with("*arcs"));
    }
    if section.lacks_rows(count) {
        let error = Error::input("the file ends before its matrix is square")
            .at(path, text.lines().count());
        return Err(error.remedy("give it a row for each vertex"));
    }
    // Labels name the nodes if every node has its own; otherwise the numbers do.
    let use_labels = labels.values().collect::<HashSet<_>>().len() == count;
    let name = |vertex: usize| {
        if use_labels {
            labels[&vertex].to_owned()
        } else {
            vertex.to_string()
        }
    };
    (1..=count)
        .filter(|_| !ties.is_empty())
        .for_each(|vertex| builder.node(&name(vertex)));
    for (from, to, weight, both_ways, line) in ties.iter().copied() {
        builder
            .link(&name(from), &name(to), weight, both_ways)
            .map_err(|error| error.at(path, line))?;
    }
    Ok(builder)
}
