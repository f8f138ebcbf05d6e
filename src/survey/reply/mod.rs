//! Reading a choice from a reply, without ever guessing.
//!
//! A reply is a choice only if every part of it is understood. A reader that looked for signs of
//! doubt instead would need every such sign in every language, and each one that it lacked would be
//! a wrong choice. What is not understood costs one more call, in which the model confirms its
//! choice.
//!
//! Journals hold replies and not choices, so every replay reads them again. Those of the first
//! release were read more loosely, and are left to [`first_release`].

mod first_release;
mod json;
mod phrase;
#[cfg(test)]
mod tests;
mod wrappers;

pub(crate) use json::json_object;

use super::prompt::Card;
use crate::Result;
use crate::language::{Language, Phrases, tokens};
use crate::llm::backend::{Finish, Reply};
use crate::llm::client::{ChoiceInterpreter, FirstReading};
use crate::llm::{Gap, Speech};

/// A reply that is understood is at most this much longer than the option that it copies.
const MAX_BYTES_AROUND_OPTION: usize = 400;

/// The keys under which a JSON reply may hold its choice.
const ANSWER_KEYS: [&str; 3] = ["choice", "answer", "option"];

/// Reads the replies to one task.
pub(crate) struct ChoiceReplyReader<'a> {
    pub card: &'a Card,
    pub phrases: &'a Phrases,
    /// Words the request for the label alone.
    pub confirmation: &'a dyn Fn() -> Result<String>,
}

impl ChoiceInterpreter for ChoiceReplyReader<'_> {
    fn read(&self, speech: Speech) -> Result<usize, Gap> {
        if let Some(position) = understood_choice(speech, self.card, self.phrases) {
            return Ok(position);
        }

        if speech.finish == Finish::Refused || self.phrases.has_sign_of_refusal(speech.text) {
            Err(Gap::Refused)
        } else if speech.finish == Finish::Truncated {
            Err(Gap::Truncated)
        } else {
            Err(Gap::Unreadable)
        }
    }

    fn is_plain_refusal(&self, speech: Speech) -> bool {
        speech.text.len() <= MAX_BYTES_AROUND_OPTION
            && self.phrases.is_refusal(&tokens(speech.text))
    }

    fn confirmation(&self) -> Result<String> {
        (self.confirmation)()
    }

    fn read_as_first_released(&self, reply: &Reply) -> FirstReading {
        let speech = Speech::of(reply);
        if let Some(position) = bare_label(speech, self.card)
            && speech.text == reply.text
        {
            return FirstReading::Understood(position);
        }

        // Studies could not name their language then.
        let phrases = Language::every_bundled_phrase();
        let understood = understood_choice(speech, self.card, phrases);
        match (first_release::read_choice(reply, self.card), understood) {
            (Ok(_), Some(position)) => FirstReading::Understood(position),
            (Err(_), Some(position)) => FirstReading::Overlooked(position),
            (Ok(position), None) if first_release::is_misread(reply, self.card, position) => {
                FirstReading::Misread
            }
            (Ok(position), None) => FirstReading::Loose(position),
            (Err(gap), None) => FirstReading::Unusable(gap),
        }
    }
}

/// The position on the card of the option that `speech` chooses, if all of it is understood.
fn understood_choice(speech: Speech, card: &Card, phrases: &Phrases) -> Option<usize> {
    if let Some(position) = bare_label(speech, card) {
        return Some(position);
    }

    // Even a lone label may be the start of "B is too dear".
    if speech.finish != Finish::Complete {
        return None;
    }
    // A long reply is turned down unread, so that no reply takes long.
    let longest_option = card.options.iter().map(|shown| shown.text.len()).max()?;
    if speech.text.len() > longest_option + MAX_BYTES_AROUND_OPTION {
        return None;
    }

    let text = wrappers::unwrapped(speech.text);
    let Some(object) = json_object(&text) else {
        return phrase::chosen_option(&text, card, phrases);
    };

    let mut members = object.iter();
    match (members.next(), members.next()) {
        (Some((key, value)), None) if ANSWER_KEYS.contains(&key.to_lowercase().as_str()) => {
            phrase::chosen_option(value.as_str()?, card, phrases)
        }
        _ => None,
    }
}

/// Reads the usual reply, which is one capital letter.
fn bare_label(speech: Speech, card: &Card) -> Option<usize> {
    if speech.finish != Finish::Complete {
        return None;
    }
    card.options
        .iter()
        .position(|shown| speech.text.chars().eq([shown.label]))
}
