//! Rendering prompts.

mod card;
mod templates;

pub(crate) use card::{Card, NonePosition, PeerWording, Presentation, share_shown_by_messages};
pub(super) use card::{Feature, ShownOption};
pub(crate) use templates::Templates;
