//! Rendering prompts, and reading the replies to them.

mod card;
mod parse;
mod templates;

pub(crate) use card::{Card, NonePosition, PEERS_SHOWN, Peers, Presentation};
pub(crate) use parse::{json_object, read_choice, spoken_text};
use serde::Serialize;
pub(crate) use templates::Templates;

/// Why a task brought no choice. A gap is counted, and is never taken for a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gap {
    Refused,
    Unreadable,
    Truncated,
    Failed,
}

impl Gap {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Unreadable => "unreadable",
            Self::Truncated => "truncated",
            Self::Failed => "failed",
        }
    }
}

#[cfg(test)]
mod tests;
