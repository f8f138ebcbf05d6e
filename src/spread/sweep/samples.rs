//! Gathers the shares that adopted in each unit of a scenario, and summarises them.

use super::bootstrap::NetworkBootstrap;
use super::unit::UnitResult;
use super::{Mixing, SpreadCell, Sweep};

/// Single products are many, so their intervals rest on only this many resamples.
const DETAIL_RESAMPLES: usize = 200;
// Past these sizes the report offers no choice of product or network.
const MAX_DETAIL_CELLS: usize = 110_000;
const MAX_DETAIL_CASCADES: usize = 20_000_000;

/// One scenario's results. Each list of samples has a value for each network and replicate.
pub(super) struct ScenarioSamples {
    cells: Vec<CellSamples>,
    /// The adoption of each product in each cell, product after product. It is empty if no detail
    /// is kept.
    by_product: Vec<Vec<f32>>,
}

/// The shares that adopted in one cell, averaged over products.
#[derive(Clone, Default)]
struct CellSamples {
    adoption: Vec<f32>,
    /// The adoption in the same cascades without agents.
    baseline_adoption: Vec<f32>,
    people_adoption: Vec<f32>,
    /// The adoption without agents, at the nodes that are people in this cell.
    baseline_people_adoption: Vec<f32>,
}

impl ScenarioSamples {
    /// Starts with no samples, and will keep none for single products.
    pub fn new(sweep: &Sweep) -> Self {
        Self {
            cells: vec![CellSamples::default(); sweep.cell_count()],
            by_product: Vec::new(),
        }
    }

    /// Starts with no samples, and will keep those for [`Self::detail`] unless the grid is large.
    pub fn with_detail(sweep: &Sweep) -> Self {
        let unit_size = sweep.unit_size();
        let detail_cells = unit_size * (sweep.networks.len() + 1);
        let cascades = unit_size * sweep.units_per_scenario();

        let mut samples = Self::new(sweep);
        if detail_cells <= MAX_DETAIL_CELLS && cascades <= MAX_DETAIL_CASCADES {
            samples.by_product = vec![Vec::new(); unit_size];
        }
        samples
    }

    /// Adds the next unit of the scenario. Units must come in the order of their numbers.
    pub fn add(&mut self, sweep: &Sweep, result: &UnitResult) {
        let nodes = sweep.networks[sweep.unit(result.number).network].nodes();
        let products = sweep.products.len();
        let share =
            |adopters: u64, among: usize| (adopters as f64 / (among * products) as f64) as f32;

        for (index, cell) in sweep.cells().enumerate() {
            let agent_share = sweep.settings.agent_shares[cell.share];
            let people = nodes - Mixing::agent_count(nodes, agent_share);
            let adopters = result.totals[index].adopters();
            let baseline = result.totals[index].baseline;

            let samples = &mut self.cells[index];
            samples
                .adoption
                .push(share(adopters.people + adopters.agents, nodes));
            samples
                .baseline_adoption
                .push(share(baseline.adopters, nodes));
            samples.people_adoption.push(share(adopters.people, people));
            samples
                .baseline_people_adoption
                .push(share(baseline.people_adopters, people));
        }

        let cascades = result.cascades.iter().flatten();
        for (samples, cascade) in self.by_product.iter_mut().zip(cascades) {
            samples.push(cascade.adopters as f32 / nodes as f32);
        }
    }

    /// Estimates adoption and amplification in each cell, once every unit has been added.
    pub fn summarise(&self, sweep: &Sweep, scenario: usize) -> Vec<SpreadCell> {
        let bootstrap = NetworkBootstrap::of_all_networks(sweep);
        let mut summaries = Vec::new();
        for (cell, samples) in sweep.cells().zip(&self.cells) {
            summaries.push(SpreadCell {
                population: sweep.agents[cell.population].name.to_owned(),
                agent_share: sweep.settings.agent_shares[cell.share],
                seeding: sweep.settings.seeding[cell.policy].name().to_owned(),
                scenario: sweep.scenarios[scenario],
                adoption: bootstrap
                    .mean(&samples.adoption)
                    .expect("every network has nodes"),
                amplification: bootstrap
                    .ratio(&samples.adoption, &samples.baseline_adoption)
                    .expect("every cascade has a seed"),
                people_adoption: bootstrap.mean(&samples.people_adoption),
                people_amplification: bootstrap
                    .ratio(&samples.people_adoption, &samples.baseline_people_adoption),
            });
        }
        summaries
    }

    /// Estimates adoption by network, product and cell, for [`super::Spread::detail`].
    pub fn detail(&self, sweep: &Sweep) -> Vec<Vec<Vec<[u16; 3]>>> {
        if self.by_product.is_empty() {
            return Vec::new();
        }
        let mut by_network = vec![self.product_detail(NetworkBootstrap::of_all_networks(sweep))];
        for network in 0..sweep.networks.len() {
            let bootstrap = NetworkBootstrap::of_one_network(sweep, network);
            by_network.push(self.product_detail(bootstrap));
        }
        by_network
    }

    /// Estimates each cell's adoption over all products, and then for each product.
    fn product_detail(&self, mut bootstrap: NetworkBootstrap) -> Vec<Vec<[u16; 3]>> {
        let cells = self.cells.iter();
        let overall = cells.map(|cell| mean_in_thousandths(&bootstrap, &cell.adoption));
        let mut by_product = vec![overall.collect()];

        bootstrap.truncate(DETAIL_RESAMPLES);
        for product in self.by_product.chunks(self.cells.len()) {
            let cells = product.iter();
            let adoption = cells.map(|samples| mean_in_thousandths(&bootstrap, samples));
            by_product.push(adoption.collect());
        }
        by_product
    }
}

/// Gives the mean of `samples` and the ends of its interval, or zeros if it is undefined.
fn mean_in_thousandths(bootstrap: &NetworkBootstrap, samples: &[f32]) -> [u16; 3] {
    let Some(interval) = bootstrap.mean(samples) else {
        return [0; 3];
    };
    [interval.mean, interval.low, interval.high].map(|share| (share * 1e3).round() as u16)
}
