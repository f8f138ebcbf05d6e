//! Why a request is not in the journal: how the nearest one that is there differs from it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::scanner::Scanner;
use super::{Record, StoredRecord};
use crate::Result;
use crate::support::error::clip;
use crate::support::files;

/// What each difference adds to the distance between two requests.
const DISTANCE_PER_DIFFERENCE: usize = 2;
/// What belonging to another population adds. It outweighs one difference, but not two.
const DISTANCE_BETWEEN_POPULATIONS: usize = 3;
/// The most characters of a value that are quoted.
const MAX_QUOTE_LENGTH: usize = 50;

/// Says how the stored request that is most like `wanted` differs from it.
///
/// `wanted` must hold its system message, even if it has a parent.
pub(crate) fn nearest_difference(journal: &Path, wanted: &Record) -> Result<String> {
    let mut is_empty = true;
    // The system message behind each of the respondent's records, by the record's id.
    let mut system_messages: HashMap<String, Option<Arc<str>>> = HashMap::new();
    let mut nearest = None;
    let mut least_distance = usize::MAX;

    let mut scanner = Scanner::open(journal)?;
    while let Some(scanned) = scanner.next_record()? {
        is_empty = false;
        let StoredRecord { id, mut record } = scanned.stored;
        if record.respondent != wanted.respondent {
            continue;
        }

        if record.system.is_none()
            && let Some(parent) = &record.parent
            && let Some(inherited) = system_messages.get(parent)
        {
            record.system = inherited.clone();
        }
        system_messages.insert(id, record.system.clone());
        if record.step != wanted.step {
            continue;
        }

        let differences = differences(&record, wanted);
        let mut distance = DISTANCE_PER_DIFFERENCE * differences.len();
        if record.population != wanted.population {
            distance += DISTANCE_BETWEEN_POPULATIONS;
        }
        if distance < least_distance {
            least_distance = distance;
            nearest = Some(differences);
        }
    }
    if is_empty {
        return Ok("the journal is empty".to_owned());
    }

    let step = &wanted.step;
    let respondent = &wanted.respondent;
    let or_damaged = if scanner.into_damaged().is_empty() {
        ""
    } else {
        ", or its record is among the damaged lines"
    };
    Ok(match nearest {
        None if system_messages.is_empty() => {
            format!("the persona `{respondent}` was never asked{or_damaged}")
        }
        None => format!("{step} of the persona `{respondent}` was never asked{or_damaged}"),
        Some(differences) if differences.is_empty() => {
            format!("the conversation before {step} of `{respondent}` differs")
        }
        Some(differences) => {
            let differences = differences.join(", and ");
            format!("for {step} of `{respondent}`, {differences}{or_damaged}")
        }
    })
}

/// One of the things that a cache key depends on, as a user would read it.
struct KeyPart {
    name: &'static str,
    value: String,
}

impl KeyPart {
    fn new(name: &'static str, value: impl ToString) -> Self {
        let value = value.to_string();
        Self { name, value }
    }

    fn optional(name: &'static str, value: Option<impl ToString>) -> Self {
        match value {
            Some(value) => Self::new(name, value),
            None => Self::new(name, "unset"),
        }
    }
}

fn key_parts(record: &Record) -> Vec<KeyPart> {
    let settings = &record.source.settings;
    let answer_format = if settings.wants_json { "json" } else { "text" };
    let system = record.system.as_deref().unwrap_or("");
    vec![
        KeyPart::new("the endpoint", &record.source.endpoint),
        KeyPart::new("the model", &record.source.model),
        KeyPart::optional("temperature", settings.temperature),
        KeyPart::optional("max_tokens", settings.max_tokens),
        KeyPart::optional("reasoning_effort", settings.reasoning_effort.as_ref()),
        KeyPart::new("answer_format", answer_format),
        KeyPart::new("extra", files::json(&settings.extra)),
        KeyPart::new("the repeat number", record.repeat),
        KeyPart::new("the attempt", record.attempt),
        KeyPart::new("the system prompt (persona and scenario)", system),
        KeyPart::new("the task prompt", &record.prompt),
    ]
}

/// A clause for each part of the key in which two requests differ.
fn differences(stored: &Record, wanted: &Record) -> Vec<String> {
    let mut clauses = Vec::new();
    for (old, new) in key_parts(stored).iter().zip(&key_parts(wanted)) {
        if old.value == new.value {
            continue;
        }
        let start = start_of_quote(&old.value, &new.value);
        clauses.push(format!(
            "{} was `{}` and is now `{}`",
            old.name,
            clip(&old.value[start..], MAX_QUOTE_LENGTH),
            clip(&new.value[start..], MAX_QUOTE_LENGTH)
        ));
    }
    clauses
}

/// Finds where to start quoting two texts: at the word that holds the last character they share.
fn start_of_quote(old: &str, new: &str) -> usize {
    let mut last_shared = 0;
    for ((position, old_character), new_character) in old.char_indices().zip(new.chars()) {
        if old_character != new_character {
            break;
        }
        last_shared = position;
    }

    match old[..last_shared].rfind(char::is_whitespace) {
        Some(space) => old.ceil_char_boundary(space + 1),
        None => 0,
    }
}
