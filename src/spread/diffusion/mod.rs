//! The threshold model: in synchronous rounds, a node adopts for good once at least one neighbour
//! has, and the share of its neighbours who have is at least its threshold.

mod countdown;
mod seeding;
mod weighted;

pub(crate) use countdown::{Countdown, needed};
pub(crate) use seeding::{Seeder, Seeding, seed_count};
pub(crate) use weighted::{Influence, Weighted};

use crate::spread::network::Network;
use crate::{Error, Result};

/// Who adopted, and when.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cascade {
    /// The adopters in order, in as many first places as the last of `round_ends` says.
    queue: Vec<u32>,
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
    pub fn size(&self) -> usize {
        self.round_ends.last().map_or(0, |&end| end as usize)
    }

    /// The last round in which anyone adopted.
    pub fn rounds(&self) -> usize {
        self.round_ends.len().saturating_sub(1)
    }

    pub(crate) fn by_round(&self) -> impl Iterator<Item = &[u32]> {
        let starts = std::iter::once(&0).chain(&self.round_ends);
        starts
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
    if thresholds.len() != nodes
        || thresholds
            .iter()
            .fold(false, |found, threshold| found | threshold.is_nan())
    {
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
        Weighted::default().run(
            network,
            thresholds,
            &seeds,
            &mut Influence::plain(),
            &mut cascade,
        );
    } else {
        let needs = thresholds
            .iter()
            .zip(network.degrees())
            .map(|(&threshold, &degree)| needed(threshold, degree));
        Countdown::default().run(network, needs, &seeds, &mut cascade);
    }
    Ok(cascade)
}

#[cfg(test)]
mod tests;
