//! One line of the journal. `docs/journal.md` describes it for users.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::llm::backend::{Reply, Sampling};

/// Who is asked, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub endpoint: String,
    pub model: String,
    pub settings: Sampling,
}

/// A cache key, or a stage on the way to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Key(pub(super) [u8; 16]);

impl Key {
    pub fn of(source: &Source) -> Self {
        Self([0; 16])
            .with(&source.endpoint)
            .with(&source.model)
            .with(&crate::support::files::json(&source.settings))
    }

    /// A key that also depends on `part`.
    pub fn with(self, part: &str) -> Self {
        let hash = blake3::Hasher::new()
            .update(&self.0)
            .update(part.as_bytes())
            .finalize();
        Self(std::array::from_fn(|place| hash.as_bytes()[place]))
    }

    pub fn number(self) -> u64 {
        u128::from_be_bytes(self.0) as u64
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:032x}", u128::from_be_bytes(key.0))
    }
}

impl TryFrom<String> for Key {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u128::from_str_radix(&digits, 16).map(|number| Self(number.to_be_bytes()))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub format: u64,
    pub key: Key,
    pub population: Arc<str>,
    pub respondent: Arc<str>,
    pub repeat: u16,
    /// What was being asked, such as `task 3`.
    pub step: String,
    pub attempt: usize,
    pub source: Arc<Source>,
    /// The checksum of the record that this conversation continues. Only a record without one
    /// holds the system message, so a journal grows in step with its calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<Arc<str>>,
    pub prompt: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
    /// Why there is no reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether the reply was readable when it came, so that the conversation moved on from it.
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    /// When the call ended, in milliseconds since 1970, and how many it took.
    pub time: u64,
    pub duration: u64,
}

impl Record {
    pub const FORMAT: u64 = 1;
}

/// A record with its checksum, by which later records name it.
#[derive(Clone, Debug)]
pub(crate) struct StoredRecord {
    pub id: String,
    pub record: Record,
}
