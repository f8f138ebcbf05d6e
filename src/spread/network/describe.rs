//! A network's size, density and clustering, and what was tidied when it was read.

use petgraph::unionfind::UnionFind;
use serde::{Deserialize, Serialize};

use super::Network;

/// Clustering is averaged over at most this many nodes, evenly spaced.
const CLUSTERING_SAMPLE: usize = 50_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NetworkStatistics {
    pub name: String,
    pub nodes: usize,
    pub ties: usize,
    pub density: f64,
    /// The mean share of a node's pairs of neighbours that are tied; 0 for a node with no pair.
    pub clustering: f64,
    pub components: usize,
    pub isolated: usize,
    pub self_loops: usize,
    pub duplicates: usize,
    pub directed: bool,
    pub weighted: bool,
}

impl Network {
    pub(crate) fn isolated(&self) -> usize {
        (0..self.nodes())
            .filter(|&node| self.degrees[node] == 0 && self.audience(node).is_empty())
            .count()
    }

    pub(crate) fn describe(&self) -> NetworkStatistics {
        let nodes = self.nodes();
        let mut parts = UnionFind::<u32>::new(nodes);
        let joins = self
            .ties()
            .filter(|&(from, to)| parts.union(from as u32, to as u32))
            .count();
        let closed_share = |node: usize| {
            let friends = self.audience(node);
            let shared = |&friend: &u32| {
                let theirs = self.audience(friend as usize);
                let (few, many) = if theirs.len() < friends.len() {
                    (theirs, friends)
                } else {
                    (friends, theirs)
                };
                few.iter()
                    .filter(|other| many.binary_search(other).is_ok())
                    .count()
            };
            friends.iter().map(shared).sum::<usize>() as f64
                / (friends.len() * friends.len().saturating_sub(1)).max(1) as f64
        };
        NetworkStatistics {
            name: self.name.clone(),
            nodes,
            ties: self.audience.len() / if self.directed { 1 } else { 2 },
            density: self.audience.len() as f64 / (nodes as f64 * (nodes - 1) as f64),
            clustering: crate::support::stats::average(
                (0..nodes)
                    .step_by(nodes.div_ceil(CLUSTERING_SAMPLE))
                    .map(closed_share),
            )
            .unwrap_or(0.0),
            components: nodes - joins,
            isolated: self.isolated(),
            self_loops: self.tidied.self_loops,
            duplicates: self.tidied.duplicates,
            directed: self.directed,
            weighted: self.is_weighted(),
        }
    }
}
