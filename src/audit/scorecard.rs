//! Five levels on which a simulation can be right, and what outside data says about each.
//!
//! Until observations back a level, the simulation only suggests hypotheses about it.

use super::{Intervention, ObservedResult};
use crate::compare::{Comparison, SMALL_GROUP};
use crate::estimate::PopulationSummary;
use crate::fitted::Fitted;
use crate::spread::network::NetworkStatistics;
use crate::support::stats;
use crate::support::words::{listed, per_cent};

/// What a level also needs when a failed fit was left out of it.
const NEEDS_SOUND_FITS: &str = ", and fits that pass their own checks";

/// One level of the scorecard.
#[derive(Debug)]
pub(crate) struct ValidityLevel {
    pub level: String,
    /// Measurements against outside data, in sentences. Without any, the level has no evidence.
    pub evidence: Vec<String>,
    /// What would bring some evidence.
    pub needs: String,
}

/// What the scorecard is filled in from.
pub(super) struct ScorecardEvidence<'a> {
    pub fitted: &'a [Fitted],
    /// The comparison with people of each population that is not human.
    pub comparisons: &'a [Comparison],
    pub simulated_networks: Vec<NetworkStatistics>,
    pub observed: &'a [ObservedResult],
    /// What one more seed does among the baseline.
    pub intervention: Option<&'a Intervention>,
    /// What one more seed did in a real trial.
    pub observed_spillover: Option<f64>,
}

impl ScorecardEvidence<'_> {
    /// Tells whether a population's fit passed its own checks. One that did not is no evidence.
    fn is_sound(&self, population: &str) -> bool {
        !self.holds_for(population, |summary| summary.failed_check().is_some())
    }

    /// Tells whether a population's fit misses how its respondents differ.
    fn misfits(&self, population: &str) -> bool {
        self.holds_for(population, |summary| {
            summary.has_warning("heterogeneity-misfit")
        })
    }

    fn holds_for(&self, population: &str, test: fn(&PopulationSummary) -> bool) -> bool {
        let mut records = self.fitted.iter().map(|fit| &fit.record);
        records.any(|record| record.name == population && test(&record.summary))
    }
}

/// Fills in the five levels, from single answers up to interventions.
pub(super) fn scorecard(evidence: &ScorecardEvidence) -> Vec<ValidityLevel> {
    let mut comparisons = Vec::new();
    let mut has_unsound_comparison = false;
    for comparison in evidence
        .comparisons
        .iter()
        .filter(|comparison| !comparison.has_few())
    {
        if evidence.is_sound(&comparison.first.name) && evidence.is_sound(&comparison.second.name) {
            comparisons.push(comparison);
        } else {
            has_unsound_comparison = true;
        }
    }

    let mut individuals = individual_responses(&comparisons);
    let mut population = population_and_subgroups(&comparisons, evidence);
    if has_unsound_comparison {
        individuals.needs += NEEDS_SOUND_FITS;
        population.needs += NEEDS_SOUND_FITS;
    }

    let intervention = evidence.intervention;
    let sound_intervention = intervention.filter(|effect| evidence.is_sound(&effect.population));
    let mut interventions = intervention_effects(sound_intervention, evidence.observed_spillover);
    if intervention.is_some() && sound_intervention.is_none() {
        interventions.needs += NEEDS_SOUND_FITS;
    }

    vec![
        individuals,
        population,
        network_formation(&evidence.simulated_networks, evidence.observed),
        diffusion_over_time(evidence.observed),
        interventions,
    ]
}

fn individual_responses(comparisons: &[&Comparison]) -> ValidityLevel {
    let mut evidence = Vec::new();
    for comparison in comparisons {
        if comparison.different_respondents {
            continue;
        }
        let Some(score) = comparison.choices.first_predicts_second else {
            continue;
        };

        let mut sentence = format!(
            "The fit of {} predicts {} of its human counterparts' choices, where guessing gets {}.",
            comparison.first.name,
            per_cent(score.hit_rate),
            per_cent(libm::exp(score.chance)),
        );
        if let Some(agreement) = comparison.choices.agreement {
            let share = per_cent(agreement.share);
            sentence += &format!(" In shared tasks the two chose alike in {share}.");
        }
        evidence.push(sentence);
    }

    ValidityLevel {
        level: "individual responses".to_owned(),
        evidence,
        needs: format!("the answers of {SMALL_GROUP} people or more, under the personas' ids"),
    }
}

fn population_and_subgroups(
    comparisons: &[&Comparison],
    fits: &ScorecardEvidence,
) -> ValidityLevel {
    let mut evidence = Vec::new();
    for comparison in comparisons {
        let (Some(overall), Some(difference)) =
            (&comparison.thresholds, comparison.mean_threshold_difference)
        else {
            continue;
        };

        let mut sentence = format!(
            "The mean threshold of {} is off from people's by {difference}, allowing for who was \
             sampled, and the Wasserstein distance is {:.3}.",
            comparison.first.name, overall.wasserstein.mean,
        );
        if fits.misfits(&comparison.first.name) || fits.misfits(&comparison.second.name) {
            sentence += " That distance is in doubt (heterogeneity-misfit).";
        }
        if let Some(subgroups) = comparison.subgroup_sentence() {
            sentence += &format!(" {subgroups}");
        }
        evidence.push(sentence);
    }

    ValidityLevel {
        level: "the population and its subgroups".to_owned(),
        evidence,
        needs: format!(
            "{SMALL_GROUP} personas, and as many people in a population with \
             `evidence = \"human\"`"
        ),
    }
}

fn network_formation(
    simulated: &[NetworkStatistics],
    observed: &[ObservedResult],
) -> ValidityLevel {
    let mut evidence = Vec::new();
    for data in observed {
        if let Some(simulated_shape) = describe_shape(simulated)
            && let Some(observed_shape) = describe_shape(&data.networks)
        {
            evidence.push(format!(
                "The simulated networks have {simulated_shape}; those of {} have {observed_shape}.",
                data.name
            ));
        }
    }

    ValidityLevel {
        level: "network formation".to_owned(),
        evidence,
        needs: "simulated networks, and real ones under [[audit.observed]]".to_owned(),
    }
}

/// Words the average degree and clustering of `networks`, if there are any.
fn describe_shape(networks: &[NetworkStatistics]) -> Option<String> {
    let degree = stats::average(networks.iter().map(mean_degree))?;
    let clustering = stats::average(networks.iter().map(|network| network.clustering))?;
    Some(format!(
        "mean degree {degree:.1} and clustering {clustering:.2}"
    ))
}

fn mean_degree(network: &NetworkStatistics) -> f64 {
    network.density * (network.nodes - 1) as f64
}

fn diffusion_over_time(observed: &[ObservedResult]) -> ValidityLevel {
    let mut evidence = Vec::new();
    for data in observed {
        let Some(network_gain) = data.network_gain else {
            continue;
        };

        let mut gains = vec![format!("{network_gain:+.4} by itself")];
        for by_thresholds in &data.threshold_gains {
            gains.push(format!(
                "{:+.4} through the thresholds of {}",
                by_thresholds.gain, by_thresholds.population
            ));
        }
        evidence.push(format!(
            "For {}, exposure changes each person's held-out log likelihood by {}.",
            data.name,
            listed(gains)
        ));
    }

    ValidityLevel {
        level: "diffusion over time".to_owned(),
        evidence,
        needs: "enough observed times of adoption under [[audit.observed]]".to_owned(),
    }
}

fn intervention_effects(simulated: Option<&Intervention>, observed: Option<f64>) -> ValidityLevel {
    let mut evidence = Vec::new();
    if let Some(simulated) = simulated
        && let Some(observed) = observed
    {
        evidence.push(format!(
            "One more seed brings {:.2} further adopters in simulation, and brought {observed} in \
             the trial.",
            simulated.spillover
        ));
    }

    ValidityLevel {
        level: "intervention effects".to_owned(),
        evidence,
        needs: "a randomised trial's result in `observed_spillover`".to_owned(),
    }
}
