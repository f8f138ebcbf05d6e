//! The `[estimate]` table of a study.

use serde::Deserialize;

use crate::Result;
use crate::support::toml_file::TomlFile;

/// How a study's choices are fitted.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct EstimateSettings {
    pub prior: Prior,
    pub social_response: SocialResponse,
    /// The number of each respondent's last tasks that are predicted and not fitted.
    pub holdout_tasks: usize,
    /// The persona columns that shift the population mean.
    pub covariates: Vec<String>,
    /// The effective sample size at which sampling may stop.
    pub target_ess: usize,
    /// The cap on the length of each chain, after warm-up.
    pub max_iterations: usize,
}

/// The prior on the population's mean and covariance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Prior {
    /// Half-t spreads (Huang and Wand 2013), which can be small when respondents are alike.
    #[serde(alias = "default")]
    HalfT,
    /// The prior of the R package ChoiceModelR, to reproduce its results.
    Choicemodelr,
    /// The prior of the R package bayesm, to reproduce its results.
    Bayesm,
}

/// The shape of the response to the share of peers who have adopted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SocialResponse {
    Linear,
    /// One rising curve for the whole population, which each respondent scales.
    Monotone,
}

impl Default for EstimateSettings {
    fn default() -> Self {
        Self {
            prior: Prior::HalfT,
            social_response: SocialResponse::Linear,
            holdout_tasks: 0,
            covariates: Vec::new(),
            target_ess: 400,
            max_iterations: 40_000,
        }
    }
}

impl EstimateSettings {
    /// Checks the settings for an experiment that gives each respondent this many `tasks`.
    pub fn validate(&self, file: &TomlFile, tasks: usize) -> Result<()> {
        file.within("estimate.holdout_tasks", self.holdout_tasks, 0, tasks - 1)?;
        file.within("estimate.target_ess", self.target_ess, 100, 4_000)?;
        file.within(
            "estimate.max_iterations",
            self.max_iterations,
            20,
            10_000_000,
        )
    }
}
