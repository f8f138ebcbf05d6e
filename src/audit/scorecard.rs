//! Five levels on which a simulation can be right, and what outside data says about each.
//!
//! Until observations back a level, the simulation only suggests hypotheses about it.

use serde::{Deserialize, Serialize};

use super::Intervention;
use super::observed::ObservedResult;
use crate::compare::{Comparison, SMALL_GROUP};
use crate::spread::network::NetworkStatistics;
use crate::support::stats;
use crate::support::words::{listed, per_cent};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ValidityLevel {
    pub level: String,
    /// Measurements against outside data. If there are none, the level has no evidence.
    pub evidence: Vec<String>,
    /// What would bring some.
    pub needs: String,
}

pub(crate) struct ScorecardEvidence<'a> {
    /// Each other population against people.
    pub comparisons: &'a [Comparison],
    pub simulated_networks: Vec<NetworkStatistics>,
    pub observed: &'a [ObservedResult],
    /// The baseline's.
    pub intervention: Option<&'a Intervention>,
    pub observed_spillover: Option<f64>,
}

fn individual(own: &Comparison) -> Option<String> {
    let score = own
        .choices
        .first_predicts_second
        .filter(|_| !own.different_respondents)?;
    let shared = own.choices.agreement.map(|same| {
        format!(
            " In shared tasks the two chose alike in {}.",
            per_cent(same.share)
        )
    });
    Some(format!(
        "The fit of {} predicts {} of its human counterparts' choices, where guessing gets {}.{}",
        own.first.name,
        per_cent(score.hit_rate),
        per_cent(libm::exp(score.chance)),
        shared.unwrap_or_default()
    ))
}

fn population(own: &Comparison) -> Option<String> {
    let whole = own.thresholds.as_ref()?;
    let worst = own
        .subgroups
        .iter()
        .filter(|group| !group.small)
        .find_map(|group| {
            Some(format!(
                " The worst subgroup ({}) is off by {}.",
                group.name,
                group.thresholds.as_ref()?.mean_threshold.difference
            ))
        });
    Some(format!(
        "The mean threshold of {} is off from people's by {}, and the Wasserstein distance is {:.3}.{}",
        own.first.name,
        whole.mean_threshold.difference,
        whole.wasserstein.mean,
        worst.unwrap_or_default()
    ))
}

fn shape(networks: &[NetworkStatistics]) -> Option<String> {
    let degree = stats::average(
        networks
            .iter()
            .map(|own| own.density * (own.nodes - 1) as f64),
    )?;
    Some(format!(
        "mean degree {degree:.1} and clustering {:.2}",
        stats::average(networks.iter().map(|own| own.clustering))?
    ))
}

fn diffusion(own: &ObservedResult) -> Option<String> {
    let gain = own.network_gain?;
    let through = own.threshold_gains.iter().map(
        |super::observed::ThresholdGain {
             population: name,
             gain,
         }| format!("{gain:+.4} through the thresholds of {name}"),
    );
    let gains = std::iter::once(format!("{gain:+.4} by itself")).chain(through);
    Some(format!(
        "For {}, exposure changes each person's held-out log likelihood by {}.",
        own.name,
        listed(gains)
    ))
}

pub(crate) fn scorecard(given: &ScorecardEvidence) -> Vec<ValidityLevel> {
    let formation = |own: &ObservedResult| {
        let (simulated, observed) = (shape(&given.simulated_networks)?, shape(&own.networks)?);
        Some(format!(
            "The simulated networks have {simulated}; those of {} have {observed}.",
            own.name
        ))
    };
    let effect = given.intervention.zip(given.observed_spillover).map(|(own, observed)| {
        format!(
            "One more seed brings {:.2} further adopters in simulation, and brought {observed} in the trial.",
            own.spillover
        )
    });
    let comparisons = || given.comparisons.iter().filter(|own| !own.has_few());
    let level = |level: &str, evidence: Vec<String>, needs: &str| ValidityLevel {
        level: level.to_owned(),
        evidence,
        needs: needs.to_owned(),
    };
    vec![
        level(
            "individual responses",
            comparisons().filter_map(individual).collect(),
            &format!("the answers of {SMALL_GROUP} people or more, under the personas' ids"),
        ),
        level(
            "the population and its subgroups",
            comparisons().filter_map(population).collect(),
            &format!(
                "{SMALL_GROUP} personas, and as many people in a population with `evidence = \"human\"`"
            ),
        ),
        level(
            "network formation",
            given.observed.iter().filter_map(formation).collect(),
            "simulated networks, and real ones under [[audit.observed]]",
        ),
        level(
            "diffusion over time",
            given.observed.iter().filter_map(diffusion).collect(),
            "enough observed times of adoption under [[audit.observed]]",
        ),
        level(
            "intervention effects",
            effect.into_iter().collect(),
            "a randomised trial's result in `observed_spillover`",
        ),
    ]
}
