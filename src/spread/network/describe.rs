//! A network's size, density and clustering, and what was tidied when it was read.

use petgraph::unionfind::UnionFind;

use super::Network;
use crate::support::stats;

/// Clustering is averaged over at most this many nodes, evenly spaced.
const CLUSTERING_SAMPLE: usize = 50_000;

/// The figures that describe a network in results.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NetworkStatistics {
    pub name: String,
    pub nodes: usize,
    /// The number of ties, in which an undirected one counts once.
    pub ties: usize,
    /// The share of all possible ties that are there.
    pub density: f64,
    /// The mean share of a node's pairs of neighbours that are tied; 0 for a node with no pair.
    pub clustering: f64,
    /// The number of connected components, whatever the direction of the ties.
    pub components: usize,
    /// The number of nodes without a tie.
    pub isolated: usize,
    /// The number of self-loops that were left out.
    pub self_loops: usize,
    /// The number of doubled ties that were left out.
    pub duplicates: usize,
    /// Whether influence flows along a tie in one direction only.
    pub directed: bool,
    /// Whether some ties weigh more than others.
    pub weighted: bool,
}

impl Network {
    /// Works out the network's statistics.
    pub(crate) fn describe(&self) -> NetworkStatistics {
        let nodes = self.nodes();
        let arcs = self.audience.len();
        NetworkStatistics {
            name: self.name.clone(),
            nodes,
            ties: if self.directed { arcs } else { arcs / 2 },
            density: arcs as f64 / (nodes as f64 * (nodes - 1) as f64),
            clustering: self.mean_clustering(),
            components: self.components(),
            isolated: self.isolated(),
            self_loops: self.tidied.self_loops,
            duplicates: self.tidied.duplicates,
            directed: self.directed,
            weighted: self.is_weighted(),
        }
    }

    /// Counts the nodes that have no tie in either direction.
    pub(crate) fn isolated(&self) -> usize {
        (0..self.nodes())
            .filter(|&node| self.degrees[node] == 0 && self.audience(node).is_empty())
            .count()
    }

    fn components(&self) -> usize {
        let mut components = self.nodes();
        let mut sets = UnionFind::<u32>::new(self.nodes());
        for (from, to) in self.ties() {
            if sets.union(from as u32, to as u32) {
                components -= 1;
            }
        }
        components
    }

    fn mean_clustering(&self) -> f64 {
        let step = self.nodes().div_ceil(CLUSTERING_SAMPLE);
        let sample = (0..self.nodes()).step_by(step);
        stats::average(sample.map(|node| self.local_clustering(node))).unwrap_or(0.0)
    }

    /// Returns the share of the ordered pairs in a node's audience that are tied.
    fn local_clustering(&self, node: usize) -> f64 {
        let neighbours = self.audience(node);
        if neighbours.len() < 2 {
            return 0.0;
        }

        let mut tied_pairs = 0;
        for &neighbour in neighbours {
            tied_pairs += count_shared(neighbours, self.audience(neighbour as usize));
        }
        let pairs = neighbours.len() * (neighbours.len() - 1);
        tied_pairs as f64 / pairs as f64
    }
}

/// Counts the nodes that are in both of two sorted lists.
fn count_shared(a: &[u32], b: &[u32]) -> usize {
    // A hub's list is long, so it is the one that is searched.
    if a.len() > b.len() {
        return count_shared(b, a);
    }
    a.iter()
        .filter(|node| b.binary_search(node).is_ok())
        .count()
}
