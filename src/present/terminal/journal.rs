//! What a journal holds: its totals, and one persona's transcript.

use std::collections::BTreeMap;

use crate::llm::client::dollars;
use crate::llm::journal::{Record, Tally};
use crate::present::Text;
use crate::support::words::{TextTable, count};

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
    if record.attempt > 0 {
        role += ", asked again";
    }
    message(text, &role, &record.prompt);

    match &record.reply {
        Some(reply) if record.accepted => message(text, "reply", &reply.text),
        Some(reply) => message(text, "reply, not read", &reply.text),
        None => message(text, "failed", record.error.as_deref().unwrap_or_default()),
    }
}

fn message(text: &mut Text, role: &str, content: &str) {
    text.label(format!("[{role}]"));
    text.line(content);
    text.blank_line();
}
