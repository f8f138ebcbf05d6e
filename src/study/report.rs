//! The last stage: `summary.json`, and the report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Results, Session};
use crate::Result;
use crate::estimate::PopulationSummary;
use crate::fitted::{Collection, Fitted, SUMMARY};
use crate::present::report::{self, Asking, Report, SamplePrompt};
use crate::spread::sweep::SpreadCell;
use crate::support::files;
use crate::support::stats::Interval;
use crate::survey::quality::Check;

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    summary: PopulationSummary,
    #[serde(flatten)]
    collection: &'a Collection,
    checks: &'a [Check],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    mean_threshold_by_repeat: &'a [Interval],
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated_spread: Option<&'a SpreadCell>,
    inputs_hash: &'a str,
}

#[derive(Serialize)]
struct SummaryFile<'a> {
    format: u64,
    groundswell: &'a str,
    name: &'a str,
    seed: u64,
    populations: BTreeMap<&'a str, Entry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sweep_hash: Option<&'a str>,
}

impl Session<'_> {
    /// Writes `summary.json`. A report of other results would mislead, so it is removed.
    pub(super) fn summarise(&self, results: Results) -> Result<Results> {
        let populations = results.fitted.iter().map(|own @ Fitted { record, .. }| {
            let entry = Entry {
                summary: own.summary(),
                collection: &record.collection,
                checks: &record.checks,
                mean_threshold_by_repeat: &record.repeats,
                simulated_spread: results
                    .spread
                    .as_ref()
                    .and_then(|spread| spread.headline(&record.name)),
                inputs_hash: &record.stamp,
            };
            (record.name.as_str(), entry)
        });
        let text = files::pretty_json(&SummaryFile {
            format: 1,
            groundswell: env!("CARGO_PKG_VERSION"),
            name: &self.study.name,
            seed: self.seed,
            populations: populations.collect(),
            sweep_hash: results.spread.as_ref().map(|spread| &*spread.stamp),
        });
        let path = self.out.join(SUMMARY);
        if std::fs::read(&path).is_ok_and(|old| old != text.as_bytes()) {
            report::remove(&self.out)?;
        }
        files::write(&path, text)?;
        Ok(results)
    }

    pub(super) fn write_report(&self, results: &Results) -> Result<()> {
        let (study, _bar) = (
            self.study,
            self.run.monitor.track("writing the report", None),
        );
        let measures = results.fitted[0].measures();
        let sweep = results
            .spread
            .as_ref()
            .map(|_| self.sweep(&results.fitted, &measures))
            .transpose()?;
        let mut samples = Vec::new();
        if let Some((survey, asked)) = study.survey.as_ref().zip(self.asked().next()) {
            let (system, prompt) = survey.sample(asked.sampling.json)?;
            samples.push(SamplePrompt {
                title: "A sample prompt",
                system,
                prompt,
            });
        }
        if let Some(society) = study.society.as_ref().filter(|_| results.society.is_some()) {
            let (system, prompt) = society.sample()?;
            samples.push(SamplePrompt {
                title: "A sample prompt in the society, with a made-up feed",
                system,
                prompt,
            });
        }
        let askings = self.asked().map(|own| Asking {
            population: &own.name,
            model: &own.model,
            sampling: &own.sampling,
            reasks: own.reasks,
            repeats: own.repeats,
        });
        let report = Report {
            name: &study.name,
            seed: self.seed,
            fitted: &results.fitted,
            baseline: study.baseline(),
            estimate: &study.estimate,
            askings: askings.collect(),
            samples,
            spread: sweep.as_ref().zip(results.spread.as_ref()),
            audit: results.audit.as_ref(),
            society: results.society.as_ref(),
        };
        report.write(&self.out)
    }
}
