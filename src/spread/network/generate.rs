//! Random networks.

use std::collections::BTreeSet;

use petgraph::graph::{NodeIndex, UnGraph};
use serde::Deserialize;

use super::adjacency::TieList;
use super::labels::Labels;
use super::{Groups, Network};
use crate::support::seed::{Draw, Seed, Stream};

/// A tie is given up after this many draws that bring no new pair, so that generating a dense
/// network always ends.
const MAX_TRIES: usize = 200;

/// A kind of random network.
///
/// The name that `strum` gives it is part of a network's default name, and so of its seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Generator {
    /// Newcomers befriend someone at random, and then mostly their friends' friends.
    #[strum(serialize = "clustered")]
    Clustered,
    /// Watts and Strogatz's rewired ring.
    #[strum(serialize = "small-world")]
    SmallWorld,
    /// Barabási and Albert's preferential attachment.
    #[strum(serialize = "scale-free")]
    ScaleFree,
    /// Erdős and Rényi's ties between pairs that are drawn uniformly.
    #[strum(serialize = "random")]
    Random,
    /// Random ties, more often than chance between nodes that share a persona trait.
    #[strum(serialize = "blocks")]
    Blocks,
}

/// The persona trait that blocks form by.
pub(super) struct BlockTrait<'a> {
    /// The name of the persona column.
    pub column: &'a str,
    /// The value of each persona that has one. There is at least one.
    pub values: Vec<&'a str>,
}

impl BlockTrait<'_> {
    /// Gives each node the value of a persona that is drawn at random.
    fn assign(&self, nodes: usize, stream: &mut Stream) -> Groups {
        let mut distinct = BTreeSet::new();
        for &value in &self.values {
            distinct.insert(value);
        }
        let distinct: Vec<String> = distinct.into_iter().map(str::to_owned).collect();

        let mut of_node = Vec::with_capacity(nodes);
        for _ in 0..nodes {
            let value = self.values[stream.below(self.values.len())];
            of_node.push(distinct.partition_point(|other| other.as_str() < value) as u32);
        }
        Groups {
            column: self.column.to_owned(),
            values: distinct,
            of_node,
        }
    }
}

/// All that a random network depends on, but for its seed.
pub(super) struct Recipe<'a> {
    pub generator: Generator,
    pub nodes: usize,
    /// The mean number of neighbours.
    pub degree: f64,
    /// The probability that the generator takes: of closing a triangle, of rewiring, or of a tie
    /// within a block.
    pub probability: f64,
    /// The trait that blocks form by. No other generator has one.
    pub block_trait: Option<BlockTrait<'a>>,
}

impl Recipe<'_> {
    /// Draws an undirected network.
    pub fn generate(&self, name: &str, seed: Seed) -> Network {
        let mut stream = seed.stream();
        let mut groups = None;
        if let Some(block_trait) = &self.block_trait {
            groups = Some(block_trait.assign(self.nodes, &mut stream));
        }

        let mut graph = RandomGraph::new(self.nodes, self.degree, stream);
        match self.generator {
            Generator::Clustered => graph.grow_clustered(self.probability),
            Generator::ScaleFree => graph.grow_scale_free(),
            Generator::SmallWorld => graph.tie_ring(self.probability),
            Generator::Random | Generator::Blocks => match &groups {
                Some(groups) => graph.tie_in_blocks(groups, self.probability),
                None => graph.tie_uniformly(),
            },
        }

        let ties = TieList {
            ends: &graph.into_ties(),
            weights: None,
            directed: false,
        };
        let mut network = Network::assemble(name, Labels::numbered(self.nodes), &ties);
        network.groups = groups;
        network
    }
}

/// A graph whose ties are being drawn.
struct RandomGraph {
    graph: UnGraph<(), ()>,
    stream: Stream,
    nodes: usize,
    /// The number of ties that gives the mean degree.
    wanted_ties: usize,
}

impl RandomGraph {
    fn new(nodes: usize, degree: f64, stream: Stream) -> Self {
        let wanted_ties = (nodes as f64 * degree / 2.0).round() as usize;
        let mut graph = UnGraph::with_capacity(nodes, wanted_ties);
        for _ in 0..nodes {
            graph.add_node(());
        }
        Self {
            graph,
            stream,
            nodes,
            wanted_ties,
        }
    }

    fn into_ties(self) -> Vec<[u32; 2]> {
        let mut ties = Vec::with_capacity(self.graph.edge_count());
        for edge in self.graph.raw_edges() {
            ties.push([edge.source().index() as u32, edge.target().index() as u32]);
        }
        ties
    }

    /// Returns how many ties `node` starts. Its share of them need not be a whole number, so the
    /// quotas of the nodes differ by up to one.
    fn quota(&self, node: usize) -> usize {
        (node + 1) * self.wanted_ties / self.nodes - node * self.wanted_ties / self.nodes
    }

    /// Like [`Self::quota`], for a node that can turn only to earlier ones and must join them.
    fn newcomer_quota(&self, newcomer: usize) -> usize {
        self.quota(newcomer).clamp(1, newcomer)
    }

    fn are_tied(&self, a: usize, b: usize) -> bool {
        self.graph
            .contains_edge(NodeIndex::new(a), NodeIndex::new(b))
    }

    /// Ties the first pair from `draw_pair` that is new, and returns its second node.
    fn add_tie(&mut self, draw_pair: impl Fn(&mut Self) -> (usize, usize)) -> Option<usize> {
        for _ in 0..MAX_TRIES {
            let (node, partner) = draw_pair(self);
            if node != partner && !self.are_tied(node, partner) {
                self.graph
                    .add_edge(NodeIndex::new(node), NodeIndex::new(partner), ());
                return Some(partner);
            }
        }
        None
    }

    fn grow_clustered(&mut self, closure: f64) {
        for newcomer in 1..self.nodes {
            let mut first_friend = None;
            for _ in 0..self.newcomer_quota(newcomer) {
                let friend = self.add_tie(|graph| {
                    (newcomer, graph.draw_friend(newcomer, first_friend, closure))
                });
                first_friend = first_friend.or(friend);
            }
        }
    }

    /// Draws a friend of the first friend with the chance `closure`, and otherwise any earlier
    /// node.
    fn draw_friend(&mut self, newcomer: usize, first_friend: Option<usize>, closure: f64) -> usize {
        if let Some(friend) = first_friend
            && self.stream.chance(closure)
        {
            let mut neighbours = self.graph.neighbors(NodeIndex::new(friend));
            let index = self.stream.below(neighbours.clone().count());
            return neighbours.nth(index).map_or(friend, NodeIndex::index);
        }
        self.stream.below(newcomer)
    }

    fn grow_scale_free(&mut self) {
        for newcomer in 1..self.nodes {
            for _ in 0..self.newcomer_quota(newcomer) {
                self.add_tie(|graph| (newcomer, graph.draw_by_degree(newcomer)));
            }
        }
    }

    /// Draws a node in proportion to its degree, by taking one end of a random tie.
    fn draw_by_degree(&mut self, newcomer: usize) -> usize {
        let edges = self.graph.raw_edges();
        if edges.is_empty() {
            return self.stream.below(newcomer);
        }
        let edge = &edges[self.stream.below(edges.len())];
        if self.stream.chance(0.5) {
            edge.source().index()
        } else {
            edge.target().index()
        }
    }

    fn tie_ring(&mut self, rewire: f64) {
        for node in 0..self.nodes {
            for distance in 1..=self.quota(node) {
                self.add_tie(|graph| (node, graph.draw_on_ring(node, distance, rewire)));
            }
        }
    }

    /// Takes the node that lies `distance` further round the ring, unless the tie is rewired.
    fn draw_on_ring(&mut self, node: usize, distance: usize, rewire: f64) -> usize {
        let near = (node + distance) % self.nodes;
        if self.are_tied(node, near) || self.stream.chance(rewire) {
            self.draw_any()
        } else {
            near
        }
    }

    fn tie_uniformly(&mut self) {
        for _ in 0..self.wanted_ties {
            self.add_tie(|graph| (graph.draw_any(), graph.draw_any()));
        }
    }

    fn draw_any(&mut self) -> usize {
        self.stream.below(self.nodes)
    }

    fn tie_in_blocks(&mut self, groups: &Groups, homophily: f64) {
        let mut blocks = vec![Vec::new(); groups.values.len()];
        for (node, &group) in groups.of_node.iter().enumerate() {
            blocks[group as usize].push(node);
        }

        for _ in 0..self.wanted_ties {
            self.add_tie(|graph| {
                let node = graph.draw_any();
                let block = &blocks[groups.of_node[node] as usize];
                (node, graph.draw_favouring(block, homophily))
            });
        }
    }

    /// Draws a member of `block` with the chance `homophily`, and otherwise any node.
    fn draw_favouring(&mut self, block: &[usize], homophily: f64) -> usize {
        if self.stream.chance(homophily) {
            block[self.stream.below(block.len())]
        } else {
            self.draw_any()
        }
    }
}
