//! Did anything change between two populations, and does it matter?
//!
//! Only scale-free quantities are compared. A logit's raw coefficients grow as answers get less
//! noisy, so they cannot be compared between populations.
//!
//! The two populations are called *sides*. An array of two holds the first side's value and then
//! the second's, and every difference is the first less the second.

mod agreement;
mod experiments;
pub(crate) mod format;
mod paired;
mod respondents;
mod tables;
mod thresholds;
mod wording;

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;

use agreement::{ChoiceAgreement, ScoredChoices};
use paired::{Paired, pairing_seeds};
use rayon::prelude::*;
use respondents::SharedSubgroup;
use thresholds::{ThresholdComparer, ThresholdContrast};

use crate::Result;
use crate::estimate::Evidence;
use crate::fitted::{Collection, Fitted};
use crate::spread::sweep::Testbed;
use crate::support::seed::Seed;
use crate::support::stats::{self, Interval, Z_90};

/// A subgroup with fewer respondents than this on either side is marked as small.
pub(crate) const SMALL_GROUP: usize = 30;

/// How two populations that answered one experiment differ.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    /// The main finding, in words.
    pub sentence: String,
    /// Whether the difference in mean threshold is beyond both its uncertainty and the noise of
    /// repeats. This is missing if the experiment has no thresholds.
    pub different: Option<bool>,
    pub first: ComparedPopulation,
    pub second: ComparedPopulation,
    pub mean_threshold_difference: Option<Interval>,
    /// Asking again moves the mean threshold by less than this nine times in ten.
    pub repeat_noise: Option<f64>,
    /// Whether the two are mostly different people, so that who was drawn adds to the uncertainty.
    pub different_respondents: bool,
    pub thresholds: Option<ThresholdContrast>,
    /// The importance of each attribute, by its name.
    pub importances: BTreeMap<String, Paired>,
    pub choices: ChoiceAgreement,
    /// The subgroups that both sides have, starting with the one in which they differ most.
    pub subgroups: Vec<SubgroupComparison>,
    /// This is missing until [`Self::with_adoption`] adds it.
    pub simulated_adoption: Option<SimulatedAdoption>,
}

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

/// How the two sides differ among the respondents who share one trait.
#[derive(Clone, Debug)]
pub(crate) struct SubgroupComparison {
    pub name: String,
    /// The number of its members on each side.
    pub respondents: [usize; 2],
    /// Whether either side has fewer than [`SMALL_GROUP`] members.
    pub small: bool,
    pub thresholds: Option<ThresholdContrast>,
    pub choices: ChoiceAgreement,
}

/// Simulated adoption when everyone is drawn from one population, and from the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SimulatedAdoption {
    /// What was simulated, in words.
    pub networks: &'static str,
    pub first: Interval,
    pub second: Interval,
    /// The first over the second.
    pub ratio: Interval,
}

impl Comparison {
    /// Compares two fits that hold their choices, and calls them by these `names`.
    pub fn new(fits: [&Fitted; 2], names: [&str; 2]) -> Result<Self> {
        experiments::require_alike(fits, names)?;
        let seeds = pairing_seeds(fits);
        let different_respondents = respondents::are_mostly_different(fits);
        let scored_choices = ScoredChoices::new(fits, different_respondents);
        let comparer = ThresholdComparer::new(fits, seeds, different_respondents);

        let everyone = respondents::everyone(fits);
        let thresholds = comparer.overall(&everyone);
        let difference = thresholds
            .as_ref()
            .map(|contrast| contrast.mean_threshold.difference);
        let repeat_noise = fits.into_iter().filter_map(repeat_noise).reduce(f64::max);

        let mut subgroups: Vec<SubgroupComparison> = respondents::shared_subgroups(fits)
            .par_iter()
            .map(|subgroup| SubgroupComparison::new(subgroup, &comparer, &scored_choices))
            .collect();
        subgroups.sort_by(|a, b| b.discrepancy().total_cmp(&a.discrepancy()));

        let mut comparison = Self {
            sentence: String::new(),
            different: difference.map(|difference| is_clear(difference, repeat_noise)),
            first: ComparedPopulation::new(names[0], fits[0]),
            second: ComparedPopulation::new(names[1], fits[1]),
            mean_threshold_difference: difference,
            repeat_noise,
            different_respondents,
            thresholds,
            importances: importances(fits, seeds),
            choices: scored_choices.among(&everyone),
            subgroups,
            simulated_adoption: None,
        };
        comparison.sentence = comparison.in_a_sentence();
        Ok(comparison)
    }

    /// Adds what the difference does to adoption, on networks that do not depend on either study.
    pub fn with_adoption(mut self, fits: [&Fitted; 2]) -> Result<Self> {
        if self.thresholds.is_none() {
            return Ok(self);
        }

        // The first side is mixed into the second, so that it holds no node and then every node.
        let [first, second] = fits;
        let record = &first.record;
        let testbed = Testbed::reference(&record.experiment, &record.products, Seed::new(0))?;
        let cells = testbed
            .with_shares(&[0.0, 1.0])
            .mix(second.crowd(), vec![first.crowd()])?;
        let all_second = &cells[0];
        let all_first = &cells[1];

        self.simulated_adoption = Some(SimulatedAdoption {
            networks: Testbed::REFERENCE,
            first: all_first.adoption,
            second: all_second.adoption,
            ratio: all_first.amplification,
        });
        self.sentence = self.in_a_sentence();
        Ok(self)
    }

    /// Tells whether either side is too small to judge the other by.
    pub fn has_few(&self) -> bool {
        self.first.respondents.min(self.second.respondents) < SMALL_GROUP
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
            mean_threshold: summary.mean_threshold.map(|estimate| estimate.interval),
            gap_share: (tasks > 0).then(|| summary.gaps as f64 / tasks as f64),
            agreement_with_itself: fitted.choices.agreement_between_repeats(),
            collection: fitted.record.collection.clone(),
        }
    }
}

impl SubgroupComparison {
    fn new(
        subgroup: &SharedSubgroup,
        comparer: &ThresholdComparer,
        scored_choices: &ScoredChoices,
    ) -> Self {
        let members = &subgroup.members;
        let respondents = [members[0].len(), members[1].len()];
        Self {
            name: subgroup.name.clone(),
            respondents,
            small: respondents.iter().any(|&count| count < SMALL_GROUP),
            thresholds: comparer.among(members),
            choices: scored_choices.among(members),
        }
    }

    /// Measures how far apart the two sides are: in mean threshold, or else in their choices.
    fn discrepancy(&self) -> f64 {
        if let Some(contrast) = &self.thresholds {
            return contrast.mean_threshold.difference.mean.abs();
        }
        match self.choices.agreement {
            Some(same) => 1.0 - same.share,
            None => 0.0,
        }
    }
}

/// Tells whether a difference is beyond both its own uncertainty and the noise of repeats.
fn is_clear(difference: Interval, repeat_noise: Option<f64>) -> bool {
    difference.excludes(0.0) && difference.mean.abs() > repeat_noise.unwrap_or(0.0)
}

/// Bounds how far asking again moves a mean threshold nine times in ten, if it was asked again.
fn repeat_noise(fitted: &Fitted) -> Option<f64> {
    let repeats = &fitted.record.repeats;
    let standard_errors = repeats
        .iter()
        .map(|repeat| (repeat.high - repeat.low) / 2.0 / Z_90);
    let expected_sd = stats::average(standard_errors)?;
    let means: Vec<f64> = repeats.iter().map(|repeat| repeat.mean).collect();

    // A few repeats can agree by luck, so their own uncertainty is the least they can differ by.
    let sd = stats::sd(&means).max(expected_sd);
    Some(Z_90 * SQRT_2 * sd)
}

fn importances(fits: [&Fitted; 2], seeds: [Seed; 2]) -> BTreeMap<String, Paired> {
    let [first, second] = fits;
    let mut importances = BTreeMap::new();
    for (index, factor) in first.measures().coding.factors.into_iter().enumerate() {
        let importance = Paired::of(
            &first.posterior.importances[index],
            &second.posterior.importances[index],
            seeds,
        );
        importances.insert(factor.name, importance);
    }
    importances
}
