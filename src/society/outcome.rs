//! What came of a society, as `society.json` and its tables hold it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::action::SCALE_POINTS;
use super::view::View;
use super::{ArmHistory, Conditions, Society, SocietyFits};
use crate::Result;
use crate::estimate::Evidence;
use crate::llm::Provenance;
use crate::support::stats::{self, Interval};
use crate::support::table::CsvFile;

/// A larger network is drawn as the neighbourhood of one seed.
const SKETCH_NODES: usize = 150;
/// The forecast holds if the curve ends in its band, and is in it for this share of rounds.
const ROUNDS_IN_BAND: f64 = 0.8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SocietyOutcome {
    pub format: u64,
    pub stamp: String,
    pub population: String,
    pub evidence: Evidence,
    pub product: String,
    /// The settings, as a paragraph of methods.
    pub method: String,
    pub nodes: usize,
    pub arms: Vec<ArmOutcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ArmOutcome {
    pub name: String,
    pub live_agents: usize,
    /// After each round, from 0: all who have adopted, and the live agents among them.
    pub adopters: Vec<[usize; 2]>,
    pub forecast: Vec<Interval>,
    /// The number of live agents who were forecast to have adopted in the end.
    pub live_forecast: Interval,
    pub rounds_in_band: usize,
    /// Missing if nothing put the forecast to the test.
    pub forecast_held: Option<bool>,
    pub cut_feeds: usize,
    pub has_shocks: bool,
    pub actions: BTreeMap<String, usize>,
    /// Decisions that could not be used, each of which did nothing.
    pub gaps: BTreeMap<String, usize>,
    /// Reflections and private questions, and how many of their replies could not be used.
    pub asides: usize,
    pub aside_gaps: usize,
    pub agents: Vec<Revealed>,
    /// Between stated and revealed thresholds, among those who adopted by choice.
    pub correlation: Option<f64>,
    pub opinions: Vec<Opinions>,
    pub diaries: Vec<Vec<Turn>>,
    pub sketch: Sketch,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// A live agent's threshold from the survey, beside the exposure at which it acted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Revealed {
    pub node: String,
    pub persona: String,
    pub stated: Option<f64>,
    pub adopted_in: Option<usize>,
    /// The share of those it follows who had adopted when it did, or else the highest that it resisted.
    pub exposure: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Opinions {
    pub question: String,
    pub round: usize,
    pub counts: [usize; SCALE_POINTS],
    pub mean: Option<f64>,
    /// The sd as a share of the largest possible: 0 is consensus, and 1 an even split between the two ends.
    pub polarisation: Option<f64>,
}

/// What an agent saw and did in one round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub view: View,
    pub action: String,
    pub target: Option<String>,
    pub say: Option<String>,
}

/// A part of the network that is small enough to draw, round by round.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Sketch {
    #[serde(skip)]
    nodes: Vec<u32>,
    pub labels: Vec<String>,
    pub is_live: Vec<bool>,
    /// Two places in `nodes`, the round in which the tie appears, and the one in which it is gone.
    pub ties: Vec<([usize; 2], usize, Option<usize>)>,
    /// For each round, a `1` for each node that has adopted and a `0` for each that has not.
    pub frames: Vec<String>,
}

impl Opinions {
    pub(super) fn new(question: &str, round: usize, counts: [usize; SCALE_POINTS]) -> Self {
        let answers = || {
            (1..)
                .zip(counts)
                .flat_map(|(point, count)| std::iter::repeat_n(f64::from(point), count))
        };
        let mean = stats::average(answers());
        let variance =
            mean.and_then(|mean| stats::average(answers().map(|own| (own - mean).powi(2))));
        let polarisation = variance.map(|own| own.sqrt() / ((SCALE_POINTS - 1) as f64 / 2.0));
        Self {
            question: question.to_owned(),
            round,
            counts,
            mean,
            polarisation,
        }
    }
}

impl Sketch {
    pub(super) fn new(society: &Society, arm: &Conditions) -> Self {
        let network = &society.network;
        let is_small = network.nodes() <= SKETCH_NODES;
        let mut nodes: Vec<u32> = if is_small {
            (0..network.nodes() as u32).collect()
        } else {
            vec![society.seeds.first().copied().unwrap_or(0)]
        };
        let mut ties = Vec::new();
        for from in 0..SKETCH_NODES {
            for &other in nodes
                .get(from)
                .map_or(&[][..], |&node| network.audience(node as usize))
            {
                nodes.extend(
                    (nodes.len() < SKETCH_NODES && !nodes.contains(&other)).then_some(other),
                );
                let to = nodes
                    .iter()
                    .position(|&own| own == other)
                    .filter(|&to| network.directed || from < to);
                ties.extend(to.map(|to| ([from, to], 0, None)));
            }
        }
        Self {
            labels: nodes.iter().map(|&node| society.label(node)).collect(),
            is_live: nodes
                .iter()
                .map(|&node| society.is_live(arm, node as usize))
                .collect(),
            nodes,
            ties,
            frames: Vec::new(),
        }
    }

    pub(super) fn add_frame(&mut self, adopted: &[bool]) {
        self.frames.push(
            self.nodes
                .iter()
                .map(|&node| if adopted[node as usize] { '1' } else { '0' })
                .collect(),
        );
    }

    pub(super) fn change_tie(&mut self, ends: [u32; 2], is_made: bool, round: usize) {
        let [Some(a), Some(b)] = ends.map(|end| self.nodes.iter().position(|&own| own == end))
        else {
            return;
        };
        match self
            .ties
            .iter_mut()
            .find(|(ends, _, until)| until.is_none() && [[a, b], [b, a]].contains(ends))
        {
            Some((_, _, until)) if !is_made => *until = Some(round),
            None if is_made => self.ties.push(([a, b], round, None)),
            _ => {}
        }
    }
}

impl ArmOutcome {
    /// Sets a finished arm beside its forecast, and keeps its events.
    pub fn new(played: ArmHistory, cast: &SocietyFits, provenance: Provenance) -> Result<Self> {
        let ArmHistory {
            society,
            arm,
            agents,
            events,
            adopters,
            actions,
            gaps,
            asides,
            opinions,
            diaries,
            sketch,
            cut_feeds,
            ..
        } = played;
        events.finish()?;
        let ((forecast, live_forecast), stated, nodes) = (
            cast.forecast(arm),
            cast.stated_thresholds(),
            society.network.nodes() as f64,
        );
        // One node's worth of slack keeps a band of no width from failing on a single adopter.
        let is_in_band = |round: &usize| {
            (forecast[*round].low * nodes - 1.001..=forecast[*round].high * nodes + 1.001)
                .contains(&(adopters[*round][0] as f64))
        };
        let rounds_in_band = (1..=society.rounds).filter(is_in_band).count();
        let curve_held = is_in_band(&society.rounds)
            && rounds_in_band as f64 >= ROUNDS_IN_BAND * society.rounds as f64;
        // The other nodes follow the forecast's own rule, and can hide a few agents who do not.
        let [at_first, at_last] = [0, society.rounds].map(|round| adopters[round][1] as f64);
        let agents_held = agents.len() == society.network.nodes()
            || (live_forecast.low.floor()..=live_forecast.high.ceil()).contains(&at_last);
        let held = curve_held && agents_held;
        // A band that reaches down to no spread at all would let agents who ignore their peers pass.
        let is_idle = held && at_last <= at_first && live_forecast.high > at_first;
        let is_tested =
            !actions.is_empty() && adopters.iter().any(|counts| counts[0] > 0) && !is_idle;
        let reveal = |agent: &super::agent::Agent| Revealed {
            node: society.label(agent.node),
            persona: society.personas[agent.persona].id.clone(),
            stated: stated[agent.persona],
            adopted_in: agent.adopted_in,
            exposure: agent.exposure,
        };
        let agents: Vec<Revealed> = agents.iter().map(reveal).collect();
        let by_choice = agents
            .iter()
            .filter(|own| own.adopted_in.is_some_and(|round| round > 0));
        let (said, done): (Vec<f64>, Vec<f64>) = by_choice
            .filter_map(|own| own.stated.zip(own.exposure))
            .unzip();
        let correlation = stats::covariance(&said, &done) / (stats::sd(&said) * stats::sd(&done));
        let owned = |counts: BTreeMap<&str, usize>| {
            counts
                .into_iter()
                .map(|(name, count)| (name.to_owned(), count))
                .collect()
        };
        Ok(Self {
            name: arm.name.clone(),
            live_agents: agents.len(),
            forecast_held: is_tested.then_some(held),
            cut_feeds,
            has_shocks: !arm.shocks.is_empty(),
            correlation: (said.len() >= 5 && correlation.is_finite()).then_some(correlation),
            actions: owned(actions),
            gaps: owned(gaps),
            asides: asides[0],
            aside_gaps: asides[1],
            adopters,
            forecast,
            live_forecast,
            rounds_in_band,
            agents,
            opinions,
            diaries,
            sketch,
            provenance,
        })
    }
}

impl SocietyOutcome {
    pub const TABLES: [&str; 3] = ["adoption.csv", "agents.csv", "opinions.csv"];

    pub fn write_tables(&self, folder: &Path) -> Result<()> {
        let paths = Self::TABLES.map(|name| folder.join(name));
        let header = [
            "arm",
            "round",
            "nodes",
            "adopters",
            "live_adopters",
            "forecast",
            "forecast_low",
            "forecast_high",
        ];
        let mut rounds = CsvFile::create(&paths[0], header)?;
        let mut agents = CsvFile::create(
            &paths[1],
            [
                "arm",
                "node",
                "persona",
                "stated_threshold",
                "adopted_in",
                "exposure",
            ],
        )?;
        let points = (1..=SCALE_POINTS).map(|point| format!("answered_{point}"));
        let header = ["arm", "question", "round", "mean", "polarisation"]
            .map(str::to_owned)
            .into_iter()
            .chain(points);
        let mut opinions = CsvFile::create(&paths[2], header)?;
        for arm in &self.arms {
            for (round, (counts, own)) in arm.adopters.iter().zip(&arm.forecast).enumerate() {
                rounds
                    .cell(&arm.name)
                    .cells([round, self.nodes])
                    .cells(counts)
                    .estimates([own.mean, own.low, own.high])
                    .end_row()?;
            }
            for own in &arm.agents {
                agents
                    .cells([&arm.name, &own.node, &own.persona])
                    .estimates([own.stated.unwrap_or(f64::NAN)]);
                agents
                    .cell(own.adopted_in)
                    .estimates([own.exposure.unwrap_or(f64::NAN)])
                    .end_row()?;
            }
            for own in &arm.opinions {
                let figures = [own.mean, own.polarisation].map(|own| own.unwrap_or(f64::NAN));
                opinions
                    .cells([&arm.name, &own.question])
                    .cell(own.round)
                    .estimates(figures)
                    .cells(own.counts)
                    .end_row()?;
            }
        }
        [rounds, agents, opinions]
            .into_iter()
            .try_for_each(CsvFile::finish)
    }
}
