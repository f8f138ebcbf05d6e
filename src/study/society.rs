//! The society stage: each arm through the journal, then beside its forecast.

use std::path::PathBuf;

use super::{AskedModel, Forecast, Session};
use crate::estimate::EstimateSettings;
use crate::fitted::Fitted;
use crate::llm::driver::{Job, Memo};
use crate::society::{ArmOutcome, ArmScript, Background, Society, SocietyFits, SocietyOutcome};
use crate::support::files::{self, fingerprint};
use crate::{Error, Result};

const RESULT: &str = "society.json";

impl<'s> Session<'s> {
    pub(crate) fn society_settings(&self) -> Result<&'s Society> {
        self.study.society.as_ref().ok_or_else(|| {
            Error::input("this study has no society").in_file(&self.study.file.path).remedy(
                "add a [society] table with a `network`, or see `groundswell init DIR --example town-square`",
            )
        })
    }

    fn society_folder(&self) -> PathBuf {
        self.out.join("society")
    }

    fn society_jobs<'a>(
        &'a self,
        society: &'s Society,
        background: Option<&'a Background<'a>>,
    ) -> Result<Vec<Job<'a, ArmScript<'a>>>> {
        let survey = self
            .study
            .survey
            .as_ref()
            .expect("a society's population is asked");
        let mut jobs = Vec::new();
        for arm in &society.arms {
            jobs.push(Job {
                account: self.account(self.live_population(society), survey, self.may_call())?,
                label: format!("society: {}", arm.name),
                questions: ((society.live_count(arm) * society.rounds) as f64 * arm.activity)
                    as usize,
                script: ArmScript {
                    society,
                    arm,
                    background,
                    events_path: None,
                },
                keeps_transcript: false,
            });
        }
        Ok(jobs)
    }

    fn live_population(&self, society: &Society) -> &'s AskedModel {
        self.asked()
            .find(|asked| asked.name == society.population)
            .expect("a society's population is asked")
    }

    /// The live population's fit and the baseline's.
    fn society_fits<'f>(society: &Society, fitted: &'f [Fitted]) -> [&'f Fitted; 2] {
        [&society.population, &society.baseline].map(|name| {
            fitted
                .iter()
                .find(|own| own.record.name == *name)
                .expect("the study names it")
        })
    }

    /// The thresholds of the nodes that are not live, if there are any such nodes.
    ///
    /// What those nodes do shapes the agents' prompts, and a posterior draw differs between seeds and
    /// machines. So the first draw that is used goes into the journal, and stands from then on.
    fn background<'c>(
        &self,
        society: &Society,
        cast: &'c SocietyFits,
        baseline: &Fitted,
        may_write: bool,
    ) -> Result<Option<Background<'c>>> {
        if society
            .arms
            .iter()
            .all(|arm| society.live_count(arm) == society.network.nodes())
        {
            return Ok(None);
        }
        let drawn = cast.baseline_thresholds();
        let (
            posterior,
            EstimateSettings {
                prior,
                holdout_tasks,
                covariates,
                ..
            },
        ) = (&baseline.posterior, &self.study.estimate);
        let imported = posterior.sampling.is_none().then_some(&posterior.means);
        let traits = baseline
            .record
            .traits
            .iter()
            .flatten()
            .flat_map(|own| covariates.iter().map(|column| own.get(column)));
        let model = (prior, holdout_tasks, traits.collect::<Vec<_>>(), imported);
        let inputs = fingerprint(&(baseline.choices_stamp(), &posterior.respondents, model));
        let memo = Memo {
            population: "(society)",
            kind: "thresholds",
            subject: "baseline",
            description: format!(
                "Each respondent's threshold for {}, from the choices {inputs}",
                society.product_text
            ),
        };
        let recalled = self.driver()?.recall(&memo)?;
        if recalled.is_none() && may_write {
            self.driver()?.remember(&memo, files::json(&drawn))?;
        }
        let thresholds = recalled
            .and_then(|text| serde_json::from_str::<Vec<f64>>(&text).ok())
            .filter(|recalled| recalled.len() == drawn.len());
        Ok(Some(Background {
            cast,
            thresholds: thresholds.unwrap_or(drawn),
        }))
    }

    /// Without finished estimates nothing can be replayed, and every call is counted.
    pub(super) fn society_forecast(&self, society: &'s Society) -> Result<Vec<Forecast>> {
        let fitted = self.finished_estimates().ok();
        let fits = fitted
            .as_deref()
            .map(|fitted| Self::society_fits(society, fitted));
        let measures = fits.map(|[live, _]| live.measures());
        let cast = fits
            .zip(measures.as_ref())
            .map(|([live, baseline], measures)| {
                SocietyFits::new(society, measures, live.crowd(), baseline.crowd())
            })
            .transpose()?;
        let background = cast
            .as_ref()
            .zip(fits)
            .map(|(cast, [_, baseline])| self.background(society, cast, baseline, false))
            .transpose()?;
        let mut rows = Vec::new();
        for job in self.society_jobs(society, background.as_ref().and_then(Option::as_ref))? {
            let (label, need) = if background.is_some() {
                (job.label.clone(), self.driver()?.forecast(&job)?)
            } else {
                (
                    format!("{} (if all are new)", job.label),
                    society.expected(job.script.arm),
                )
            };
            rows.push(Forecast::new(
                label,
                &job.account,
                job.questions.max(need.calls()),
                need,
            ));
        }
        Ok(rows)
    }

    fn society_stamp(&self, society: &Society, fitted: &[Fitted]) -> String {
        fingerprint(&(
            society.fingerprint(),
            Self::society_fits(society, fitted)
                .map(|own| (&own.record.stamp, &own.record.settings_stamp)),
        ))
    }

    /// Removes the society's finished files, starting with the one that vouches for the rest.
    pub(super) fn remove_society(&self) -> Result<()> {
        let folder = self.society_folder();
        let names = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned());
        let events = names.filter(|name| name.starts_with("events") && name.ends_with(".jsonl"));
        [RESULT]
            .iter()
            .chain(&SocietyOutcome::TABLES)
            .map(|&name| name.to_owned())
            .chain(events)
            .try_for_each(|name| files::remove(&folder.join(name)))
    }

    /// The saved society, if it follows from `fitted`. One that does not is removed.
    pub(super) fn saved_society(&self, fitted: &[Fitted]) -> Result<Option<SocietyOutcome>> {
        let Some(saved) = files::saved_json::<SocietyOutcome>(&self.society_folder().join(RESULT))
        else {
            return Ok(None);
        };
        if self
            .study
            .society
            .as_ref()
            .is_some_and(|society| saved.stamp == self.society_stamp(society, fitted))
        {
            return Ok(Some(saved));
        }
        let remedy = self
            .study
            .society
            .as_ref()
            .map_or("", |_| "; `groundswell society` renews them");
        tracing::warn!("the society's results were out of date, and are removed{remedy}");
        crate::present::report::remove(&self.out)?;
        self.remove_society().map(|()| None)
    }

    pub(super) fn society(&self, fitted: &[Fitted]) -> Result<SocietyOutcome> {
        let (society, folder) = (self.society_settings()?, self.society_folder());
        let [live, baseline] = Self::society_fits(society, fitted);
        let measures = live.measures();
        let cast = SocietyFits::new(society, &measures, live.crowd(), baseline.crowd())?;
        let background = self.background(society, &cast, baseline, self.may_call())?;
        let mut jobs = self.society_jobs(society, background.as_ref())?;
        for (place, job) in jobs.iter_mut().enumerate() {
            job.script.events_path = Some(folder.join(if place == 0 {
                "events.jsonl".to_owned()
            } else {
                format!("events-{place}.jsonl")
            }));
        }
        let played = self
            .driver()?
            .complete(&jobs, Self::calls(self.may_call()))?;
        self.remove_society()?;
        let _bar = self.run.monitor.track("forecasting", None);
        let outcome = SocietyOutcome {
            format: 1,
            stamp: self.society_stamp(society, fitted),
            population: society.population.clone(),
            evidence: live.record.summary.evidence,
            product: society.product_text.clone(),
            method: society.method(),
            nodes: society.network.nodes(),
            arms: played
                .into_iter()
                .map(|played| ArmOutcome::new(played.output, &cast, played.provenance))
                .collect::<Result<_>>()?,
        };
        outcome.write_tables(&folder)?;
        files::write(&folder.join(RESULT), files::json(&outcome))?;
        Ok(outcome)
    }
}
