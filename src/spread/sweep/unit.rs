//! The results of one unit, in whole numbers so that sums do not depend on their order.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Mixing, Sweep, Workspace};
use crate::Result;

/// One cascade: adopters, rounds, and adopters who are agents.
pub(super) type Outcome = [u32; 3];

/// One cell, summed over products.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CellTotals {
    /// The people and the agents who adopted in each round.
    pub by_round: Vec<[u64; 2]>,
    /// In the cascades without agents: all adopters, and those at the places of this cell's people.
    pub baseline: [u64; 2],
}

impl CellTotals {
    pub fn add(&mut self, other: &Self) {
        self.by_round
            .resize(self.by_round.len().max(other.by_round.len()), [0; 2]);
        let own = self
            .by_round
            .as_flattened_mut()
            .iter_mut()
            .zip(other.by_round.as_flattened());
        own.chain(self.baseline.iter_mut().zip(&other.baseline))
            .for_each(|(own, other)| *own += other);
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct UnitResult {
    pub unit: usize,
    /// For each product, each cell's cascade.
    pub outcomes: Vec<Vec<Outcome>>,
    pub totals: Vec<CellTotals>,
}

impl Sweep<'_> {
    pub(super) fn run_unit(&self, number: usize) -> Result<UnitResult> {
        let unit = self.unit(number);
        let network = &self.networks[unit.network];
        let mixing = Mixing::new(self, network, self.scenarios[unit.scenario], unit.replicate)?;
        let (cells, shares, policies) = (
            self.cells().count(),
            &self.settings.agent_shares,
            self.settings.seeding.len(),
        );
        let run_products = |products: &[usize]| {
            let (mut space, mut totals) =
                (Workspace::default(), vec![CellTotals::default(); cells]);
            let run_product = |&product: &usize| {
                let (mut outcomes, mut baselines) = (Vec::with_capacity(cells), Vec::new());
                mixing.run(product, &mut space, |cell, cascade, baseline| {
                    let agents = Mixing::agent_count(network.nodes(), shares[cell.share]) as u32;
                    let count_agents = |nodes: &[u32]| {
                        nodes
                            .iter()
                            .filter(|&&node| mixing.ranks[node as usize] < agents)
                            .count() as u64
                    };
                    if cell.population == 0 {
                        let size = baseline.size() as u64;
                        baselines.push([
                            size,
                            size - baseline.by_round().map(count_agents).sum::<u64>(),
                        ]);
                    }
                    let (own, mut agent_adopters) = (&mut totals[outcomes.len()], 0);
                    own.by_round
                        .resize(own.by_round.len().max(cascade.rounds() + 1), [0; 2]);
                    for (counts, nodes) in own.by_round.iter_mut().zip(cascade.by_round()) {
                        let new_agents = count_agents(nodes);
                        *counts = [
                            counts[0] + nodes.len() as u64 - new_agents,
                            counts[1] + new_agents,
                        ];
                        agent_adopters += new_agents;
                    }
                    let [all, people] = baselines[cell.share * policies + cell.policy];
                    own.baseline = [own.baseline[0] + all, own.baseline[1] + people];
                    outcomes.push([
                        cascade.size() as u32,
                        cascade.rounds() as u32,
                        agent_adopters as u32,
                    ]);
                });
                outcomes
            };
            (products.iter().map(run_product).collect::<Vec<_>>(), totals)
        };
        let products: Vec<usize> = (0..self.products.len()).collect();
        let parts: Vec<_> = products
            .par_chunks(products.len().div_ceil(rayon::current_num_threads()))
            .map(run_products)
            .collect();
        let mut result = UnitResult {
            unit: number,
            outcomes: Vec::new(),
            totals: vec![CellTotals::default(); cells],
        };
        for (outcomes, totals) in parts {
            result.outcomes.extend(outcomes);
            result
                .totals
                .iter_mut()
                .zip(&totals)
                .for_each(|(sum, part)| sum.add(part));
        }
        Ok(result)
    }
}
