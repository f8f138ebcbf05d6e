//! The line of an arm's event log.

use serde::Serialize;

/// One thing that happened in an arm. Fields that do not apply to it are left out.
#[derive(Default, Serialize)]
pub(crate) struct EventV1<'a> {
    pub arm: &'a str,
    pub round: usize,
    /// An action's name, or `seed`, `shock`, `insight`, `plan`, `reflection` or `answer`.
    pub event: &'a str,
    /// The label of the node that acted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The id of the node's persona. Only a live agent has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub persona: Option<&'a str>,
    /// Why the reply was of no use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<&'static str>,
    /// The id of the item that this published.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<u32>,
    /// The label of the node that an action was aimed at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The id of the item that an action was aimed at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_item: Option<u32>,
    /// What was said, concluded, planned, asked or reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    /// The answer to a private question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<usize>,
    /// The labels of the nodes in the feed that led to an action.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub feed: Vec<String>,
    /// The memories that an insight rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<&'a str>,
}
