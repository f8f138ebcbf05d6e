//! The second stage: a posterior for each population, refitted only when its inputs change.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::collect::{Collected, Collection};
use super::population::Answerer;
use super::{Origin, Population, Session};
use crate::choices::{Choices, Import};
use crate::error::suggest;
use crate::estimate::{self, Covariates, Fitting, Measures, PopulationSummary, Posterior, Warning};
use crate::experiment::{Experiment, Product};
use crate::files::fingerprint;
use crate::persona::Persona;
use crate::seed::Seed;
use crate::stats::Interval;
use crate::{Error, Result};

const FILE: &str = "posterior.bin";
const TABLES: [&str; 3] = ["parameters.csv", "partworths.csv", "thresholds.csv"];

/// What is saved beside a posterior, so that later stages need neither the study nor the journal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    pub name: String,
    /// A hash of the fit's inputs.
    pub stamp: String,
    /// A hash of the study's settings behind those inputs, which a shard can check without the journal.
    settings_stamp: String,
    pub experiment: Experiment,
    pub products: Vec<Product>,
    /// Each respondent's traits, where they are known.
    pub traits: Vec<Option<Persona>>,
    pub summary: PopulationSummary,
    /// The mean threshold of each repeat, fitted apart; empty if the survey was asked once.
    pub repeats: Vec<Interval>,
    pub collection: Collection,
    /// Warnings about the answers, beside the summary's about the fit.
    answer_warnings: Vec<Warning>,
}

pub(crate) struct Fitted {
    pub posterior: Posterior,
    pub note: Note,
    pub choices: Choices,
}

impl Fitted {
    /// Reads a population's results from an output folder.
    pub fn read(out: &Path, name: &str) -> Result<Self> {
        let folder = Population::folder(out, name);
        if !Population::is_sound_name(name) || !folder.join(FILE).is_file() {
            let entries = out
                .join("populations")
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter(|entry| entry.path().join(FILE).is_file());
            let mut known: Vec<String> =
                entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
            known.sort();
            let remedy = if known.is_empty() {
                "run `groundswell estimate` first".to_owned()
            } else {
                suggest(name, known)
            };
            return Err(Error::input(format!("there are no estimates for `{name}` here"))
                .in_file(out)
                .remedy(remedy));
        }
        let (posterior, note): (_, Note) = Posterior::read(&folder.join(FILE))?;
        Ok(Self { posterior, note, choices: Choices::default() })
    }

    /// Adds the choices from the same folder, if they are still the ones that were fitted.
    pub fn with_choices(mut self, out: &Path) -> Result<Self> {
        if self.note.summary.choices == 0 {
            return Ok(self);
        }
        let path = Population::folder(out, &self.note.name).join("choices.csv");
        self.choices =
            Import { experiment: &self.note.experiment, columns: &Default::default(), unchosen: None }
                .read(&path)?;
        if !self.note.stamp.starts_with(&choices_stamp(&self.choices)) {
            return Err(Error::input("these are not the choices that were fitted")
                .in_file(&path)
                .remedy("run `groundswell estimate` again"));
        }
        Ok(self)
    }

    pub fn measures(&self) -> Measures {
        Measures::new(&self.note.experiment, &self.note.products, &self.choices)
    }

    /// The summary, with the warnings about the answers as well.
    pub fn summary(&self) -> PopulationSummary {
        let mut summary = self.note.summary.clone();
        summary.warnings.extend(self.note.answer_warnings.iter().cloned());
        summary
    }
}

/// A hash of the choices alone, which `choices.csv` keeps whole.
fn choices_stamp(choices: &Choices) -> String {
    let answered = choices.respondents.iter().filter(|own| !own.choices.is_empty());
    fingerprint(&answered.map(|own| (&own.id, &own.choices)).collect::<Vec<_>>())
}

impl Session<'_> {
    fn settings_stamp(&self, population: &Population) -> String {
        let study = self.study;
        let origin = match &population.origin {
            Origin::Read { choices, partworths, .. } => fingerprint(&(choices, partworths)),
            Origin::Asked(asked) => {
                let mock = if let Answerer::Mock(profile) = &asked.answerer {
                    profile.endpoint()
                } else {
                    String::new()
                };
                let templates = study.survey.as_ref().map(|survey| survey.templates.texts());
                fingerprint(&(&asked.model, mock, &asked.sampling, asked.repeats, asked.reasks, templates))
            }
        };
        fingerprint(&(
            origin,
            &study.experiment,
            &study.products,
            &study.estimate,
            study.traits_of(population),
            self.seed,
        ))
    }

    /// Every population's saved estimates, which must be up to date. The journal is not opened.
    pub(crate) fn finished_estimates(&self) -> Result<Vec<Fitted>> {
        let read = |population: &Population| {
            let fitted = Fitted::read(&self.out, &population.name)
                .ok()
                .filter(|fitted| fitted.note.settings_stamp == self.settings_stamp(population));
            fitted.ok_or_else(|| {
                let error = Error::failure(format!(
                    "the estimates for `{}` are missing or out of date",
                    population.name
                ));
                error
                    .in_file(&self.out)
                    .remedy("run `groundswell estimate` first, with the same study, --out and --seed")
            })
        };
        self.study.populations.iter().map(read).collect()
    }

    pub(crate) fn fit_all(&self, collected: Vec<Collected>) -> Result<Vec<Fitted>> {
        self.study
            .populations
            .iter()
            .zip(collected)
            .map(|(population, own)| self.fit_population(population, own))
            .collect()
    }

    /// Fits `choices`, which hold no respondent without one, under the study's settings.
    pub(crate) fn fit(
        &self,
        label: &str,
        choices: &Choices,
        measures: &Measures,
        covariates: &Covariates,
    ) -> Posterior {
        let bar = self.run.progress.bar(format!("fitting {label}"), 0);
        // Equal choices give equal bytes under any name, and different ones independent draws.
        let seed = Seed::new(self.seed).named("fit").named(&choices_stamp(choices));
        estimate::fit(
            &Fitting { choices, measures, covariates, settings: &self.study.estimate, seed },
            &|so_far| {
                bar.set_message(format!(
                    "{} iterations, R-hat {:.3}, ESS {:.0}",
                    so_far.iterations, so_far.max_rhat, so_far.min_ess
                ));
            },
        )
    }

    fn fit_population(
        &self,
        population: &Population,
        Collected { choices, collection, warnings }: Collected,
    ) -> Result<Fitted> {
        let (study, folder) = (self.study, Population::folder(&self.out, &population.name));
        let (experiment, measures) =
            (&study.experiment, Measures::new(&study.experiment, &study.products, &choices));
        let partworths =
            if let Origin::Read { partworths, .. } = &population.origin { partworths.as_ref() } else { None };
        let (fitted, held_out) = estimate::split_holdout(
            &choices,
            if partworths.is_some() { 0 } else { study.estimate.holdout_tasks },
        );
        let ids: Vec<&String> = partworths.map_or_else(
            || fitted.respondents.iter().map(|own| &own.id).collect(),
            |all| all.iter().map(|own| &own.0).collect(),
        );
        let known: HashMap<&String, &Persona> =
            study.traits_of(population).iter().map(|persona| (&persona.id, persona)).collect();
        let traits: Vec<Option<&Persona>> = ids.iter().map(|id| known.get(id).copied()).collect();
        let wanted = if partworths.is_some() { &[] } else { &study.estimate.covariates[..] };
        let covariates = Covariates::new(wanted, &traits)
            .map_err(|error| study.file.blame("estimate.covariates", error))?;
        let model = (
            measures.coding.terms().into_iter().map(|term| term.name).collect::<Vec<_>>(),
            &measures.ranges,
            &study.products,
        );
        let inputs = (
            model,
            partworths,
            &covariates,
            &study.estimate,
            choices.gaps(),
            self.seed,
            env!("CARGO_PKG_VERSION"),
        );
        let stamp = choices_stamp(&choices) + &fingerprint(&inputs);

        let saved = Fitted::read(&self.out, &population.name).ok().filter(|saved| saved.note.stamp == stamp);
        let saved_note = saved.as_ref().map(|saved| fingerprint(&saved.note));
        let (posterior, summary, repeats) = match saved {
            Some(Fitted { posterior, note, .. }) => (posterior, note.summary, note.repeats),
            None => {
                tracing::info!("{}: estimating {} respondents", population.name, ids.len());
                let posterior = match partworths {
                    Some(everyone) => estimate::from_partworths(everyone, &measures, Seed::new(self.seed)),
                    None => self.fit(&population.name, &fitted, &measures, &covariates),
                };
                let summary = estimate::summarise(
                    &posterior,
                    &measures,
                    experiment,
                    (&fitted, &held_out, choices.gaps()),
                    population.evidence,
                );
                (
                    posterior,
                    summary,
                    if partworths.is_some() {
                        Vec::new()
                    } else {
                        self.fit_repeats(&population.name, &fitted, &measures)
                    },
                )
            }
        };
        let note = Note {
            name: population.name.clone(),
            stamp,
            settings_stamp: self.settings_stamp(population),
            experiment: experiment.clone(),
            products: study.products.clone(),
            traits: traits
                .into_iter()
                .map(|own| own.map(|own| Persona { text: None, ..own.clone() }))
                .collect(),
            summary: PopulationSummary { evidence: population.evidence, ..summary },
            repeats,
            collection,
            answer_warnings: warnings,
        };
        let tables = &TABLES[..if measures.products > 0 { 3 } else { 2 }];
        if saved_note != Some(fingerprint(&note)) || !tables.iter().all(|table| folder.join(table).is_file())
        {
            // The posterior vouches for the tables, so it goes first and comes back last.
            crate::files::remove(&folder.join(FILE))?;
            estimate::write_tables(&folder, &posterior, &measures, &study.products)?;
            posterior.write(&folder.join(FILE), &note)?;
        }
        Ok(Fitted { posterior, note, choices: choices.into_owned() })
    }

    fn fit_repeats(&self, name: &str, choices: &Choices, measures: &Measures) -> Vec<Interval> {
        let repeats = if measures.products > 0 && choices.repeats() > 1 { choices.repeats() } else { 0 };
        let apart =
            (1..=repeats).map(|repeat| (repeat, choices.filtered(|_, choice| choice.repeat == repeat)));
        (apart.filter(|(_, own)| !own.respondents.is_empty()))
            .map(|(repeat, own)| {
                Interval::of(
                    &self
                        .fit(&format!("{name}, repeat {repeat}"), &own, measures, &Covariates::default())
                        .mean_thresholds,
                )
            })
            .collect()
    }
}
