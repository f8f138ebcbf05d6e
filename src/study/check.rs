//! What a study would ask, and what that would cost, without asking or writing anything.

use super::Session;
use crate::Result;
use crate::llm::Workload;
use crate::llm::client::dollars;
use crate::llm::driver::Account;

/// One row of what `check` shows.
pub(crate) struct Forecast {
    pub label: String,
    population: String,
    pub model: String,
    /// All the questions, and what the journal lacks of them.
    pub questions: usize,
    pub need: Workload,
    pub cost_usd: Option<f64>,
    pub budget_usd: Option<f64>,
}

impl Forecast {
    pub(crate) fn new(label: String, asked: &Account, questions: usize, need: Workload) -> Self {
        Self {
            label,
            population: asked.population.clone(),
            model: asked.source.model.clone(),
            questions,
            cost_usd: asked.cost_of(&need),
            budget_usd: asked.budget_usd,
            need,
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.questions += other.questions;
        self.need += other.need;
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
            if let Some(budget) = asked.budget {
                budgets.push((&asked.name, budget, self.driver()?.spent(&job.account)));
            }
            rows.push(Forecast::new(
                job.label.clone(),
                &job.account,
                job.questions,
                self.driver()?.forecast(&job)?,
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
}
