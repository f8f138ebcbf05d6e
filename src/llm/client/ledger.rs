//! What one pass over a job has used, and what it has found pending.

use std::collections::BTreeMap;

use crate::llm::backend::Reply;
use crate::llm::journal::{Key, Record};
use crate::llm::{Provenance, Workload};

const NANODOLLARS_PER_DOLLAR: f64 = 1e9;

/// A call that failed in an earlier run, with what it would take to try it again.
struct RetryableCall {
    key: Key,
    workload: Workload,
}

#[derive(Default)]
pub(in crate::llm) struct Ledger {
    pending: Workload,
    /// The first request that the journal lacked, with its system message.
    pub first_miss: Option<Record>,
    /// The records that were used, if the job wants to show them.
    pub transcript: Option<Vec<Record>>,

    /// Failed calls that no reply builds on so far, oldest first.
    retryable: Vec<RetryableCall>,
    /// How many of those belong to rounds that are over.
    retryable_before_round: usize,
    pub(super) has_reply_in_round: bool,

    served_models: BTreeMap<String, usize>,
    /// Whole numbers add up the same in any order.
    nanodollars: u128,
    has_unpriced_reply: bool,
}

impl Ledger {
    pub(super) fn add_pending(&mut self, workload: Workload) {
        self.pending += workload;
    }

    pub(super) fn add_retryable(&mut self, key: Key, workload: Workload) {
        self.retryable.push(RetryableCall { key, workload });
    }

    pub(super) fn has_retryable(&self) -> bool {
        !self.retryable.is_empty()
    }

    pub(super) fn add_reply(&mut self, record: &Record, reply: &Reply, is_answer: bool) {
        self.has_reply_in_round = true;
        match record.cost_usd {
            Some(cost) => self.nanodollars += (cost * NANODOLLARS_PER_DOLLAR).round() as u128,
            None => self.has_unpriced_reply = true,
        }

        if is_answer && let Some(model) = &reply.served_model {
            *self.served_models.entry(model.clone()).or_default() += 1;
        }
    }

    /// Ends a round, and returns the keys of the failed calls that its replies build on.
    pub(super) fn end_round(&mut self) -> Vec<Key> {
        let mut built_on = Vec::new();
        if self.has_reply_in_round {
            let earlier = self.retryable.drain(..self.retryable_before_round);
            built_on.extend(earlier.map(|call| call.key));
        }

        self.retryable_before_round = self.retryable.len();
        self.has_reply_in_round = false;
        built_on
    }

    /// All that a live pass would ask for.
    pub fn workload(&self) -> Workload {
        let mut workload = self.pending;
        for call in &self.retryable {
            workload += call.workload;
        }
        workload
    }

    pub fn provenance(&self) -> Provenance {
        let cost_usd = self.nanodollars as f64 / NANODOLLARS_PER_DOLLAR;
        Provenance {
            served_models: self.served_models.clone(),
            cost_usd: (!self.has_unpriced_reply).then_some(cost_usd),
        }
    }
}
