//! What seeding one more node does: to that node, and to everyone else.
//!
//! Under influence one node's outcome depends on who else is seeded. So each trial draws the other
//! seeds at random, and runs the same cascade twice: with the node seeded, and without.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::spread::diffusion::{cascade, seed_count};
use crate::spread::network::Network;
use crate::spread::sweep::{Crowd, Mixing, Testbed};
use crate::support::seed::Draw;
use crate::support::stats::{self, Interval};

/// The pairs that each posterior draw gets, shared among the networks.
const PAIRS: usize = 600;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Intervention {
    pub population: String,
    /// The rise in the seeded node's own chance of adopting.
    pub direct: Interval,
    /// The further adopters among the other nodes.
    pub spillover: Interval,
}

/// The direct effect and the spillover of adding `target` to the seeds `others`.
fn pair(
    network: &Network,
    thresholds: &[f64],
    others: &[usize],
    target: usize,
) -> Result<[f64; 2]> {
    let (without, with) = (
        cascade(network, thresholds, others)?,
        cascade(network, thresholds, &[others, &[target]].concat())?,
    );
    let direct = 1.0 - f64::from(without.adopters().any(|(node, _)| node == target));
    Ok([direct, (with.size() - without.size()) as f64 - direct])
}

impl Intervention {
    /// With every node drawn from `crowd`. The intervals run over posterior draws.
    pub fn measure(testbed: &Testbed, crowd: Crowd) -> Result<Self> {
        let sweep = testbed.sweep(crowd, Vec::new());
        let replicate = |number: usize| {
            let (mut stream, mut effects) = (
                sweep.seed.named("pairs").numbered(number).stream(),
                Vec::new(),
            );
            for network in sweep.networks {
                let (mixing, nodes) = (
                    Mixing::new(&sweep, network, sweep.scenarios[0], number)?,
                    network.nodes(),
                );
                let (seeds, mut order) = (
                    seed_count(sweep.scenarios[0].seed_share, nodes).min(nodes - 1),
                    stream.permutation(nodes),
                );
                for _ in 0..PAIRS.div_ceil(sweep.networks.len()) {
                    (0..=seeds)
                        .for_each(|place| order.swap(place, place + stream.below(nodes - place)));
                    let thresholds =
                        mixing.baseline_thresholds(effects.len() % sweep.products.len());
                    effects.push(pair(network, &thresholds, &order[1..=seeds], order[0])?);
                }
            }
            Ok([0, 1]
                .map(|kind| stats::average(effects.iter().map(|own| own[kind])).unwrap_or(0.0)))
        };
        let draws: Vec<[f64; 2]> = (0..sweep.settings.replicates)
            .into_par_iter()
            .map(replicate)
            .collect::<Result<_>>()?;
        let [direct, spillover] =
            [0, 1].map(|kind| Interval::of(&draws.iter().map(|own| own[kind]).collect::<Vec<_>>()));
        Ok(Self {
            population: crowd.name.to_owned(),
            direct,
            spillover,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On the path a-b-c-d, a and b follow one neighbour, c needs both, and d never follows.
    #[test]
    fn four_nodes_worked_by_hand() {
        let network = Network::from_ties([("a", "b"), ("b", "c"), ("c", "d")]).unwrap();
        let effects = |other: usize, target: usize| {
            pair(&network, &[0.5, 0.5, 1.0, 2.0], &[other], target).unwrap()
        };
        // Seed a alone brings b. Adding b does nothing, c brings no one else, and d completes c's pair.
        assert_eq!(
            [1, 2, 3].map(|target| effects(0, target)),
            [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]]
        );
        // Seed d alone brings no one. Adding any other node brings the remaining two.
        assert_eq!([0, 1, 2].map(|target| effects(3, target)), [[1.0, 2.0]; 3]);
        // Seed c alone brings b and then a, so only d gains from being seeded.
        assert_eq!(
            [0, 1, 3].map(|target| effects(2, target)),
            [[0.0, 0.0], [0.0, 0.0], [1.0, 0.0]]
        );
    }
}
