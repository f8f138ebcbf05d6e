//! Making one call: waiting for a turn, trying again, and knowing when to give up.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::budget::Budget;
use super::halt::RESUME;
use super::limits::Gate;
use super::{Halt, Limits, locked};
use crate::llm::backend::{Backend, Fault, Price, Reply, Request, Usage, message_tokens};
use crate::llm::journal::{Journal, Record, StoredRecord};
use crate::support::seed::{Draw, Seed};
use crate::{Error, Result};

/// The tries that a passing fault gets when nothing else gets through, and when other calls do.
const TRIES: u32 = 10;
const TRIES_AMID_SUCCESS: u32 = 24;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A rate is counted by the minute, so waiting for one must be able to outlast a minute.
const LONGEST_RATE_BACKOFF: Duration = Duration::from_secs(40);
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(600);
/// The run stops when this many personas in a row are turned away, or all of them; twice as many once
/// any call has worked.
const REJECTED_PERSONAS: usize = 4;

#[derive(Default)]
struct Health {
    successes: u64,
    /// The personas that were turned away since the last success.
    rejected: BTreeSet<Arc<str>>,
    /// How many personas are being asked, once that is known.
    personas: Option<usize>,
    has_warned_of_outage: bool,
    has_warned_of_gap: bool,
}

pub(crate) struct Live {
    backend: Arc<dyn Backend>,
    limits: Limits,
    slots: Semaphore,
    gate: Gate,
    price: Option<Price>,
    budget: Budget,
    health: Mutex<Health>,
    pub(super) halt: Arc<Halt>,
}

/// A call that brought no reply and becomes a gap.
struct Failure {
    message: String,
    /// Whether it is a sign that the server is gone.
    is_outage: bool,
}

impl Live {
    /// `spent` is what earlier runs have used of `budget`.
    pub fn new(
        backend: Arc<dyn Backend>,
        limits: Limits,
        price: Option<Price>,
        budget: Option<f64>,
        spent: f64,
        halt: Arc<Halt>,
    ) -> Self {
        let (slots, gate) = (Semaphore::new(limits.concurrency), Gate::new(&limits));
        Self {
            backend,
            limits,
            slots,
            gate,
            price,
            budget: Budget::new(budget, spent),
            health: Mutex::default(),
            halt,
        }
    }

    /// How many personas to run side by side: enough to tell one bad persona from a bad study soon.
    pub(super) fn agents(&self) -> usize {
        self.limits.concurrency.max(2 * REJECTED_PERSONAS)
    }

    pub(super) fn expect_personas(&self, count: usize) {
        locked(&self.health).personas = Some(count);
    }

    pub fn set_spent(&self, spent: f64) {
        self.budget.set_spent(spent);
    }

    /// What the population has cost so far, if that is known.
    pub fn spent(&self) -> Option<f64> {
        self.price.map(|_| self.budget.spent())
    }

    /// What lost replies may have cost.
    pub fn forfeited(&self) -> f64 {
        self.budget.forfeited()
    }

    /// Makes the call and journals what came of it.
    pub(super) async fn call(
        &self,
        journal: &Journal,
        mut record: Record,
        request: &Request,
        failed_before: bool,
        accepts: impl Fn(&Reply) -> bool,
    ) -> Result<StoredRecord> {
        let _slot = self.halt.unless_stopped(self.slots.acquire()).await?;
        let started = Instant::now();
        let outcome = self
            .persist(request, &mut record)
            .await
            .map_err(|error| self.halt.stop(error))?;
        record.duration = started.elapsed().as_millis() as u64;
        record.time = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_millis() as u64;
        match outcome {
            Ok(reply) => (record.accepted, record.reply) = (accepts(&reply), Some(reply)),
            Err(failure) => {
                self.judge(&record, &failure, failed_before);
                record.error = Some(failure.message);
            }
        }
        // Any other reason to stop would say that every answer is in the journal.
        journal
            .append(record)
            .await
            .inspect_err(|error| self.halt.overrule(error.clone()))
    }

    /// Tries until there is a reply or a lasting fault, and notes the cost in `record`.
    async fn persist(
        &self,
        request: &Request,
        record: &mut Record,
    ) -> Result<Result<Reply, Failure>> {
        let (input, output) = (request.tokens(), record.source.settings.token_limit());
        let cost = |input, output| {
            self.price.map(|price| {
                price.of(Usage {
                    input,
                    output,
                    ..Usage::default()
                })
            })
        };
        let (successes, mut jitter) = (
            locked(&self.health).successes,
            Seed::new(request.seed).named("backoff").stream(),
        );
        for tries in 1.. {
            // Twice the guess allows for scripts that take more tokens than English does.
            let reserve = self.budget.reserve(cost(2 * input, output).unwrap_or(0.0));
            let reservation = self.halt.unless_stopped(reserve).await??;
            self.halt
                .unless_stopped(self.gate.pass(input + output.min(64)))
                .await?;
            let fault =
                match tokio::time::timeout(self.limits.timeout, self.backend.complete(request))
                    .await
                {
                    Ok(Ok(reply)) => {
                        let counted = self
                            .price
                            .zip(reply.usage)
                            .map(|(price, usage)| price.of(usage));
                        record.cost_usd = reply
                            .billed_usd
                            .or(counted)
                            .or_else(|| cost(input, message_tokens(&reply.text)));
                        reservation.spend(record.cost_usd.unwrap_or(0.0));
                        let mut health = locked(&self.health);
                        health.successes += 1;
                        health.rejected.clear();
                        return Ok(Ok(reply));
                    }
                    Ok(Err(fault @ Fault::Lost(..))) => {
                        reservation.forfeit(false);
                        fault
                    }
                    Ok(Err(fault)) => {
                        drop(reservation);
                        fault
                    }
                    Err(_) => {
                        reservation.forfeit(true);
                        Fault::Lost(
                            format!("no reply within {} s", self.limits.timeout.as_secs_f64()),
                            None,
                        )
                    }
                };
            let (message, asked, longest) = match &fault {
                Fault::Skip(message) => {
                    return Ok(Err(Failure {
                        message: message.clone(),
                        is_outage: false,
                    }));
                }
                Fault::Stop(message) => return Err(stopped(record, message)),
                Fault::Wait(message, asked) | Fault::Lost(message, asked) => {
                    (message, *asked, LONGEST_BACKOFF)
                }
                Fault::Unreachable(message) => (message, None, LONGEST_BACKOFF),
                Fault::SlowDown(message, asked) => (message, *asked, LONGEST_RATE_BACKOFF),
            };
            if let Some(asked) = asked.filter(|&asked| asked > LONGEST_ASKED_WAIT) {
                return Err(stopped(
                    record,
                    &format!(
                        "{message} (the server asks for a wait of {} s)",
                        asked.as_secs()
                    ),
                ));
            }
            let is_outage = locked(&self.health).successes == successes;
            if tries >= if is_outage { TRIES } else { TRIES_AMID_SUCCESS } {
                let message = format!("{message} (after {tries} tries)");
                // Only a fault that the request might have caused may become a gap.
                return match fault {
                    Fault::Wait(..) | Fault::Lost(..) => Ok(Err(Failure { message, is_outage })),
                    _ => Err(stopped(record, &message)),
                };
            }
            let is_lasting = is_outage && tries >= TRIES / 2;
            if is_lasting
                && !std::mem::replace(&mut locked(&self.health).has_warned_of_outage, true)
            {
                tracing::warn!("{}: {message}; still trying", record.population);
            }
            let chance = jitter.uniform();
            let backoff = (FIRST_BACKOFF * (1 << (tries - 1).min(10)))
                .min(longest)
                .mul_f64(0.5 + 0.5 * chance);
            let wait = match asked.map(|asked| asked.mul_f64(1.0 + 0.1 * chance)) {
                // A server that keeps asking for too short a wait would use up the tries in a moment.
                Some(asked) if is_lasting => asked.max(backoff),
                asked => asked.unwrap_or(backoff),
            };
            tracing::debug!("{}: {message}; waiting {wait:.1?}", record.population);
            if matches!(fault, Fault::SlowDown(..)) {
                self.gate.pause(wait);
            }
            self.halt.unless_stopped(tokio::time::sleep(wait)).await?;
        }
        unreachable!("the tries are bounded")
    }

    /// Stops the run if a failure is not this persona's alone.
    fn judge(&self, record: &Record, failure: &Failure, failed_before: bool) {
        let mut health = locked(&self.health);
        let everyone = health.personas.unwrap_or(usize::MAX);
        let too_many = match health.successes {
            0 => everyone.min(REJECTED_PERSONAS),
            _ => everyone.clamp(2, 2 * REJECTED_PERSONAS),
        };
        // A call that failed in an earlier run too says nothing new about the server.
        health
            .rejected
            .extend((!failed_before).then(|| record.respondent.clone()));
        if !failed_before && (failure.is_outage || health.rejected.len() >= too_many) {
            self.halt.stop(stopped(record, &failure.message));
        } else if !std::mem::replace(&mut health.has_warned_of_gap, true) {
            tracing::warn!(
                "{}: a call for `{}` failed, and counts as a gap: {}",
                record.population,
                record.respondent,
                failure.message
            );
        }
    }
}

fn stopped(record: &Record, message: &str) -> Error {
    Error::failure(format!("`{}` cannot go on: {message}", record.population))
        .remedy(format!("mend the cause; {RESUME}"))
}
