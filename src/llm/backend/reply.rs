//! What a backend answers.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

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
