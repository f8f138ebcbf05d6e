//! A grid of cascades: populations mixed into a baseline, over networks, products and policies.
//!
//! The unit of work is one scenario, network and replicate. Units are independent and have their own
//! random streams, so threads, shards and resuming cannot change a byte. A single run is just one
//! shard that is then merged.

mod crowd;
mod grid;
mod merge;
mod mixing;
mod parts;
mod spread;
mod testbed;
mod unit;

pub(crate) use crowd::Crowd;
pub(crate) use grid::{DiffusionSettings, Scenario, ThresholdKind};
pub(crate) use merge::merge;
pub(crate) use mixing::{Mixing, Workspace};
pub(crate) use parts::{Shard, find_shards, run_shard};
pub(crate) use spread::{Spread, SpreadCell};
pub(crate) use testbed::Testbed;

use crate::conjoint::experiment::Product;
use crate::estimate::Measures;
use crate::spread::network::Network;
use crate::support::seed::Seed;

/// The range of fewer samples than this is well short of a 90% interval.
const FEWEST_SAMPLES: usize = 10;

pub(crate) struct Sweep<'a> {
    pub settings: &'a DiffusionSettings,
    pub scenarios: Vec<Scenario>,
    pub networks: &'a [Network],
    pub products: &'a [Product],
    pub measures: &'a Measures,
    pub baseline: Crowd<'a>,
    /// The populations that are mixed in.
    pub agents: Vec<Crowd<'a>>,
    pub seed: Seed,
    /// A hash of every input, which stamps the parts and the result.
    pub stamp: String,
}

/// A unit's place in the grid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    pub scenario: usize,
    pub network: usize,
    pub replicate: usize,
}

/// A cell's place in a unit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SweepCell {
    pub population: usize,
    pub share: usize,
    pub policy: usize,
}

impl Sweep<'_> {
    /// Why the intervals cannot be trusted, if they rest on too few samples.
    pub fn shortage(&self) -> Option<String> {
        let samples = self.networks.len() * self.settings.replicates;
        (samples < FEWEST_SAMPLES).then(|| {
            format!(
                "Networks times replicates come to {samples}, so the intervals of the spread are too narrow. \
                 Raise `replicates` until there are {FEWEST_SAMPLES} or more."
            )
        })
    }

    pub fn units(&self) -> usize {
        self.scenarios.len() * self.networks.len() * self.settings.replicates
    }

    fn unit(&self, number: usize) -> Unit {
        let (networks, replicates) = (self.networks.len(), self.settings.replicates);
        Unit {
            scenario: number / replicates / networks,
            network: number / replicates % networks,
            replicate: number % replicates,
        }
    }

    /// The cells of a unit, in the order in which results list them.
    pub fn cells(&self) -> impl Iterator<Item = SweepCell> + use<> {
        let (shares, policies) = (
            self.settings.agent_shares.len(),
            self.settings.seeding.len(),
        );
        let cell = move |place| SweepCell {
            population: place / policies / shares,
            share: place / policies % shares,
            policy: place % policies,
        };
        (0..self.agents.len() * shares * policies).map(cell)
    }

    /// The number of cascades in a unit.
    pub fn unit_size(&self) -> usize {
        self.cells().count() * self.products.len()
    }
}
