//! The threshold model of adoption.
//!
//! Rounds are synchronous. A node adopts for good once at least one neighbour has, and the share
//! of its neighbours who have is at least its threshold.
//!
//! Two kernels run the model. [`CountdownKernel`] is the fast one, for ties that all count alike
//! and never change. [`WeightedKernel`] handles everything else.

mod countdown;
mod seeding;
mod weighted;

pub(crate) use countdown::{CountdownKernel, needed};
pub(crate) use seeding::{Seeder, Seeding, seed_count};
pub(crate) use weighted::{Influence, Rewiring, WeightedKernel};

use crate::spread::network::Network;
use crate::{Error, Result};

/// Who adopted, and when.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cascade {
    /// The adopters in order. Whatever follows the end of the last round is scratch space.
    queue: Vec<u32>,
    /// Where each round ends in the queue.
    round_ends: Vec<u32>,
}

impl Cascade {
    /// Each adopter's node number and round, round by round. Seeds have round 0.
    pub fn adopters(&self) -> impl Iterator<Item = (usize, usize)> {
        self.by_round()
            .enumerate()
            .flat_map(|(round, nodes)| nodes.iter().map(move |&node| (node as usize, round)))
    }

    /// The number of adopters, seeds included.
    #[inline]
    pub fn size(&self) -> usize {
        self.round_ends.last().map_or(0, |&end| end as usize)
    }

    /// The last round in which anyone adopted.
    #[inline]
    pub fn rounds(&self) -> usize {
        self.round_ends.len().saturating_sub(1)
    }

    /// Lists the adopters of each round, starting with the seeds.
    #[inline]
    pub(crate) fn by_round(&self) -> impl Iterator<Item = &[u32]> {
        let round_starts = std::iter::once(&0).chain(&self.round_ends);
        round_starts
            .zip(&self.round_ends)
            .map(|(&start, &end)| &self.queue[start as usize..end as usize])
    }
}

/// Runs one cascade, given a threshold for each node and the node numbers of the seeds.
///
/// A threshold above 1 never adopts. If the ties have weights, the share is weighted by them.
///
/// ```
/// let network = groundswell::Network::from_ties([("a", "b"), ("b", "c")])?;
/// let cascade = groundswell::cascade(&network, &[1.0, 0.5, 1.0], &[0])?;
/// assert_eq!(cascade.adopters().collect::<Vec<_>>(), [(0, 0), (1, 1), (2, 2)]);
/// # Ok::<(), groundswell::Error>(())
/// ```
pub fn cascade(network: &Network, thresholds: &[f64], seeds: &[usize]) -> Result<Cascade> {
    let nodes = network.nodes();
    if thresholds.len() != nodes || has_nan(thresholds) {
        return Err(Error::input(format!(
            "the network needs {nodes} thresholds, all of them numbers"
        )));
    }
    if let Some(seed) = seeds.iter().find(|&&seed| seed >= nodes) {
        return Err(Error::input(format!(
            "there is no node {seed} to seed; the last is {}",
            nodes - 1
        )));
    }

    let mut seeds: Vec<u32> = seeds.iter().map(|&seed| seed as u32).collect();
    seeds.sort_unstable();
    seeds.dedup();

    let mut cascade = Cascade::default();
    if network.is_weighted() {
        let mut influence = Influence::plain();
        WeightedKernel::default().run(network, thresholds, &seeds, &mut influence, &mut cascade);
    } else {
        let needs = thresholds
            .iter()
            .zip(network.degrees())
            .map(|(&threshold, &degree)| needed(threshold, degree));
        CountdownKernel::default().run(network, needs, &seeds, &mut cascade);
    }
    Ok(cascade)
}

/// Tells whether any value is NaN. Unlike `any`, the loop has no early exit, so it vectorises.
#[inline]
fn has_nan(values: &[f64]) -> bool {
    let mut found = false;
    for value in values {
        found |= value.is_nan();
    }
    found
}

#[cfg(test)]
mod tests;
