//! The study file, the output folder and the order of stages.

mod asking;
mod audit;
mod check;
mod collect;
mod findings;
mod fit;
mod load;
mod population;
mod report;
mod run;
mod sections;
mod simulate;
mod society;
mod stale;

use std::sync::{Arc, OnceLock};

pub(crate) use check::Forecast;
pub(crate) use collect::{Collected, Pilot};

pub(crate) use population::{AskedModel, Origin, Population};
pub(crate) use run::{Access, Results, Session, Stages};
pub use run::{Run, Summary};

use crate::audit::{AuditSettings, Observed};
use crate::conjoint::experiment::{Experiment, Product};
use crate::conjoint::persona::Persona;
use crate::estimate::EstimateSettings;
use crate::society::Society;
use crate::spread::network::Network;
use crate::spread::sweep::DiffusionSettings;
use crate::support::toml_file::TomlFile;
use crate::survey::Survey;

/// A study that has been read and checked, together with every file that it names.
pub struct Study {
    pub(crate) file: TomlFile,
    pub(crate) name: String,
    pub(crate) seed: u64,
    pub(crate) experiment: Experiment,
    /// Empty unless something uses them.
    pub(crate) personas: Arc<Vec<Persona>>,
    /// Missing when no population is asked.
    pub(crate) survey: Option<Survey>,
    pub(crate) populations: Vec<Population>,
    pub(crate) products: Vec<Product>,
    pub(crate) estimate: EstimateSettings,
    pub(crate) diffusion: Option<DiffusionSettings>,
    /// Whether `run` audits. Without an `[audit]` table, `audit` uses the defaults.
    wants_audit: bool,
    audit: AuditSettings,
    judges: Vec<AskedModel>,
    observed: Vec<Observed>,
    pub(crate) society: Option<Society>,
    networks: OnceLock<Vec<Network>>,
    pub(crate) prices_date: String,
}

impl std::fmt::Debug for Study {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Study")
            .field("path", &self.file.path)
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests;
