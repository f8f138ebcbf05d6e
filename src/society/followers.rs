//! Nodes that follow a threshold: those that are not live, and everyone in the forecast.

use std::collections::HashMap;

use rayon::prelude::*;

use super::settings::Shock;
use super::{Conditions, Society};
use crate::Result;
use crate::estimate::{Measures, clipped};
use crate::spread::diffusion::needed;
use crate::spread::network::Network;
use crate::spread::sweep::{Crowd, ThresholdKind};
use crate::support::seed::Draw;
use crate::support::stats::{self, Interval};

/// The forecast takes as many posterior draws as this many visits to a node allow, within these bounds.
const FORECAST_WORK: usize = 500_000_000;
const FORECAST_DRAWS: (usize, usize) = (20, 200);

/// Counts each node's adopting neighbours. Unlike the cascade engine, it lets them drop out again.
pub(super) struct Followers<'a> {
    network: &'a Network,
    needs: Vec<u32>,
    counts: Vec<u32>,
}

impl<'a> Followers<'a> {
    /// A node whose threshold is infinite never follows.
    pub fn new(network: &'a Network, thresholds: impl Iterator<Item = f64>) -> Self {
        let needs = thresholds
            .zip(network.degrees())
            .map(|(threshold, &degree)| needed(threshold, degree))
            .collect();
        Self {
            network,
            needs,
            counts: vec![0; network.nodes()],
        }
    }

    pub fn set_threshold(&mut self, node: usize, threshold: f64) {
        self.needs[node] = needed(threshold, self.network.degrees()[node]);
    }

    /// Tells a node's audience that it has adopted, or dropped.
    pub fn announce(&mut self, node: u32, has_adopted: bool) {
        for &other in self.network.audience(node as usize) {
            let count = &mut self.counts[other as usize];
            *count = if has_adopted { *count + 1 } else { *count - 1 };
        }
    }

    /// The nodes whose threshold is met, and that have not adopted yet.
    pub fn ready(&self, adopted: &[bool]) -> Vec<u32> {
        let nodes = self.counts.iter().zip(&self.needs).zip(adopted).zip(0..);
        nodes
            .filter(|(((count, need), adopted), _)| count >= need && !**adopted)
            .map(|(_, node)| node)
            .collect()
    }
}

/// The fitted populations behind a society.
pub(crate) struct SocietyFits<'a> {
    society: &'a Society,
    measures: &'a Measures,
    live: Crowd<'a>,
    baseline: Crowd<'a>,
    /// Each node's respondent in the baseline, for when it is not live.
    seats: Vec<u32>,
    /// Each persona's respondent in the live population, unless it made no choice in the survey.
    counterparts: Vec<Option<usize>>,
}

/// The nodes that are not live.
pub(crate) struct Background<'a> {
    pub cast: &'a SocietyFits<'a>,
    /// One for each respondent of the baseline.
    pub thresholds: Vec<f64>,
}

impl Background<'_> {
    pub(super) fn threshold(&self, node: usize) -> f64 {
        self.thresholds[self.cast.seats[node] as usize]
    }

    pub(super) fn is_reached(&self, node: usize, shock: &Shock) -> bool {
        shock.reaches(self.cast.baseline.traits[self.cast.seats[node] as usize].as_ref())
    }
}

impl<'a> SocietyFits<'a> {
    pub fn new(
        society: &'a Society,
        measures: &'a Measures,
        live: Crowd<'a>,
        baseline: Crowd<'a>,
    ) -> Result<Self> {
        let pools = baseline.pools(measures, ThresholdKind::Draws, &society.network)?;
        let mut stream = society.seed.named("seats").stream();
        let seat = |node| {
            let pool = &pools[society.block_of(node)];
            pool[stream.below(pool.len())]
        };
        let places: HashMap<&String, usize> = live.posterior.respondents.iter().zip(0..).collect();
        Ok(Self {
            seats: (0..society.network.nodes()).map(seat).collect(),
            counterparts: society
                .personas
                .iter()
                .map(|persona| places.get(&persona.id).copied())
                .collect(),
            society,
            measures,
            live,
            baseline,
        })
    }

    /// Each respondent's threshold for the product in one posterior draw.
    fn draw(&self, crowd: Crowd, number: usize) -> Vec<f64> {
        let leanings = crowd.leanings(self.measures, ThresholdKind::Draws, number);
        (0..crowd.posterior.respondents.len())
            .map(|who| leanings.threshold(who, self.society.product, 0.0))
            .collect()
    }

    /// One draw of the baseline's thresholds, made finite so that JSON can hold them.
    pub fn baseline_thresholds(&self) -> Vec<f64> {
        self.draw(self.baseline, 0)
            .into_iter()
            .map(|threshold| threshold.clamp(-9.0, 9.0))
            .collect()
    }

    /// Each persona's clipped posterior median, as `thresholds.csv` gives it.
    pub(super) fn stated_thresholds(&self) -> Vec<Option<f64>> {
        let draws: Vec<Vec<f64>> = (0..self.live.posterior.joint_draws().len())
            .map(|number| self.draw(self.live, number))
            .collect();
        let median = |who: usize| {
            stats::quantile(
                &stats::sorted(
                    &draws
                        .iter()
                        .map(|draw| clipped(draw[who]))
                        .collect::<Vec<_>>(),
                ),
                0.5,
            )
        };
        self.counterparts
            .iter()
            .map(|own| own.map(median))
            .collect()
    }

    /// The share that has adopted by each round if everyone follows their threshold: the same seats, seeds
    /// and turns as in the society, but no talk and no news. Beside it, the number of live agents who
    /// have in the end. The bands run over posterior draws.
    pub(super) fn forecast(&self, arm: &Conditions) -> (Vec<Interval>, Interval) {
        let (society, nodes) = (self.society, self.society.network.nodes());
        let curve = |number: usize| {
            let (live, baseline) = (
                self.draw(self.live, number),
                self.draw(self.baseline, number),
            );
            let threshold = |node: usize| match society.is_live(arm, node) {
                true => {
                    live[self.counterparts[society.persona_of(node)]
                        .unwrap_or((node + number) % live.len())]
                }
                false => baseline[self.seats[node] as usize],
            };
            let (mut followers, mut adopted) = (
                Followers::new(&society.network, (0..nodes).map(threshold)),
                vec![false; nodes],
            );
            let (mut adopters, mut curve) = (0, Vec::new());
            for round in 0..=society.rounds {
                let mut newest = if round == 0 {
                    society.seeds.clone()
                } else {
                    followers.ready(&adopted)
                };
                newest.retain(|&node| {
                    round == 0
                        || !society.is_live(arm, node as usize)
                        || society.is_active(arm, round, node as usize)
                });
                for &node in &newest {
                    adopted[node as usize] = true;
                    followers.announce(node, true);
                }
                adopters += newest.len();
                curve.push(adopters as f64 / nodes as f64);
            }
            (
                curve,
                (0..nodes)
                    .filter(|&node| adopted[node] && society.is_live(arm, node))
                    .count() as f64,
            )
        };
        let draws =
            (FORECAST_WORK / nodes / society.rounds).clamp(FORECAST_DRAWS.0, FORECAST_DRAWS.1);
        let (curves, live): (Vec<Vec<f64>>, Vec<f64>) =
            (0..draws).into_par_iter().map(curve).unzip();
        let band =
            |round: usize| Interval::of(&curves.iter().map(|own| own[round]).collect::<Vec<_>>());
        (
            (0..=society.rounds).map(band).collect(),
            Interval::of(&live),
        )
    }
}
