//! The society stage: each arm through the journal, then beside its forecast.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use super::asking::Job;
use super::{AskedModel, Forecast, Session};
use crate::estimate::EstimateSettings;
use crate::fitted::Fitted;
use crate::llm::backend::{Backend, Fault, Price, Reply, Request};
use crate::llm::client::{Client, Live, Question};
use crate::llm::journal::Source;
use crate::society::{
    ArmOutcome, Background, Conditions, EventLog, Society, SocietyFits, SocietyOutcome,
};
use crate::support::files::{self, fingerprint};
use crate::survey::prompt::Gap;
use crate::{Error, Result};

const RESULT: &str = "society.json";

/// An arm, and the last round that its replay found a reply in.
type Stint<'s> = (&'s Conditions, Cell<usize>);

/// Answers with text that is known already, so that it reaches the journal like any reply.
struct Dictation(String);

#[async_trait::async_trait]
impl Backend for Dictation {
    fn endpoint(&self) -> String {
        "groundswell".to_owned()
    }

    async fn complete(&self, _: &Request) -> Result<Reply, Fault> {
        Ok(Reply::new(&self.0))
    }
}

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

    fn society_jobs(&self, society: &'s Society) -> Result<Vec<Job<'s, Stint<'s>>>> {
        let (asked, survey) = (
            self.live_population(society),
            self.study
                .survey
                .as_ref()
                .expect("a society's population is asked"),
        );
        let job = |arm: &'s Conditions| {
            let questions =
                ((society.live_count(arm) * society.rounds) as f64 * arm.activity) as usize;
            Ok(Job {
                line: self.line(asked, survey, self.may_call())?,
                label: format!("society: {}", arm.name),
                questions,
                work: (arm, Cell::new(0)),
            })
        };
        society.arms.iter().map(job).collect()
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
        let (drawn, journal) = (cast.baseline_thresholds(), self.journal()?);
        let backend = Dictation(files::json(&drawn));
        let source = Source {
            endpoint: backend.endpoint(),
            model: "thresholds".to_owned(),
            settings: Default::default(),
        };
        let client = Client::new("(society)", source, 0, journal.clone());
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
        let templates = &self
            .study
            .survey
            .as_ref()
            .expect("a society's population is asked")
            .templates;
        let ask = || {
            let prompt = format!(
                "Each respondent's threshold for {}, from the choices {inputs}",
                society.product_text
            );
            let question = Question {
                step: "thresholds".to_owned(),
                prompt,
                labels: Vec::new(),
                reply_tokens: 0,
                templates,
            };
            let read = |reply: &Reply| {
                serde_json::from_str::<Vec<f64>>(&reply.text)
                    .ok()
                    .filter(|own| own.len() == drawn.len())
                    .ok_or(Gap::Unreadable)
            };
            self.runtime()?.block_on(client.ask(
                &mut client.thread("baseline", 1, ""),
                question,
                read,
            ))
        };
        let mut thresholds = ask()?;
        if thresholds.is_err() && may_write {
            journal.prepare_to_write()?;
            let limits = crate::llm::client::Limits {
                requests_per_minute: None,
                tokens_per_minute: None,
                ..self.live_population(society).limits
            };
            client.go_live(Live::new(
                Arc::new(backend),
                limits,
                Some(Price::default()),
                None,
                0.0,
                Arc::default(),
            ));
            thresholds = ask()?;
        }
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
        let forecast = |Job {
                            line,
                            label,
                            questions,
                            work: (arm, reached),
                        }: Job<Stint>| {
            let need = match &background {
                None => society.expected(arm, 0),
                Some(background) => {
                    let bar = crate::support::progress::Monitor::default().track("", None);
                    self.runtime()?.block_on(society.play(
                        arm,
                        background.as_ref(),
                        &line.client,
                        (EventLog::default(), &reached),
                        &bar,
                    ))?;
                    line.client.take_ledger().0
                }
            };
            let label = if background.is_none() {
                label + " (if all are new)"
            } else {
                label
            };
            Ok(Forecast::new(
                label,
                line.asked,
                questions.max(need.calls()),
                need,
            ))
        };
        self.society_jobs(society)?
            .into_iter()
            .map(forecast)
            .collect()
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
        let (measures, jobs) = (live.measures(), self.society_jobs(society)?);
        let cast = SocietyFits::new(society, &measures, live.crowd(), baseline.crowd())?;
        let background = self.background(society, &cast, baseline, self.may_call())?;
        let events_of = |arm: &Conditions| {
            let place = society
                .arms
                .iter()
                .position(|own| own.name == arm.name)
                .unwrap_or(0);
            folder.join(if place == 0 {
                "events.jsonl".to_owned()
            } else {
                format!("events-{place}.jsonl")
            })
        };
        let played = self.complete(&jobs, self.may_call(), async |job, bar| {
            let (arm, reached) = &job.work;
            society
                .play(
                    arm,
                    background.as_ref(),
                    &job.line.client,
                    (EventLog::create(&events_of(arm))?, reached),
                    bar,
                )
                .await
        })?;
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
                .map(|(played, provenance)| ArmOutcome::new(played, &cast, provenance))
                .collect::<Result<_>>()?,
        };
        outcome.write_tables(&folder)?;
        files::write(&folder.join(RESULT), files::json(&outcome))?;
        Ok(outcome)
    }
}
