//! From replaying to asking: callers, the cost, consent, and what is said when answers are missing.

use std::sync::Arc;

use super::population::Answerer;
use super::{AskedModel, Session};
use crate::llm::backend::{Backend, Endpoint, HttpBackend};
use crate::llm::driver::{Account, Billing};
use crate::llm::journal::Source;
use crate::mock::Mock;
use crate::survey::Survey;
use crate::{Error, Result};

impl<'s> Session<'s> {
    pub(super) fn everyone_asked(&self) -> impl Iterator<Item = &'s AskedModel> {
        self.asked().chain(&self.study.judges)
    }

    pub(crate) fn account<'a>(
        &'a self,
        asked: &'a AskedModel,
        survey: &'a Survey,
        may_call: bool,
    ) -> Result<Account<'a>> {
        let journal = self.driver()?.journal();
        let own = match &asked.answerer {
            Answerer::Mock(profile) => Some(profile.endpoint()),
            Answerer::Server(_, endpoint) => endpoint.as_ref().map(Endpoint::name),
            Answerer::Custom => self
                .run
                .backends
                .get(asked.bare_model())
                .map(|backend| backend.endpoint()),
        };
        let is_unset = own.is_none()
            || matches!(&asked.answerer, Answerer::Server(_, Some(endpoint)) if endpoint.is_vendors_own());
        // When nothing will be sent, the journal's endpoint stands in for a variable that is not set.
        let tallies = if is_unset && !may_call {
            journal.tallies()
        } else {
            Vec::new()
        };
        let has_own_server = |name: &str| {
            self.everyone_asked().any(|other| {
                other.name == name
                    && matches!(&other.answerer, Answerer::Server(_, Some(own)) if own.is_written_in_study())
            })
        };
        let recorded = tallies
            .iter()
            .filter(|tally| tally.source.model == asked.model && tally.replies > 0)
            .filter(|tally| !has_own_server(&tally.population))
            .max_by_key(|tally| {
                (
                    tally.source.settings == asked.sampling,
                    *tally.population == asked.name,
                    Some(&tally.source.endpoint) == own.as_ref(),
                )
            });
        let endpoint = recorded
            .map(|tally| tally.source.endpoint.clone())
            .or(own)
            .unwrap_or_default();
        let source = Source {
            endpoint,
            model: asked.model.clone(),
            settings: asked.sampling.clone(),
        };
        let billing = match asked.answerer {
            Answerer::Mock(_) => Billing::Mock,
            _ if asked.is_paid() => Billing::Paid,
            _ => Billing::Free,
        };
        Ok(Account {
            population: asked.name.clone(),
            source,
            reasks: asked.reasks,
            limits: asked.limits,
            billing,
            price: asked.price,
            budget_usd: asked.budget,
            connect: Box::new(move || {
                let backend = self.backend(asked, survey)?;
                self.require_price(asked)?;
                Ok(backend)
            }),
        })
    }

    pub(crate) fn require_price(&self, asked: &AskedModel) -> Result<()> {
        self.study.file.require(
            asked.budget.is_none() || asked.price.is_some(),
            &format!("{}.budget_usd", asked.key),
            &format!("the price of `{}` is unknown, so a budget cannot be kept", asked.model),
            "add `price = { input = …, output = … }` to the population, in US dollars for a million tokens",
        )
    }

    fn backend(&self, asked: &AskedModel, survey: &Survey) -> Result<Arc<dyn Backend>> {
        let backend: Result<Arc<dyn Backend>> = match &asked.answerer {
            Answerer::Mock(profile) => {
                let personas = if survey.presentation.hide_persona { &[] } else { &survey.personas[..] };
                Ok(Arc::new(Mock::new(&asked.model, profile, &survey.experiment, personas, &asked.sampling)))
            }
            Answerer::Server(_, Some(endpoint)) => {
                HttpBackend::new(endpoint.clone(), &asked.name, asked.bare_model(), asked.sampling.clone())
                    .map(|backend| Arc::new(backend) as _)
            }
            Answerer::Server(vendor, None) => Err(Endpoint::missing(*vendor)),
            Answerer::Custom => self.run.backends.get(asked.bare_model()).cloned().ok_or_else(|| {
                Error::input(format!("no backend `{}` was supplied", asked.bare_model())).remedy(
                    "run the study from the program that defines it, or replay its journal with --offline",
                )
            }),
        };
        backend.map_err(|error| {
            self.study
                .file
                .blame(&format!("{}.model", asked.key), error)
        })
    }
}
