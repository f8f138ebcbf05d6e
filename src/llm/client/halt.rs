//! Stopping a run in good order: no new calls, and the ones in flight are journalled.

use std::sync::{Arc, Mutex, Weak};

use tokio::sync::watch;

use super::locked;
use crate::{Error, Result};

/// The runs of this process that are calling models now.
static CALLING: Mutex<Vec<Weak<Halt>>> = Mutex::new(Vec::new());

pub(super) const RESUME: &str =
    "every answer so far is in the journal: run the same command again to resume";

/// By default it is deaf to [`interrupt`], which suits calls that cost nothing and take no time.
#[derive(Debug, Default)]
pub(crate) struct Halt(watch::Sender<Option<Error>>);

/// Asks every run that is calling a model to stop. False if there is none that had not been asked.
pub(crate) fn interrupt() -> bool {
    let mut calling = locked(&CALLING);
    let running: Vec<_> = calling
        .drain(..)
        .filter_map(|halt| halt.upgrade())
        .collect();
    running
        .iter()
        .for_each(|halt| drop(halt.stop(Error::failure("interrupted").remedy(RESUME))));
    !running.is_empty()
}

impl Halt {
    /// One that hears [`interrupt`] until [`Halt::finish`].
    pub fn listening() -> Arc<Self> {
        let halt = Arc::new(Self::default());
        let mut calling = locked(&CALLING);
        calling.retain(|other| other.strong_count() > 0);
        calling.push(Arc::downgrade(&halt));
        halt
    }

    /// Ends the calling. An interrupt that came before is an error, and one that comes later finds nothing to wait for.
    pub fn finish(&self) -> Result<()> {
        locked(&CALLING).retain(|other| !std::ptr::eq(other.as_ptr(), self));
        self.check()
    }

    /// Stops the run for this reason, whatever was given before.
    pub(super) fn overrule(&self, reason: Error) {
        self.0.send_replace(Some(reason));
    }

    /// Stops the run, and returns the first reason that was given.
    pub(super) fn stop(&self, reason: Error) -> Error {
        self.0
            .send_if_modified(|first| first.is_none() && first.replace(reason.clone()).is_none());
        self.check().err().unwrap_or(reason)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.0.borrow().clone().map_or(Ok(()), Err)
    }

    /// Waits for `waiting`, unless the run stops first.
    pub(super) async fn unless_stopped<T>(&self, waiting: impl Future<Output = T>) -> Result<T> {
        let mut reasons = self.0.subscribe();
        let stopped = async { drop(reasons.wait_for(Option::is_some).await) };
        let value = tokio::select! { biased; value = waiting => Some(value), () = stopped => None };
        self.check()?;
        value.ok_or_else(|| Error::failure("interrupted"))
    }
}
