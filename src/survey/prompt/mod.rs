//! Rendering prompts, and reading the replies to them.

mod card;
mod parse;
mod templates;

pub(crate) use card::{Card, NonePosition, PeerWording, Presentation, share_shown_by_messages};
pub(super) use card::{Feature, ShownOption};
pub(crate) use parse::{json_object, read_choice};
pub(crate) use templates::Templates;
