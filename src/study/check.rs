//! What a study would ask, and what that would cost, without asking or writing anything.

use super::asking::Line;
use super::{AskedModel, Session};
use crate::Result;
use crate::llm::client::{Need, dollars};

/// One row of what `check` shows.
pub(crate) struct Forecast {
    pub label: String,
    population: String,
    pub model: String,
    /// All the questions, and what the journal lacks of them.
    pub questions: usize,
    pub need: Need,
    pub cost_usd: Option<f64>,
    pub budget_usd: Option<f64>,
}

impl Forecast {
    pub(crate) fn new(label: String, asked: &AskedModel, questions: usize, need: Need) -> Self {
        Self {
            label,
            population: asked.name.clone(),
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
        self.cost_usd = self
            .cost_usd
            .zip(other.cost_usd)
            .map(|(own, other)| own + other);
    }
}

impl Session<'_> {
    pub(crate) fn forecast(&self) -> Result<Vec<Forecast>> {
        let (mut rows, mut budgets) = (Vec::new(), Vec::new());
        for (asked, survey) in self.asked().zip(self.study.survey.iter().cycle()) {
            self.require_price(asked)?;
            let job = self.survey_job(asked, survey, self.may_call())?;
            budgets.extend(
                asked
                    .budget
                    .map(|budget| (&asked.name, budget, self.spent(&job.line))),
            );
            rows.push(Forecast::new(
                job.label,
                asked,
                job.questions,
                self.survey_need(&job.line)?,
            ));
        }
        if self.study.wants_audit {
            rows.extend(self.audit_forecast()?);
        }
        if let Some(society) = &self.study.society {
            rows.extend(self.society_forecast(society)?);
        }
        for (name, budget, spent) in budgets {
            let likely: f64 = rows
                .iter()
                .filter(|row| row.population == *name)
                .filter_map(|row| row.cost_usd)
                .sum();
            if likely > 0.0 && spent + likely > budget {
                let [budget, spent, likely] = [budget, spent, likely].map(|own| dollars(Some(own)));
                tracing::warn!(
                    "{name}: the budget may stop the run: {spent} of {budget} is spent, and {likely} more is likely"
                );
            }
        }
        Ok(rows)
    }

    pub(crate) fn survey_need(&self, line: &Line) -> Result<Need> {
        self.runtime()?.block_on(line.survey.take(
            &line.client,
            line.asked.repeats,
            &crate::support::progress::Monitor::default().track("", None),
        ))?;
        Ok(line.client.take_ledger().0)
    }
}
