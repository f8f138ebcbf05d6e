//! What a user should know about how a population's replies were read.

use std::path::Path;

use super::context::Context;
use crate::estimate::Warning;
use crate::llm::Readings;
use crate::store;
use crate::support::words::{count, counted, per_cent, shell_quoted};

const MANY_CONFIRMATIONS: &str = "many-confirmations";
const LOOSE_READING: &str = "loose-reading";
const CORRECTED_READING: &str = "corrected-reading";
const CONTEXT_FULL: &str = "context-full";

/// The codes of these warnings. The first release had none of them, so no stamp may hash them.
pub(super) const CODES: [&str; 4] = [
    MANY_CONFIRMATIONS,
    LOOSE_READING,
    CORRECTED_READING,
    CONTEXT_FULL,
];

/// The warnings that `readings` call for. `wants_json` is whether replies were asked for in JSON.
pub(super) fn warnings(readings: &Readings, wants_json: bool) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if readings.has_many_confirmations() {
        warnings.push(many_confirmations(readings, wants_json));
    }

    if readings.loose > 0 {
        let message = format!(
            "An earlier release read {} from replies that would now be confirmed, and some may be \
             wrong. `groundswell run STUDY --confirm` confirms just those, at one call each.",
            counted(readings.loose, "choice")
        );
        warnings.push(Warning::new(LOOSE_READING, message));
    }

    if readings.misread + readings.not_confirmed + readings.overlooked > 0 {
        warnings.push(corrected_reading(readings));
    }

    if readings.forgetful > 0 {
        let message = format!(
            "For {}, the server counted no more input than for the turn before, so it seems to \
             have dropped earlier turns of the conversation. Give it a longer context (in Ollama, \
             OLLAMA_CONTEXT_LENGTH), or set `memory = \"none\"`.",
            counted(readings.forgetful, "answer")
        );
        warnings.push(Warning::new(CONTEXT_FULL, message));
    }
    warnings
}

fn many_confirmations(readings: &Readings, wants_json: bool) -> Warning {
    let remedy = if wants_json {
        "The server may not be keeping to the schema."
    } else {
        "With `answer_format = \"json\"` most servers need none, though changing it asks every \
         question again."
    };
    let message = format!(
        "It took {} further calls to confirm the replies to {} questions ({}). {remedy}",
        count(readings.confirmations),
        count(readings.questions),
        per_cent(readings.confirmations as f64 / readings.questions as f64)
    );
    Warning::new(MANY_CONFIRMATIONS, message)
}

fn corrected_reading(readings: &Readings) -> Warning {
    let mut sentences = Vec::new();
    if readings.misread > 0 {
        sentences.push(format!(
            "An earlier release read {} that the replies plainly do not make. Each is a gap until \
             `groundswell run STUDY --confirm` confirms it.",
            counted(readings.misread, "choice")
        ));
    }
    if readings.not_confirmed > 0 {
        sentences.push(format!(
            "For {} of an earlier release, the confirmation brought no plain label. Each is a gap.",
            counted(readings.not_confirmed, "choice")
        ));
    }
    if readings.overlooked > 0 {
        sentences.push(format!(
            "Today's reader finds a plain choice in {} of an earlier release.",
            counted(readings.overlooked, "gap")
        ));
    }
    Warning::new(CORRECTED_READING, sentences.join(" "))
}

/// Prints the command that confirms the first release's readings, if `label` has any. Results
/// cannot hold it, since it names folders on this machine.
pub(super) fn note_how_to_confirm(context: &Context, label: &str, unconfirmed: usize) {
    if unconfirmed == 0 {
        return;
    }

    let study = &context.study.file;
    let mut command = format!("groundswell run {}", as_typed(&study.path));
    if context.store.folder() != store::default_folder(study.folder()) {
        command += &format!(" --out {}", as_typed(context.store.folder()));
    }
    tracing::warn!(
        "{label}: an earlier release read {} loosely; to confirm just those, run `{command} \
         --confirm`",
        counted(unconfirmed, "choice")
    );
}

/// A path as one would type it, with quotation marks only if it needs them.
fn as_typed(path: &Path) -> String {
    let path = path.to_string_lossy();
    if path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
    {
        return path.into_owned();
    }
    shell_quoted(&path)
}
