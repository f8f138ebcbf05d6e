//! Making one call: waiting for a turn, paying for it, trying again, and journalling what came of
//! it.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::Semaphore;
use tokio::time::Instant;
use tracing::Instrument;

use super::health::{Health, MIN_CONVERSATIONS};
use super::limits::Gate;
use super::retry::{FailedCall, NextStep, Retries};
use super::{Budget, Halt, Limits};
use crate::llm::backend::{Backend, Fault, Price, Reply, Request, Usage, message_tokens};
use crate::llm::journal::{Journal, Record, StoredRecord};
use crate::{Error, Result};

/// A reply is counted at no more than this against the limit of tokens a minute.
const TYPICAL_REPLY_TOKENS: u64 = 64;

/// A call that is to be made.
pub(super) struct Call<'a> {
    pub request: Request,
    /// Its record, which still lacks the outcome.
    pub record: Record,
    /// Whether it failed in an earlier run.
    pub has_failed_before: bool,
    pub is_readable: &'a dyn Fn(&Reply) -> bool,
}

/// A reply with its cost, if that is known.
struct PaidReply {
    reply: Reply,
    cost_usd: Option<f64>,
}

/// Sends one population's calls to its backend.
pub(in crate::llm) struct Dispatcher<'a> {
    backend: Arc<dyn Backend>,
    limits: Limits,
    /// A call holds a slot until it is in the journal.
    slots: Semaphore,
    gate: Gate,
    price: Option<Price>,
    pub budget: Budget,
    health: RefCell<Health>,
    halt: &'a Halt,
}

impl<'a> Dispatcher<'a> {
    pub fn new(
        backend: Arc<dyn Backend>,
        limits: Limits,
        price: Option<Price>,
        budget: Budget,
        halt: &'a Halt,
    ) -> Self {
        Self {
            backend,
            limits,
            slots: Semaphore::new(limits.concurrency),
            gate: Gate::new(&limits),
            price,
            budget,
            health: RefCell::default(),
            halt,
        }
    }

    pub(super) fn conversations_at_once(&self) -> usize {
        self.limits.concurrency.max(MIN_CONVERSATIONS)
    }

    pub(super) fn expect_respondents(&self, count: usize) {
        self.health.borrow_mut().respondents = Some(count);
    }

    /// What the population has cost so far, if its price is known.
    pub fn spent(&self) -> Option<f64> {
        self.price.map(|_| self.budget.spent())
    }

    /// Makes the call, and returns once what came of it is in the journal.
    pub(super) async fn dispatch(&self, call: Call<'_>, journal: &Journal) -> Result<StoredRecord> {
        let mut record = call.record;
        let span = tracing::debug_span!(
            "call",
            respondent = &*record.respondent,
            step = record.step,
            attempt = record.attempt
        );
        let _slot = self.halt.unless_stopped(self.slots.acquire()).await?;

        let started = Instant::now();
        let sending = self.send_until_settled(&call.request, &record.population);
        let outcome = sending.instrument(span.clone()).await;
        let outcome = outcome.map_err(|error| self.halt.stop(error))?;
        record.duration = started.elapsed().as_millis() as u64;
        record.time = milliseconds_since_1970();

        match outcome {
            Ok(PaidReply { reply, cost_usd }) => {
                record.accepted = (call.is_readable)(&reply);
                record.cost_usd = cost_usd;
                tracing::debug!(
                    parent: &span,
                    ms = record.duration,
                    tokens_in = reply.usage.map(|usage| usage.input),
                    tokens_out = reply.usage.map(|usage| usage.output),
                    cost_usd,
                    read = record.accepted,
                    "replied"
                );
                record.reply = Some(reply);
            }
            Err(failure) => {
                let error = &failure.message;
                tracing::debug!(parent: &span, ms = record.duration, error, "failed");
                // A call that failed in an earlier run too says nothing new about the server.
                if call.has_failed_before || !self.stops_the_run(&record, &failure) {
                    self.warn_of_gap(&record, &failure);
                }
                record.error = Some(failure.message);
            }
        }

        // Any other reason to stop would say that every answer is in the journal.
        let appended = journal.append(record).await;
        appended.inspect_err(|error| self.halt.overrule(error.clone()))
    }

    /// Tries until there is a reply or a lasting fault. An error stops the run.
    async fn send_until_settled(
        &self,
        request: &Request,
        population: &str,
    ) -> Result<Result<PaidReply, FailedCall>> {
        let successes_at_start = self.health.borrow().successes;
        let mut retries = Retries::new(request.seed);

        loop {
            let fault = match self.send(request).await? {
                Ok(reply) => {
                    self.health.borrow_mut().add_success();
                    return Ok(Ok(reply));
                }
                Err(fault) => fault,
            };

            let is_outage = self.health.borrow().successes == successes_at_start;
            let wait = match retries.after(&fault, is_outage) {
                NextStep::Retry(wait) => wait,
                NextStep::GiveUp(failure) => return Ok(Err(failure)),
                NextStep::Stop(message) => return Err(cannot_go_on(population, &message)),
            };

            if is_outage && retries.is_lasting() && !self.health.borrow().has_warned_of_outage {
                self.health.borrow_mut().has_warned_of_outage = true;
                tracing::warn!("{population}: {fault}; still trying");
            }
            tracing::debug!(
                tries = retries.tries,
                "{population}: {fault}; waiting {wait:.1?}"
            );
            if matches!(fault, Fault::SlowDown(..)) {
                self.gate.pause(wait);
            }
            self.halt.unless_stopped(tokio::time::sleep(wait)).await?;
        }
    }

    /// Makes one try, within the budget and the limits.
    async fn send(&self, request: &Request) -> Result<Result<PaidReply, Fault>> {
        let input_tokens = request.tokens();

        // Twice the guess allows for scripts that take more tokens than English does.
        let highest_cost = self.cost(2 * input_tokens, request.max_tokens);
        let reserving = self.budget.reserve(highest_cost.unwrap_or(0.0));
        let reservation = self.halt.unless_stopped(reserving).await??;

        let tokens = input_tokens + request.max_tokens.min(TYPICAL_REPLY_TOKENS);
        self.halt.unless_stopped(self.gate.pass(tokens)).await?;

        let timeout = self.limits.timeout;
        match tokio::time::timeout(timeout, self.backend.complete(request)).await {
            Ok(Ok(reply)) => {
                let cost_usd = self.cost_of_reply(&reply, input_tokens);
                reservation.spend(cost_usd.unwrap_or(0.0));
                Ok(Ok(PaidReply { reply, cost_usd }))
            }
            Ok(Err(fault)) => {
                if matches!(fault, Fault::Lost(..)) {
                    reservation.forfeit_usual_cost();
                }
                Ok(Err(fault))
            }
            Err(_elapsed) => {
                // A call that ran this long may have used every token.
                reservation.forfeit_all();
                let message = format!("no reply within {} s", timeout.as_secs_f64());
                Ok(Err(Fault::Lost(message, None)))
            }
        }
    }

    fn cost(&self, input: u64, output: u64) -> Option<f64> {
        let usage = Usage {
            input,
            output,
            ..Usage::default()
        };
        Some(self.price?.cost(usage))
    }

    /// What the server billed, or else the price of the tokens that it counted, or else a guess.
    fn cost_of_reply(&self, reply: &Reply, guessed_input_tokens: u64) -> Option<f64> {
        if reply.billed_usd.is_some() {
            return reply.billed_usd;
        }
        match reply.usage {
            Some(usage) => Some(self.price?.cost(usage)),
            None => self.cost(guessed_input_tokens, message_tokens(&reply.text)),
        }
    }

    /// Stops the run if a failure is not this respondent's alone, and says whether it did.
    fn stops_the_run(&self, record: &Record, failure: &FailedCall) -> bool {
        let mut health = self.health.borrow_mut();
        health.add_rejection(record.respondent.clone());

        let is_general = failure.is_outage || health.rejects_everyone();
        if is_general {
            self.halt
                .stop(cannot_go_on(&record.population, &failure.message));
        }
        is_general
    }

    fn warn_of_gap(&self, record: &Record, failure: &FailedCall) {
        let mut health = self.health.borrow_mut();
        if !health.has_warned_of_gap {
            health.has_warned_of_gap = true;
            tracing::warn!(
                "{}: a call for `{}` failed, and counts as a gap: {}",
                record.population,
                record.respondent,
                failure.message
            );
        }
    }
}

fn cannot_go_on(population: &str, message: &str) -> Error {
    Error::failure(format!("`{population}` cannot go on: {message}")).remedy(
        "mend the cause; every answer so far is in the journal: run the same command again to \
         resume",
    )
}

/// The time, as the journal holds it.
pub(in crate::llm) fn milliseconds_since_1970() -> u64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis() as u64
}
