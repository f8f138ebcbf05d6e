//! Which nodes start as adopters.

use std::collections::BinaryHeap;

use serde::Deserialize;
use strum::IntoStaticStr;

use crate::spread::network::Network;
use crate::support::seed::{Draw, Stream};

/// A policy for choosing seeds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Seeding {
    /// Any node is as likely as any other.
    #[strum(serialize = "random")]
    Random,
    /// The nodes that influence the most others.
    #[strum(serialize = "degree")]
    Degree,
    /// The nodes with the lowest thresholds.
    #[strum(serialize = "low-threshold")]
    LowThreshold,
    /// The nodes with the most neighbours who would follow a single adopter.
    #[strum(serialize = "susceptibility")]
    Susceptibility,
}

impl Seeding {
    /// Returns the name that studies and results use for the policy.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Tells whether the seeds must be picked again when thresholds change.
    #[inline]
    pub fn depends_on_thresholds(self) -> bool {
        matches!(self, Self::LowThreshold | Self::Susceptibility)
    }
}

/// Returns `ceil(share × nodes)`, and at least 1.
#[inline]
pub(crate) fn seed_count(share: f64, nodes: usize) -> usize {
    // This makes 7% of 100 come to 7, although 0.07 × 100 is a shade more in floating point.
    const NUDGE_DOWN: f64 = 1.0 - 1e-14;

    let count = (share * nodes as f64 * NUDGE_DOWN).ceil() as usize;
    count.clamp(1, nodes)
}

/// Picks seeds. One lottery breaks all ties, so that compared cascades break them alike.
#[derive(Default)]
pub(crate) struct Seeder {
    /// Each node's ticket in the lottery. The lowest wins.
    tickets: Vec<u32>,
    /// Holds 1 for each node that would follow a single adopter, and 0 for the others.
    susceptible: Vec<u32>,
}

impl Seeder {
    /// Draws a new lottery, which serves every pick until the next is drawn.
    pub fn draw_tickets(&mut self, nodes: usize, stream: &mut Stream) {
        self.tickets.resize(nodes, 0);
        for ticket in &mut self.tickets {
            *ticket = stream.below(u32::MAX as usize) as u32;
        }
    }

    /// Returns the `count` nodes that `policy` ranks best, the best first.
    pub fn pick(
        &mut self,
        policy: Seeding,
        network: &Network,
        thresholds: &[f64],
        count: usize,
    ) -> Vec<u32> {
        let nodes = 0..network.nodes();
        match policy {
            Seeding::Random => self.lowest(nodes.map(|_| 0), count),
            Seeding::Degree => {
                let keys = nodes.map(|node| highest_first(network.audience(node).len() as u64));
                self.lowest(keys, count)
            }
            Seeding::LowThreshold => {
                let keys = thresholds.iter().map(|&threshold| threshold_key(threshold));
                self.lowest(keys, count)
            }
            Seeding::Susceptibility => {
                self.mark_susceptible(network, thresholds);
                let keys = nodes.map(|node| highest_first(self.followers(network, node)));
                self.lowest(keys, count)
            }
        }
    }

    fn mark_susceptible(&mut self, network: &Network, thresholds: &[f64]) {
        self.susceptible.resize(network.nodes(), 0);
        let nodes = thresholds.iter().zip(network.degrees());
        for (mark, (threshold, &degree)) in self.susceptible.iter_mut().zip(nodes) {
            *mark = u32::from(threshold.min(1.0) <= 1.0 / f64::from(degree));
        }
    }

    /// Counts the susceptible nodes among those that `node` influences.
    #[inline]
    fn followers(&self, network: &Network, node: usize) -> u64 {
        let mut followers = 0;
        for &neighbour in network.audience(node) {
            followers += self.susceptible[neighbour as usize];
        }
        u64::from(followers)
    }

    /// Returns the `count` nodes with the lowest keys, in rising order, given each node's key.
    fn lowest(&self, keys: impl Iterator<Item = u64>, count: usize) -> Vec<u32> {
        let mut candidates = keys
            .zip(&self.tickets)
            .zip(0..)
            .map(|((key, &ticket), node)| pack_candidate(key, ticket, node));

        // The heap has the worst of the best on top, and most candidates need only lose to that.
        let mut best: BinaryHeap<u128> = candidates.by_ref().take(count).collect();
        let mut worst = best.peek().copied().unwrap_or(0);
        for candidate in candidates {
            if candidate < worst {
                if let Some(mut top) = best.peek_mut() {
                    *top = candidate;
                }
                worst = best.peek().copied().unwrap_or(0);
            }
        }
        best.into_sorted_vec()
            .into_iter()
            .map(unpack_node)
            .collect()
    }
}

/// Turns a score into a key that is lower for a higher score.
#[inline]
fn highest_first(score: u64) -> u64 {
    !score
}

/// Turns a threshold into a key. All those up to 0 tie, and so do all those from 1 up.
#[inline]
fn threshold_key(threshold: f64) -> u64 {
    // Floats from 0 to 1 order as their bits do. Adding 0 turns −0 into 0.
    (threshold.clamp(0.0, 1.0) + 0.0).to_bits()
}

/// Makes one number that orders by key, then by ticket and then by node, in a single comparison.
#[inline]
fn pack_candidate(key: u64, ticket: u32, node: u32) -> u128 {
    (u128::from(key) << 64) | (u128::from(ticket) << 32) | u128::from(node)
}

#[inline]
fn unpack_node(candidate: u128) -> u32 {
    candidate as u32
}
