//! What a study would ask, and what that would cost, without asking or writing anything.

use super::asking::Line;
use super::{Asked, Session};
use crate::Result;
use crate::caller::Need;

/// One row of what `check` shows.
pub(crate) struct Forecast {
    pub label: String,
    pub model: String,
    /// All the questions, and what the journal lacks of them.
    pub questions: usize,
    pub need: Need,
    pub cost_usd: Option<f64>,
    pub budget_usd: Option<f64>,
}

impl Forecast {
    pub(crate) fn new(label: String, asked: &Asked, questions: usize, need: Need) -> Self {
        Self {
            label,
            model: asked.model.clone(),
            questions,
            cost_usd: asked.cost_of(&need),
            budget_usd: asked.budget,
            need,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.questions += other.questions;
        self.need.add(&other.need);
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(own, other)| own + other);
    }
}

impl Session<'_> {
    pub(crate) fn forecast(&self) -> Result<Vec<Forecast>> {
        let mut rows = Vec::new();
        for (asked, survey) in self.asked().zip(self.study.survey.iter().cycle()) {
            self.require_price(asked)?;
            let job = self.survey_job(asked, survey, self.may_call())?;
            rows.push(Forecast::new(job.label, asked, job.questions, self.survey_need(&job.line)?));
        }
        if self.study.wants_audit {
            rows.extend(self.audit_forecast()?);
        }
        if let Some(society) = &self.study.society {
            rows.extend(self.society_forecast(society)?);
        }
        Ok(rows)
    }

    pub(crate) fn survey_need(&self, line: &Line) -> Result<Need> {
        self.runtime()?.block_on(line.survey.take(
            &line.caller,
            line.asked.repeats,
            &indicatif::ProgressBar::hidden(),
        ))?;
        Ok(line.caller.take_ledger().0)
    }
}
