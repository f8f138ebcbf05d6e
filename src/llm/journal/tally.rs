//! Running totals of a journal's records.

use std::sync::Arc;

use super::{Record, RecordKind, Source};
use crate::llm::backend::Usage;

/// What one population has asked of one source.
#[derive(Clone, Debug)]
pub(crate) struct Tally {
    pub population: Arc<str>,
    pub source: Arc<Source>,
    pub replies: u64,
    pub failures: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    /// The number of replies that had no known price when they came.
    pub unpriced: u64,
    /// The number of replies that confirm another.
    pub confirmations: u64,
    /// The number of tries that may have been billed though they brought no reply.
    pub losses: u64,
    /// What those may have cost, which is no part of `cost_usd`.
    pub lost_usd: f64,
    /// The most that one reply has cost.
    pub dearest_usd: f64,
    /// The most output tokens that one reply has taken.
    pub longest_output: u64,
}

impl Tally {
    /// Adds `record` to the tally of its population and source, starting one if need be.
    pub(super) fn count(tallies: &mut Vec<Self>, record: &Record) {
        // Records come in long runs, so the newest tally is the likeliest.
        for tally in tallies.iter_mut().rev() {
            if tally.population == record.population && tally.source == record.source {
                tally.add(record);
                return;
            }
        }

        let mut tally = Self {
            population: record.population.clone(),
            source: record.source.clone(),
            replies: 0,
            failures: 0,
            input_tokens: 0,
            output_tokens: 0,
            cost_usd: 0.0,
            unpriced: 0,
            confirmations: 0,
            losses: 0,
            lost_usd: 0.0,
            dearest_usd: 0.0,
            longest_output: 0,
        };
        tally.add(record);
        tallies.push(tally);
    }

    fn add(&mut self, record: &Record) {
        if record.kind == RecordKind::Loss {
            self.losses += 1;
            self.lost_usd += record.cost_usd.unwrap_or(0.0);
            return;
        }
        let Some(reply) = &record.reply else {
            self.failures += 1;
            return;
        };

        self.replies += 1;
        self.confirmations += u64::from(record.kind == RecordKind::Confirmation);
        if let Some(usage) = reply.usage.map(Usage::without_absurd_counts) {
            self.input_tokens = self.input_tokens.saturating_add(usage.input);
            self.output_tokens = self.output_tokens.saturating_add(usage.output);
            self.longest_output = self.longest_output.max(usage.output);
        }
        self.dearest_usd = self.dearest_usd.max(record.cost_usd.unwrap_or(0.0));
        match record.cost_usd {
            Some(cost) => self.cost_usd += cost,
            None => self.unpriced += 1,
        }
    }
}
