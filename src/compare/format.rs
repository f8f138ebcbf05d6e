//! The frozen JSON of a comparison, which `compare --json` prints and users' scripts read.

use std::collections::BTreeMap;

use serde::Serialize;

use super::agreement::ChoiceAgreement;
use super::paired::Paired;
use super::thresholds::ThresholdContrast;
use super::{ComparedPopulation, Comparison, SimulatedAdoption, SubgroupComparison};
use crate::estimate::Score;
use crate::estimate::format::EvidenceV1;
use crate::llm::format::ProvenanceV1;
use crate::support::stats::Interval;

/// The `format` of the document.
const VERSION: u64 = 1;

/// The whole document. Every difference is the first less the second.
#[derive(Serialize)]
pub(crate) struct ComparisonV1<'a> {
    format: u64,
    sentence: &'a str,
    different: Option<bool>,
    first: ComparedPopulationV1<'a>,
    second: ComparedPopulationV1<'a>,
    mean_threshold_difference: Option<Interval>,
    repeat_noise: Option<f64>,
    different_respondents: bool,
    #[serde(flatten)]
    thresholds: Option<ThresholdContrastV1>,
    importances: BTreeMap<&'a str, PairedV1>,
    #[serde(flatten)]
    choices: ChoiceAgreementV1,
    subgroups: Vec<SubgroupComparisonV1<'a>>,
    simulated_adoption: Option<SimulatedAdoptionV1>,
}

impl<'a> From<&'a Comparison> for ComparisonV1<'a> {
    fn from(comparison: &'a Comparison) -> Self {
        let mut importances = BTreeMap::new();
        for (name, importance) in &comparison.importances {
            importances.insert(name.as_str(), importance.into());
        }
        Self {
            format: VERSION,
            sentence: &comparison.sentence,
            different: comparison.different,
            first: (&comparison.first).into(),
            second: (&comparison.second).into(),
            mean_threshold_difference: comparison.mean_threshold_difference,
            repeat_noise: comparison.repeat_noise,
            different_respondents: comparison.different_respondents,
            thresholds: comparison.thresholds.as_ref().map(Into::into),
            importances,
            choices: (&comparison.choices).into(),
            subgroups: comparison.subgroups.iter().map(Into::into).collect(),
            simulated_adoption: comparison.simulated_adoption.as_ref().map(Into::into),
        }
    }
}

#[derive(Serialize)]
struct ComparedPopulationV1<'a> {
    name: &'a str,
    evidence: EvidenceV1,
    respondents: usize,
    mean_threshold: Option<Interval>,
    gap_share: Option<f64>,
    agreement_with_itself: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    outcomes: &'a BTreeMap<String, usize>,
    #[serde(flatten)]
    provenance: ProvenanceV1,
}

impl<'a> From<&'a ComparedPopulation> for ComparedPopulationV1<'a> {
    fn from(population: &'a ComparedPopulation) -> Self {
        let collection = &population.collection;
        Self {
            name: &population.name,
            evidence: (&population.evidence).into(),
            respondents: population.respondents,
            mean_threshold: population.mean_threshold,
            gap_share: population.gap_share,
            agreement_with_itself: population.agreement_with_itself,
            model: collection.model.as_deref(),
            outcomes: &collection.outcomes,
            provenance: (&collection.provenance).into(),
        }
    }
}

#[derive(Serialize)]
struct PairedV1 {
    first: f64,
    second: f64,
    difference: Interval,
}

impl From<&Paired> for PairedV1 {
    fn from(paired: &Paired) -> Self {
        Self {
            first: paired.first,
            second: paired.second,
            difference: paired.difference,
        }
    }
}

#[derive(Serialize)]
struct ThresholdContrastV1 {
    mean_threshold: PairedV1,
    wasserstein: Interval,
    wasserstein_noise: f64,
    first_exposure: PairedV1,
    never: PairedV1,
    spread: PairedV1,
}

impl From<&ThresholdContrast> for ThresholdContrastV1 {
    fn from(contrast: &ThresholdContrast) -> Self {
        Self {
            mean_threshold: (&contrast.mean_threshold).into(),
            wasserstein: contrast.wasserstein,
            wasserstein_noise: contrast.wasserstein_noise,
            first_exposure: (&contrast.first_exposure).into(),
            never: (&contrast.never).into(),
            spread: (&contrast.spread).into(),
        }
    }
}

#[derive(Serialize)]
struct ChoiceAgreementV1 {
    none_share: [Option<f64>; 2],
    agreement: Option<SameChoicesV1>,
    // The exported `PopulationSummary` holds a `Score`, which is therefore frozen already.
    first_predicts_second: Option<Score>,
    second_predicts_first: Option<Score>,
}

#[derive(Serialize)]
struct SameChoicesV1 {
    share: f64,
    chance: f64,
    tasks: usize,
}

impl From<&ChoiceAgreement> for ChoiceAgreementV1 {
    fn from(choices: &ChoiceAgreement) -> Self {
        Self {
            none_share: choices.none_share,
            agreement: choices.agreement.map(|same| SameChoicesV1 {
                share: same.share,
                chance: same.chance,
                tasks: same.tasks,
            }),
            first_predicts_second: choices.first_predicts_second,
            second_predicts_first: choices.second_predicts_first,
        }
    }
}

#[derive(Serialize)]
struct SubgroupComparisonV1<'a> {
    name: &'a str,
    respondents: [usize; 2],
    small: bool,
    #[serde(flatten)]
    thresholds: Option<ThresholdContrastV1>,
    #[serde(flatten)]
    choices: ChoiceAgreementV1,
}

impl<'a> From<&'a SubgroupComparison> for SubgroupComparisonV1<'a> {
    fn from(subgroup: &'a SubgroupComparison) -> Self {
        Self {
            name: &subgroup.name,
            respondents: subgroup.respondents,
            small: subgroup.small,
            thresholds: subgroup.thresholds.as_ref().map(Into::into),
            choices: (&subgroup.choices).into(),
        }
    }
}

#[derive(Serialize)]
struct SimulatedAdoptionV1 {
    networks: &'static str,
    first: Interval,
    second: Interval,
    ratio: Interval,
}

impl From<&SimulatedAdoption> for SimulatedAdoptionV1 {
    fn from(adoption: &SimulatedAdoption) -> Self {
        Self {
            networks: adoption.networks,
            first: adoption.first,
            second: adoption.second,
            ratio: adoption.ratio,
        }
    }
}
