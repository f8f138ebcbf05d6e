//! Random networks.

use petgraph::graph::{NodeIndex, UnGraph};
use serde::Deserialize;

use super::labels::Labels;
use super::{Groups, Network};
use crate::support::seed::{Draw, Seed, Stream};

/// A draw that keeps meeting ties that exist gives up after this many tries, so dense settings end.
const TRIES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Generator {
    /// Newcomers befriend someone at random, and then mostly their friends' friends.
    Clustered,
    /// Watts and Strogatz's rewired ring.
    SmallWorld,
    /// Barabási and Albert's preferential attachment.
    ScaleFree,
    Random,
    /// Random ties, more often than chance between nodes that share a persona trait.
    Blocks,
}

impl Generator {
    pub(super) fn name(self) -> &'static str {
        ["clustered", "small-world", "scale-free", "random", "blocks"][self as usize]
    }
}

struct Growth {
    graph: UnGraph<(), ()>,
    stream: Stream,
}

impl Growth {
    /// Ties the first pair from `draw` that is new, and returns its second node.
    fn tie(
        &mut self,
        mut draw: impl FnMut(&UnGraph<(), ()>, &mut Stream) -> (usize, usize),
    ) -> Option<usize> {
        let (a, b) = (0..TRIES)
            .map(|_| draw(&self.graph, &mut self.stream))
            .map(|(a, b)| (NodeIndex::new(a), NodeIndex::new(b)))
            .find(|&(a, b)| a != b && !self.graph.contains_edge(a, b))?;
        self.graph.add_edge(a, b, ());
        Some(b.index())
    }
}

pub(super) struct Recipe {
    pub generator: Generator,
    pub nodes: usize,
    /// The mean number of neighbours.
    pub degree: f64,
    /// The generator's own probability: of closing a triangle, of rewiring, or of a tie within a block.
    pub bias: f64,
    /// For blocks, a column, and its value for each persona.
    pub traits: Option<(String, Vec<String>)>,
}

impl Recipe {
    pub fn generate(&self, name: &str, seed: Seed) -> Network {
        let Self {
            generator,
            nodes,
            degree,
            bias,
            ..
        } = *self;
        let ties = (nodes as f64 * degree / 2.0).round() as usize;
        let mut growth = Growth {
            graph: UnGraph::with_capacity(nodes, ties),
            stream: seed.stream(),
        };
        (0..nodes).for_each(|_| _ = growth.graph.add_node(()));
        // Each node starts its share of the ties, which need not be a whole number.
        let quota = |node: usize| (node + 1) * ties / nodes - node * ties / nodes;
        let groups = self.groups(&mut growth.stream);
        match generator {
            Generator::Clustered | Generator::ScaleFree => {
                for node in 1..nodes {
                    let mut friends: Vec<usize> = Vec::new();
                    for _ in 0..quota(node).clamp(1, node) {
                        let friend = growth.tie(|graph, stream| {
                            (
                                node,
                                partner(generator, graph, node, &friends, bias, stream),
                            )
                        });
                        friends.extend(friend);
                    }
                }
            }
            Generator::SmallWorld => {
                for (node, reach) in
                    (0..nodes).flat_map(|node| (1..=quota(node)).map(move |reach| (node, reach)))
                {
                    growth.tie(|graph, stream| {
                        let near = (node + reach) % nodes;
                        let is_taken =
                            graph.contains_edge(NodeIndex::new(node), NodeIndex::new(near));
                        (
                            node,
                            if is_taken || stream.chance(bias) {
                                stream.below(nodes)
                            } else {
                                near
                            },
                        )
                    });
                }
            }
            Generator::Random | Generator::Blocks => {
                let mut members =
                    vec![Vec::new(); groups.as_ref().map_or(0, |groups| groups.values.len())];
                groups
                    .iter()
                    .flat_map(|groups| &groups.of_node)
                    .zip(0..)
                    .for_each(|(&group, node)| members[group as usize].push(node));
                for _ in 0..ties {
                    growth.tie(|_, stream| {
                        let node = stream.below(nodes);
                        let block = groups
                            .as_ref()
                            .filter(|_| stream.chance(bias))
                            .map(|groups| &members[groups.of_node[node] as usize]);
                        (
                            node,
                            if let Some(block) = block {
                                block[stream.below(block.len())]
                            } else {
                                stream.below(nodes)
                            },
                        )
                    });
                }
            }
        }
        let ends = growth
            .graph
            .raw_edges()
            .iter()
            .map(|tie| [tie.source().index() as u32, tie.target().index() as u32]);
        Network {
            groups,
            ..Network::assemble(name, Labels::numbered(nodes), ends, None, false)
        }
    }

    fn groups(&self, stream: &mut Stream) -> Option<Groups> {
        let (column, traits) = self.traits.as_ref()?;
        let values: Vec<String> = traits
            .iter()
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .cloned()
            .collect();
        let of_node = (0..self.nodes).map(|_| {
            let value = &traits[stream.below(traits.len())];
            values.partition_point(|own| own < value) as u32
        });
        Some(Groups {
            column: column.clone(),
            of_node: of_node.collect(),
            values,
        })
    }
}

/// An earlier node for `newcomer`, who has `friends` so far.
fn partner(
    generator: Generator,
    graph: &UnGraph<(), ()>,
    newcomer: usize,
    friends: &[usize],
    closure: f64,
    stream: &mut Stream,
) -> usize {
    if generator == Generator::ScaleFree && graph.edge_count() > 0 {
        // An end of a random tie is a node drawn in proportion to its degree.
        let tie = &graph.raw_edges()[stream.below(graph.edge_count())];
        return if stream.chance(0.5) {
            tie.source()
        } else {
            tie.target()
        }
        .index();
    }
    match friends.first() {
        Some(&first) if stream.chance(closure) => {
            let mut theirs = graph.neighbors(NodeIndex::new(first));
            theirs
                .nth(stream.below(theirs.clone().count()))
                .map_or(first, NodeIndex::index)
        }
        _ => stream.below(newcomer),
    }
}
