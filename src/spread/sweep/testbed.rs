//! A small sweep in memory, for asking what a difference in thresholds does to adoption.

use rayon::prelude::*;

use super::spread::Samples;
use super::{Crowd, DiffusionSettings, Spread, SpreadCell, Sweep, ThresholdKind};
use crate::Result;
use crate::conjoint::experiment::{Experiment, Product};
use crate::estimate::Measures;
use crate::spread::network::{Network, NetworkSource};
use crate::support::seed::{Draw, Seed};
use crate::support::toml_file::TomlFile;

const REPLICATES: usize = 40;
const MAX_PRODUCTS: usize = 100;
const REFERENCE_NODES: usize = 500;
const REFERENCE_NETWORKS: usize = 3;

/// Where populations are tried: the first scenario and policy of some settings, on some networks.
pub(crate) struct Testbed {
    settings: DiffusionSettings,
    networks: Vec<Network>,
    products: Vec<Product>,
    measures: Measures,
    seed: Seed,
}

impl Testbed {
    pub const REFERENCE: &str = "three generated clustered networks of 500 nodes, with 1% seeded at random, for up to 100 products drawn at random";

    /// Generated networks, the same for every study.
    pub fn reference_networks(nodes: usize, count: usize) -> Result<Vec<Network>> {
        let nowhere = TomlFile {
            path: "".into(),
            text: String::new(),
        };
        let generate =
            |number| NetworkSource::clustered(nodes).load(&nowhere, "", &[], Seed::new(number));
        let mut networks: Vec<Network> = (0..count as u64)
            .map(generate)
            .collect::<Result<Vec<_>>>()?
            .concat();
        networks
            .iter_mut()
            .zip(1..)
            .for_each(|(network, number)| network.name = format!("generated {number}"));
        Ok(networks)
    }

    /// Without settings and networks of a study's `own`, the testbed is [`Self::REFERENCE`].
    pub fn new(
        experiment: &Experiment,
        products: &[Product],
        own: Option<(&DiffusionSettings, &[Network])>,
        seed: Seed,
    ) -> Result<Self> {
        let (mut settings, networks) = match own {
            Some((settings, networks)) => (settings.clone(), networks.to_vec()),
            None => (
                DiffusionSettings::default(),
                Self::reference_networks(REFERENCE_NODES, REFERENCE_NETWORKS)?,
            ),
        };
        settings.seeding.truncate(1);
        (settings.replicates, settings.thresholds) = (REPLICATES, ThresholdKind::Draws);
        // Every nth product would all share their last attribute's level.
        let ranks = Seed::new(0)
            .named("products")
            .stream()
            .permutation(products.len());
        let drawn = products
            .iter()
            .zip(ranks)
            .filter(|(_, rank)| *rank < MAX_PRODUCTS);
        let products: Vec<Product> = drawn.map(|(product, _)| product.clone()).collect();
        let measures = Measures::new(experiment, &products, &Default::default());
        Ok(Self {
            settings,
            networks,
            products,
            measures,
            seed: seed.named("testbed"),
        })
    }

    pub fn with_shares(mut self, shares: &[f64]) -> Self {
        self.settings.agent_shares = shares.to_vec();
        self
    }

    pub fn sweep<'a>(&'a self, baseline: Crowd<'a>, agents: Vec<Crowd<'a>>) -> Sweep<'a> {
        Sweep {
            settings: &self.settings,
            scenarios: self.settings.scenarios()[..1].to_vec(),
            networks: &self.networks,
            products: &self.products,
            measures: &self.measures,
            baseline,
            agents,
            seed: self.seed,
            stamp: String::new(),
        }
    }

    /// A cell for each of `agents` and each share, in that order.
    pub fn mix(&self, baseline: Crowd, agents: Vec<Crowd>) -> Result<Vec<SpreadCell>> {
        let sweep = self.sweep(baseline, agents);
        let results: Vec<_> = (0..sweep.units())
            .into_par_iter()
            .map(|unit| sweep.run_unit(unit))
            .collect::<Result<_>>()?;
        let (mut spread, mut samples) =
            (Spread::new(&sweep), Samples::new(&sweep).without_detail());
        results
            .iter()
            .for_each(|result| samples.add(&sweep, sweep.unit(result.unit), result));
        spread.add_scenario(&sweep, 0, &samples);
        Ok(spread.cells)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_of_many_products_keeps_every_level() {
        let (experiment, file) = crate::testing::experiment("");
        let few = experiment.all_products(&file).unwrap();
        let many: Vec<Product> = few
            .iter()
            .cycle()
            .take(MAX_PRODUCTS * few.len())
            .cloned()
            .collect();
        let sample = Testbed::new(&experiment, &many, None, Seed::new(1))
            .unwrap()
            .products;
        assert_eq!(sample.len(), MAX_PRODUCTS);
        assert!(
            few.iter()
                .all(|product| sample.iter().any(|own| own.cells == product.cells))
        );
    }
}
