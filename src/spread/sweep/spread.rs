//! Adoption and amplification, with their intervals.
//!
//! A resample takes *one* replicate, which is one posterior draw, and resamples the networks. It
//! does not average over replicates, so more of them sharpen an interval's ends but never narrow it.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::unit::UnitResult;
use super::{Mixing, Scenario, Sweep, Unit};
use crate::Result;
use crate::spread::network::NetworkStatistics;
use crate::support::seed::Draw;
use crate::support::stats::{self, Interval};

const RESAMPLES: usize = 1_000;
const DETAIL_RESAMPLES: usize = 200;
/// Past these sizes the report offers no choice of product or network.
const MAX_DETAIL_CELLS: usize = 110_000;
const MAX_DETAIL_CASCADES: usize = 20_000_000;

/// One cell of one scenario, averaged over networks, products and replicates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpreadCell {
    pub population: String,
    pub agent_share: f64,
    pub seeding: String,
    #[serde(flatten)]
    pub scenario: Scenario,
    /// The share of all nodes that adopt.
    pub adoption: Interval,
    /// That share over the share with no agents.
    pub amplification: Interval,
    /// The same two among people only; missing where there are no people.
    pub people_adoption: Option<Interval>,
    pub people_amplification: Option<Interval>,
}

/// What a sweep found, as `sweep.json` holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    pub format: u64,
    pub stamp: String,
    pub baseline: String,
    pub cascades: usize,
    pub networks: Vec<NetworkStatistics>,
    pub cells: Vec<SpreadCell>,
    /// For the first scenario: by network and cell, the mean share that has adopted by each round.
    pub curves: Vec<Vec<Vec<f32>>>,
    /// For the first scenario: by network, product and cell, adoption and its interval in thousandths.
    /// The mean of all networks comes first, and likewise of all products. Empty for a large grid.
    pub detail: Vec<Vec<Vec<[u16; 3]>>>,
}

/// One scenario's results by network and replicate.
pub(super) struct Samples {
    /// For each cell: adoption, adoption without agents, and the same two among its people.
    cells: Vec<Vec<[f32; 4]>>,
    /// Adoption for each product and cell.
    detail: Vec<Vec<f32>>,
}

impl Samples {
    pub fn new(sweep: &Sweep) -> Self {
        let (size, networks) = (sweep.unit_size(), sweep.networks.len());
        let is_small = size * (networks + 1) <= MAX_DETAIL_CELLS
            && size * networks * sweep.settings.replicates <= MAX_DETAIL_CASCADES;
        Self {
            cells: vec![Vec::new(); sweep.cells().count()],
            detail: vec![Vec::new(); if is_small { size } else { 0 }],
        }
    }

    pub fn without_detail(self) -> Self {
        Self {
            detail: Vec::new(),
            ..self
        }
    }

    pub fn add(&mut self, sweep: &Sweep, unit: Unit, result: &UnitResult) {
        let (nodes, products) = (sweep.networks[unit.network].nodes(), sweep.products.len());
        for ((cell, totals), samples) in sweep.cells().zip(&result.totals).zip(&mut self.cells) {
            let people =
                nodes - Mixing::agent_count(nodes, sweep.settings.agent_shares[cell.share]);
            let [of_people, of_agents] = [0, 1].map(|kind| {
                totals
                    .by_round
                    .iter()
                    .map(|counts| counts[kind])
                    .sum::<u64>()
            });
            let counts = [
                (of_people + of_agents, nodes),
                (totals.baseline[0], nodes),
                (of_people, people),
                (totals.baseline[1], people),
            ];
            samples.push(counts.map(|(count, of)| (count as f64 / (of * products) as f64) as f32));
        }
        for (samples, outcome) in self.detail.iter_mut().zip(result.outcomes.iter().flatten()) {
            samples.push(outcome[0] as f32 / nodes as f32);
        }
    }
}

/// The places of the samples in each resample.
fn resamples(sweep: &Sweep) -> Vec<Vec<usize>> {
    let (networks, replicates) = (sweep.networks.len(), sweep.settings.replicates);
    let mut stream = sweep.seed.named("resamples").stream();
    (0..RESAMPLES)
        .map(|number| {
            (0..networks)
                .map(|_| stream.below(networks) * replicates + number % replicates)
                .collect()
        })
        .collect()
}

/// A statistic of all the samples, with the interval of its resamples; none if it is undefined.
fn interval(
    all: &[usize],
    resamples: &[Vec<usize>],
    statistic: impl Fn(&[usize]) -> Option<f64>,
) -> Option<Interval> {
    let statistic = |places: &[usize]| statistic(places).filter(|value| value.is_finite());
    let draws: Vec<f64> = resamples
        .iter()
        .filter_map(|places| statistic(places))
        .collect();
    Some(Interval {
        mean: statistic(all)?,
        ..Interval::of(&draws)
    })
    .filter(|_| !draws.is_empty())
}

fn mean_at(places: &[usize], sample: impl Fn(usize) -> f32) -> Option<f64> {
    stats::average(
        places
            .iter()
            .map(|&place| f64::from(sample(place)))
            .filter(|value| !value.is_nan()),
    )
}

impl Spread {
    pub(super) fn new(sweep: &Sweep) -> Self {
        Self {
            format: 1,
            stamp: sweep.stamp.clone(),
            baseline: sweep.baseline.name.to_owned(),
            cascades: sweep.units() * sweep.unit_size(),
            networks: sweep
                .networks
                .iter()
                .map(|network| network.describe())
                .collect(),
            cells: Vec::new(),
            curves: Vec::new(),
            detail: Vec::new(),
        }
    }

    pub(super) fn add_scenario(&mut self, sweep: &Sweep, scenario: usize, samples: &Samples) {
        let (resamples, all) = (resamples(sweep), Vec::from_iter(0..samples.cells[0].len()));
        for (cell, own) in sweep.cells().zip(&samples.cells) {
            let mean =
                |places: &[usize], figure: usize| mean_at(places, |place| own[place][figure]);
            let level = |figure| interval(&all, &resamples, |places| mean(places, figure));
            let ratio = |figure| {
                interval(&all, &resamples, |places| {
                    Some(mean(places, figure)? / mean(places, figure + 1)?)
                })
            };
            self.cells.push(SpreadCell {
                population: sweep.agents[cell.population].name.to_owned(),
                agent_share: sweep.settings.agent_shares[cell.share],
                seeding: sweep.settings.seeding[cell.policy].name().to_owned(),
                scenario: sweep.scenarios[scenario],
                adoption: level(0).expect("every network has nodes"),
                amplification: ratio(0).expect("every cascade has a seed"),
                people_adoption: level(2),
                people_amplification: ratio(2),
            });
        }
        if scenario > 0 || samples.detail.is_empty() {
            return;
        }
        let overall: Vec<Vec<f32>> = samples
            .cells
            .iter()
            .map(|own| own.iter().map(|sample| sample[0]).collect())
            .collect();
        let replicates = sweep.settings.replicates;
        let by_product = |all: &[usize], resamples: &[Vec<usize>]| {
            let thousandths = |own: &Vec<f32>, resamples| {
                let found = interval(all, resamples, |places| mean_at(places, |place| own[place]));
                found.map_or([0; 3], |found| {
                    [found.mean, found.low, found.high].map(|share| (share * 1e3).round() as u16)
                })
            };
            let few = &resamples[..resamples.len().min(DETAIL_RESAMPLES)];
            let products = samples
                .detail
                .chunks(overall.len())
                .map(|cells| cells.iter().map(|own| thousandths(own, few)).collect());
            std::iter::once(
                overall
                    .iter()
                    .map(|own| thousandths(own, resamples))
                    .collect(),
            )
            .chain(products)
            .collect()
        };
        self.detail.push(by_product(&all, &resamples));
        for own in all.chunks(replicates) {
            self.detail.push(by_product(
                own,
                &own.iter().map(|&place| vec![place]).collect::<Vec<_>>(),
            ));
        }
    }

    pub(super) fn write_amplification(&self, path: &Path) -> Result<()> {
        let figures = [
            "adoption",
            "amplification",
            "people_adoption",
            "people_amplification",
        ];
        let columns: Vec<String> = figures
            .iter()
            .flat_map(|figure| ["", "_low", "_high"].map(|end| format!("{figure}{end}")))
            .collect();
        let header: Vec<&str> = ["population", "agent_share", "seeding"]
            .into_iter()
            .chain(columns.iter().map(String::as_str))
            .collect();
        let mut file = Scenario::file(path, &header)?;
        for cell in &self.cells {
            file.cell(&cell.population)
                .cell(cell.agent_share)
                .cell(&cell.seeding);
            for figure in [
                Some(cell.adoption),
                Some(cell.amplification),
                cell.people_adoption,
                cell.people_amplification,
            ] {
                file.estimates(figure.map_or([f64::NAN; 3], |figure| {
                    [figure.mean, figure.low, figure.high]
                }));
            }
            file.cells(cell.scenario.values()).end_row()?;
        }
        file.finish()
    }

    /// The cell that headlines a population: the first scenario and policy, at the smallest share above 0.
    pub fn headline(&self, population: &str) -> Option<&SpreadCell> {
        let first = self.cells.first()?;
        let is_plain =
            |cell: &&SpreadCell| cell.scenario == first.scenario && cell.seeding == first.seeding;
        let own = self
            .cells
            .iter()
            .filter(is_plain)
            .filter(|cell| cell.population == population && cell.agent_share > 0.0);
        own.min_by(|a, b| a.agent_share.total_cmp(&b.agent_share))
    }
}
