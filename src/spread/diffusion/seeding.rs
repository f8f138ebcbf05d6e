//! Which nodes start as adopters.

use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use crate::spread::network::Network;
use crate::support::seed::{Draw, Stream};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Seeding {
    Random,
    Degree,
    LowThreshold,
    /// The most neighbours who would follow a single adopter.
    Susceptibility,
}

impl Seeding {
    pub fn name(self) -> &'static str {
        ["random", "degree", "low-threshold", "susceptibility"][self as usize]
    }

    pub fn depends_on_thresholds(self) -> bool {
        matches!(self, Self::LowThreshold | Self::Susceptibility)
    }
}

/// `ceil(share × nodes)`, where 7% of 100 is 7 although 0.07 × 100 is a shade more in floating point.
pub(crate) fn seed_count(share: f64, nodes: usize) -> usize {
    ((share * nodes as f64 * (1.0 - 1e-14)).ceil() as usize).clamp(1, nodes)
}

/// Picks seeds, breaking ties by one lottery so that compared cascades share their luck.
#[derive(Default)]
pub(crate) struct Seeder {
    tickets: Vec<u32>,
    scores: Vec<u32>,
}

impl Seeder {
    pub fn draw_lots(&mut self, nodes: usize, stream: &mut Stream) {
        self.tickets.clear();
        self.tickets
            .extend((0..nodes).map(|_| stream.below(u32::MAX as usize) as u32));
    }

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
            Seeding::Degree => self.lowest(
                nodes.map(|node| !(network.audience(node).len() as u64)),
                count,
            ),
            // Floats from 0 to 1 order as their bits do; adding 0 turns −0 into 0.
            Seeding::LowThreshold => self.lowest(
                thresholds
                    .iter()
                    .map(|threshold| (threshold.clamp(0.0, 1.0) + 0.0).to_bits()),
                count,
            ),
            Seeding::Susceptibility => {
                let follows_one = |(threshold, &degree): (&f64, &u32)| {
                    u32::from(threshold.min(1.0) <= 1.0 / f64::from(degree))
                };
                self.scores.clear();
                self.scores
                    .extend(thresholds.iter().zip(network.degrees()).map(follows_one));
                let score = |node| {
                    network
                        .audience(node)
                        .iter()
                        .map(|&other| self.scores[other as usize])
                        .sum::<u32>()
                };
                self.lowest(nodes.map(|node| !u64::from(score(node))), count)
            }
        }
    }

    fn lowest(&self, keys: impl Iterator<Item = u64>, count: usize) -> Vec<u32> {
        let entry = |((key, &ticket), node): ((u64, &u32), u32)| {
            u128::from(key) << 64 | u128::from(ticket) << 32 | u128::from(node)
        };
        let mut entries = keys.zip(&self.tickets).zip(0..).map(entry);
        let mut best: BinaryHeap<u128> = entries.by_ref().take(count).collect();
        let mut worst = best.peek().copied().unwrap_or(0);
        for entry in entries {
            if entry < worst {
                best.peek_mut().into_iter().for_each(|mut top| *top = entry);
                worst = best.peek().copied().unwrap_or(0);
            }
        }
        best.into_sorted_vec()
            .into_iter()
            .map(|entry| entry as u32)
            .collect()
    }
}
