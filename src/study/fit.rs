//! The second stage: a posterior for each population, refitted only when its inputs change.

use std::collections::HashMap;

use super::collect::Collected;
use super::population::Answerer;
use super::{Origin, Population, Session};
use crate::conjoint::choices::Choices;
use crate::conjoint::persona::Persona;
use crate::estimate::{self, Covariates, FitInputs, Measures, PopulationSummary, Posterior};
use crate::fitted::{FILE, FitRecord, Fitted, choices_stamp, folder_of};
use crate::support::files::fingerprint;
use crate::support::seed::Seed;
use crate::support::stats::Interval;
use crate::survey::prompt::Templates;
use crate::{Error, Result};

pub(super) const TABLES: [&str; 3] = ["parameters.csv", "partworths.csv", "thresholds.csv"];

impl Session<'_> {
    fn settings_stamp(&self, population: &Population) -> String {
        let study = self.study;
        let origin = match &population.origin {
            Origin::Read {
                choices,
                partworths,
                ..
            } => fingerprint(&(choices, partworths)),
            Origin::Asked(asked) => {
                let mock = if let Answerer::Mock(profile) = &asked.answerer {
                    profile.endpoint()
                } else {
                    String::new()
                };
                let templates = study
                    .survey
                    .as_ref()
                    .map(|survey| survey.templates.texts(&Templates::SURVEY));
                let copied = study
                    .survey
                    .as_ref()
                    .filter(|survey| survey.experiment.tasks_from.is_some());
                let tasks: Option<Vec<_>> = copied.map(|survey| {
                    survey
                        .personas
                        .iter()
                        .map(|own| survey.tasks_of(own))
                        .collect()
                });
                fingerprint(&(
                    &asked.model,
                    mock,
                    &asked.sampling,
                    asked.repeats,
                    asked.reasks,
                    templates,
                    tasks,
                ))
            }
        };
        fingerprint(&(
            origin,
            population.evidence,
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
                .filter(|fitted| fitted.record.settings_stamp == self.settings_stamp(population));
            fitted.ok_or_else(|| {
                let error = Error::failure(format!(
                    "the estimates for `{}` are missing or out of date",
                    population.name
                ));
                error.in_file(&self.out).remedy(
                    "run `groundswell estimate` first, with the same study, --out and --seed",
                )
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
        let bar = self.run.monitor.track(format!("fitting {label}"), None);
        // Equal choices give equal bytes under any name, and different ones independent draws.
        let seed = Seed::new(self.seed)
            .named("fit")
            .named(&choices_stamp(choices));
        estimate::fit(
            &FitInputs {
                choices,
                measures,
                covariates,
                settings: &self.study.estimate,
                seed,
            },
            &bar,
        )
        .expect("nothing cancels a fit yet")
    }

    fn fit_population(
        &self,
        population: &Population,
        Collected {
            choices,
            collection,
            checks,
            warnings,
        }: Collected,
    ) -> Result<Fitted> {
        let (study, folder) = (self.study, folder_of(&self.out, &population.name));
        let (experiment, measures) = (
            &study.experiment,
            Measures::new(&study.experiment, &study.products, &choices),
        );
        let partworths = if let Origin::Read { partworths, .. } = &population.origin {
            partworths.as_ref()
        } else {
            None
        };
        let (fitted, held_out) = estimate::split_holdout(
            &choices,
            if partworths.is_some() {
                0
            } else {
                study.estimate.holdout_tasks
            },
        );
        let ids: Vec<&String> = partworths.map_or_else(
            || fitted.respondents.iter().map(|own| &own.id).collect(),
            |all| all.iter().map(|own| &own.0).collect(),
        );
        let known: HashMap<&String, &Persona> = study
            .traits_of(population)
            .iter()
            .map(|persona| (&persona.id, persona))
            .collect();
        let traits: Vec<Option<&Persona>> = ids.iter().map(|id| known.get(id).copied()).collect();
        let wanted = if partworths.is_some() {
            &[]
        } else {
            &study.estimate.covariates[..]
        };
        let covariates = Covariates::new(wanted, &traits)
            .map_err(|error| study.file.blame("estimate.covariates", error))?;
        let model = (
            measures
                .coding
                .terms()
                .into_iter()
                .map(|term| term.name)
                .collect::<Vec<_>>(),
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

        let saved = Fitted::read(&self.out, &population.name)
            .ok()
            .filter(|saved| saved.record.stamp == stamp);
        let saved_note = saved.as_ref().map(|saved| fingerprint(&saved.record));
        let (posterior, summary, repeats) = match saved {
            Some(Fitted {
                posterior, record, ..
            }) => (posterior, record.summary, record.repeats),
            None => {
                tracing::info!("{}: estimating {} respondents", population.name, ids.len());
                let posterior = match partworths {
                    Some(everyone) => {
                        estimate::from_partworths(everyone, &measures, Seed::new(self.seed))
                    }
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
        let record = FitRecord {
            name: population.name.clone(),
            stamp,
            settings_stamp: self.settings_stamp(population),
            experiment: experiment.clone(),
            products: study.products.clone(),
            traits: traits
                .into_iter()
                .map(|own| {
                    own.map(|own| Persona {
                        text: None,
                        ..own.clone()
                    })
                })
                .collect(),
            summary: PopulationSummary {
                evidence: population.evidence,
                ..summary
            },
            repeats,
            collection,
            checks,
            answer_warnings: warnings,
        };
        let tables = &TABLES[..if measures.products > 0 { 3 } else { 2 }];
        if saved_note != Some(fingerprint(&record))
            || !tables.iter().all(|table| folder.join(table).is_file())
        {
            // The posterior vouches for the tables, so it goes first and comes back last.
            crate::support::files::remove(&folder.join(FILE))?;
            estimate::write_tables(&folder, &posterior, &measures, &study.products)?;
            posterior.write(&folder.join(FILE), &record)?;
        }
        Ok(Fitted {
            posterior,
            record,
            choices: choices.into_owned(),
        })
    }

    fn fit_repeats(&self, name: &str, choices: &Choices, measures: &Measures) -> Vec<Interval> {
        let repeats = if measures.products > 0 && choices.repeats() > 1 {
            choices.repeats()
        } else {
            0
        };
        let apart = (1..=repeats).map(|repeat| {
            (
                repeat,
                choices.filtered(|_, choice| choice.repeat == repeat),
            )
        });
        (apart.filter(|(_, own)| !own.respondents.is_empty()))
            .map(|(repeat, own)| {
                Interval::of(
                    &self
                        .fit(
                            &format!("{name}, repeat {repeat}"),
                            &own,
                            measures,
                            &Covariates::default(),
                        )
                        .mean_thresholds,
                )
            })
            .collect()
    }
}
