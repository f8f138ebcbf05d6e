//! Reading a choice from a reply, without ever guessing.
//!
//! A wrong choice is far worse than an unreadable one, which is only asked again. So a reply counts
//! only if it has one of a few plain shapes, and nothing in it pulls another way.
//!
//! Journals hold replies and not choices, so every replay reads them again. A change here can
//! change the results of a finished study.

mod agreement;
mod line;
mod prose;
mod vocabulary;
mod words;

use serde_json::{Map, Value};

use super::Card;
use crate::llm::backend::{Finish, Reply};
use crate::llm::{Gap, spoken_text};
use prose::read_prose;
use vocabulary::{ANSWER_KEYS, DISCLAIMERS, REFUSALS, TASK_VERBS};

/// Returns the position on the card of the option that `reply` chooses.
pub(crate) fn read_choice(reply: &Reply, card: &Card) -> Result<usize, Gap> {
    if reply.finish == Finish::Refused {
        return Err(Gap::Refused);
    }

    let text = spoken_text(reply);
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

/// Returns the JSON object that is the whole of `text`, bare or in a code fence.
pub(crate) fn json_object(text: &str) -> Option<Map<String, Value>> {
    let bare = text
        .trim_matches('`')
        .trim_start_matches("json")
        .trim_start_matches("JSON");
    let object: Map<String, Value> = serde_json::from_str(bare).ok()?;

    // A doubled key would silently keep only its last value.
    if object.keys().any(|key| count_key(bare, key) > 1) {
        return None;
    }
    Some(object)
}

/// Counts the times that `key` stands in `json` in quotes and before a colon.
fn count_key(json: &str, key: &str) -> usize {
    json.split(&format!("\"{key}\""))
        .skip(1)
        .filter(|after| after.trim_start().starts_with(':'))
        .count()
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

/// Puts `text` in lower case with straight apostrophes, which is how the vocabulary is written.
fn fold(text: &str) -> String {
    text.to_lowercase().replace('’', "'")
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

#[cfg(test)]
mod tests;
