//! Did anything change between two populations, and does it matter?
//!
//! Only scale-free quantities are compared. A logit's raw coefficients grow as answers get less
//! noisy, so they cannot be compared between populations.

mod agreement;
mod experiments;
pub(crate) mod format;
mod thresholds;
mod wording;

use std::collections::{BTreeMap, HashMap};

use agreement::{Agreement, Scored};
use rayon::prelude::*;
use thresholds::{Contrast, Side};

use crate::Result;
use crate::conjoint::persona::{Persona, Subgroup, subgroups};
use crate::estimate::Evidence;
use crate::fitted::{Collection, Fitted};
use crate::spread::sweep::Testbed;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval, Z_90};
use crate::support::table::same_name;

/// A subgroup with fewer respondents than this on either side is marked as small.
pub(crate) const SMALL_GROUP: usize = 30;

/// One of the two populations.
#[derive(Clone, Debug)]
pub(crate) struct ComparedPopulation {
    pub name: String,
    pub evidence: Evidence,
    pub respondents: usize,
    pub mean_threshold: Option<Interval>,
    /// The share of tasks that brought no choice.
    pub gap_share: Option<f64>,
    /// The share of tasks with the same choice in two repeats.
    pub agreement_with_itself: Option<f64>,
    pub collection: Collection,
}

/// One quantity in both populations, and the first less the second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Paired {
    pub first: f64,
    pub second: f64,
    pub difference: Interval,
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub name: String,
    pub respondents: [usize; 2],
    pub small: bool,
    pub thresholds: Option<Contrast>,
    pub choices: Agreement,
}

/// Simulated adoption when everyone is drawn from one population, and from the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adoption {
    pub networks: &'static str,
    pub first: Interval,
    pub second: Interval,
    pub ratio: Interval,
}

/// What `compare --json` prints. Every difference is the first less the second.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub sentence: String,
    /// Whether the difference in mean threshold is beyond both its uncertainty and the noise of repeats.
    pub different: Option<bool>,
    pub first: ComparedPopulation,
    pub second: ComparedPopulation,
    pub mean_threshold_difference: Option<Interval>,
    /// Asking again moves the mean threshold by less than this nine times in ten.
    pub repeat_noise: Option<f64>,
    /// Whether the two are mostly different people, so that who was drawn adds to the uncertainty.
    pub different_respondents: bool,
    pub thresholds: Option<Contrast>,
    pub importances: BTreeMap<String, Paired>,
    pub choices: Agreement,
    /// The worst first.
    pub subgroups: Vec<Group>,
    pub simulated_adoption: Option<Adoption>,
}

/// Two fits' draws are independent, so each side is paired off in an order of its own.
fn pairing(pair: [&Fitted; 2]) -> [Seed; 2] {
    let [first, second] = pair.map(|own| Seed::new(0).named("pairing").named(&own.record.stamp));
    [
        first,
        if pair[0].record.stamp == pair[1].record.stamp {
            second.named("again")
        } else {
            second
        },
    ]
}

impl Paired {
    /// From independent draws of each side.
    pub fn of(draws: [&[f64]; 2], seeds: [Seed; 2]) -> Self {
        let [a, b] = [0, 1].map(|side| seeds[side].stream().permutation(draws[side].len()));
        let difference = |place: usize| draws[0][a[place % a.len()]] - draws[1][b[place % b.len()]];
        let differences: Vec<f64> = (0..a.len().max(b.len())).map(difference).collect();
        let [first, second] = draws.map(stats::mean);
        Self {
            first,
            second,
            difference: Interval {
                mean: first - second,
                ..Interval::of(&differences)
            },
        }
    }

    /// Widens the interval by a further, independent error.
    fn widened(mut self, sd: f64) -> Self {
        let Interval { mean, low, high } = self.difference;
        self.difference.low = mean - (mean - low).hypot(Z_90 * sd);
        self.difference.high = mean + (high - mean).hypot(Z_90 * sd);
        self
    }
}

impl ComparedPopulation {
    fn new(name: &str, fitted: &Fitted) -> Self {
        let summary = &fitted.record.summary;
        let tasks = summary.gaps + summary.choices;
        Self {
            name: name.to_owned(),
            evidence: summary.evidence,
            respondents: summary.respondents,
            mean_threshold: summary.mean_threshold.map(|own| own.interval),
            gap_share: (tasks > 0).then(|| summary.gaps as f64 / tasks as f64),
            agreement_with_itself: fitted.choices.agreement_between_repeats(),
            collection: fitted.record.collection.clone(),
        }
    }
}

/// Whether most respondents are on one side only. Two with one id but other traits are not the same.
fn are_strangers(pair: [&Fitted; 2]) -> bool {
    let [firsts, seconds] =
        pair.map(|own| own.posterior.respondents.iter().zip(&own.record.traits));
    let firsts: HashMap<&String, &Option<Persona>> = firsts.collect();
    let conflict = |a: &Persona, b: &Persona| {
        a.traits.iter().any(|own| {
            b.get(&own.column)
                .is_some_and(|value| !same_name(value, &own.value))
        })
    };
    let is_shared = |(id, ours): &(&String, &Option<Persona>)| {
        firsts.get(id).is_some_and(|theirs| {
            !ours
                .as_ref()
                .zip(theirs.as_ref())
                .is_some_and(|(a, b)| conflict(a, b))
        })
    };
    2 * seconds.clone().filter(is_shared).count() < firsts.len().max(seconds.len())
}

fn repeat_noise(pair: [&Fitted; 2]) -> Option<f64> {
    let noise = |own: &Fitted| {
        let means: Vec<f64> = own
            .record
            .repeats
            .iter()
            .map(|repeat| repeat.mean)
            .collect();
        // A few repeats can agree by luck, so their own uncertainty is the least that they can differ by.
        let expected = stats::average(
            own.record
                .repeats
                .iter()
                .map(|repeat| (repeat.high - repeat.low) / 2.0 / Z_90),
        )?;
        Some(Z_90 * std::f64::consts::SQRT_2 * stats::sd(&means).max(expected))
    };
    pair.into_iter().filter_map(noise).reduce(f64::max)
}

/// Each subgroup's name and its members on each side. A respondent whose traits only the other side knows borrows them.
fn shared_groups(pair: [&Fitted; 2]) -> Vec<(String, [Vec<usize>; 2])> {
    let known: HashMap<&String, &Persona> = pair
        .iter()
        .flat_map(|own| own.record.traits.iter().flatten())
        .map(|persona| (&persona.id, persona))
        .collect();
    let everyone: Vec<Option<&Persona>> = (pair.iter())
        .flat_map(|own| own.record.traits.iter().zip(&own.posterior.respondents))
        .map(|(traits, id)| traits.as_ref().or_else(|| known.get(id).copied()))
        .collect();
    let firsts = pair[0].posterior.respondents.len();
    let part = |group: Subgroup| {
        let (first, second): (Vec<usize>, Vec<usize>) =
            group.members.iter().partition(|&&place| place < firsts);
        let second: Vec<usize> = second.into_iter().map(|place| place - firsts).collect();
        (first.len().min(second.len()) > 1).then(|| (group.name(), [first, second]))
    };
    subgroups(&everyone).into_iter().filter_map(part).collect()
}

impl Comparison {
    /// Compares two fits that hold their choices, under these `names`.
    pub fn new(pair: [&Fitted; 2], names: [&str; 2]) -> Result<Self> {
        experiments::require_alike(pair, names)?;
        let seeds = pairing(pair);
        let different_respondents = are_strangers(pair);
        let (scored, sides) = (
            Scored::new(pair, different_respondents),
            pair.map(Side::new),
        );
        let describe = |members: &[Vec<usize>; 2]| {
            (
                Contrast::new(&sides, members, seeds, different_respondents),
                scored.among(members),
            )
        };
        let (mut thresholds, choices) =
            describe(&pair.map(|own| (0..own.posterior.respondents.len()).collect()));
        if let Some(whole) = &mut thresholds {
            // The chains recorded the overall mean far more often than they kept joint draws.
            whole.mean_threshold =
                Paired::of(pair.map(|own| &own.posterior.mean_thresholds[..]), seeds)
                    .widened(whole.sampling_error);
        }
        let group = |(name, members): (String, [Vec<usize>; 2])| {
            let ((thresholds, choices), respondents) =
                (describe(&members), members.map(|own| own.len()));
            Group {
                name,
                small: respondents.iter().any(|&size| size < SMALL_GROUP),
                respondents,
                thresholds,
                choices,
            }
        };
        let mut subgroups: Vec<Group> = shared_groups(pair).into_par_iter().map(group).collect();
        subgroups.sort_by(|a, b| b.badness().total_cmp(&a.badness()));
        let importance = |(place, factor): (usize, crate::conjoint::experiment::Factor)| {
            (
                factor.name,
                Paired::of(pair.map(|own| &own.posterior.importances[place][..]), seeds),
            )
        };
        let (difference, repeat_noise) = (
            thresholds.as_ref().map(|own| own.mean_threshold.difference),
            repeat_noise(pair),
        );
        let mut comparison = Self {
            sentence: String::new(),
            different: difference
                .map(|own| own.excludes(0.0) && own.mean.abs() > repeat_noise.unwrap_or(0.0)),
            first: ComparedPopulation::new(names[0], pair[0]),
            second: ComparedPopulation::new(names[1], pair[1]),
            mean_threshold_difference: difference,
            importances: pair[0]
                .measures()
                .coding
                .factors
                .into_iter()
                .enumerate()
                .map(importance)
                .collect(),
            simulated_adoption: None,
            repeat_noise,
            different_respondents,
            thresholds,
            choices,
            subgroups,
        };
        comparison.sentence = comparison.in_a_sentence();
        Ok(comparison)
    }

    /// Whether either side is too small to judge the other by.
    pub fn has_few(&self) -> bool {
        self.first.respondents.min(self.second.respondents) < SMALL_GROUP
    }

    /// Adds what the difference does to adoption, on networks that do not depend on either study.
    pub fn with_adoption(mut self, [first, second]: [&Fitted; 2]) -> Result<Self> {
        if self.thresholds.is_some() {
            let testbed = Testbed::new(
                &first.record.experiment,
                &first.record.products,
                None,
                Seed::new(0),
            )?;
            let cells = testbed
                .with_shares(&[0.0, 1.0])
                .mix(second.crowd(), vec![first.crowd()])?;
            self.simulated_adoption = Some(Adoption {
                networks: Testbed::REFERENCE,
                first: cells[1].adoption,
                second: cells[0].adoption,
                ratio: cells[1].amplification,
            });
            self.sentence = self.in_a_sentence();
        }
        Ok(self)
    }
}

impl Group {
    /// How far apart the two sides are in this group.
    fn badness(&self) -> f64 {
        match &self.thresholds {
            Some(own) => own.mean_threshold.difference.mean.abs(),
            None => 1.0 - self.choices.agreement.map_or(1.0, |own| own.share),
        }
    }
}
