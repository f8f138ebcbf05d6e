//! What the driver is given to do, and what it gives back.

use std::sync::Arc;

use crate::Result;
use crate::llm::backend::{Backend, Price};
use crate::llm::client::{Client, Limits};
use crate::llm::journal::{Record, Source};
use crate::llm::{Provenance, Workload};

/// A series of questions, and what is made of their answers.
///
/// The driver may run a script several times, so it must ask the same questions whenever it has had
/// the same outcomes.
pub(crate) trait Script {
    type Output;

    /// Asks all that can be asked through `client`. There is no output while a question is pending.
    async fn run(&self, client: &Client) -> Result<Option<Self::Output>>;
}

/// A script, and the model that it is put to.
pub(crate) struct Job<'a, S> {
    pub account: Account<'a>,
    pub script: S,
    /// What reports of progress call it.
    pub label: String,
    /// How often the script counts its progress.
    pub questions: usize,
    /// Whether the records that are used should come back with the output.
    pub keeps_transcript: bool,
}

/// A job with nothing pending.
pub(crate) struct Completed<T> {
    pub output: T,
    pub provenance: Provenance,
    /// Empty unless the job keeps one.
    pub transcript: Vec<Record>,
}

/// Whether calls cost money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Billing {
    /// No model is behind the backend.
    Mock,
    Free,
    /// Calls need a budget or consent.
    Paid,
}

/// Makes a backend. It is called only when there is something to send, so a replay needs no key.
pub(crate) type Connector<'a> = Box<dyn Fn() -> Result<Arc<dyn Backend>> + 'a>;

/// Whose model is asked, and on what terms.
pub(crate) struct Account<'a> {
    /// The name under which calls are journalled and paid for.
    pub population: String,
    pub source: Source,
    /// How often a question is asked again after a reply that cannot be read.
    pub reasks: usize,
    pub limits: Limits,
    pub billing: Billing,
    pub price: Option<Price>,
    pub budget_usd: Option<f64>,
    pub connect: Connector<'a>,
}

impl Account<'_> {
    /// The likely cost of `workload`, if it is known.
    pub fn cost_of(&self, workload: &Workload) -> Option<f64> {
        match self.price {
            Some(price) => Some(price.cost(workload.usage())),
            None if workload.calls() == 0 => Some(0.0),
            None => None,
        }
    }
}
