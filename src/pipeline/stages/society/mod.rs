//! The live society: each arm is played through the journal, and then set beside its forecast.

mod background;

use background::BackgroundFinder;

use super::{Results, Stage, parse_record};
use crate::estimate::Measures;
use crate::fitted::Fitted;
use crate::llm::driver::{Calls, Job};
use crate::pipeline::accounts::{account, add_server_facts};
use crate::pipeline::context::Context;
use crate::pipeline::fit::finished_fits;
use crate::present::society::SocietyFinding;
use crate::present::terminal::check::CallForecast;
use crate::society::format::SocietyOutcomeV1;
use crate::society::{ArmOutcome, ArmScript, Background, Society, SocietyFits, SocietyOutcome};
use crate::store::{Defect, Facts, Inputs, Outputs};
use crate::study::{AskedModel, Study};
use crate::support::files::{self, fingerprint};
use crate::{Error, Result};

const ADOPTION: &str = "society/adoption.csv";
const AGENTS: &str = "society/agents.csv";
const OPINIONS: &str = "society/opinions.csv";
const EVENTS: &str = "society/events*.jsonl";
const OUTPUTS: Outputs = Outputs {
    record: "society/society.json",
    tables: &[ADOPTION, AGENTS, OPINIONS, EVENTS],
};

pub(super) struct SocietyStage;

impl Stage for SocietyStage {
    fn name(&self) -> &'static str {
        "society"
    }

    fn renewed_by(&self) -> &'static str {
        self.name()
    }

    fn noun(&self) -> &'static str {
        "the society"
    }

    fn is_wanted(&self, study: &Study) -> bool {
        study.society.is_some()
    }

    fn asks(&self) -> bool {
        true
    }

    fn outputs(&self) -> Outputs {
        OUTPUTS
    }

    fn inputs(&self, context: &Context, fitted: &[Fitted]) -> Result<Option<Inputs>> {
        let society = context.study.society.as_deref();
        Ok(society.map(|society| inputs_of(context, society, fitted)))
    }

    fn run(&self, context: &Context, results: &mut Results) -> Result<()> {
        results.society = Some(play(context, &results.fitted)?);
        Ok(())
    }

    fn restore(
        &self,
        context: &Context,
        record: &[u8],
        results: &mut Results,
    ) -> Result<(), Defect> {
        let outcome = SocietyOutcome::from(parse_record::<SocietyOutcomeV1>(record)?);

        // In a folder without a manifest, only the record itself shows that the nodes were
        // relabelled.
        let society = context.study.society.as_deref().ok_or(Defect::Stale)?;
        if !outcome.has_labels_of(&society.network) {
            return Err(Defect::Stale);
        }
        results.society = Some(outcome);
        Ok(())
    }

    fn forecast(&self, context: &Context) -> Result<Vec<CallForecast>> {
        let society = settings(context.study)?;
        let mut rows = Vec::new();

        // Without finished fits nothing can be replayed, and every call is counted.
        let Ok(fitted) = finished_fits(context) else {
            for job in jobs(context, society, None)? {
                let label = format!("{} (if all are new)", job.label);
                let workload = society.expected_workload(job.script.arm);
                let questions = job.questions.max(workload.calls());
                let outlay = job.account.costing().outlay(&workload);
                rows.push(CallForecast::new(label, &job.account, questions, outlay));
            }
            return Ok(rows);
        };

        let measures = fit_of(&society.population, &fitted).measures();
        let fits = society_fits(society, &measures, &fitted)?;
        let finder = BackgroundFinder {
            context,
            society,
            fits: &fits,
            fitted: &fitted,
        };
        let background = finder.find(Calls::Forbidden)?;
        let jobs = jobs(context, society, background.as_ref())?;
        for (job, outlay) in jobs.iter().zip(context.driver()?.forecast(&jobs)?) {
            let questions = job.questions.max(outlay.calls);
            rows.push(CallForecast::new(
                job.label.clone(),
                &job.account,
                questions,
                outlay,
            ));
        }
        Ok(rows)
    }

    fn depends_on(&self, study: &Study, population: &str) -> bool {
        let society = study.society.as_deref();
        society.is_none_or(|society| {
            society.population == population || society.baseline == population
        })
    }
}

/// The study's society, which it must have.
pub(in crate::pipeline) fn settings(study: &Study) -> Result<&Society> {
    study.society.as_deref().ok_or_else(|| {
        Error::input("this study has no society")
            .in_file(&study.file.path)
            .remedy(
                "add a [society] table with a `network`, \
             or see `groundswell init DIR --example town-square`",
            )
    })
}

fn live_model<'a>(study: &'a Study, society: &Society) -> &'a AskedModel {
    let model = study.asked().find(|model| model.name == society.population);
    model.expect("a society's population is asked")
}

fn fit_of<'a>(population: &str, fitted: &'a [Fitted]) -> &'a Fitted {
    let fit = fitted.iter().find(|fit| fit.record.name == population);
    fit.expect("a society names populations of its study")
}

fn society_fits<'a>(
    society: &'a Society,
    measures: &'a Measures,
    fitted: &'a [Fitted],
) -> Result<SocietyFits<'a>> {
    let live = fit_of(&society.population, fitted);
    let baseline = fit_of(&society.baseline, fitted);
    SocietyFits::new(society, measures, live.crowd(), baseline.crowd())
}

fn inputs_of(context: &Context, society: &Society, fitted: &[Fitted]) -> Inputs {
    // Results hold this hash, so the order of its parts is frozen.
    let fit_stamps = [&society.population, &society.baseline].map(|population| {
        let record = &fit_of(population, fitted).record;
        (&record.stamp, &record.settings_stamp)
    });
    let stamp = fingerprint(&(society.fingerprint(), fit_stamps));

    let mut facts = Facts::default();
    facts.add("society.labels".to_owned(), society.network.labels_hash());
    add_server_facts(context, live_model(context.study, society), &mut facts);
    Inputs { stamp, facts }
}

/// A job for each arm. None keeps its events.
fn jobs<'a>(
    context: &'a Context,
    society: &'a Society,
    background: Option<&'a Background<'a>>,
) -> Result<Vec<Job<'a, ArmScript<'a>>>> {
    let model = live_model(context.study, society);
    let survey = context.study.asked_survey();
    let mut jobs = Vec::new();
    for arm in &society.arms {
        jobs.push(Job {
            account: account(context, model, &model.sampling, survey)?,
            script: ArmScript {
                society,
                arm,
                background,
                events_path: None,
            },
            label: format!("society: {}", arm.name),
            questions: society.expected_turns(arm),
            keeps_transcript: false,
        });
    }
    Ok(jobs)
}

/// The name of the file of events of the arm with this index.
fn events_file(arm: usize) -> String {
    let suffix = if arm == 0 {
        String::new()
    } else {
        format!("-{arm}")
    };
    EVENTS.replace('*', &suffix)
}

fn play(context: &Context, fitted: &[Fitted]) -> Result<SocietyOutcome> {
    let store = &context.store;
    let society = settings(context.study)?;
    let live = fit_of(&society.population, fitted);
    let measures = live.measures();
    let fits = society_fits(society, &measures, fitted)?;
    let finder = BackgroundFinder {
        context,
        society,
        fits: &fits,
        fitted,
    };
    let background = finder.find(context.calls)?;

    let mut jobs = jobs(context, society, background.as_ref())?;
    for (index, job) in jobs.iter_mut().enumerate() {
        job.script.events_path = Some(store.path(&events_file(index)));
    }
    let histories = context.driver()?.complete(&jobs, context.calls)?;

    // The events take their names only when an arm's outcome is made, so the old ones last until
    // here.
    let _tracker = context.monitor().track("forecasting", None);
    let draft = store.begin(OUTPUTS)?;
    let mut arms = Vec::new();
    for history in histories {
        arms.push(ArmOutcome::new(history.output, &fits, history.provenance)?);
    }

    let inputs = inputs_of(context, society, fitted);
    let mut outcome = SocietyOutcome::new(
        society,
        inputs.stamp.clone(),
        live.record.summary.evidence,
        arms,
    );
    let finding = SocietyFinding::new(&outcome, &society.baseline, fitted);
    if finding.doubts.forbid_verdict() {
        for arm in &mut outcome.arms {
            arm.forecast_held = None;
        }
    }

    outcome.write_adoption(&store.path(ADOPTION))?;
    outcome.write_agents(&store.path(AGENTS))?;
    outcome.write_opinions(&store.path(OPINIONS))?;
    draft.finish(&inputs, &files::json(&SocietyOutcomeV1::from(&outcome)))?;
    Ok(outcome)
}
