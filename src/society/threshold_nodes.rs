//! Nodes that follow a threshold: those that are not live, and everyone in the forecast.

use crate::spread::diffusion::needed;
use crate::spread::network::Network;

/// Counts each node's adopting neighbours. Unlike the cascade engine, it lets them drop out again.
pub(super) struct ThresholdNodes<'a> {
    network: &'a Network,
    /// The number of adopting neighbours that meets each node's threshold.
    required: Vec<u32>,
    adopting_neighbours: Vec<u32>,
}

impl<'a> ThresholdNodes<'a> {
    /// Starts with no adopters. A node whose threshold is infinite is never ready.
    pub fn new(network: &'a Network, threshold_of: impl Fn(usize) -> f64) -> Self {
        let mut required = Vec::with_capacity(network.nodes());
        for (node, &degree) in network.degrees().iter().enumerate() {
            required.push(needed(threshold_of(node), degree));
        }

        Self {
            network,
            required,
            adopting_neighbours: vec![0; network.nodes()],
        }
    }

    pub fn set_threshold(&mut self, node: usize, threshold: f64) {
        self.required[node] = needed(threshold, self.network.degrees()[node]);
    }

    /// Tells a node's audience that it has adopted.
    pub fn add_adopter(&mut self, node: u32) {
        for &neighbour in self.network.audience(node as usize) {
            self.adopting_neighbours[neighbour as usize] += 1;
        }
    }

    /// Tells a node's audience that it has given up.
    pub fn remove_adopter(&mut self, node: u32) {
        for &neighbour in self.network.audience(node as usize) {
            self.adopting_neighbours[neighbour as usize] -= 1;
        }
    }

    /// The nodes whose threshold is met, and that have not adopted yet.
    pub fn ready(&self, adopted: &[bool]) -> Vec<u32> {
        let mut ready = Vec::new();
        let counts = self.adopting_neighbours.iter().zip(&self.required);
        for (node, (count, required)) in counts.enumerate() {
            if count >= required && !adopted[node] {
                ready.push(node as u32);
            }
        }
        ready
    }
}
