//! The headline figures of one population.
//!
//! These types are their own frozen format. The library exports them, `summary.json` holds them,
//! and they are read back from beside a saved posterior.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{As, FromIntoRef};

use super::EvidenceV1;
use crate::estimate::Evidence;
use crate::support::stats::Interval;

/// The results for one population. Serialising it gives the core of its entry in `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PopulationSummary {
    /// Where the answers came from.
    #[serde(with = "As::<FromIntoRef<EvidenceV1>>")]
    pub(crate) evidence: Evidence,
    /// The respondents with at least one choice.
    pub respondents: usize,
    /// The number of choices, fitted and held out.
    pub(crate) choices: usize,
    /// The number of tasks that were asked but brought no choice.
    pub(crate) gaps: usize,
    /// The clipped threshold, averaged over these respondents and the products. It needs a social
    /// signal and a none option.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_threshold: Option<Estimate>,
    /// The same mean in the population that the respondents were sampled from. Its interval also
    /// allows for who was sampled. A fit that version 0.1.0 stored lacks it until it is run again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_threshold_with_sampling: Option<Interval>,
    /// The social signal's share of the range of utility, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub social_importance: Option<Estimate>,
    /// The shape of the response to peers, if the answers show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) social_curve: Option<CurveEstimate>,
    /// What repeated answers counted for, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) repeat_weight: Option<RepeatWeight>,
    /// Each factor's share of the range of utility, by its name.
    pub(crate) importances: BTreeMap<String, Estimate>,
    /// How the thresholds are distributed, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) thresholds: Option<ThresholdDistribution>,
    /// How often none was chosen, if it was offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) none_share: Option<NoneShare>,
    /// The largest R-hat of the reported quantities; missing for part-worths fitted elsewhere.
    pub max_rhat: Option<f64>,
    /// Their smallest effective sample size, bulk or tail.
    pub min_ess: Option<f64>,
    /// The length of each chain after warm-up.
    pub(crate) iterations: Option<usize>,
    /// How well the held-out tasks were predicted, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) holdout: Option<Score>,
    /// The mean log density of each fitted task, had it been left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cross_validated_log_density: Option<f64>,
    /// What the self-checks found.
    pub warnings: Vec<Warning>,
}

/// A figure from posterior means, beside the posterior mean and 90% interval of the figure itself.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// From each respondent's posterior means. Missing if it is defined for none of them.
    pub point: Option<f64>,
    /// From the joint posterior draws.
    #[serde(flatten)]
    pub interval: Interval,
}

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name, such as `not-converged`.
    pub code: String,
    /// What was found, and what to do about it.
    pub message: String,
}

impl Warning {
    /// Makes a warning with a stable `code`.
    pub(crate) fn new(code: &str, message: String) -> Self {
        Self {
            code: code.to_owned(),
            message,
        }
    }
}

/// How thresholds are distributed over respondents and products.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThresholdDistribution {
    /// The share with a threshold of 0 or less.
    pub first_exposure: Interval,
    /// The share with a threshold above 1.
    pub never: Interval,
    /// The share of respondents whose social weight is 0 or less.
    pub put_off_by_peers: Interval,
    /// The sd of respondents' mean thresholds.
    pub spread: Interval,
    /// The share in each of 20 equal bins between the masses at 0 and 1.
    pub bins: Vec<f64>,
    /// Respondents left out of the point estimate, because their mean social weight is 0 or less.
    pub left_out_of_point: usize,
}

/// The response to peers at the shares that were shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CurveEstimate {
    /// The shares, in rising order.
    pub shares: Vec<f64>,
    /// The response at each share, from 0 at the lowest to 1 at the highest.
    pub response: Vec<Interval>,
    /// Whether thresholds follow this curve. If not, they follow the line, and this is its test.
    pub is_fitted: bool,
}

/// How much evidence a repeated answer added.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RepeatWeight {
    /// The share of the noise that asking again leaves unchanged.
    pub fixed_noise: f64,
    /// What each answer counted for, on average.
    pub weight: f64,
}

/// The share of tasks in which none was chosen, beside the share that the posterior predicts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NoneShare {
    pub observed: f64,
    pub predicted: f64,
}

/// How well a set of choices was predicted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    /// The share of tasks in which the likeliest option was the one chosen.
    pub hit_rate: f64,
    /// The mean log probability of the options that were chosen.
    pub log_density: f64,
    /// The log density of guessing.
    pub chance: f64,
    /// The number of choices.
    pub tasks: usize,
}
