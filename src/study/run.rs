//! Running a study: its options, its output folder, and the order of its stages.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Collected, Study};
use crate::audit::Audit;
use crate::estimate::PopulationSummary;
use crate::fitted::Fitted;
use crate::llm::backend::Backend;
use crate::llm::driver::{Calls, Consent, Driver};
use crate::llm::journal::Journal;
use crate::society::SocietyOutcome;
use crate::spread::sweep::Spread;
use crate::support::files;
use crate::support::progress::Monitor;
use crate::{Error, Result};

const MAX_THREADS: usize = 1_024;

/// How to run a [`Study`]. Its methods block, and use threads of their own.
#[derive(Clone)]
#[must_use]
pub struct Run<'s> {
    study: &'s Study,
    out: PathBuf,
    offline: bool,
    seed: u64,
    threads: usize,
    pub(crate) backends: BTreeMap<String, Arc<dyn Backend>>,
    pub(crate) consent: Consent,
    pub(crate) monitor: Monitor,
}

/// The headline results. The output folder holds the rest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// Each population's results, by name.
    pub populations: BTreeMap<String, PopulationSummary>,
}

/// All that the stages have produced.
pub(crate) struct Results {
    pub fitted: Vec<Fitted>,
    pub spread: Option<Spread>,
    pub audit: Option<Audit>,
    pub society: Option<SocietyOutcome>,
}

/// Which of the stages that may call a model a command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stages {
    All,
    Audit,
    Society,
    Report,
}

/// How a command uses the output folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Beside other shards, but not beside a run.
    Shard,
    Write,
}

/// A run in progress.
pub(crate) struct Session<'s> {
    pub study: &'s Study,
    pub run: &'s Run<'s>,
    pub out: PathBuf,
    pub seed: u64,
    driver: OnceCell<Driver>,
}

impl<'s> Run<'s> {
    /// A run into the folder `out` beside the study, on all cores.
    pub fn new(study: &'s Study) -> Self {
        let (out, seed) = (study.file.folder().join("out"), study.seed);
        Self {
            study,
            out,
            offline: false,
            seed,
            threads: 0,
            backends: BTreeMap::new(),
            consent: Arc::new(|_| false),
            monitor: Monitor::default(),
        }
    }

    /// Puts the journal and the results in `folder`.
    pub fn out(self, folder: impl AsRef<Path>) -> Self {
        Self {
            out: folder.as_ref().to_owned(),
            ..self
        }
    }

    /// Replays the journal only, and fails if an answer is missing.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Replaces the study's seed for estimation and simulation. It never buys an answer again.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Uses this many threads, or all cores for 0. The results do not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self {
            threads: threads.min(MAX_THREADS),
            ..self
        }
    }

    /// Allows paid calls for populations that have no `budget_usd`.
    pub fn allow_spending(self, allow: bool) -> Self {
        Self {
            consent: Arc::new(move |_| allow),
            ..self
        }
    }

    /// Answers for populations whose model is `custom/NAME`.
    pub fn backend(mut self, name: &str, backend: impl Backend + 'static) -> Self {
        self.backends.insert(name.to_owned(), Arc::new(backend));
        self
    }

    /// Runs every stage, as `groundswell run` does.
    pub fn all(&self) -> Result<Summary> {
        self.session(Access::Write, |session| {
            Ok(session.through_to_report(Stages::All)?.summary())
        })
    }

    /// Fits the choices that are in files or in the journal already, as `groundswell estimate` does.
    pub fn estimate(&self) -> Result<Summary> {
        self.session(Access::Write, |session| Ok(session.estimate()?.summary()))
    }

    /// Does `work` on this run's threads, with the output folder locked.
    pub(crate) fn session<T: Send>(
        &self,
        access: Access,
        work: impl FnOnce(&Session) -> Result<T> + Send,
    ) -> Result<T> {
        if access == Access::Write {
            files::create_folder(&self.out)?;
        }
        let _lock = if access == Access::Read {
            None
        } else {
            files::lock(&self.out.join(".lock"), access == Access::Shard)?
        };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .stack_size(8 << 20)
            .build();
        pool.map_err(|error| Error::failure(format!("cannot start threads: {error}")))?
            .install(|| {
                work(&Session {
                    study: self.study,
                    run: self,
                    out: self.out.clone(),
                    seed: self.seed,
                    driver: OnceCell::new(),
                })
            })
    }
}

impl Results {
    fn new(spread: Option<Spread>, fitted: Vec<Fitted>) -> Self {
        Self {
            fitted,
            spread,
            audit: None,
            society: None,
        }
    }

    fn summary(&self) -> Summary {
        Summary {
            populations: self
                .fitted
                .iter()
                .map(|own| (own.record.name.clone(), own.summary()))
                .collect(),
        }
    }
}

impl Session<'_> {
    pub fn may_call(&self) -> bool {
        !self.run.offline
    }

    pub fn calls(may_call: bool) -> Calls {
        if may_call {
            Calls::Allowed
        } else {
            Calls::Forbidden
        }
    }

    pub fn driver(&self) -> Result<&Driver> {
        if let Some(driver) = self.driver.get() {
            return Ok(driver);
        }
        let journal = Journal::open(&self.out.join("journal"))?;
        let names = self
            .everyone_asked()
            .map(|asked| asked.name.clone())
            .collect();
        let driver = Driver::new(
            journal,
            names,
            self.run.consent.clone(),
            self.run.monitor.clone(),
        )?;
        Ok(self.driver.get_or_init(|| driver))
    }

    pub fn elicit(&self) -> Result<Vec<Collected<'_>>> {
        let collected = self.collect(self.may_call())?;
        self.remove_other_fits(&collected)?;
        Ok(collected)
    }

    pub fn estimate(&self) -> Result<Results> {
        let fitted = self.fit_all(self.collect(false)?)?;
        self.remove_later_stages(self.summarise(Results::new(self.saved_spread(&fitted)?, fitted))?)
    }

    pub fn simulate_alone(&self) -> Result<Results> {
        self.diffusion()?;
        self.remove_later_stages(self.estimate_and_simulate(false)?)
    }

    fn estimate_and_simulate(&self, may_call: bool) -> Result<Results> {
        let fitted = self.fit_all(self.collect(may_call)?)?;
        self.summarise(Results::new(self.simulate(&fitted)?, fitted))
    }

    pub fn merge(&self) -> Result<Results> {
        self.diffusion()?;
        let fitted = self.finished_estimates()?;
        self.remove_later_stages(
            self.summarise(Results::new(Some(self.merge_shards(&fitted)?), fitted))?,
        )
    }

    /// Brings the estimates and the sweep up to date, runs `stages`, and writes the report. An audit
    /// or a society that is not run is reported as it was saved, if it is still current.
    pub fn through_to_report(&self, stages: Stages) -> Result<Results> {
        let (audits, lives) = match stages {
            Stages::All => (self.study.wants_audit, self.study.society.is_some()),
            Stages::Audit => (true, false),
            Stages::Society => self.society_settings().map(|_| (false, true))?,
            Stages::Report => (false, false),
        };
        let mut results =
            self.estimate_and_simulate(stages != Stages::Report && self.may_call())?;
        let fitted = &results.fitted;
        let ask = || {
            let audit = if audits {
                Some(self.audit(fitted)?)
            } else {
                self.saved_audit(fitted)?
            };
            Ok((
                audit,
                if lives {
                    Some(self.society(fitted)?)
                } else {
                    self.saved_society(fitted)?
                },
            ))
        };
        // The reason for a stop matters more than a fault in clearing up after it.
        (results.audit, results.society) =
            ask().inspect_err(|_: &Error| drop(self.remove_stale_asking(fitted)))?;
        self.write_report(&results)?;
        Ok(results)
    }
}
