//! Runs one unit, and counts its adopters.
//!
//! The results are whole numbers, so that their sums do not depend on the order of adding.

use std::ops::AddAssign;

use rayon::prelude::*;

use super::{Mixing, Sweep, Workspace};
use crate::Result;
use crate::spread::diffusion::Cascade;

/// The results of one unit, or of some of its products.
pub(super) struct UnitResult {
    /// The number of the unit in its sweep.
    pub number: usize,
    /// For each product, each cell's cascade.
    pub cascades: Vec<Vec<CascadeCounts>>,
    /// For each cell, the sum over products.
    pub totals: Vec<CellTotals>,
}

/// What is kept of one cascade.
pub(super) struct CascadeCounts {
    pub adopters: u32,
    pub rounds: u32,
    /// The adopters who are agents.
    pub agent_adopters: u32,
}

/// The sum of several cascades of one cell.
#[derive(Clone, Default)]
pub(super) struct CellTotals {
    /// Those who adopted in each round.
    pub by_round: Vec<AdopterCounts>,
    pub baseline: BaselineCounts,
}

/// A number of adopters, split by what they are.
#[derive(Clone, Copy, Default)]
pub(super) struct AdopterCounts {
    pub people: u64,
    pub agents: u64,
}

/// The adopters in the cascades without agents that a cell is compared with.
#[derive(Clone, Copy, Default)]
pub(super) struct BaselineCounts {
    pub adopters: u64,
    /// The adopters at the nodes that are people in the cell.
    pub people_adopters: u64,
}

impl AddAssign for AdopterCounts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.people += other.people;
        self.agents += other.agents;
    }
}

impl AddAssign for BaselineCounts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.adopters += other.adopters;
        self.people_adopters += other.people_adopters;
    }
}

impl CellTotals {
    /// Returns the adopters of all rounds together.
    pub fn adopters(&self) -> AdopterCounts {
        let mut adopters = AdopterCounts::default();
        for &round in &self.by_round {
            adopters += round;
        }
        adopters
    }

    fn add(&mut self, other: &Self) {
        self.make_room(other.by_round.len());
        for (sum, &round) in self.by_round.iter_mut().zip(&other.by_round) {
            *sum += round;
        }
        self.baseline += other.baseline;
    }

    /// Adds the rounds of a cascade that had this many agents, and returns its own counts.
    fn add_cascade(&mut self, cascade: &Cascade, mixing: &Mixing, agents: usize) -> CascadeCounts {
        self.make_room(cascade.rounds() + 1);
        let mut agent_adopters = 0;
        for (sum, adopters) in self.by_round.iter_mut().zip(cascade.by_round()) {
            let new_agents = mixing.agents_among(adopters, agents);
            sum.people += (adopters.len() - new_agents) as u64;
            sum.agents += new_agents as u64;
            agent_adopters += new_agents;
        }
        CascadeCounts {
            adopters: cascade.size() as u32,
            rounds: cascade.rounds() as u32,
            agent_adopters: agent_adopters as u32,
        }
    }

    #[inline]
    fn make_room(&mut self, rounds: usize) {
        if self.by_round.len() < rounds {
            self.by_round.resize(rounds, AdopterCounts::default());
        }
    }
}

/// Adds each cell's `totals` to its sum.
pub(super) fn add_totals(sums: &mut [CellTotals], totals: &[CellTotals]) {
    for (sum, cell_totals) in sums.iter_mut().zip(totals) {
        sum.add(cell_totals);
    }
}

impl BaselineCounts {
    /// Counts a cascade without agents, for comparing with a cell that has this many.
    fn of(baseline: &Cascade, mixing: &Mixing, agents: usize) -> Self {
        let mut people_adopters = 0;
        for adopters in baseline.by_round() {
            people_adopters += adopters.len() - mixing.agents_among(adopters, agents);
        }
        Self {
            adopters: baseline.size() as u64,
            people_adopters: people_adopters as u64,
        }
    }
}

impl UnitResult {
    fn empty(sweep: &Sweep, number: usize) -> Self {
        Self {
            number,
            cascades: Vec::new(),
            totals: vec![CellTotals::default(); sweep.cell_count()],
        }
    }
}

impl Sweep<'_> {
    /// Runs every cascade of the unit with this number. Threads share out its products.
    pub(super) fn run_unit(&self, number: usize) -> Result<UnitResult> {
        let unit = self.unit(number);
        let network = &self.networks[unit.network];
        let mixing = Mixing::new(self, network, self.scenarios[unit.scenario], unit.replicate)?;

        let products: Vec<usize> = (0..self.products.len()).collect();
        let parts: Vec<UnitResult> = products
            .par_chunks(products.len().div_ceil(rayon::current_num_threads()))
            .map(|products| self.run_products(number, &mixing, products))
            .collect();

        let mut result = UnitResult::empty(self, number);
        for part in parts {
            result.cascades.extend(part.cascades);
            add_totals(&mut result.totals, &part.totals);
        }
        Ok(result)
    }

    /// Runs some of a unit's products on this thread.
    fn run_products(&self, number: usize, mixing: &Mixing, products: &[usize]) -> UnitResult {
        let nodes = self.networks[self.unit(number).network].nodes();
        let policies = self.settings.seeding.len();
        let mut result = UnitResult::empty(self, number);
        let mut workspace = Workspace::default();

        for &product in products {
            let mut cascades = Vec::with_capacity(self.cell_count());
            let mut baselines = Vec::new();
            mixing.run(product, &mut workspace, |cell, cascade, baseline| {
                let agents = Mixing::agent_count(nodes, self.settings.agent_shares[cell.share]);
                // Every population takes the same nodes, so the first one's counts serve for all.
                if cell.population == 0 {
                    baselines.push(BaselineCounts::of(baseline, mixing, agents));
                }

                let totals = &mut result.totals[cascades.len()];
                totals.baseline += baselines[cell.share * policies + cell.policy];
                cascades.push(totals.add_cascade(cascade, mixing, agents));
            });
            result.cascades.push(cascades);
        }
        result
    }
}
