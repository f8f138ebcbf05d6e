//! What an arm would do if everyone followed their threshold, and whether it did so.

use rayon::prelude::*;

use super::fits::SocietyDraw;
use super::history::ArmHistory;
use super::outcome::AdopterCount;
use super::threshold_nodes::ThresholdNodes;
use super::{Conditions, Society, SocietyFits};
use crate::support::stats::Interval;

/// The forecast takes as many posterior draws as this many visits to a node allow.
const MAX_NODE_VISITS: usize = 500_000_000;
const MIN_DRAWS: usize = 20;
const MAX_DRAWS: usize = 200;

/// The curve holds if it ends in its band, and is in it for this share of rounds.
const MIN_SHARE_OF_ROUNDS_IN_BAND: f64 = 0.8;
/// One node's worth of slack keeps a band of no width from failing on a single adopter. The rest
/// allows for rounding.
const SLACK_NODES: f64 = 1.001;

/// The spread from the same nodes, seeds and turns as in an arm, but with no talk and no news.
///
/// The bands run over posterior draws.
pub(super) struct ThresholdForecast {
    /// The share of all nodes that has adopted after each round, from 0.
    pub curve: Vec<Interval>,
    /// The number of live agents who have adopted in the end.
    pub live_adopters: Interval,
    nodes: usize,
}

/// The spread in one posterior draw.
struct DrawnSpread {
    curve: Vec<f64>,
    live_adopters: f64,
}

impl ThresholdForecast {
    pub fn new(society: &Society, arm: &Conditions, fits: &SocietyFits) -> Self {
        let nodes = society.network.nodes();
        let draws = (MAX_NODE_VISITS / nodes / society.rounds).clamp(MIN_DRAWS, MAX_DRAWS);
        let spreads: Vec<DrawnSpread> = (0..draws)
            .into_par_iter()
            .map(|index| simulate(society, arm, &fits.draw(index)))
            .collect();

        let mut curve = Vec::new();
        for round in 0..=society.rounds {
            let shares: Vec<f64> = spreads.iter().map(|spread| spread.curve[round]).collect();
            curve.push(Interval::of(&shares));
        }
        let live_adopters: Vec<f64> = spreads.iter().map(|spread| spread.live_adopters).collect();

        Self {
            curve,
            live_adopters: Interval::of(&live_adopters),
            nodes,
        }
    }

    /// The number of rounds, from 1, after which `adoption` was inside the band.
    pub fn rounds_in_band(&self, adoption: &[AdopterCount]) -> usize {
        (1..adoption.len())
            .filter(|&round| self.is_in_band(round, adoption[round]))
            .count()
    }

    fn is_in_band(&self, round: usize, adopters: AdopterCount) -> bool {
        let band = self.curve[round];
        let low = band.low * self.nodes as f64 - SLACK_NODES;
        let high = band.high * self.nodes as f64 + SLACK_NODES;
        (low..=high).contains(&(adopters.all as f64))
    }

    /// Whether the forecast held in a finished arm. It is missing if nothing put it to the test.
    pub fn held_in(&self, history: &ArmHistory) -> Option<bool> {
        let adoption = &history.adoption;
        let has_usable_decision = !history.counts.actions.is_empty();
        let has_adopter = adoption.iter().any(|adopters| adopters.all > 0);
        if !has_usable_decision || !has_adopter {
            return None;
        }

        let rounds = history.society.rounds;
        let curve_held = self.is_in_band(rounds, adoption[rounds])
            && self.rounds_in_band(adoption) as f64 >= MIN_SHARE_OF_ROUNDS_IN_BAND * rounds as f64;

        // The other nodes follow the forecast's own rule, and can hide a few agents who do not.
        let live_at_start = adoption[0].live as f64;
        let live_at_end = adoption[rounds].live as f64;
        let live_band = self.live_adopters.low.floor()..=self.live_adopters.high.ceil();
        let agents_held = history.agents.len() == self.nodes || live_band.contains(&live_at_end);
        if !curve_held || !agents_held {
            return Some(false);
        }

        // A band that reaches down to no spread at all would pass agents who ignore their peers.
        if live_at_end <= live_at_start && self.live_adopters.high > live_at_start {
            return None;
        }
        Some(true)
    }
}

/// Runs the threshold model, in which a live node can adopt only in the rounds when it has a turn.
fn simulate(society: &Society, arm: &Conditions, draw: &SocietyDraw) -> DrawnSpread {
    let nodes = society.network.nodes();
    let mut threshold_nodes =
        ThresholdNodes::new(&society.network, |node| draw.threshold(arm, node));
    let mut adopted = vec![false; nodes];
    let mut adopters = AdopterCount::default();
    let mut curve = Vec::with_capacity(society.rounds + 1);

    for round in 0..=society.rounds {
        let ready = if round == 0 {
            society.seeds.clone()
        } else {
            threshold_nodes.ready(&adopted)
        };

        for node in ready {
            if society.is_live(arm, node as usize) {
                if round > 0 && !society.is_active(arm, round, node as usize) {
                    continue;
                }
                adopters.live += 1;
            }
            adopters.all += 1;
            adopted[node as usize] = true;
            threshold_nodes.add_adopter(node);
        }
        curve.push(adopters.all as f64 / nodes as f64);
    }

    DrawnSpread {
        curve,
        live_adopters: adopters.live as f64,
    }
}
