//! The general kernel: ties with weights, agents who count for less, and ties that change.
//!
//! A *holdout* is a node that has not adopted.

use std::collections::HashMap;

use super::Cascade;
use crate::spread::network::Network;
use crate::support::seed::{Draw, Stream};

/// Sums of weights round differently in different orders. This keeps a share that equals a
/// threshold from missing it.
const TOLERANCE: f64 = 1e-12;
/// A holdout keeps its tie if this many random nodes all fail to suit as a new partner.
const PARTNER_TRIES: usize = 50;

/// How a cascade departs from the plain model.
pub(crate) struct Influence<'a> {
    /// Gives the factor on the weight of a tie from its first node to its second.
    pub discount: &'a dyn Fn(usize, usize) -> f64,
    pub rewiring: Option<Rewiring>,
}

/// Lets a holdout, when a neighbour adopts, swap that tie for one to another holdout.
pub(crate) struct Rewiring {
    /// The chance that it tries to.
    pub chance: f64,
    pub stream: Stream,
}

impl Influence<'_> {
    /// Discounts no tie, and changes none.
    pub fn plain() -> Self {
        Self {
            discount: &|_, _| 1.0,
            rewiring: None,
        }
    }
}

/// The influence on one node.
#[derive(Clone, Copy, Default)]
struct NodeExposure {
    /// The weight of its ties from adopters.
    adopted_weight: f64,
    /// The weight of all the ties that influence it.
    total_weight: f64,
    has_adopted: bool,
}

impl NodeExposure {
    #[inline]
    fn meets(&self, threshold: f64) -> bool {
        self.adopted_weight > 0.0
            && threshold <= 1.0
            && self.adopted_weight / self.total_weight >= threshold - TOLERANCE
    }
}

/// A tie to one member of a node's audience.
#[derive(Clone, Copy)]
struct AudienceTie {
    to: u32,
    weight: f64,
}

/// Runs cascades under any [`Influence`], and keeps its buffers from one to the next.
#[derive(Default)]
pub(crate) struct WeightedKernel {
    nodes: Vec<NodeExposure>,
    /// The ties that each node has gained by rewiring.
    gained_ties: HashMap<usize, Vec<AudienceTie>>,
    /// The holdouts that have had a neighbour adopt in this round, once for each such neighbour.
    exposed: Vec<u32>,
}

impl WeightedKernel {
    /// Runs a cascade from `seeds`, which must all differ, and overwrites `cascade` with it.
    pub fn run(
        &mut self,
        network: &Network,
        thresholds: &[f64],
        seeds: &[u32],
        influence: &mut Influence,
        cascade: &mut Cascade,
    ) {
        self.reset(network, seeds, influence);
        let Cascade { queue, round_ends } = cascade;
        seeds.clone_into(queue);
        round_ends.clear();

        let mut round_start = 0;
        while round_start < queue.len() {
            round_ends.push(queue.len() as u32);
            for &adopter in &queue[round_start..] {
                self.expose_audience(network, adopter as usize, influence);
            }
            round_start = queue.len();

            // Rounds are synchronous, so nobody decides until every adopter has been seen.
            for holdout in self.exposed.drain(..) {
                let node = &mut self.nodes[holdout as usize];
                if node.meets(thresholds[holdout as usize]) && !node.has_adopted {
                    node.has_adopted = true;
                    queue.push(holdout);
                }
            }
        }
    }

    /// Forgets the last cascade, totals each node's ties, and marks the seeds.
    fn reset(&mut self, network: &Network, seeds: &[u32], influence: &Influence) {
        self.nodes.clear();
        self.nodes.resize(network.nodes(), NodeExposure::default());
        self.gained_ties.clear();

        for from in 0..network.nodes() {
            for (to, weight) in network.weighted_audience(from) {
                let to = to as usize;
                self.nodes[to].total_weight += weight * (influence.discount)(from, to);
            }
        }
        for &seed in seeds {
            self.nodes[seed as usize].has_adopted = true;
        }
    }

    /// Shows a new adopter to everyone that it influences.
    #[inline]
    fn expose_audience(&mut self, network: &Network, adopter: usize, influence: &mut Influence) {
        for (to, weight) in network.weighted_audience(adopter) {
            self.expose(network, adopter, AudienceTie { to, weight }, influence);
        }

        // Most cascades have no rewiring, and the first test spares them the hashing.
        if !self.gained_ties.is_empty()
            && let Some(ties) = self.gained_ties.remove(&adopter)
        {
            for tie in ties {
                self.expose(network, adopter, tie, influence);
            }
        }
    }

    /// Shows a new adopter to the node at the end of one tie, which may then swap the tie.
    #[inline(always)]
    fn expose(
        &mut self,
        network: &Network,
        adopter: usize,
        tie: AudienceTie,
        influence: &mut Influence,
    ) {
        let holdout = tie.to as usize;
        if self.nodes[holdout].has_adopted {
            return;
        }

        let discounted_weight = tie.weight * (influence.discount)(adopter, holdout);
        if let Some(rewiring) = &mut influence.rewiring
            && rewiring.stream.chance(rewiring.chance)
            && let Some(partner) = self.find_partner(network, holdout, &mut rewiring.stream)
        {
            self.nodes[holdout].total_weight -= discounted_weight;
            self.add_tie(partner, holdout, tie.weight, influence);
            if !network.directed {
                self.add_tie(holdout, partner, tie.weight, influence);
            }
        } else {
            self.nodes[holdout].adopted_weight += discounted_weight;
        }
        self.exposed.push(tie.to);
    }

    /// Finds a random holdout that does not yet influence `node`, unless such holdouts are rare.
    fn find_partner(&self, network: &Network, node: usize, stream: &mut Stream) -> Option<usize> {
        for _ in 0..PARTNER_TRIES {
            let candidate = stream.below(network.nodes());
            if candidate != node
                && !self.nodes[candidate].has_adopted
                && !self.has_tie(network, candidate, node as u32)
            {
                return Some(candidate);
            }
        }
        None
    }

    fn has_tie(&self, network: &Network, from: usize, to: u32) -> bool {
        let gained = self.gained_ties.get(&from);
        gained.is_some_and(|ties| ties.iter().any(|tie| tie.to == to))
            || network.audience(from).binary_search(&to).is_ok()
    }

    fn add_tie(&mut self, from: usize, to: usize, weight: f64, influence: &Influence) {
        self.nodes[to].total_weight += weight * (influence.discount)(from, to);
        let tie = AudienceTie {
            to: to as u32,
            weight,
        };
        self.gained_ties.entry(from).or_default().push(tie);
    }
}
