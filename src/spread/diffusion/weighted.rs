//! The general kernel: ties with weights, agents who count for less, and ties that change.

use std::collections::HashMap;

use super::Cascade;
use crate::spread::network::Network;
use crate::support::seed::{Draw, Stream};

/// Sums of weights round differently in different orders; this keeps a share that equals a threshold from missing it.
const SLACK: f64 = 1e-12;
const PARTNER_TRIES: usize = 50;

/// What departs from the plain model.
pub(crate) struct Influence<'a> {
    /// The factor on the weight of a tie from its first node to its second.
    pub discount: &'a dyn Fn(usize, usize) -> f64,
    /// The chance that a holdout, when a neighbour adopts, swaps that tie for one to another holdout.
    pub rewiring: Option<(f64, Stream)>,
}

impl Influence<'_> {
    pub fn plain() -> Self {
        Self {
            discount: &|_, _| 1.0,
            rewiring: None,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    adopted_weight: f64,
    total_weight: f64,
    has_adopted: bool,
}

#[derive(Default)]
pub(crate) struct Weighted {
    nodes: Vec<Node>,
    /// The audience that each node has gained by rewiring.
    gained: HashMap<usize, Vec<(u32, f64)>>,
    touched: Vec<u32>,
}

impl Weighted {
    pub fn run(
        &mut self,
        network: &Network,
        thresholds: &[f64],
        seeds: &[u32],
        influence: &mut Influence,
        cascade: &mut Cascade,
    ) {
        self.nodes.clear();
        self.nodes.resize(network.nodes(), Node::default());
        self.gained.clear();
        for from in 0..network.nodes() {
            for (to, weight) in network.weighted_audience(from) {
                self.nodes[to as usize].total_weight +=
                    weight * (influence.discount)(from, to as usize);
            }
        }
        seeds
            .iter()
            .for_each(|&seed| self.nodes[seed as usize].has_adopted = true);
        let Cascade { queue, round_ends } = cascade;
        seeds.clone_into(queue);
        round_ends.clear();
        let mut start = 0;
        while start < queue.len() {
            round_ends.push(queue.len() as u32);
            queue[start..]
                .iter()
                .for_each(|&adopter| self.announce(network, adopter as usize, influence));
            start = queue.len();
            for candidate in self.touched.drain(..) {
                let (node, threshold) = (
                    &mut self.nodes[candidate as usize],
                    thresholds[candidate as usize],
                );
                let is_moved = node.adopted_weight > 0.0
                    && threshold <= 1.0
                    && node.adopted_weight / node.total_weight >= threshold - SLACK;
                if is_moved && !std::mem::replace(&mut node.has_adopted, true) {
                    queue.push(candidate);
                }
            }
        }
    }

    fn announce(&mut self, network: &Network, adopter: usize, influence: &mut Influence) {
        let gained = if self.gained.is_empty() {
            None
        } else {
            self.gained.remove(&adopter)
        };
        for (to, weight) in network
            .weighted_audience(adopter)
            .chain(gained.into_iter().flatten())
        {
            let holdout = to as usize;
            if self.nodes[holdout].has_adopted {
                continue;
            }
            let felt = weight * (influence.discount)(adopter, holdout);
            let partner = influence.rewiring.as_mut().and_then(|(chance, stream)| {
                stream
                    .chance(*chance)
                    .then(|| self.partner(network, holdout, stream))
                    .flatten()
            });
            match partner {
                None => self.nodes[holdout].adopted_weight += felt,
                Some(partner) => {
                    self.nodes[holdout].total_weight -= felt;
                    for (from, to) in [(partner, holdout), (holdout, partner)]
                        .into_iter()
                        .take(if network.directed { 1 } else { 2 })
                    {
                        self.nodes[to].total_weight += weight * (influence.discount)(from, to);
                        self.gained
                            .entry(from)
                            .or_default()
                            .push((to as u32, weight));
                    }
                }
            }
            self.touched.push(to);
        }
    }

    /// A random holdout that does not yet influence `node`, unless such are rare.
    fn partner(&self, network: &Network, node: usize, stream: &mut Stream) -> Option<usize> {
        (0..PARTNER_TRIES)
            .map(|_| stream.below(network.nodes()))
            .find(|&other| {
                let was_gained = self
                    .gained
                    .get(&other)
                    .is_some_and(|ties| ties.iter().any(|tie| tie.0 as usize == node));
                other != node
                    && !self.nodes[other].has_adopted
                    && !was_gained
                    && network
                        .audience(other)
                        .binary_search(&(node as u32))
                        .is_err()
            })
    }
}
