//! What a study would ask, and what that would cost, without asking or writing anything.

use super::context::Context;
use super::elicit;
use super::stages::STAGES;
use crate::Result;
use crate::llm::client::dollars;
use crate::present::Text;
use crate::present::terminal::check::{self as shown, CallForecast};

/// What running a study would take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// The calls that the journal has no reply for, before any confirmations and re-asks.
    pub calls: usize,
    /// Their likely cost in US dollars. It is missing if a model's price is unknown.
    pub cost_usd: Option<f64>,
    /// The same for each population and stage, with a first prompt and the networks.
    pub text: Text,
}

/// A population's budget, and how much of it earlier runs have used.
struct BudgetState {
    population: String,
    budget_usd: f64,
    spent_usd: f64,
}

pub(super) fn forecast(context: &Context) -> Result<Forecast> {
    let study = context.study;
    let mut rows = Vec::new();
    let mut budgets = Vec::new();

    if let Some(survey) = &study.survey {
        for model in study.asked() {
            study.require_price(model)?;
        }

        for model in study.models() {
            context.warn_of_cautions(model);
        }

        let driver = context.driver()?;
        let jobs = elicit::jobs(context, survey)?;
        for (job, outlay) in jobs.iter().zip(driver.forecast(&jobs)?) {
            if let Some(budget_usd) = job.account.budget_usd {
                budgets.push(BudgetState {
                    population: job.account.population.clone(),
                    budget_usd,
                    spent_usd: driver.spent(&job.account),
                });
            }
            rows.push(CallForecast::new(
                job.label.clone(),
                &job.account,
                job.questions,
                outlay,
            ));
        }
    }

    for stage in STAGES {
        if stage.is_wanted(study) {
            rows.extend(stage.forecast(context)?);
        }
    }
    for budget in &budgets {
        warn_if_too_small(budget, &rows);
    }

    let calls = rows.iter().map(|row| row.outlay.calls).sum();
    let cost_usd = rows.iter().map(|row| row.outlay.cost_usd).sum();
    Ok(Forecast {
        calls,
        cost_usd,
        text: shown::study(study, &rows)?,
    })
}

fn warn_if_too_small(budget: &BudgetState, rows: &[CallForecast]) {
    let likely_usd: f64 = rows
        .iter()
        .filter(|row| row.population == budget.population)
        .filter_map(|row| row.outlay.cost_usd)
        .sum();

    if likely_usd > 0.0 && budget.spent_usd + likely_usd > budget.budget_usd {
        tracing::warn!(
            "{}: the budget may stop the run: {} of {} is spent, and {} more is likely",
            budget.population,
            dollars(Some(budget.spent_usd)),
            dollars(Some(budget.budget_usd)),
            dollars(Some(likely_usd))
        );
    }
}
