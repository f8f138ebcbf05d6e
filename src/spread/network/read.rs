//! Reading a network file, whose format is told from its contents.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use super::{Builder, Network, gml, graphml, pajek, tabular};
use crate::support::error::suggest;
use crate::support::files;
use crate::support::table::Rows;
use crate::{Error, Result};

/// The limit for GraphML, GML and Pajek files, which are held whole.
const MAX_DOCUMENT_BYTES: u64 = 2 << 30;
/// The format is told from this much of the start of a file.
const OPENING_BYTES: u64 = 1 << 14;

/// How to read a network file.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadOptions {
    /// Whether influence flows one way only: from source to target.
    pub directed: bool,
    /// Whether it flows from target to source instead, as when people name whom they listen to.
    pub reverse: bool,
    /// Whether the file's weights are ignored.
    pub unweighted: bool,
    /// The column of each tie's source, if it has none of the usual names.
    pub source: Option<String>,
    /// The column of each tie's target, if it has none of the usual names.
    pub target: Option<String>,
    /// The column or attribute of each tie's weight, if it has none of the usual names.
    pub weight: Option<String>,
    /// The column that tells apart several networks in one file.
    pub split: Option<String>,
    /// A table of nodes, which adds those that have no tie.
    pub node_file: Option<PathBuf>,
}

/// One of the networks in a file, while it is read.
pub(super) struct FilePart {
    /// The network's value in the `split` column. It is empty if the file is not split.
    pub name: String,
    /// The nodes and ties so far.
    pub builder: Builder,
}

impl FilePart {
    /// Makes the only part of a file that is not split.
    pub fn whole(builder: Builder) -> Self {
        Self {
            name: String::new(),
            builder,
        }
    }
}

/// One of the networks in a file, once it is read.
pub(crate) struct NetworkInFile {
    /// The network's value in the `split` column. It is empty if the file is not split.
    pub part: String,
    pub network: Network,
}

/// The formats that are not tables.
#[derive(Clone, Copy)]
enum GraphFormat {
    GraphMl,
    Pajek,
    Gml,
}

impl GraphFormat {
    fn detect(opening: &[u8]) -> Option<Self> {
        let text = files::decode(opening).to_lowercase();
        if text.trim_start().starts_with('<') {
            return Some(Self::GraphMl);
        }
        if text
            .lines()
            .any(|line| line.trim_start().starts_with("*vertices"))
        {
            return Some(Self::Pajek);
        }
        let mut after_keyword = text.split("graph").skip(1);
        if after_keyword.any(|rest| rest.trim_start().starts_with('[')) {
            return Some(Self::Gml);
        }
        None
    }

    fn parse(self, path: &Path, text: &str, options: &ReadOptions) -> Result<Builder> {
        match self {
            Self::GraphMl => graphml::parse(path, text, options),
            Self::Pajek => pajek::parse(path, text, options),
            Self::Gml => gml::parse(path, text, options),
        }
    }
}

impl ReadOptions {
    /// Reads every network in a file. There is at least one.
    pub fn read(&self, path: &Path) -> Result<Vec<NetworkInFile>> {
        let mut parts = self.read_parts(path)?;
        if let Some(node_file) = &self.node_file {
            tabular::add_nodes(node_file, self, &mut parts)?;
        }

        let mut networks = Vec::new();
        for part in parts {
            let name = network_name(path, &part.name);
            let network = part
                .builder
                .finish(&name, self)
                .map_err(|error| error.in_file(path))?;
            networks.push(NetworkInFile {
                part: part.name,
                network,
            });
        }
        log_notes(path, &networks);
        Ok(networks)
    }

    /// Reads the only network in a file, or the one called `part`.
    pub fn read_one(&self, path: &Path, part: Option<&str>) -> Result<Network> {
        let mut networks = self.read(path)?;
        let index = match part {
            Some(part) => networks.iter().position(|found| found.part == part),
            None => (networks.len() == 1).then_some(0),
        };

        let Some(index) = index else {
            let names = networks.iter().map(|found| &found.part);
            let suggestion = suggest(part.unwrap_or(""), names);
            let cause = format!("this file holds {} network(s)", networks.len());
            let remedy = format!("name one with --part; {suggestion}");
            return Err(Error::input(cause).in_file(path).remedy(remedy));
        };
        Ok(networks.swap_remove(index).network)
    }

    fn read_parts(&self, path: &Path) -> Result<Vec<FilePart>> {
        let mut source = files::open(path)?;
        let opening = files::read_prefix(&mut source, path, OPENING_BYTES)?;
        let format = GraphFormat::detect(&opening);
        // A pipe that is opened again would go on where this left off.
        let mut whole = Cursor::new(opening).chain(source);

        if let Some(format) = format {
            if let Some(column) = self.edge_list_column() {
                return Err(no_such_column(path, "not a table", column));
            }
            let text = files::decode(&files::read_limited(whole, path, MAX_DOCUMENT_BYTES)?);
            let builder = format.parse(path, &text, self)?;
            return Ok(vec![FilePart::whole(builder)]);
        }

        let rows = if path.is_file() {
            Rows::open_spaced(path)?
        } else {
            Rows::of_spaced_pipe(path, &mut whole)?
        };
        tabular::read(path, rows, self)
    }

    /// Returns a column that was named as `source`, `target` or `split`. Only an edge list has one.
    pub(super) fn edge_list_column(&self) -> Option<&str> {
        self.source
            .as_deref()
            .or(self.target.as_deref())
            .or(self.split.as_deref())
    }

    /// Fails if a weight was named. A parser calls this when its file lacks that weight, since the
    /// ties would otherwise all be equal without a word.
    pub(super) fn refuse_named_weight(&self, path: &Path) -> Result<()> {
        let Some(name) = &self.weight else {
            return Ok(());
        };
        Err(Error::input(format!("no tie has a value called `{name}`"))
            .in_file(path)
            .remedy("spell `weight` as the file does, or remove it"))
    }

    /// Tells the user if the direction that a file gives its ties is being ignored.
    pub(super) fn note_directed_ties(&self, path: &Path) {
        if !self.directed {
            tracing::info!(
                "{}: the ties are directed, but are read as undirected unless `directed` is set",
                path.display()
            );
        }
    }
}

/// Refuses a named `column` in a file that has no columns, because it is of this `kind`.
pub(super) fn no_such_column(path: &Path, kind: &str, column: &str) -> Error {
    Error::input(format!(
        "this file is {kind}, so it has no column `{column}`"
    ))
    .in_file(path)
    .remedy("name columns only for an edge list")
}

/// Names a network after its file, and after its `part` of that if it has one.
fn network_name(path: &Path, part: &str) -> String {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let unzipped = Path::new(file_name.trim_end_matches(".gz"));
    let stem = unzipped.file_stem().unwrap_or_default().to_string_lossy();
    if part.is_empty() {
        stem.into_owned()
    } else {
        format!("{stem}:{part}")
    }
}

/// Tells the user what they might not expect about the networks of a file.
fn log_notes(path: &Path, networks: &[NetworkInFile]) {
    let mut duplicates = 0;
    let mut one_way = 0;
    let mut self_loops = 0;
    let mut isolated = 0;
    let mut weighted = 0;
    for NetworkInFile { network, .. } in networks {
        duplicates += network.tidied.duplicates;
        one_way += network.tidied.one_way;
        self_loops += network.tidied.self_loops;
        isolated += network.isolated();
        if network.is_weighted() {
            weighted += 1;
        }
    }

    let notes = [
        (duplicates, "doubled tie(s) count once"),
        (
            one_way,
            "one-way tie(s) are read as undirected unless `directed` is set",
        ),
        (self_loops, "self-loop(s) are left out"),
        (isolated, "isolated node(s) adopt only if seeded"),
        (weighted, "network(s) have weights, which are used"),
    ];
    for (count, note) in notes {
        if count > 0 {
            tracing::info!("{}: {count} {note}", path.display());
        }
    }
}
