//! A population's results, as the output folder keeps them for every later stage.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::conjoint::choices::{ChoiceReader, Choices};
use crate::conjoint::experiment::{Experiment, Product};
use crate::conjoint::persona::Persona;
use crate::estimate::{Measures, PopulationSummary, Posterior, Warning};
use crate::llm::Provenance;
use crate::spread::sweep::Crowd;
use crate::support::error::suggest;
use crate::support::files::{self, fingerprint};
use crate::support::stats::Interval;
use crate::support::words::TextTable;
use crate::survey::quality::{Check, Status};
use crate::{Error, Result};

pub(crate) const FILE: &str = "posterior.bin";
pub(crate) const SUMMARY: &str = "summary.json";

/// The folder that holds a population's results.
pub(crate) fn folder_of(out: &Path, name: &str) -> PathBuf {
    out.join("populations").join(name)
}

/// Whether the folder's latest summary leaves out a population, as it does after a rename.
pub(crate) fn has_left(out: &Path, name: &str) -> bool {
    let summary: Option<serde_json::Value> = files::saved_json(&out.join(SUMMARY));
    summary.is_some_and(|own| own["populations"][name].is_null())
}

/// How a population's answers were got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Collection {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The number of tasks with each outcome.
    pub outcomes: BTreeMap<String, usize>,
    #[serde(flatten)]
    pub provenance: Provenance,
}

/// What is saved beside a posterior, so that later stages need neither the study nor the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FitRecord {
    pub name: String,
    /// A hash of the choices, then one of the fit's other inputs.
    pub stamp: String,
    /// A hash of the study's settings behind those inputs, which a shard can check without the journal.
    pub settings_stamp: String,
    pub experiment: Experiment,
    pub products: Vec<Product>,
    /// Each respondent's traits, where they are known.
    pub traits: Vec<Option<Persona>>,
    pub summary: PopulationSummary,
    /// The mean threshold of each repeat, fitted apart; empty if the survey was asked once.
    pub repeats: Vec<Interval>,
    pub collection: Collection,
    /// The checks on the answers in hand.
    pub checks: Vec<Check>,
    /// Warnings about the answers, beside the summary's about the fit.
    pub answer_warnings: Vec<Warning>,
}

pub(crate) struct Fitted {
    pub posterior: Posterior,
    pub record: FitRecord,
    pub choices: Choices,
}

impl Fitted {
    /// Reads a population's results from an output folder.
    pub fn read(out: &Path, name: &str) -> Result<Self> {
        let folder = folder_of(out, name);
        if !files::is_sound_name(name) || !folder.join(FILE).is_file() {
            let entries = out
                .join("populations")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.path().join(FILE).is_file());
            let mut known: Vec<String> = entries
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect();
            known.sort();
            let remedy = if known.is_empty() {
                "run `groundswell estimate` first".to_owned()
            } else {
                suggest(name, known)
            };
            return Err(
                Error::input(format!("there are no estimates for `{name}` here"))
                    .in_file(out)
                    .remedy(remedy),
            );
        }
        let (posterior, record): (_, FitRecord) = Posterior::read(&folder.join(FILE))?;
        Ok(Self {
            posterior,
            record,
            choices: Choices::default(),
        })
    }

    /// Adds the choices from the same folder, if they are still the ones that were fitted.
    pub fn with_choices(mut self, out: &Path) -> Result<Self> {
        if self.record.summary.choices == 0 {
            return Ok(self);
        }
        let path = folder_of(out, &self.record.name).join("choices.csv");
        self.choices = ChoiceReader {
            experiment: &self.record.experiment,
            columns: &Default::default(),
            unchosen: None,
        }
        .read(&path)?;
        if self.choices_stamp() != choices_stamp(&self.choices) {
            return Err(Error::input("these are not the choices that were fitted")
                .in_file(&path)
                .remedy("run `groundswell estimate` again"));
        }
        Ok(self)
    }

    pub fn measures(&self) -> Measures {
        Measures::new(
            &self.record.experiment,
            &self.record.products,
            &self.choices,
        )
    }

    /// A hash of the choices that were fitted.
    pub fn choices_stamp(&self) -> &str {
        &self.record.stamp[..self.record.stamp.len() / 2]
    }

    /// The checks that failed, and that are not among the warnings.
    pub fn quiet_failures(&self) -> impl Iterator<Item = &Check> {
        let is_warning = |check: &Check| {
            self.record
                .answer_warnings
                .iter()
                .any(|own| own.code == check.name)
        };
        self.record
            .checks
            .iter()
            .filter(move |own| own.verdict.status == Status::Fail && !is_warning(own))
    }

    /// The result of each check on the answers, for each population.
    pub fn check_table(all: &[Self]) -> TextTable {
        let header: Vec<&str> = std::iter::once("population")
            .chain(all[0].record.checks.iter().map(|own| &*own.name))
            .collect();
        let row = |own: &Self| {
            let results = own
                .record
                .checks
                .iter()
                .map(|check| check.verdict.status.name().to_owned());
            std::iter::once(own.record.name.clone())
                .chain(results)
                .collect()
        };
        TextTable::new(&header, header.len(), all.iter().map(row).collect())
    }

    pub fn crowd(&self) -> Crowd<'_> {
        Crowd {
            name: &self.record.name,
            posterior: &self.posterior,
            traits: &self.record.traits,
        }
    }

    /// The summary, with the warnings about the answers as well.
    pub fn summary(&self) -> PopulationSummary {
        let mut summary = self.record.summary.clone();
        summary
            .warnings
            .extend(self.record.answer_warnings.iter().cloned());
        summary
    }
}

/// A hash of the choices alone, which `choices.csv` keeps whole.
pub(crate) fn choices_stamp(choices: &Choices) -> String {
    let answered = choices
        .respondents
        .iter()
        .filter(|own| !own.choices.is_empty());
    fingerprint(
        &answered
            .map(|own| (&own.id, &own.choices))
            .collect::<Vec<_>>(),
    )
}
