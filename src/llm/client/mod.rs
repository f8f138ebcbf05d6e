//! The one way to a model: through the journal, within the limits and the budget.
//!
//! A [`Client`] starts by replaying, when it only counts what the journal lacks. Once it goes live,
//! it asks for what is missing.
//!
//! A cache key covers the source, the persona, the repeat, the system message, every prompt so far
//! and the attempt, but not the earlier replies. So one lost record costs one call, and a change in
//! how replies are read never cuts a conversation off from its later answers.

mod budget;
mod halt;
mod limits;
mod live;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) use budget::dollars;
pub(crate) use halt::{Halt, interrupt};
pub(crate) use limits::Limits;
pub(crate) use live::Live;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::llm::backend::{Exchange, Reply, Request, message_tokens};
use crate::llm::journal::{Journal, Key, Record, Source, StoredRecord};
use crate::survey::prompt::{Gap, Templates, spoken_text};

/// A lock whose data stays sound even if a holder panicked.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One persona's conversation so far.
#[derive(Clone, Debug)]
pub(crate) struct Thread {
    respondent: Arc<str>,
    repeat: u16,
    system: Arc<str>,
    history: Vec<Exchange>,
    parent: Option<String>,
    key: Key,
    /// Whether a call that failed in an earlier run stays failed, because later answers build on that.
    pub keeps_failures: bool,
}

pub(crate) struct Question<'a> {
    /// What is being asked, such as `task 3`.
    pub step: String,
    pub prompt: String,
    pub labels: Vec<char>,
    /// A guess at the tokens in the reply.
    pub reply_tokens: u64,
    pub templates: &'a Templates,
}

/// What the journal lacks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Need {
    pub answers: usize,
    /// Calls that failed before, and would be tried again.
    pub retries: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The first request that missed.
    pub example: Option<Record>,
}

impl Need {
    pub fn calls(&self) -> usize {
        self.answers + self.retries
    }

    pub fn add(&mut self, other: &Self) {
        self.answers += other.answers;
        self.retries += other.retries;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
    }
}

/// Where the replies that were used came from. It does not depend on the order in which they came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    /// The answers from each model that the server named.
    pub served_models: BTreeMap<String, usize>,
    /// Missing if any reply's price was unknown.
    pub cost_usd: Option<f64>,
}

impl Provenance {
    /// The served models in words, if the server named any.
    pub fn served(&self) -> Option<String> {
        (!self.served_models.is_empty())
            .then(|| crate::support::words::listed(self.served_models.keys()))
    }
}

#[derive(Default)]
struct Ledger {
    need: Need,
    served_models: BTreeMap<String, usize>,
    nano_usd: u128,
    has_unpriced: bool,
}

pub(crate) struct Client {
    pub population: Arc<str>,
    pub source: Arc<Source>,
    key: Key,
    reasks: usize,
    journal: Arc<Journal>,
    live: OnceLock<Live>,
    ledger: Mutex<Ledger>,
    /// The records that were used, if someone wants to read them.
    kept: Mutex<Option<Vec<Record>>>,
}

impl Client {
    pub fn new(population: &str, source: Source, reasks: usize, journal: Arc<Journal>) -> Self {
        let (key, source) = (Key::of(&source), Arc::new(source));
        Self {
            population: population.into(),
            source,
            key,
            reasks,
            journal,
            live: OnceLock::new(),
            ledger: Mutex::default(),
            kept: Mutex::default(),
        }
    }

    pub fn go_live(&self, live: Live) {
        self.live.get_or_init(|| live);
    }

    pub fn live(&self) -> Option<&Live> {
        self.live.get()
    }

    /// What was lacking and what was used since this was last called.
    pub fn take_ledger(&self) -> (Need, Provenance) {
        let Ledger {
            need,
            served_models,
            nano_usd,
            has_unpriced,
        } = std::mem::take(&mut *locked(&self.ledger));
        (
            need,
            Provenance {
                served_models,
                cost_usd: (!has_unpriced).then_some(nano_usd as f64 / 1e9),
            },
        )
    }

    /// Whether replaying has met a question that was never asked.
    pub fn has_missed(&self) -> bool {
        locked(&self.ledger).need.answers > 0
    }

    /// Counts as lacking some calls that cannot be drafted until earlier ones are answered.
    pub fn expect(&self, later: &Need) {
        locked(&self.ledger).need.add(later);
    }

    /// Starts keeping the records that are used, and returns those kept so far.
    pub fn keep_records(&self) -> Vec<Record> {
        locked(&self.kept).replace(Vec::new()).unwrap_or_default()
    }

    /// Forgets the records kept so far.
    pub fn keep_anew(&self) {
        locked(&self.kept).iter_mut().for_each(Vec::clear);
    }

    pub fn thread(&self, respondent: &str, repeat: u16, system: &str) -> Thread {
        let key = self
            .key
            .with(respondent)
            .with(&repeat.to_string())
            .with(system);
        Thread {
            respondent: respondent.into(),
            repeat,
            system: system.into(),
            history: Vec::new(),
            parent: None,
            keeps_failures: false,
            key,
        }
    }

    /// Asks until `read` accepts a reply or the re-asks run out. Only an accepted exchange joins the
    /// thread. While replaying, an answer that the journal lacks comes back as failed and is counted
    /// in the [`Need`], which the caller must check before it uses anything.
    pub async fn ask<T>(
        &self,
        thread: &mut Thread,
        question: Question<'_>,
        read: impl Fn(&Reply) -> Result<T, Gap>,
    ) -> Result<Result<T, Gap>> {
        thread.key = thread.key.with(&question.step).with(&question.prompt);
        let mut gap = Gap::Failed;
        for attempt in 0..=self.reasks {
            let prompt: Arc<str> = if attempt == 0 {
                question.prompt.as_str().into()
            } else {
                question.templates.reask(&question.prompt)?.into()
            };
            let key =
                thread
                    .key
                    .with(&attempt.to_string())
                    .with(if attempt == 0 { "" } else { &prompt });
            let StoredRecord { id, record } = match self.journal.get(key)? {
                Some(stored) if stored.record.reply.is_some() || thread.keeps_failures => stored,
                // Results may rest on that failure already, and a replay must find what they did.
                Some(stored) if self.journal.has_failed_since_opening(key) => stored,
                earlier => {
                    let (record, request) = self.draft(thread, &question, key, attempt, prompt);
                    let Some(live) = self.live.get() else {
                        self.note_miss(
                            thread,
                            &question,
                            record,
                            earlier.is_some(),
                            request.tokens(),
                        );
                        return Ok(Err(Gap::Failed));
                    };
                    live.call(
                        &self.journal,
                        record,
                        &request,
                        earlier.is_some(),
                        |reply| read(reply).is_ok(),
                    )
                    .await?
                }
            };
            locked(&self.kept)
                .iter_mut()
                .for_each(|kept| kept.push(record.clone()));
            let Some(reply) = &record.reply else {
                return Ok(Err(Gap::Failed));
            };
            let answer = read(reply);
            self.note_use(&record, reply, answer.is_ok());
            // `accepted` is what the parser of the day made of it. Following it keeps a finished
            // conversation finished, even if today's parser would have asked again.
            if answer.is_ok() || record.accepted {
                thread.history.push(Exchange {
                    prompt: record.prompt.clone(),
                    reply: spoken_text(reply).into(),
                });
                thread.parent = Some(id);
                return Ok(answer);
            }
            gap = answer.err().unwrap_or(gap);
        }
        Ok(Err(gap))
    }

    fn draft(
        &self,
        thread: &Thread,
        question: &Question,
        key: Key,
        attempt: usize,
        prompt: Arc<str>,
    ) -> (Record, Request) {
        let Thread {
            respondent,
            repeat,
            system,
            history,
            parent,
            ..
        } = thread.clone();
        let record = Record {
            format: Record::FORMAT,
            key,
            population: self.population.clone(),
            respondent: respondent.clone(),
            repeat,
            step: question.step.clone(),
            attempt,
            source: self.source.clone(),
            system: parent.is_none().then(|| system.clone()),
            parent,
            prompt: prompt.clone(),
            reply: None,
            error: None,
            accepted: false,
            cost_usd: None,
            time: 0,
            duration: 0,
        };
        (
            record,
            Request {
                system,
                history,
                prompt,
                labels: question.labels.clone(),
                respondent,
                seed: key.number(),
                temperature: self.source.settings.temperature,
                max_tokens: self.source.settings.token_limit(),
                reasoning_effort: self.source.settings.reasoning_effort.clone(),
                wants_json: self.source.settings.json,
                extra: self.source.settings.extra.clone(),
            },
        )
    }

    fn note_miss(
        &self,
        thread: &mut Thread,
        question: &Question,
        record: Record,
        failed_before: bool,
        tokens: u64,
    ) {
        let need = &mut locked(&self.ledger).need;
        let thinking = if self.source.settings.reasons() {
            500
        } else {
            0
        };
        need.input_tokens += tokens;
        need.output_tokens += message_tokens("") + question.reply_tokens + thinking;
        if failed_before {
            need.retries += 1;
        } else {
            need.answers += 1;
            // A stand-in for the exchange, so that later calls' tokens are counted in full.
            thread.history.push(Exchange {
                prompt: record.prompt.clone(),
                reply: "".into(),
            });
            need.example.get_or_insert(Record {
                system: Some(thread.system.clone()),
                ..record
            });
        }
    }

    fn note_use(&self, record: &Record, reply: &Reply, is_answer: bool) {
        let mut ledger = locked(&self.ledger);
        ledger.nano_usd += (record.cost_usd.unwrap_or(0.0) * 1e9).round() as u128;
        ledger.has_unpriced |= record.cost_usd.is_none();
        if let Some(model) = reply.served_model.as_ref().filter(|_| is_answer) {
            *ledger.served_models.entry(model.clone()).or_default() += 1;
        }
    }

    /// Runs `work` for each of `count` personas, side by side, and returns the results in order. After an
    /// error it still waits for the calls in flight, so that their replies reach the journal.
    pub async fn side_by_side<T, F>(
        &self,
        count: usize,
        work: impl Fn(usize) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T>>,
    {
        self.repeated(count, 1, |persona, _| work(persona)).await
    }

    /// The same `repeats` times for each persona. `work` gets the persona's place and the repeat, from 1.
    pub async fn repeated<T, F>(
        &self,
        personas: usize,
        repeats: u16,
        work: impl Fn(usize, u16) -> F,
    ) -> Result<Vec<T>>
    where
        F: Future<Output = Result<T>>,
    {
        use futures_util::StreamExt;
        let (live, repeats) = (self.live.get(), usize::from(repeats));
        live.iter().for_each(|live| live.expect_personas(personas));
        let count = personas * repeats;
        let has_failed = std::cell::Cell::new(false);
        let mut running = futures_util::stream::iter((0..count).take_while(|_| !has_failed.get()))
            .map(|item| {
                let job = work(item / repeats, (item % repeats + 1) as u16);
                async move { (item, job.await) }
            })
            .buffer_unordered(live.map_or(1, Live::agents));
        let (mut results, mut failure) = (Vec::with_capacity(count), None);
        while let Some((item, result)) = running.next().await {
            match result {
                Ok(value) => results.push((item, value)),
                Err(error) => {
                    has_failed.set(true);
                    live.iter()
                        .for_each(|live| drop(live.halt.stop(error.clone())));
                    failure.get_or_insert(error);
                }
            }
        }
        // The halt has the weightiest reason, and a stop that came with the very last calls.
        live.map_or(Ok(()), |live| live.halt.check())?;
        failure.map_or(Ok(()), Err)?;
        results.sort_unstable_by_key(|(item, _)| *item);
        Ok(results.into_iter().map(|(_, value)| value).collect())
    }
}

#[cfg(test)]
mod tests;
