//! What a journal holds: its totals, and one persona's transcript.

use std::collections::BTreeMap;

use crate::llm::backend::{Finish, Reply, reasoning_in};
use crate::llm::client::dollars;
use crate::llm::journal::{Record, RecordKind, Tally};
use crate::present::Text;
use crate::support::words::{TextTable, count, counted};

/// The replies, tokens and cost of each population and source.
pub(crate) fn statistics(tallies: &[Tally], damaged_lines: usize) -> Text {
    let header = [
        "population",
        "model",
        "endpoint",
        "replies",
        "failed",
        "tokens in",
        "tokens out",
        "cost",
    ];
    let mut rows = Vec::new();
    for tally in tallies {
        rows.push(vec![
            tally.population.to_string(),
            tally.source.model.clone(),
            tally.source.endpoint.clone(),
            count(tally.replies as usize),
            count(tally.failures as usize),
            count(tally.input_tokens as usize),
            count(tally.output_tokens as usize),
            dollars((tally.unpriced == 0).then_some(tally.cost_usd)),
        ]);
    }

    let mut text = Text::default();
    text.table(TextTable::new(&header, 3, rows));
    for tally in tallies.iter().filter(|tally| tally.confirmations > 0) {
        let confirmations = counted(tally.confirmations as usize, "confirmation");
        text.line(format!(
            "{}: the replies include {confirmations}.",
            tally.population
        ));
    }
    for tally in tallies.iter().filter(|tally| tally.losses > 0) {
        text.line(format!(
            "{}: {} brought no reply, and may have cost {} more.",
            tally.population,
            counted(tally.losses as usize, "call"),
            dollars(Some(tally.lost_usd))
        ));
    }
    if damaged_lines > 0 {
        text.line(format!("{damaged_lines} line(s) are damaged."));
    }
    text
}

/// One persona's `records`, by population and repeat, and otherwise in the order given.
pub(crate) fn transcript(records: &[Record]) -> Text {
    let mut sittings: BTreeMap<(&str, u16), Vec<&Record>> = BTreeMap::new();
    for record in records {
        sittings
            .entry((&record.population, record.repeat))
            .or_default()
            .push(record);
    }

    let mut text = Text::default();
    for records in sittings.values() {
        let first = records[0];
        text.heading(format!(
            "{} in {} ({}), repeat {}",
            first.respondent, first.population, first.source.model, first.repeat
        ));

        let mut last_system = None;
        for record in records {
            if let Some(system) = &record.system
                && last_system != Some(system)
            {
                last_system = Some(system);
                message(&mut text, "system", system);
            }
            exchange(&mut text, record);
        }
    }
    text
}

fn exchange(text: &mut Text, record: &Record) {
    let mut role = format!("user, {}", record.step);
    if record.kind == RecordKind::Confirmation {
        role += ", asked to confirm";
    } else if record.attempt > 0 {
        role += ", asked again";
    }
    message(text, &role, &record.prompt);

    let error = record.error.as_deref().unwrap_or_default();
    match &record.reply {
        Some(reply) if record.accepted => message(text, "reply", &reply.text),
        Some(reply) => unread_reply(text, reply),
        None if record.kind == RecordKind::Loss => message(text, "lost, and perhaps billed", error),
        None => message(text, "failed", error),
    }
}

fn unread_reply(text: &mut Text, reply: &Reply) {
    let mut role = "reply, not read".to_owned();
    match reply.finish {
        Finish::Truncated => role += ", cut off at the limit of tokens",
        Finish::Refused => role += ", refused",
        Finish::Complete => {}
    }

    if !reply.text.trim().is_empty() {
        message(text, &role, &reply.text);
    } else if let Some(reasoning) = reasoning_in(reply) {
        message(
            text,
            &role,
            "It has no text. The server sent only reasoning, which is never read as an answer.",
        );
        message(text, "reasoning", &reasoning);
    } else {
        message(text, &role, "It has no text.");
    }
}

fn message(text: &mut Text, role: &str, content: &str) {
    text.label(format!("[{role}]"));
    text.line(content);
    text.blank_line();
}
