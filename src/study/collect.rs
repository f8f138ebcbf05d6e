//! The first stage: every population's choices, asked or read.

use std::borrow::Cow;
use std::sync::Arc;

use super::{AskedModel, Origin, Population, Session};
use crate::conjoint::choices::Choices;
use crate::estimate::Warning;
use crate::fitted::{Collection, folder_of};
use crate::llm::Provenance;
use crate::llm::driver::Job;
use crate::llm::journal::Record;
use crate::support::files;
use crate::survey::SurveyScript;
use crate::survey::quality::{self, Check, Sheets};
use crate::survey::{Answers, Survey};
use crate::{Error, Result};

pub(crate) struct Collected<'s> {
    pub choices: Cow<'s, Choices>,
    pub collection: Collection,
    pub checks: Vec<Check>,
    pub warnings: Vec<Warning>,
}

/// What the first few personas said.
pub(crate) struct Pilot {
    pub population: String,
    pub collection: Collection,
    pub records: Vec<Record>,
}

impl<'s> Session<'s> {
    pub(crate) fn asked(&self) -> impl Iterator<Item = &'s AskedModel> + use<'s> {
        self.study.populations.iter().filter_map(Population::asked)
    }

    pub(crate) fn survey_job<'a>(
        &'a self,
        asked: &'a AskedModel,
        survey: &'a Survey,
        may_call: bool,
    ) -> Result<Job<'a, SurveyScript<'a>>> {
        let script = SurveyScript {
            survey,
            repeats: asked.repeats,
        };
        Ok(Job {
            account: self.account(asked, survey, may_call)?,
            label: asked.name.clone(),
            questions: script.questions(),
            script,
            keeps_transcript: false,
        })
    }

    pub(crate) fn take_surveys(
        &self,
        jobs: &[Job<SurveyScript>],
        may_call: bool,
    ) -> Result<Vec<(Answers, Collection, Vec<Record>)>> {
        let mut taken = Vec::new();
        for (job, completed) in jobs
            .iter()
            .zip(self.driver()?.complete(jobs, Self::calls(may_call))?)
        {
            let outcomes = completed.output.outcomes(&job.script.survey.experiment);
            let collection = Collection {
                model: Some(job.account.source.model.clone()),
                outcomes,
                provenance: completed.provenance,
            };
            taken.push((completed.output, collection, completed.transcript));
        }
        Ok(taken)
    }

    fn survey_jobs<'a>(
        &'a self,
        survey: Option<&'a Survey>,
        may_call: bool,
    ) -> Result<Vec<Job<'a, SurveyScript<'a>>>>
    where
        's: 'a,
    {
        let jobs: Vec<Job<SurveyScript>> = self
            .asked()
            .zip(survey.into_iter().cycle())
            .map(|(asked, survey)| self.survey_job(asked, survey, may_call))
            .collect::<Result<_>>()?;
        for (place, job) in jobs.iter().enumerate() {
            if let Some(twin) = jobs[..place]
                .iter()
                .find(|other| other.account.source == job.account.source)
            {
                tracing::warn!(
                    "`{}` asks just what `{}` does, so they share their answers; use `repeats` to ask afresh",
                    job.label,
                    twin.label
                );
            }
        }
        Ok(jobs)
    }

    /// Asks the first `count` personas. A full run reuses their answers.
    pub(crate) fn pilot(&self, count: usize) -> Result<Vec<Pilot>> {
        let Some(whole) = &self.study.survey else {
            return Err(
                Error::input("this study asks no model, so there is nothing to pilot")
                    .in_file(&self.study.file.path)
                    .remedy("leave out --pilot"),
            );
        };
        let survey = Survey {
            personas: Arc::new(whole.personas.iter().take(count).cloned().collect()),
            ..whole.clone()
        };
        let mut jobs = self.survey_jobs(Some(&survey), self.may_call())?;
        for job in &mut jobs {
            job.keeps_transcript = true;
        }
        let taken = self.take_surveys(&jobs, self.may_call())?;
        let pilot = |(job, (_, collection, records)): (&Job<SurveyScript>, _)| Pilot {
            population: job.label.clone(),
            collection,
            records,
        };
        Ok(jobs.iter().zip(taken).map(pilot).collect())
    }

    /// Gathers every population's choices and writes them, with the answers that they came from.
    pub(crate) fn collect(&self, may_call: bool) -> Result<Vec<Collected<'s>>> {
        let (study, experiment) = (self.study, &self.study.experiment);
        let mut taken = self
            .take_surveys(
                &self.survey_jobs(study.survey.as_ref(), may_call)?,
                may_call,
            )?
            .into_iter();
        let mut collected = Vec::new();
        for population in &study.populations {
            let folder = folder_of(&self.out, &population.name);
            let mut own = match &population.origin {
                Origin::Read { choices, .. } => {
                    files::remove(&folder.join("answers.csv"))?;
                    let nones = choices
                        .all()
                        .filter(|choice| experiment.is_none(&choice.task, choice.picked.into()))
                        .count();
                    let counts = [
                        ("chose", choices.all().count() - nones),
                        ("none", nones),
                        ("unanswered", choices.gaps()),
                    ];
                    let outcomes = counts
                        .into_iter()
                        .filter(|count| count.1 > 0)
                        .map(|(name, count)| (name.to_owned(), count))
                        .collect();
                    Collected {
                        choices: Cow::Borrowed(choices),
                        collection: Collection {
                            outcomes,
                            ..Collection::default()
                        },
                        checks: quality::run(&Sheets::read(
                            experiment,
                            choices,
                            study.traits_of(population),
                        )),
                        warnings: Vec::new(),
                    }
                }
                Origin::Asked(_) => {
                    let (answers, collection, _) =
                        taken.next().expect("each asked population had a job");
                    answers.write(&folder.join("answers.csv"), experiment)?;
                    if answers.all().all(|answer| answer.outcome.is_err()) {
                        return Err(self.no_choices(population, &answers, &collection));
                    }
                    let warnings = changed_model(&collection.provenance).into_iter().collect();
                    let checks = quality::run(&Sheets::asked(experiment, &answers));
                    Collected {
                        choices: Cow::Owned(answers.into_choices()),
                        collection,
                        checks,
                        warnings,
                    }
                }
            };
            own.warnings.extend(quality::position_warning(&own.checks));
            own.choices.write(&folder.join("choices.csv"), experiment)?;
            collected.push(own);
        }
        Ok(collected)
    }

    fn no_choices(
        &self,
        population: &Population,
        answers: &Answers,
        collection: &Collection,
    ) -> Error {
        let gaps: Vec<String> = collection
            .outcomes
            .iter()
            .map(|(outcome, count)| format!("{count} {outcome}"))
            .collect();
        let (name, persona) = (&population.name, &answers.personas[0].id);
        Error::failure(format!(
            "`{name}` made no choice at all ({})",
            gaps.join(", ")
        ))
        .remedy(format!(
            "read what came back with `groundswell journal show {} {persona}`",
            self.out.display()
        ))
    }
}

fn changed_model(provenance: &Provenance) -> Option<Warning> {
    let counts: Vec<String> = provenance
        .served_models
        .iter()
        .map(|(model, count)| format!("{count} from {model}"))
        .collect();
    (counts.len() > 1).then(|| {
        let message = format!(
            "The served model changed, so these answers mix versions: {}. Pin a dated version in `model`.",
            counts.join(", ")
        );
        Warning::new("model-changed", message)
    })
}
