//! An arm's events as JSONL: everything that happened, a line each, in the order in which it was committed.

use std::path::Path;

use serde::Serialize;

use crate::Result;
use crate::support::files::{self, AtomicFile};

#[derive(Default, Serialize)]
pub(super) struct Event<'a> {
    pub arm: &'a str,
    pub round: usize,
    /// An action's name, or `seed`, `shock`, `insight`, `plan`, `reflection` or `answer`.
    pub event: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// Only a live agent has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<&'a str>,
    /// Why the reply was of no use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<&'static str>,
    /// The id of the item that this published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<u32>,
    /// The node and the item that an action was aimed at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_item: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<usize>,
    /// The nodes in the feed that led to an action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub feed: Vec<String>,
    /// The memories that an insight rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<&'a str>,
}

/// One arm's events. The file appears only if the arm is finished; the default log keeps nothing.
#[derive(Default)]
pub(crate) struct EventLog(Option<AtomicFile>);

impl EventLog {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(Some(AtomicFile::create(path)?)))
    }

    pub(super) fn add(&mut self, event: &Event) -> Result<()> {
        self.0
            .iter_mut()
            .try_for_each(|file| file.write((files::json(event) + "\n").as_bytes()))
    }

    pub fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), AtomicFile::finish)
    }
}
