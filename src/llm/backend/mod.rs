//! What answers a prompt: the [`Backend`] trait, a file for each vendor's protocol, and the mock.
//!
//! A backend makes one attempt and says what kind of fault it met. Retries, limits, money and the
//! journal belong to `client`, so that every backend gets them alike.

mod anthropic;
mod classify;
mod endpoint;
mod gemini;
mod http;
mod openai;
mod price;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
pub(crate) use endpoint::{Endpoint, Vendor};
pub(crate) use http::HttpBackend;
pub(crate) use price::{Price, Prices};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// A source of replies. Implement it to put a model of your own behind a population.
///
/// See the [crate's front page](crate) for an example.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Names what answers, such as a server and a model version. It is part of every cache key, so
    /// change it whenever the answers would change, and put no secret in it.
    fn endpoint(&self) -> String;

    /// Makes one attempt at `request`.
    async fn complete(&self, request: &Request) -> Result<Reply, Fault>;
}

/// One call to a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The persona and the scenario.
    pub system: Arc<str>,
    /// The earlier prompts and replies of this conversation, oldest first.
    pub history: Vec<Exchange>,
    /// The message to answer.
    pub prompt: Arc<str>,
    /// The labels that a choice may name; empty when the prompt asks for something else.
    pub labels: Vec<char>,
    /// The id of the persona.
    pub respondent: Arc<str>,
    /// Differs for every call and repeats on every run, so a backend can seed its sampling with it.
    pub seed: u64,
    /// The population's `temperature`, if the study sets one.
    pub temperature: Option<f64>,
    /// The most tokens that the reply may take. A budget holds only if the backend keeps to it.
    pub max_tokens: u64,
    /// The population's `reasoning_effort`, if the study sets one.
    pub reasoning_effort: Option<String>,
    /// Whether the population has `answer_format = "json"`.
    pub wants_json: bool,
    /// The population's `extra` table.
    pub extra: serde_json::Map<String, serde_json::Value>,
}

/// A prompt and the reply that it got.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exchange {
    /// The user's message.
    pub prompt: Arc<str>,
    /// The model's message.
    pub reply: Arc<str>,
}

impl Request {
    /// The role and text of each message after the system's, with `model_role` for the model's.
    fn messages(&self, model_role: &'static str) -> impl Iterator<Item = (&'static str, &str)> {
        let earlier = self
            .history
            .iter()
            .flat_map(move |own| [("user", &*own.prompt), (model_role, &*own.reply)]);
        earlier.chain([("user", &*self.prompt)])
    }

    /// A guess at the input tokens.
    pub(crate) fn tokens(&self) -> u64 {
        self.messages("")
            .map(|(_, text)| message_tokens(text))
            .sum::<u64>()
            + message_tokens(&self.system)
    }
}

/// A guess at a message's tokens: about four bytes each in English, and a few to mark the message.
pub(crate) fn message_tokens(text: &str) -> u64 {
    text.len() as u64 * 2 / 7 + 4
}

/// What a model said.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// The text, without any reasoning that came apart from it.
    pub text: String,
    /// Why the text ends.
    pub finish: Finish,
    /// The model that the server says answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub served_model: Option<String>,
    /// The tokens that were billed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The server's whole response.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) raw: Option<Box<RawValue>>,
    /// The price, where the server states it.
    #[serde(skip)]
    pub(crate) billed_usd: Option<f64>,
}

impl Reply {
    /// A complete reply. Set the other fields afterwards if you know them.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

/// Why a reply ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Finish {
    /// The model had finished.
    #[default]
    Complete,
    /// It reached the limit of tokens.
    Truncated,
    /// The model or a filter declined.
    Refused,
}

/// The tokens of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// All input tokens, cached or not.
    pub input: u64,
    /// Those of them that were read from the vendor's cache.
    pub cached: u64,
    /// Those of them that were written to it.
    pub cache_written: u64,
    /// All output tokens, reasoning included.
    pub output: u64,
}

/// A call that brought no reply, by what should happen next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It may pass: try again after the given time, or after a growing pause.
    #[error("{0}")]
    Wait(String, Option<Duration>),
    /// Like [`Fault::Wait`], but the server may have done the work and billed it, so it counts against the budget.
    #[error("{0}")]
    Lost(String, Option<Duration>),
    /// Like [`Fault::Wait`], but all of the population's agents pause, and if it lasts the run stops.
    #[error("{0}")]
    SlowDown(String, Option<Duration>),
    /// The server cannot be reached. Like [`Fault::Wait`], but if it lasts the run stops, since the
    /// request is not to blame.
    #[error("{0}")]
    Unreachable(String),
    /// This request will not succeed, though others may. It becomes a counted gap.
    #[error("{0}")]
    Skip(String),
    /// No request will succeed until someone acts. The run stops, and can be resumed.
    #[error("{0}")]
    Stop(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum AnswerFormat {
    Text,
    Json,
}

/// The settings that can change a reply, and so belong to its cache key. Only what the study sets
/// is recorded, so that a new default never buys a survey again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Sampling {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_effort: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub json: bool,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub extra: serde_json::Map<String, serde_json::Value>,
}

impl Sampling {
    pub fn reasons(&self) -> bool {
        !matches!(
            self.reasoning_effort.as_deref(),
            None | Some("none" | "minimal")
        )
    }

    /// Reasoning counts against the limit, and some models reason unasked, so the default is roomy.
    pub fn token_limit(&self) -> u64 {
        self.max_tokens
            .unwrap_or(if self.reasons() { 8_192 } else { 1_024 })
    }

    /// The JSON schema of an answer, if one is wanted and the request is a choice.
    fn schema(&self, request: &Request) -> Option<serde_json::Value> {
        (self.json && !request.labels.is_empty()).then(|| {
            serde_json::json!({
                "type": "object",
                "properties": {"choice": {"type": "string", "enum": request.labels}},
                "required": ["choice"],
                "additionalProperties": false,
            })
        })
    }
}

#[cfg(test)]
mod tests;
