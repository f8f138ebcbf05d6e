//! The `[audit]` table of a study.

use serde::{Deserialize, Serialize};

use super::arms::{BuiltInArm, CustomArm};
use super::observed::ObservedSource;
use super::worlds::SyntheticSettings;
use crate::Result;
use crate::support::toml_file::TomlFile;

const MAX_CUSTOM_ARMS: usize = 50;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct AuditSettings {
    /// The populations that take the arms; all that are asked, unless some are named.
    pub populations: Option<Vec<String>>,
    /// The size of the subsample.
    pub personas: usize,
    pub arms: Vec<BuiltInArm>,
    pub custom: Vec<CustomArm>,
    /// What the study is meant to find, which the judges are told and the agents are not.
    pub hypothesis: String,
    pub worlds: Option<SyntheticSettings>,
    #[serde(skip_serializing)]
    pub observed: Vec<ObservedSource>,
    /// The further adopters that one seed brought in a real, randomised trial.
    pub observed_spillover: Option<f64>,
}

impl Default for AuditSettings {
    fn default() -> Self {
        Self {
            populations: None,
            personas: 60,
            arms: BuiltInArm::ALL.to_vec(),
            custom: Vec::new(),
            hypothesis:
                "People adopt something once a large enough share of their peers has adopted it."
                    .to_owned(),
            worlds: None,
            observed: Vec::new(),
            observed_spillover: None,
        }
    }
}

impl AuditSettings {
    pub fn validate(&self, file: &TomlFile) -> Result<()> {
        file.within("audit.personas", self.personas, 1, 100_000)?;
        file.within(
            "audit.observed_spillover",
            self.observed_spillover.unwrap_or(0.0),
            -1e9,
            1e9,
        )?;
        let cause = format!("there are more than {MAX_CUSTOM_ARMS} custom arms");
        file.require(
            self.custom.len() <= MAX_CUSTOM_ARMS,
            "audit.custom",
            &cause,
            "keep those that matter",
        )?;
        let mut names = vec![super::arms::CONTROL];
        let built_in = self
            .arms
            .iter()
            .map(|arm| ("audit.arms".to_owned(), arm.name()));
        let custom = self
            .custom
            .iter()
            .zip(0..)
            .map(|(arm, place)| (format!("audit.custom.{place}.name"), &*arm.name));
        for (key, name) in built_in.chain(custom) {
            file.require(
                !names.contains(&name),
                &key,
                &format!("two arms are named `{name}`"),
                "keep one, or rename it",
            )?;
            names.push(name);
        }
        self.worlds
            .iter()
            .try_for_each(|worlds| worlds.validate(file))
    }
}
