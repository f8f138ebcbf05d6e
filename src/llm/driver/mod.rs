//! The one driver of all asking.
//!
//! It replays every job from the journal, gathers what is pending, gets consent for all of it at
//! once, dispatches it, and goes round again until nothing is pending.
//!
//! To dispatch, it runs the job's script once more with a live client, which sends each question as
//! the script reaches it. Sending only the questions that a replay can see would take one more
//! replay for every turn of a conversation and every round of a society.

mod consent;
mod job;
mod memo;
mod missing;
mod spending;

use std::cell::RefCell;
use std::sync::Arc;

pub(crate) use consent::Consent;
pub use consent::Quote;
pub(crate) use job::{Account, Billing, Completed, Job, Script};
pub(crate) use memo::Memo;
use spending::Spending;

use super::Workload;
use super::backend::Backend;
use super::client::{Budget, Cache, Client, Dispatcher, Halt, Ledger, Opener, Reach};
use super::journal::{Journal, Record};
use crate::support::progress::Monitor;
use crate::{Error, Result};

/// Whether what is pending may be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Calls {
    Allowed,
    /// The journal must have every answer.
    Forbidden,
}

/// Runs jobs against one journal.
pub(crate) struct Driver {
    cache: Cache,
    /// One thread is enough to keep thousands of calls in flight, and costs the least.
    runtime: tokio::runtime::Runtime,
    monitor: Monitor,
    consent: Consent,
    spending: RefCell<Spending>,
}

/// A job that a replay could not finish.
struct PendingJob<'a> {
    /// Its index among the jobs.
    index: usize,
    account: &'a Account<'a>,
    workload: Workload,
    first_miss: Option<Record>,
}

/// What one run of a script came to.
struct Pass<T> {
    output: Option<T>,
    ledger: Ledger,
}

impl<T> Pass<T> {
    /// The job's result, unless something is pending or a failed call is still to be retried.
    fn take_completed(&mut self) -> Option<Completed<T>> {
        if self.ledger.workload().calls() > 0 {
            return None;
        }

        Some(Completed {
            output: self
                .output
                .take()
                .expect("a script with nothing pending has an output"),
            provenance: self.ledger.provenance(),
            transcript: self.ledger.transcript.take().unwrap_or_default(),
        })
    }
}

impl Driver {
    /// `populations` are the names under which this run may call.
    pub fn new(
        journal: Journal,
        populations: Vec<String>,
        consent: Consent,
        monitor: Monitor,
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| Error::failure(format!("cannot start the runtime: {error}")))?;

        Ok(Self {
            cache: Cache::new(journal),
            runtime,
            monitor,
            consent,
            spending: RefCell::new(Spending::new(populations)),
        })
    }

    /// The journal that every job goes through.
    pub fn journal(&self) -> &Journal {
        &self.cache.journal
    }

    /// What `account` has cost so far, in US dollars.
    pub fn spent(&self, account: &Account) -> f64 {
        self.spending.borrow().total(account, self.journal())
    }

    /// The calls that completing `job` would take. It makes none.
    pub fn forecast<S: Script>(&self, job: &Job<S>) -> Result<Workload> {
        let halt = Halt::new(&self.monitor.cancel);
        Ok(self.pass(job, Reach::Rehearsal, &halt)?.ledger.workload())
    }

    /// Completes every job, in order. No call is made until all of them are authorised.
    pub fn complete<S: Script>(
        &self,
        jobs: &[Job<S>],
        calls: Calls,
    ) -> Result<Vec<Completed<S::Output>>> {
        let halt = Halt::new(&self.monitor.cancel);
        let replay = match calls {
            Calls::Allowed => Reach::Rehearsal,
            Calls::Forbidden => Reach::Journal,
        };
        let mut completed: Vec<_> = jobs.iter().map(|_| None).collect();

        loop {
            let mut pending = Vec::new();
            for (index, job) in jobs.iter().enumerate() {
                if completed[index].is_some() {
                    continue;
                }

                let mut pass = self.pass(job, replay, &halt)?;
                completed[index] = pass.take_completed();
                if completed[index].is_none() {
                    pending.push(PendingJob {
                        index,
                        account: &job.account,
                        workload: pass.ledger.workload(),
                        first_miss: pass.ledger.first_miss,
                    });
                }
            }

            if pending.is_empty() {
                return Ok(completed.into_iter().flatten().collect());
            }
            if calls == Calls::Forbidden {
                return Err(missing::explain(self.journal(), &pending)?);
            }

            let backends = self.authorise(&pending)?;
            let calling = self.monitor.cancel.start_calling();
            for (job, backend) in pending.iter().zip(backends) {
                completed[job.index] = self.dispatch(&jobs[job.index], backend, &halt)?;
            }

            // A cancel that saw the calling must not go unheeded.
            drop(calling);
            halt.check()?;
        }
    }

    /// A backend for each pending job, once it is sure that they can all be called and journalled.
    fn authorise(&self, pending: &[PendingJob]) -> Result<Vec<Arc<dyn Backend>>> {
        let mut backends = Vec::new();
        for job in pending {
            backends.push((job.account.connect)()?);
        }

        consent::obtain(&self.consent, pending)?;
        self.journal().prepare_to_write()?;
        Ok(backends)
    }

    fn dispatch<S: Script>(
        &self,
        job: &Job<S>,
        backend: Arc<dyn Backend>,
        halt: &Halt,
    ) -> Result<Option<Completed<S::Output>>> {
        // An earlier job may have spent from the same budget, so this is counted only now.
        let account = &job.account;
        let budget = Budget::new(account.budget_usd, self.spent(account));
        let dispatcher = Dispatcher::new(backend, account.limits, account.price, budget, halt);

        let pass = self.pass(job, Reach::Live(&dispatcher), halt);
        self.spending
            .borrow_mut()
            .settle(&account.population, &dispatcher);
        Ok(pass?.take_completed())
    }

    /// Runs the script of `job` once.
    fn pass<'a, S: Script>(
        &'a self,
        job: &Job<S>,
        reach: Reach<'a>,
        halt: &'a Halt,
    ) -> Result<Pass<S::Output>> {
        let verb = match reach {
            Reach::Live(_) => "asking",
            Reach::Journal | Reach::Rehearsal => "replaying",
        };
        let account = &job.account;
        let _span =
            tracing::debug_span!("job", label = job.label, model = account.source.model).entered();

        let mut ledger = Ledger::default();
        if job.keeps_transcript {
            ledger.transcript = Some(Vec::new());
        }
        let client = Client {
            opener: Opener::new(&account.population, &account.source),
            reasks: account.reasks,
            cache: &self.cache,
            reach,
            halt,
            tracker: self
                .monitor
                .track(format!("{verb} {}", job.label), Some(job.questions)),
            ledger: RefCell::new(ledger),
        };

        let output = self.runtime.block_on(job.script.run(&client))?;
        let ledger = client.ledger.into_inner();
        tracing::debug!(pending = ledger.workload().calls(), "done {verb}");
        Ok(Pass { output, ledger })
    }
}

#[cfg(test)]
mod tests;
