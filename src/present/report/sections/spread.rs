//! Adoption against the share of agents and over time, for the product, policy and network that the reader picks.

use serde::Serialize;

use super::ends;
use crate::conjoint::experiment::percent;
use crate::present::report::draw::{Axis, Figure, Plot};
use crate::present::report::page::Choice;
use crate::present::report::{Block, Report};
use crate::spread::sweep::{Scenario, Spread, SpreadCell, Sweep};
use crate::support::stats;
use crate::support::words::{TextTable, count, or_dash, per_cent_interval};

/// Curves are drawn until nearly all are this close to their end, and no further than this round.
const SETTLED: f32 = 0.004;
const MAX_ROUNDS: usize = 60;
/// Past this many points the reader gets no choice of network for the curves or the bands.
const MAX_POINTS: usize = 150_000;

/// The first scenario's results in thousandths, as the page's script reads them.
#[derive(Serialize)]
pub(in crate::present::report) struct Explorer<'a> {
    shares: &'a [f64],
    policies: usize,
    populations: usize,
    /// By network, product and cell; the mean of all networks and of all products comes first.
    detail: Vec<Vec<Vec<[u16; 3]>>>,
    /// By network, cell and round.
    curves: Vec<Vec<Vec<u16>>>,
    #[serde(skip)]
    source: (&'a Sweep<'a>, &'a Spread),
}

fn thousandths(share: f64) -> u16 {
    (1e3 * share).round() as u16
}

impl<'a> Explorer<'a> {
    pub fn new(sweep: &'a Sweep<'a>, spread: &'a Spread) -> Self {
        let (cells, networks) = (sweep.cells().count(), &spread.curves);
        let settled = |curve: &Vec<f32>| {
            curve
                .iter()
                .position(|own| curve[curve.len() - 1] - own < SETTLED)
                .unwrap_or(0)
        };
        let lengths = stats::sorted(
            &networks
                .iter()
                .flatten()
                .map(|curve| settled(curve) as f64)
                .collect::<Vec<_>>(),
        );
        let rounds = 0..=(stats::quantile(&lengths, 0.95) as usize + 2).min(MAX_ROUNDS);
        let mean_of = |networks: &[Vec<Vec<f32>>]| -> Vec<Vec<u16>> {
            let at = |cell: usize, round: usize| {
                thousandths(
                    networks
                        .iter()
                        .map(|own| f64::from(own[cell][round.min(own[cell].len() - 1)]))
                        .sum::<f64>()
                        / networks.len() as f64,
                )
            };
            (0..cells)
                .map(|cell| rounds.clone().map(|round| at(cell, round)).collect())
                .collect()
        };
        let overall = || {
            vec![vec![
                spread.cells[..cells]
                    .iter()
                    .map(|own| ends(own.adoption).map(thousandths))
                    .collect(),
            ]]
        };
        let mut detail = if spread.detail.is_empty() {
            overall()
        } else {
            spread.detail.clone()
        };
        if networks.len() == 1 || networks.len() * cells * rounds.clone().count() > MAX_POINTS {
            detail.truncate(1);
        }
        Self {
            shares: &sweep.settings.agent_shares,
            policies: sweep.settings.seeding.len(),
            populations: sweep.agents.len(),
            curves: std::iter::once(&networks[..])
                .chain(networks.chunks(1))
                .take(detail.len())
                .map(mean_of)
                .collect(),
            source: (sweep, spread),
            detail,
        }
    }

    fn cell(&self, population: usize, share: usize, policy: usize) -> usize {
        (population * self.shares.len() + share) * self.policies + policy
    }

    /// The place of the smallest share above 0, if there is one.
    fn headline_share(&self) -> usize {
        (0..self.shares.len())
            .filter(|&place| self.shares[place] > 0.0)
            .min_by(|&a, &b| self.shares[a].total_cmp(&self.shares[b]))
            .unwrap_or(0)
    }

    fn adoption(&self, report: &Report, title: &str, policy: usize) -> Plot {
        let (sweep, spread) = self.source;
        let mut plot = Plot::new(
            title,
            Axis::shares("share of agents", self.shares.iter().copied()),
            Axis::shares("adoption", [1.0]),
        );
        let series = |population: usize| {
            let mut cells: Vec<&SpreadCell> = (0..self.shares.len())
                .map(|share| &spread.cells[self.cell(population, share, policy)])
                .collect();
            cells.sort_by(|a, b| a.agent_share.total_cmp(&b.agent_share));
            (cells, report.colour(sweep.agents[population].name))
        };
        for (cells, colour) in (0..self.populations).map(series) {
            plot.band(
                &cells
                    .iter()
                    .map(|own| [own.agent_share, own.adoption.low, own.adoption.high])
                    .collect::<Vec<_>>(),
                colour,
            );
        }
        for (cells, colour) in (0..self.populations).map(series) {
            plot.line(
                cells.iter().map(|own| [own.agent_share, own.adoption.mean]),
                colour,
                false,
            );
        }
        plot
    }

    /// The name, share and mean curve of each population at the headline share, then of the baseline alone.
    fn curves_of(&self, policy: usize) -> impl Iterator<Item = (&str, f64, &[u16])> {
        let (sweep, share) = (self.source.0, self.headline_share());
        let mixed = sweep.agents.iter().zip(0..).map(move |(own, place)| {
            (
                own.name,
                self.shares[share],
                self.cell(place, share, policy),
            )
        });
        let alone = self
            .shares
            .iter()
            .position(|&own| own == 0.0)
            .map(|zero| (sweep.baseline.name, 0.0, self.cell(0, zero, policy)));
        mixed
            .chain(alone)
            .map(|(name, share, cell)| (name, share, &self.curves[0][cell][..]))
    }

    fn rounds(&self, report: &Report, title: &str, policy: usize) -> Plot {
        let mut plot = Plot::new(
            title,
            Axis::counts("round", self.curves[0][0].len() - 1),
            Axis::shares("adoption", [1.0]),
        );
        for (name, share, curve) in self.curves_of(policy) {
            plot.line(
                curve
                    .iter()
                    .enumerate()
                    .map(|(round, &own)| [round as f64, f64::from(own) / 1e3]),
                report.colour(name),
                share == 0.0,
            );
        }
        plot
    }

    fn choices(&self) -> Vec<Choice> {
        let (sweep, spread) = self.source;
        let with_all = |all: &str, names: Vec<String>, offered: usize| {
            std::iter::once(all.to_owned())
                .chain(names)
                .take(offered)
                .collect()
        };
        let networks = spread
            .networks
            .iter()
            .map(|own| format!("{} ({} nodes)", own.name, count(own.nodes)))
            .collect();
        let products = sweep.products.iter().map(|own| own.name.clone()).collect();
        let choice = |id, label, options, selected| Choice {
            id,
            label,
            options,
            selected,
        };
        vec![
            choice(
                "product",
                "Product",
                with_all("all products", products, self.detail[0].len()),
                0,
            ),
            choice(
                "seeding",
                "Seeding",
                sweep
                    .settings
                    .seeding
                    .iter()
                    .map(|own| own.name().to_owned())
                    .collect(),
                0,
            ),
            choice(
                "network",
                "Network",
                with_all("all networks", networks, self.detail.len()),
                0,
            ),
            choice(
                "share",
                "Agents, over time",
                self.shares.iter().copied().map(percent).collect(),
                self.headline_share(),
            ),
        ]
    }

    fn table(&self, report: &Report) -> TextTable {
        let (sweep, spread) = self.source;
        let varied: Vec<usize> = (0..Scenario::COLUMNS.len())
            .filter(|&axis| {
                sweep
                    .scenarios
                    .iter()
                    .any(|own| own.values()[axis] != sweep.scenarios[0].values()[axis])
            })
            .collect();
        let row = |own: &SpreadCell| {
            let figures = [
                per_cent_interval(own.adoption),
                format!("{:.2}", own.amplification),
                or_dash(own.people_amplification.map(|own| format!("{own:.2}"))),
            ];
            let axes = varied
                .iter()
                .map(|&axis| own.scenario.values()[axis].clone());
            [report.label(&own.population), own.seeding.clone()]
                .into_iter()
                .chain(axes)
                .chain(figures)
                .collect()
        };
        let axes = varied.iter().map(|&axis| Scenario::COLUMNS[axis]);
        let header: Vec<&str> = ["agents", "seeding"]
            .into_iter()
            .chain(axes)
            .chain(["adoption", "amplification", "among people only"])
            .collect();
        let cells = spread
            .cells
            .iter()
            .filter(|own| own.agent_share == self.shares[self.headline_share()]);
        TextTable::new(
            &header,
            2 + varied.len(),
            cells.take(400).map(row).collect(),
        )
    }

    pub fn blocks(&self, report: &Report) -> Vec<Block> {
        let ((sweep, spread), share) = (self.source, percent(self.shares[self.headline_share()]));
        let figure = |name, caption: &str, columns: &[&str], with_baseline: bool| {
            let mut figure = Figure::new(name, caption, &report.evidence(true), columns);
            sweep
                .agents
                .iter()
                .for_each(|own| figure.key(&report.label(own.name), report.colour(own.name)));
            if with_baseline && self.shares.contains(&0.0) {
                figure.key("no agents (dashed)", report.colour(sweep.baseline.name));
            }
            figure
        };
        let mut picked = figure(
            "",
            "Bands are 90% intervals. Adoption over time is averaged over all products.",
            &[],
            true,
        );
        picked.panel(
            self.adoption(report, "Adoption by share of agents", 0)
                .redrawn_as("adoption"),
        );
        picked.panel(
            self.rounds(report, "Adoption over time", 0)
                .redrawn_as("rounds"),
        );
        let caption = "Final adoption against the share of agents, averaged over products and networks, with 90% bands.";
        let mut adoption = figure(
            "adoption",
            caption,
            &[
                "population",
                "seeding",
                "agent_share",
                "adoption",
                "low",
                "high",
            ],
            false,
        );
        for own in &spread.cells[..sweep.cells().count()] {
            adoption.row(
                &[&own.population, &own.seeding],
                &[&[own.agent_share][..], &ends(own.adoption)].concat(),
            );
        }
        let caption =
            format!("Adoption by round with {share} agents, averaged over products and networks.");
        let mut rounds = figure(
            "rounds",
            &caption,
            &["population", "seeding", "agent_share", "round", "adoption"],
            true,
        );
        for (place, policy) in sweep.settings.seeding.iter().enumerate() {
            let title = format!("Seeding: {}", policy.name());
            adoption.panel(self.adoption(report, &title, place).finish());
            rounds.panel(self.rounds(report, &title, place).finish());
            for (name, share, curve) in self.curves_of(place) {
                (0..).zip(curve).for_each(|(round, &own)| {
                    rounds.row(
                        &[name, policy.name()],
                        &[share, f64::from(round), f64::from(own) / 1e3],
                    )
                });
            }
        }
        let first = if sweep.scenarios.len() > 1 {
            " The figures show the first value of each optional axis, and the table all of them."
        } else {
            ""
        };
        vec![
            Block::Text(format!(
                "The baseline is {}. Agents take some of its places, and each product spreads from a few seeds. Where populations spread alike, their lines lie on top of each other.{first}",
                spread.baseline
            )),
            Block::Choices(self.choices()),
            Block::Figure(picked),
            Block::Heading("By seeding policy".to_owned()),
            match self.policies {
                1 => Block::Folded {
                    summary: "The one policy, as it is saved for a paper".to_owned(),
                    blocks: vec![Block::Figure(adoption)],
                },
                _ => Block::Figure(adoption),
            },
            Block::Folded {
                summary: "Adoption over time, by seeding policy".to_owned(),
                blocks: vec![Block::Figure(rounds)],
            },
            Block::Folded {
                summary: format!("Amplification with {share} agents, as a table"),
                blocks: vec![Block::Table(self.table(report))],
            },
        ]
    }
}
