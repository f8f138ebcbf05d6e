//! From replaying to asking: callers, the cost, consent, and what is said when answers are missing.

use std::sync::Arc;

use super::population::Answerer;
use super::{AskedModel, Session};
use crate::llm::backend::{Backend, Endpoint, HttpBackend, Price, Usage};
use crate::llm::client::{Client, Halt, Live, Need, Provenance, dollars};
use crate::llm::journal::{self, Source, Tally};
use crate::mock::Mock;
use crate::survey::Survey;
use crate::{Error, Result};

/// Whether paid calls may be made without a budget.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Consent {
    #[default]
    Withheld,
    Given,
    /// Puts the question to the user, with the likely cost in words.
    Ask(fn(&str) -> bool),
}

/// A caller, with what it takes to make it go live.
pub(crate) struct Line<'a> {
    pub asked: &'a AskedModel,
    /// The survey that a mock plays from.
    pub survey: &'a Survey,
    pub client: Client,
}

/// Something that is asked of a model, and that can be replayed.
pub(crate) struct Job<'a, W> {
    pub line: Line<'a>,
    /// What the progress bar calls it, and its number of questions.
    pub label: String,
    pub questions: usize,
    pub work: W,
}

impl AskedModel {
    pub(crate) fn cost_of(&self, need: &Need) -> Option<f64> {
        self.price
            .or((need.calls() == 0).then(Price::default))
            .map(|price| {
                price.of(Usage {
                    input: need.input_tokens,
                    output: need.output_tokens,
                    ..Usage::default()
                })
            })
    }
}

impl<'s> Session<'s> {
    fn everyone_asked(&self) -> impl Iterator<Item = &'s AskedModel> {
        self.asked().chain(&self.study.judges)
    }

    pub(crate) fn line<'a>(
        &self,
        asked: &'a AskedModel,
        survey: &'a Survey,
        may_call: bool,
    ) -> Result<Line<'a>> {
        let journal = self.journal()?;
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
        Ok(Line {
            asked,
            survey,
            client: Client::new(&asked.name, source, asked.reasks, journal),
        })
    }

    /// Replays every job, then asks for what is missing if it may. Nothing is asked until all of it is authorised.
    pub(crate) fn complete<W, T>(
        &self,
        jobs: &[Job<W>],
        may_call: bool,
        perform: impl AsyncFn(&Job<W>, &crate::support::progress::Tracker) -> Result<T>,
    ) -> Result<Vec<(T, Provenance)>> {
        let attempt = |job: &Job<W>| -> Result<(T, Need, Provenance)> {
            let verb = if job.line.client.live().is_some() {
                "asking"
            } else {
                "replaying"
            };
            let bar = self
                .run
                .monitor
                .track(format!("{verb} {}", job.label), Some(job.questions));
            job.line.client.keep_anew();
            let result = self.runtime()?.block_on(perform(job, &bar))?;
            let (need, provenance) = job.line.client.take_ledger();
            Ok((result, need, provenance))
        };
        let (mut results, mut lacking) = (Vec::new(), Vec::new());
        for job in jobs {
            let (result, need, provenance) = attempt(job)?;
            let is_whole = if may_call {
                need.calls() == 0
            } else {
                need.answers == 0
            };
            results.push(is_whole.then_some((result, provenance)));
            lacking.extend((!is_whole).then_some((&job.line, need)));
        }
        let halt = (!lacking.is_empty())
            .then(|| self.authorise(&lacking, may_call))
            .transpose()?;
        let finish = |(job, result): (&Job<W>, Option<_>)| {
            result.map_or_else(
                || attempt(job).map(|(result, _, provenance)| (result, provenance)),
                Ok,
            )
        };
        let finished = jobs.iter().zip(results).map(|(job, result)| {
            // An earlier job may have spent from the same budget.
            job.line
                .client
                .live()
                .iter()
                .for_each(|live| live.set_spent(self.spent(&job.line)));
            let finished = finish((job, result));
            self.hang_up(&job.line);
            finished
        });
        let finished = finished.collect::<Result<_>>()?;
        halt.map_or(Ok(()), |halt| halt.finish()).map(|()| finished)
    }

    /// Says what was spent, once a line's calls are over.
    fn hang_up(&self, line: &Line) {
        let (Some(live), name) = (line.client.live(), &line.asked.name) else {
            return;
        };
        let mut forfeited = self.forfeited.borrow_mut();
        let lost = forfeited.entry(name.clone()).or_default();
        *lost += live.forfeited();
        if let Some(spent) = live
            .spent()
            .map(|spent| spent - *lost)
            .filter(|&spent| spent > 0.0)
        {
            tracing::info!("{name}: {} spent in all", dollars(Some(spent)));
        }
        if live.forfeited() > 0.0 {
            tracing::info!(
                "{name}: replies that were lost may have cost {} more",
                dollars(Some(*lost))
            );
        }
    }

    /// What a population has cost: in the journal, under this name or a former one, and in lost replies.
    pub(crate) fn spent(&self, line: &Line) -> f64 {
        let is_current = |name: &str| self.everyone_asked().any(|other| other.name == name);
        let is_own = |tally: &&Tally| {
            *tally.population == line.asked.name
                || (tally.source == line.client.source && !is_current(&tally.population))
        };
        let cost = |tally: &Tally| {
            let tokens = Usage {
                input: tally.input_tokens,
                output: tally.output_tokens,
                ..Usage::default()
            };
            // Replies from before there was a price are counted at today's.
            let repriced = line
                .asked
                .price
                .filter(|_| tally.unpriced > 0)
                .map_or(0.0, |price| price.of(tokens));
            tally.cost_usd.max(repriced)
        };
        self.journal().map_or(0.0, |journal| {
            journal.tallies().iter().filter(is_own).map(cost).sum()
        }) + self
            .forfeited
            .borrow()
            .get(&line.asked.name)
            .unwrap_or(&0.0)
    }

    pub(crate) fn require_price(&self, asked: &AskedModel) -> Result<()> {
        self.study.file.require(
            asked.budget.is_none() || asked.price.is_some(),
            &format!("{}.budget_usd", asked.key),
            &format!("the price of `{}` is unknown, so a budget cannot be kept", asked.model),
            "add `price = { input = …, output = … }` to the population, in US dollars for a million tokens",
        )
    }

    /// Makes each line live, or says why what it lacks cannot be asked for.
    fn authorise(&self, lacking: &[(&Line, Need)], may_call: bool) -> Result<Arc<Halt>> {
        if !may_call {
            return Err(self.missing(lacking)?);
        }
        let backends: Vec<Arc<dyn Backend>> = lacking
            .iter()
            .map(|(line, _)| self.backend(line))
            .collect::<Result<_>>()?;
        let (mut needs_consent, mut costs) = (false, Vec::new());
        for same in lacking.chunk_by(|a, b| a.0.asked.name == b.0.asked.name) {
            let asked = same[0].0.asked;
            self.require_price(asked)?;
            let calls: usize = same.iter().map(|(_, need)| need.calls()).sum();
            let cost: Option<f64> = same.iter().map(|(_, need)| asked.cost_of(need)).sum();
            match asked.answerer {
                Answerer::Mock(_) => {
                    tracing::info!("{}: {calls} calls to {}", asked.name, asked.model)
                }
                _ => tracing::info!(
                    "{}: {calls} calls to {} at {}; likely cost: {}",
                    asked.name,
                    asked.model,
                    same[0].0.client.source.endpoint,
                    dollars(cost)
                ),
            }
            needs_consent |= asked.is_paid() && asked.budget.is_none();
            costs.extend(asked.is_paid().then_some(cost));
        }
        let cost = format!("likely cost: {}", dollars(costs.into_iter().sum()));
        match self.run.consent {
            _ if !needs_consent => {}
            Consent::Given => {}
            Consent::Ask(ask) if ask(&cost) => {}
            _ => {
                return Err(Error::input(format!(
                    "these calls may cost money ({cost}), and no call was made"
                ))
                .remedy("confirm with --yes, or set `budget_usd` for each paid population"));
            }
        }
        self.journal()?.prepare_to_write()?;
        let halt = Halt::listening();
        for ((line, _), backend) in lacking.iter().zip(backends) {
            let AskedModel {
                limits,
                price,
                budget,
                ..
            } = *line.asked;
            line.client.go_live(Live::new(
                backend,
                limits,
                price,
                budget,
                self.spent(line),
                halt.clone(),
            ));
        }
        Ok(halt)
    }

    fn backend(&self, Line { asked, survey, .. }: &Line) -> Result<Arc<dyn Backend>> {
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

    fn missing(&self, lacking: &[(&Line, Need)]) -> Result<Error> {
        let journal = self.journal()?;
        let mut cause = format!(
            "{} answers are missing from the journal",
            lacking.iter().map(|(_, need)| need.answers).sum::<usize>()
        );
        for (line, need) in lacking.iter().take(8) {
            let why = need
                .example
                .as_ref()
                .map(|wanted| journal::nearest_difference(journal.folder(), wanted))
                .transpose()?;
            cause += &format!(
                "\n  {}: {} missing; {}",
                line.asked.name,
                need.answers,
                why.unwrap_or_default()
            );
        }
        let first = if journal.tallies().is_empty() {
            "put the journal's .jsonl files in this folder"
        } else {
            "undo the change"
        };
        Ok(Error::failure(cause)
            .in_file(journal.folder())
            .remedy(format!(
                "{first}, or ask for the answers with `groundswell run`, without --offline"
            )))
    }
}
