//! Results that no longer follow from the study. Left beside new ones, they would mislead.

use super::fit::TABLES;
use super::{Collected, Results, Session};
use crate::Result;
use crate::fitted::{FILE, Fitted, SUMMARY, choices_stamp, folder_of};
use crate::present::report;
use crate::support::files;

impl Session<'_> {
    /// Removes all that was made from other choices than these.
    pub(super) fn remove_other_fits(&self, collected: &[Collected]) -> Result<()> {
        let mut changed = Vec::new();
        for (population, own) in self.study.populations.iter().zip(collected) {
            let saved = Fitted::read(&self.out, &population.name);
            if !saved.is_ok_and(|saved| saved.choices_stamp() == choices_stamp(&own.choices)) {
                let folder = folder_of(&self.out, &population.name);
                [FILE]
                    .iter()
                    .chain(&TABLES)
                    .try_for_each(|name| files::remove(&folder.join(name)))?;
                changed.push(&population.name);
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        if self.out.join(SUMMARY).exists() {
            tracing::warn!(
                "the results were of other choices, and are removed; `groundswell run` renews them"
            );
        }
        files::remove(&self.out.join(SUMMARY))?;
        report::remove(&self.out)?;
        self.remove_sweep()?;
        self.remove_audit()?;
        let keeps_society = (self.study.society.as_ref()).is_some_and(|own| {
            !changed.contains(&&own.population) && !changed.contains(&&own.baseline)
        });
        if keeps_society {
            Ok(())
        } else {
            self.remove_society()
        }
    }

    /// Removes a sweep, an audit or a society that does not follow from `results`.
    pub(super) fn remove_later_stages(&self, results: Results) -> Result<Results> {
        if results.spread.is_none() && self.remove_sweep()? {
            tracing::warn!("the sweep was out of date, and is removed");
        }
        self.remove_stale_asking(&results.fitted).map(|()| results)
    }

    /// The same for just the audit and the society.
    pub(super) fn remove_stale_asking(&self, fitted: &[Fitted]) -> Result<()> {
        self.saved_audit(fitted)?;
        self.saved_society(fitted).map(drop)
    }
}
