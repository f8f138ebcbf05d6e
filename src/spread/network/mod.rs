//! Networks: read from files or generated, and held as flat arrays for the cascade engine.

mod builder;
mod describe;
mod generate;
mod gml;
mod graphml;
mod labels;
mod pajek;
mod source;
mod tabular;

use std::path::Path;

use builder::Builder;
pub(crate) use describe::NetworkStatistics;
use labels::Labels;
pub(crate) use source::{NetworkSource, ReadOptions};
pub(crate) use tabular::{NODE as NODE_COLUMNS, SPLIT as SPLIT_COLUMNS};

use crate::{Error, Result};

pub(crate) const MAX_NODES: usize = 50_000_000;
const MAX_TIES: usize = 500_000_000;

/// A network whose nodes are numbered from 0 in the natural order of their labels.
///
/// It has no self-loops and no doubled ties.
#[derive(Clone, Debug)]
pub struct Network {
    pub(crate) name: String,
    labels: Labels,
    /// `audience[starts[v]..starts[v + 1]]` are the nodes that `v` influences, in rising order.
    starts: Vec<u32>,
    audience: Vec<u32>,
    /// One for each entry of `audience`, unless all are equal.
    weights: Option<Vec<f64>>,
    /// The number of nodes that influence each node.
    degrees: Vec<u32>,
    pub(crate) directed: bool,
    pub(crate) groups: Option<Groups>,
    tidied: Tidied,
}

/// The blocks of a network that was generated from a persona column.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct Groups {
    pub column: String,
    pub values: Vec<String>,
    /// Each node's place in `values`.
    pub of_node: Vec<u32>,
}

/// What was left out of a file.
#[derive(Clone, Copy, Debug, Default)]
struct Tidied {
    self_loops: usize,
    duplicates: usize,
    /// Ties of an asymmetric matrix that lost their direction.
    one_way: usize,
}

impl Network {
    /// Reads one undirected network: an edge list, an adjacency matrix, GraphML, GML or Pajek.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        ReadOptions::default().read_one(path.as_ref(), None)
    }

    /// An undirected network from pairs of labels.
    pub fn from_ties<S: AsRef<str>>(ties: impl IntoIterator<Item = (S, S)>) -> Result<Self> {
        let mut builder = Builder::default();
        ties.into_iter()
            .try_for_each(|(a, b)| builder.tie(a.as_ref(), b.as_ref(), 1.0))?;
        builder.finish("network", &ReadOptions::default())
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.degrees.len()
    }

    /// The number of the node with this label.
    pub fn find(&self, label: &str) -> Option<usize> {
        self.labels
            .find(label)
            .or_else(|| self.labels.find(&crate::support::files::composed(label)))
    }

    /// The label of a node, if there is one with this number.
    pub fn label(&self, node: usize) -> Option<String> {
        self.labels.get(node)
    }

    /// Like [`Network::find`], with an error that names the label.
    pub(crate) fn node(&self, label: &str) -> Result<usize> {
        self.find(label).ok_or_else(|| {
            Error::input(format!("the network `{}` has no node `{label}`", self.name))
                .remedy("ids are labels, so 007 and 7 differ; spell it as the network does")
        })
    }

    /// Every node's audience, end to end.
    pub(crate) fn audiences(&self) -> &[u32] {
        &self.audience
    }

    /// Where a node's audience lies in [`Network::audiences`].
    #[inline]
    pub(crate) fn span(&self, node: usize) -> std::ops::Range<usize> {
        self.starts[node] as usize..self.starts[node + 1] as usize
    }

    /// The nodes that `node` influences.
    #[inline]
    pub(crate) fn audience(&self, node: usize) -> &[u32] {
        &self.audience[self.span(node)]
    }

    /// The same, each with the weight of its tie.
    pub(crate) fn weighted_audience(&self, node: usize) -> impl Iterator<Item = (u32, f64)> {
        self.span(node).map(|tie| {
            (
                self.audience[tie],
                self.weights.as_ref().map_or(1.0, |weights| weights[tie]),
            )
        })
    }

    pub(crate) fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    /// How many nodes influence each node.
    pub(crate) fn degrees(&self) -> &[u32] {
        &self.degrees
    }

    /// For each node that is `wanted`, those who influence it.
    pub(crate) fn sources(&self, wanted: impl Fn(usize) -> bool) -> Vec<Vec<u32>> {
        let mut sources = vec![Vec::new(); self.nodes()];
        for from in 0..self.nodes() {
            let audience = self.audience(from).iter().map(|&to| to as usize);
            audience
                .filter(|&to| wanted(to))
                .for_each(|to| sources[to].push(from as u32));
        }
        sources
    }

    /// Each tie once.
    pub(crate) fn ties(&self) -> impl Iterator<Item = (usize, usize)> {
        let all = (0..self.nodes()).flat_map(|from| {
            self.audience(from)
                .iter()
                .map(move |&to| (from, to as usize))
        });
        all.filter(|(from, to)| self.directed || from < to)
    }

    /// A hash of all that a cascade depends on.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for chunk in self.starts.chunks(4096).chain(self.audience.chunks(4096)) {
            hasher.update(
                &chunk
                    .iter()
                    .flat_map(|number| number.to_le_bytes())
                    .collect::<Vec<_>>(),
            );
        }
        crate::support::files::fingerprint(&(
            &self.name,
            hasher.finalize().as_bytes(),
            &self.weights,
            self.directed,
            &self.groups,
        ))
    }
}

#[cfg(test)]
mod tests;
