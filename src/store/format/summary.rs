//! `summary.json`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::FORMAT;
use super::fit::CollectionV1;
use crate::estimate::{PopulationSummary, Warning};
use crate::spread::sweep::format::{SpreadCellV1, UnshownSharesV1};
use crate::store::StudySummary;
use crate::support::stats::Interval;
use crate::survey::format::CheckV1;

#[derive(Serialize)]
pub(in crate::store) struct StudySummaryV1<'a> {
    format: u64,
    groundswell: &'a str,
    name: &'a str,
    seed: u64,
    populations: BTreeMap<&'a str, PopulationEntryV1<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sweep_hash: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unshown_shares: Option<UnshownSharesV1>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    spread_with_sampling: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Warning],
}

#[derive(Serialize)]
struct PopulationEntryV1<'a> {
    #[serde(flatten)]
    summary: PopulationSummary,
    #[serde(flatten)]
    collection: CollectionV1,
    checks: Vec<CheckV1>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    mean_threshold_by_repeat: &'a [Interval],
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated_spread: Option<SpreadCellV1>,
    inputs_hash: &'a str,
}

impl<'a> From<&StudySummary<'a>> for StudySummaryV1<'a> {
    fn from(summary: &StudySummary<'a>) -> Self {
        let mut populations = BTreeMap::new();
        for fitted in summary.fitted {
            let record = &fitted.record;
            let headline = summary
                .spread
                .and_then(|spread| spread.cell_of(&record.name));
            let entry = PopulationEntryV1 {
                summary: fitted.summary(),
                collection: CollectionV1::from(&record.collection),
                checks: record.checks.iter().map(CheckV1::from).collect(),
                mean_threshold_by_repeat: &record.repeats,
                simulated_spread: headline.as_ref().map(SpreadCellV1::from),
                inputs_hash: &record.stamp,
            };
            populations.insert(record.name.as_str(), entry);
        }

        Self {
            format: FORMAT,
            groundswell: env!("CARGO_PKG_VERSION"),
            name: summary.name,
            seed: summary.seed,
            populations,
            sweep_hash: summary.spread.map(|spread| spread.stamp.as_str()),
            unshown_shares: summary
                .spread
                .and_then(|spread| spread.unshown.as_ref())
                .map(Into::into),
            spread_with_sampling: summary.spread.is_some_and(|spread| spread.with_sampling),
            warnings: summary.warnings,
        }
    }
}
