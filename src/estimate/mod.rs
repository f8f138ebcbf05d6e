//! The hierarchical Bayes logit: fitting it, checking it, and the thresholds that follow from it.

mod checks;
mod covariates;
mod fit;
mod imported;
mod measures;
mod posterior;
mod predict;
mod sampler;
mod summary;
mod tables;

pub(crate) use covariates::Covariates;
pub(crate) use fit::{FitInputs, fit, split_holdout};
pub(crate) use imported::{from_partworths, read_partworths};
pub(crate) use measures::{Measures, clipped};
pub(crate) use posterior::Posterior;
pub(crate) use predict::{Prediction, Score, predict};
pub(crate) use sampler::Prior;
use serde::{Deserialize, Serialize};
pub use summary::{Estimate, PopulationSummary, Warning};
pub(crate) use summary::{Evidence, summarise};
pub(crate) use tables::write_tables;

use crate::Result;
use crate::support::toml_file::TomlFile;

/// The `[estimate]` table of a study.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct EstimateSettings {
    pub prior: Prior,
    /// Each respondent's last tasks, which are predicted and not fitted.
    pub holdout_tasks: usize,
    /// Persona columns that shift the population mean.
    pub covariates: Vec<String>,
    pub target_ess: usize,
    /// For each chain, after warm-up.
    pub max_iterations: usize,
}

impl Default for EstimateSettings {
    fn default() -> Self {
        Self {
            prior: Prior::default(),
            holdout_tasks: 0,
            covariates: Vec::new(),
            target_ess: 400,
            max_iterations: 40_000,
        }
    }
}

impl EstimateSettings {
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

#[cfg(test)]
mod tests;
