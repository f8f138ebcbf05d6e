//! How far the spread depends on shares of peers at which no level was shown.
//!
//! The answers fix a monotone curve only at the shares that were shown. Between two of them it may
//! rise at once or at the last moment, so a threshold in that gap may lie at either end of it. Small
//! sweeps with the thresholds pushed to those ends give the range of results that the answers allow.

use super::crowd::{Rounding, ShareGap};
use super::{Crowd, Spread, SpreadCell, Sweep};
use crate::Result;

/// Each of the small sweeps has at most this many replicates.
const REPLICATES: usize = 4;
/// A range matters when its adoption spans this much.
const ADOPTION_SPAN: f64 = 0.02;
/// It also matters when the ends of its amplification are in this ratio.
const AMPLIFICATION_RATIO: f64 = 1.1;

/// The lowest and the highest value that the answers allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: f64,
    pub high: f64,
}

/// The results that the answers allow for one population of agents.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AllowedResults {
    pub population: String,
    pub adoption: Bounds,
    pub amplification: Bounds,
}

/// The finding that the headline cells depend on shares that were not shown.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnshownShares {
    pub agent_share: f64,
    pub allowed: Vec<AllowedResults>,
    /// The gap that moves adoption most.
    pub widest_gap: Bounds,
}

impl Bounds {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self {
            low: values.clone().fold(f64::INFINITY, f64::min),
            high: values.fold(f64::NEG_INFINITY, f64::max),
        }
    }

    fn include(&mut self, value: f64) {
        self.low = self.low.min(value);
        self.high = self.high.max(value);
    }
}

impl UnshownShares {
    /// Finds the range of results, if any population has a fitted curve and the range matters.
    pub fn of(sweep: &Sweep, spread: &Spread) -> Result<Option<Self>> {
        let crowds = sweep.agents.iter().chain([&sweep.baseline]);
        let mut gaps: Vec<ShareGap> = Vec::new();
        for gap in crowds.flat_map(Crowd::gaps) {
            if !gaps.contains(&gap) {
                gaps.push(gap);
            }
        }
        if gaps.is_empty() {
            return Ok(None);
        }

        let shares = sweep.settings.agent_shares.iter().copied();
        let agent_share = shares.filter(|&share| share > 0.0).reduce(f64::min);
        let agent_share = agent_share.unwrap_or(0.0);

        let mut allowed = allowed_results(sweep, agent_share, None)?;
        if !allowed.iter().any(AllowedResults::matters) {
            return Ok(None);
        }

        // The small sweeps have luck of their own, which could leave out the headline's figures.
        for results in &mut allowed {
            let headline = spread.headline(&results.population);
            let cell = headline.unwrap_or(&spread.cells[0]);
            results.adoption.include(cell.adoption.mean);
            results.amplification.include(cell.amplification.mean);
        }

        let mut widest_gap = gaps[0];
        let mut widest_span = 0.0;
        for &gap in &gaps {
            let within_gap = allowed_results(sweep, agent_share, Some(gap))?;
            let span: f64 = within_gap.iter().map(AllowedResults::adoption_span).sum();
            if span > widest_span {
                widest_gap = gap;
                widest_span = span;
            }
        }
        Ok(Some(Self {
            agent_share,
            allowed,
            widest_gap: Bounds {
                low: widest_gap.from,
                high: widest_gap.to,
            },
        }))
    }

    /// Says what depends on the shares that were not shown, and which levels to add.
    pub fn sentences(&self) -> Vec<String> {
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        let Bounds { low, high } = self.widest_gap;
        let mut sentences = vec![format!(
            "The spread depends on shares of peers at which no level was shown, most of all \
             between {} and {}. The figures take the response to be straight between levels.",
            percent(low),
            percent(high)
        )];

        for allowed in &self.allowed {
            let AllowedResults {
                population,
                adoption,
                amplification,
            } = allowed;
            let adoption = format!(
                "other rising responses fit the answers as well, and give adoption from {} to {}",
                percent(adoption.low),
                percent(adoption.high)
            );
            if self.agent_share == 0.0 {
                sentences.push(format!("With no agents, {adoption}."));
                break;
            }
            sentences.push(format!(
                "With {} {population}, {adoption} and amplification from {:.2} to {:.2}.",
                percent(self.agent_share),
                amplification.low,
                amplification.high
            ));
        }

        let third = (high - low) / 3.0;
        sentences.push(format!(
            "To narrow this, add social levels near {} and {}.",
            percent(low + third),
            percent(high - third)
        ));
        sentences
    }
}

impl AllowedResults {
    fn adoption_span(&self) -> f64 {
        self.adoption.high - self.adoption.low
    }

    fn matters(&self) -> bool {
        self.adoption_span() > ADOPTION_SPAN
            || self.amplification.high > AMPLIFICATION_RATIO * self.amplification.low
    }
}

/// Pushes the thresholds in one `gap`, or in all, to each end for people and each end for agents.
fn allowed_results(
    sweep: &Sweep,
    agent_share: f64,
    gap: Option<ShareGap>,
) -> Result<Vec<AllowedResults>> {
    let mut settings = sweep.settings.clone();
    settings.seeding.truncate(1);
    settings.agent_shares = vec![agent_share];
    settings.replicates = settings.replicates.min(REPLICATES);

    let mut by_ends: Vec<Vec<SpreadCell>> = Vec::new();
    for (people_up, agents_up) in [(false, false), (false, true), (true, false), (true, true)] {
        let mut baseline = sweep.baseline;
        baseline.rounding = Some(Rounding { gap, up: people_up });
        let mut agents = sweep.agents.clone();
        for crowd in &mut agents {
            crowd.rounding = Some(Rounding { gap, up: agents_up });
        }

        let small_sweep = Sweep {
            settings: &settings,
            scenarios: vec![sweep.scenarios[0]],
            baseline,
            agents,
            stamp: String::new(),
            ..*sweep
        };
        by_ends.push(small_sweep.run_in_memory()?);
    }

    let mut allowed = Vec::new();
    for (index, crowd) in sweep.agents.iter().enumerate() {
        let cells = by_ends.iter().map(|cells| &cells[index]);
        allowed.push(AllowedResults {
            population: crowd.name.to_owned(),
            adoption: Bounds::of(cells.clone().map(|cell| cell.adoption.mean)),
            amplification: Bounds::of(cells.map(|cell| cell.amplification.mean)),
        });
    }
    Ok(allowed)
}
