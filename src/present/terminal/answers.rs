//! What came of a survey or a pilot.

use std::path::Path;

use crate::estimate::Warning;
use crate::fitted::Collection;
use crate::llm::client::dollars;
use crate::llm::journal::{Record, RecordKind};
use crate::present::Text;
use crate::support::error::clip;
use crate::support::table::natural_order;
use crate::support::words::{TextTable, count, or_dash, per_cent};

const OUTCOMES: [&str; 6] = [
    "chose",
    "none",
    "refused",
    "unreadable",
    "truncated",
    "failed",
];
/// The characters that a pilot shows of a reply that was read, and of one that needs looking into.
const SHORT_EXCERPT: usize = 40;
const LONG_EXCERPT: usize = 120;

/// How one population answered.
pub(crate) struct PopulationAnswers<'a> {
    pub name: &'a str,
    pub collection: &'a Collection,
    pub warnings: &'a [Warning],
    /// Only a pilot has one.
    pub transcript: &'a [Record],
}

/// The outcomes of a whole survey, whose files are in `folder`.
pub(crate) fn survey(populations: &[PopulationAnswers], folder: &Path) -> Text {
    let mut text = Text::default();
    text.table(outcome_table(populations));
    for population in populations {
        text.warnings(population.name, population.warnings);
    }

    text.blank_line();
    text.line(format!("Answers and choices are in {}", folder.display()));
    text
}

/// Each persona's replies, and then their outcomes.
pub(crate) fn pilot(populations: &[PopulationAnswers]) -> Text {
    let mut text = Text::default();
    for population in populations {
        text.heading(format!("Replies from {}", population.name));

        let mut records: Vec<&Record> = population.transcript.iter().collect();
        records.sort_by(|a, b| {
            natural_order(&a.respondent, &b.respondent).then(a.repeat.cmp(&b.repeat))
        });
        for persona in records.chunk_by(|a, b| a.respondent == b.respondent) {
            let replies: Vec<String> = persona.iter().map(|record| excerpt(record)).collect();
            text.line(&*persona[0].respondent);
            text.indented_paragraph(replies.join(" "));
        }
    }

    text.heading("Pilot");
    text.table(outcome_table(populations));
    for population in populations {
        text.warnings(population.name, population.warnings);
    }
    text.blank_line();
    text.line(
        "Thresholds need none to be chosen sometimes, but not always. \
         A full run reuses these answers.",
    );
    text
}

fn excerpt(record: &Record) -> String {
    let Some(reply) = &record.reply else {
        let error = record.error.as_deref().unwrap_or_default();
        return format!("[failed: {}]", clip(error, LONG_EXCERPT));
    };

    if record.accepted && record.kind == RecordKind::Confirmation {
        format!("[confirmed: \"{}\"]", clip(&reply.text, SHORT_EXCERPT))
    } else if record.accepted {
        format!("\"{}\"", clip(&reply.text, SHORT_EXCERPT))
    } else {
        format!("[not read: \"{}\"]", clip(&reply.text, LONG_EXCERPT))
    }
}

fn outcome_table(populations: &[PopulationAnswers]) -> TextTable {
    let mut header = vec!["population", "source"];
    header.extend(OUTCOMES);
    header.extend(["none share", "confirmations", "cost"]);
    TextTable::new(&header, 2, populations.iter().map(outcome_row).collect())
}

fn outcome_row(population: &PopulationAnswers) -> Vec<String> {
    let Collection {
        model,
        outcomes,
        confirmations,
        provenance,
    } = population.collection;
    let count_of = |outcome: &str| outcomes.get(outcome).copied().unwrap_or(0);

    let source = model.as_deref().unwrap_or("a file");
    let mut row = vec![population.name.to_owned(), source.to_owned()];
    for outcome in OUTCOMES {
        row.push(count(count_of(outcome)));
    }

    let answered = count_of("chose") + count_of("none");
    let none_share = (answered > 0).then(|| count_of("none") as f64 / answered as f64);
    row.push(or_dash(none_share.map(per_cent)));
    row.push(or_dash(model.is_some().then(|| count(*confirmations))));
    row.push(or_dash(
        model.is_some().then(|| dollars(provenance.cost_usd)),
    ));
    row
}
