//! Rendering prompts, and reading the replies to them.

mod card;
mod parse;
mod templates;

pub(crate) use crate::llm::{Gap, spoken_text};
pub(crate) use card::{Card, NonePosition, PEERS_SHOWN, Peers, Presentation};
pub(crate) use parse::{json_object, read_choice};
pub(crate) use templates::Templates;

#[cfg(test)]
mod tests;
