//! The reader of the first release, which is kept so that its journals give the same choices.
//!
//! It takes a label unless it meets an English word of doubt. It must never change, and it never
//! reads a new reply.

mod agreement;
mod line;
mod misreading;
mod prose;
mod signs;
mod vocabulary;
mod words;

use serde_json::{Map, Value};

pub(super) use misreading::is_misread;

use super::{ANSWER_KEYS, json_object};
use crate::language::fold;
use crate::llm::backend::{Finish, Reply};
use crate::llm::{Gap, Speech};
use crate::survey::prompt::Card;
use prose::read_prose;
use vocabulary::{DISCLAIMERS, REFUSALS, TASK_VERBS};

/// Returns the position on the card of the option that `reply` chooses.
pub(super) fn read_choice(reply: &Reply, card: &Card) -> Result<usize, Gap> {
    if reply.finish == Finish::Refused {
        return Err(Gap::Refused);
    }

    let text = Speech::as_first_released(reply).text;
    let position = match json_object(text) {
        Some(object) => read_json(&object, card),
        None => read_prose(text, card, reply.finish),
    };
    if let Some(position) = position {
        // A model that will not choose may well say "None", and that is not the none option.
        let option = &card.options[position];
        if !option.is_none || !declines_task(text, &option.text) {
            return Ok(position);
        }
    }

    let text = fold(text);
    if contains_any(&text, DISCLAIMERS) || contains_any(&text, REFUSALS) {
        Err(Gap::Refused)
    } else if reply.finish == Finish::Truncated {
        Err(Gap::Truncated)
    } else {
        Err(Gap::Unreadable)
    }
}

/// Reads the choice in an object, which must have exactly one key that can hold it.
fn read_json(object: &Map<String, Value>, card: &Card) -> Option<usize> {
    let mut answers = Vec::new();
    for (key, value) in object {
        if ANSWER_KEYS.contains(&key.to_lowercase().as_str()) {
            answers.push(value);
        }
    }

    let [Value::String(answer)] = answers[..] else {
        return None;
    };
    // The string was closed, so it is whole even if the reply was cut short after it.
    read_prose(answer, card, Finish::Complete)
}

/// Whether `reply` declines the task, other than by copying the words of the none option.
fn declines_task(reply: &str, none_text: &str) -> bool {
    let reply = fold(reply);
    if contains_any(&reply, DISCLAIMERS) {
        return true;
    }

    let uncopied = reply.replace(fold(none_text).trim_end_matches('.'), "");
    for refusal in REFUSALS {
        for sequel in uncopied.split(refusal).skip(1) {
            let sequel = sequel.trim_start().trim_start_matches("to ");
            if TASK_VERBS.iter().any(|verb| sequel.starts_with(verb)) {
                return true;
            }
        }
    }
    false
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests;
