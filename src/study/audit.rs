//! The audit stage: costing its calls, asking them, and gathering what it found.

use super::{AskedModel, Forecast, Session};
use crate::Result;
use crate::audit::{Arm, ArmResult, Audit, FittedArm, JudgePanel, Material, Probe};
use crate::llm::client::Client;
use crate::llm::driver::{Job, Script};
use crate::survey::SurveyScript;

use crate::estimate::Covariates;
use crate::fitted::Fitted;
use crate::support::files::{self, fingerprint};
use crate::survey::Answers;

const RESULT: &str = "audit.json";

/// Everything that an audit asks, which the jobs borrow from.
struct Plan {
    /// For each audited population, its arms, each with the population as that arm asks it.
    arms: Vec<Vec<(Arm, AskedModel)>>,
    materials: Vec<Material>,
}

enum Work<'a> {
    Survey(SurveyScript<'a>, bool),
    Examine(&'a JudgePanel<'a>),
    Grade(&'a JudgePanel<'a>),
}

impl Script for Work<'_> {
    type Output = Heard;
    async fn run(&self, client: &Client<'_>) -> Result<Option<Heard>> {
        Ok(match self {
            Work::Survey(script, _) => script.run(client).await?.map(Heard::Answers),
            Work::Examine(panel) => panel.examine(client).await?.map(Heard::Probes),
            Work::Grade(panel) => panel.grade(client).await?.map(Heard::Probes),
        })
    }
}

/// A control arm's calls are the survey's own.
fn is_control(job: &Job<Work>) -> bool {
    matches!(job.script, Work::Survey(_, true))
}

enum Heard {
    Answers(Answers),
    Probes(Vec<Probe>),
}

impl<'s> Session<'s> {
    fn audit_plan(&self) -> Result<Plan> {
        let study = self.study;
        let arms_of = |(asked, arms): (&AskedModel, Vec<Arm>)| {
            let as_asked = |arm: Arm| {
                let asked = AskedModel {
                    sampling: arm.sampling.clone(),
                    repeats: 1,
                    ..asked.clone()
                };
                (arm, asked)
            };
            arms.into_iter().map(as_asked).collect()
        };
        let mut materials = Vec::new();
        let mut add = |instrument, (system, prompt): (String, String)| {
            materials.push(Material {
                instrument,
                text: format!("{system}\n\n{prompt}"),
            })
        };
        if let Some(survey) = &study.survey {
            add("survey", survey.sample(false)?);
        }
        if let Some(society) = &study.society {
            add("society", society.sample()?);
        }
        Ok(Plan {
            arms: study.audit_arms()?.into_iter().map(arms_of).collect(),
            materials,
        })
    }

    fn audit_jobs<'a>(
        &'a self,
        plan: &'a Plan,
        panel: Option<&'a JudgePanel<'a>>,
    ) -> Result<Vec<Job<'a, Work<'a>>>> {
        let mut jobs = Vec::new();
        for arms in &plan.arms {
            for (index, (arm, asked)) in arms.iter().enumerate() {
                if arm.is_worth_asking {
                    let job = self.survey_job(asked, &arm.survey, self.may_call())?;
                    jobs.push(Job {
                        account: job.account,
                        questions: job.questions,
                        label: format!("{}, {}", asked.name, arm.name),
                        script: Work::Survey(job.script, index == 0),
                        keeps_transcript: false,
                    });
                }
            }
        }
        let (Some(panel), Some(survey)) = (panel, &self.study.survey) else {
            return Ok(jobs);
        };
        for is_grading in [false, true] {
            for asked in &self.study.judges {
                let (script, verb, each) = if is_grading {
                    (Work::Grade(panel), "grading", self.study.judges.len())
                } else {
                    (Work::Examine(panel), "probing", 2)
                };
                jobs.push(Job {
                    account: self.account(asked, survey, self.may_call())?,
                    label: format!("{}, {verb}", asked.name),
                    questions: each * plan.materials.len(),
                    script,
                    keeps_transcript: false,
                });
            }
        }
        Ok(jobs)
    }

    fn panel<'a>(&'a self, plan: &'a Plan) -> Option<JudgePanel<'a>> {
        let (templates, hypothesis) = (
            &self.study.survey.as_ref()?.templates,
            &self.study.audit.hypothesis,
        );
        Some(JudgePanel::new(&plan.materials, hypothesis, templates))
    }

    /// One row for each population or judge.
    pub(super) fn audit_forecast(&self) -> Result<Vec<Forecast>> {
        let plan = self.audit_plan()?;
        let (panel, mut rows) = (self.panel(&plan), Vec::<Forecast>::new());

        for job in self
            .audit_jobs(&plan, panel.as_ref())?
            .into_iter()
            .filter(|job| !is_control(job))
        {
            for asked in self.everyone_asked() {
                self.require_price(asked)?;
            }
            let row = Forecast::new(
                format!("audit: {}", job.account.population),
                &job.account,
                job.questions,
                self.driver()?.forecast(&job)?,
            );
            match rows.iter_mut().find(|own| own.label == row.label) {
                Some(same) => same.add(&row),
                None => rows.push(row),
            }
        }
        Ok(rows)
    }

    fn audit_stamp(&self, plan: &Plan, fitted: &[Fitted]) -> Result<String> {
        let study = self.study;
        let requests: Vec<String> = plan
            .arms
            .iter()
            .flatten()
            .map(|(arm, _)| arm.requests())
            .collect::<Result<_>>()?;
        let judges: Vec<_> = study
            .judges
            .iter()
            .map(|own| (&own.name, &own.model, &own.sampling))
            .collect();
        let observed: Vec<String> = study.observed.iter().map(|own| own.fingerprint()).collect();
        let networks: Vec<String> = study
            .networks()?
            .iter()
            .map(|own| own.fingerprint())
            .collect();
        let probes = study.survey.as_ref().map(|own| {
            own.templates
                .texts(&crate::survey::prompt::Templates::PROBES)
        });
        let notes: Vec<_> = fitted.iter().map(|own| &own.record).collect();
        let society = study.society.as_ref().map(|own| &own.arms[0]);
        Ok(fingerprint(&(
            &study.audit,
            requests,
            &plan.materials,
            judges,
            probes,
            observed,
            &study.diffusion,
            networks,
            notes,
            society,
        )))
    }

    pub(super) fn remove_audit(&self) -> Result<()> {
        files::remove(&self.out.join(RESULT))
    }

    /// The saved audit, if it follows from `fitted`. One that does not is removed.
    pub(super) fn saved_audit(&self, fitted: &[Fitted]) -> Result<Option<Audit>> {
        let Some(saved) = files::saved_json::<Audit>(&self.out.join(RESULT)) else {
            return Ok(None);
        };
        let is_current = saved.stamp == self.audit_stamp(&self.audit_plan()?, fitted)?;
        if !is_current {
            tracing::warn!(
                "the audit was out of date, and is removed; `groundswell audit` renews it"
            );
            crate::present::report::remove(&self.out)?;
            self.remove_audit()?;
        }
        Ok(is_current.then_some(saved))
    }

    pub(super) fn audit(&self, fitted: &[Fitted]) -> Result<Audit> {
        let plan = self.audit_plan()?;
        let panel = self.panel(&plan);
        let jobs = self.audit_jobs(&plan, panel.as_ref())?;
        let heard = self
            .driver()?
            .complete(&jobs, Self::calls(self.may_call()))?;
        let (mut answers, mut probes) = (Vec::new(), Vec::new());
        let cost_usd = jobs
            .iter()
            .zip(&heard)
            .filter(|(job, _)| !is_control(job))
            .map(|(_, completed)| completed.provenance.cost_usd)
            .sum();
        for completed in heard {
            match completed.output {
                Heard::Answers(own) => answers.push(own),
                Heard::Probes(own) => probes.extend(own),
            }
        }
        let mut answers = answers.into_iter();
        let mut read = |(arm, _): &(Arm, AskedModel)| {
            arm.is_worth_asking
                .then(|| answers.next())
                .flatten()
                .map(|own| arm.read(own))
        };
        let read: Vec<Vec<_>> = plan
            .arms
            .iter()
            .map(|arms| arms.iter().map(&mut read).collect())
            .collect();
        let (stamp, answers_hash) = (
            self.audit_stamp(&plan, fitted)?,
            fingerprint(&(&read, &probes)),
        );
        let saved = files::saved_json::<Audit>(&self.out.join(RESULT));
        if let Some(saved) =
            saved.filter(|own| own.stamp == stamp && own.answers_hash == answers_hash)
        {
            return Ok(saved);
        }
        let (baseline, measures) = (&fitted[self.study.baseline()], fitted[0].measures());
        let shares = self
            .study
            .diffusion
            .iter()
            .flat_map(|own| &own.agent_shares)
            .copied();
        let agent_share = shares
            .filter(|&share| share > 0.0)
            .reduce(f64::min)
            .unwrap_or(0.2);
        let testbed = self.testbed()?.map(|own| own.with_shares(&[agent_share]));
        let mut arms = Vec::new();
        for ((planned, read), testbed) in plan.arms.iter().zip(read).zip(testbed.iter().cycle()) {
            let name = &planned[0].1.name;
            let fit = |((arm, _), read): (&(Arm, AskedModel), _)| {
                FittedArm::new(arm, read, |choices| {
                    self.fit(
                        &format!("{name}, {}", arm.name),
                        choices,
                        &measures,
                        &Covariates::default(),
                    )
                })
            };
            let tried: Vec<FittedArm> = planned.iter().zip(read).map(fit).collect();
            arms.extend(ArmResult::all(
                name,
                &tried,
                &measures,
                &self.amplifications(testbed, baseline, &tried)?,
            ));
        }
        let audit = Audit {
            stamp,
            answers_hash,
            cost_usd,
            arms,
            agent_share,
            ..self.judge(fitted, probes, testbed.as_ref())?
        };
        files::write(&self.out.join(RESULT), files::pretty_json(&audit))?;
        Ok(audit)
    }
}
