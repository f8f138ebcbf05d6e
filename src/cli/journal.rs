//! `journal`: statistics, verification, merging and transcripts.

use std::path::{Path, PathBuf};

use console::style;

use super::args::JournalCommand;
use super::terminal::{heading, plain, table};
use crate::llm::client::dollars;
use crate::llm::journal::{self, Record, Tally};
use crate::support::words::count;
use crate::{Error, Result};

/// The journal that a user means by a study, a study's folder, an output folder, or the journal itself.
fn locate(path: &Path) -> PathBuf {
    if path
        .extension()
        .is_some_and(|extension| extension == "toml")
    {
        return path.with_file_name("out").join("journal");
    }
    let holds_segments = path
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| entry.path().extension().is_some_and(|own| own == "jsonl"));
    match [path.join("journal"), path.join("out/journal")]
        .into_iter()
        .find(|inner| inner.is_dir())
    {
        Some(inner) => inner,
        None if holds_segments || path.is_file() || path.ends_with("journal") => path.to_owned(),
        None => path.join("journal"),
    }
}

pub(super) fn run(command: JournalCommand) -> Result<String> {
    Ok(match command {
        JournalCommand::Stats { journal } => {
            let (tallies, damage) = journal::tallies(&locate(&journal))?;
            let row = |own: &Tally| {
                let names = [
                    own.population.to_string(),
                    own.source.model.clone(),
                    own.source.endpoint.clone(),
                ];
                let counts = [
                    own.replies,
                    own.failures,
                    own.input_tokens,
                    own.output_tokens,
                ]
                .map(|number| count(number as usize));
                names
                    .into_iter()
                    .chain(counts)
                    .chain([dollars((own.unpriced == 0).then_some(own.cost_usd))])
                    .collect()
            };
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
            let damaged = if damage.is_empty() {
                String::new()
            } else {
                format!("{} line(s) are damaged.\n", damage.len())
            };
            table(&header, 3, &tallies.iter().map(row).collect::<Vec<_>>()) + &damaged
        }
        JournalCommand::Verify { journal } => {
            let (tallies, damage) = journal::tallies(&locate(&journal))?;
            let intact = count(
                tallies
                    .iter()
                    .map(|own| (own.replies + own.failures) as usize)
                    .sum(),
            );
            if !damage.is_empty() {
                let lines: String = damage
                    .iter()
                    .take(50)
                    .map(|(path, line)| format!("\n  {}:{line}", path.display()))
                    .collect();
                return Err(Error::failure(format!("{intact} records are intact, and {} line(s) are damaged:{lines}", damage.len()))
                    .remedy("runs pass over damaged lines and ask only those questions again; `journal merge` can restore them from a copy"));
            }
            format!("All {intact} records are intact.\n")
        }
        JournalCommand::Merge { into, from } => {
            let merged = journal::merge(
                &locate(&into),
                &from.iter().map(|path| locate(path)).collect::<Vec<_>>(),
            )?;
            if merged.second_replies > 0 {
                tracing::warn!(
                    "{} request(s) now have two replies; both are kept, and the one that was there first is used",
                    merged.second_replies
                );
            }
            format!(
                "Added {} records; {} were there already, and {} damaged line(s) were left out.\n",
                count(merged.added),
                count(merged.already_there),
                merged.damaged
            )
        }
        JournalCommand::Show {
            journal,
            persona,
            population,
        } => {
            let mut records =
                journal::transcript(&locate(&journal), &persona, population.as_deref())?;
            records.sort_by_key(|record| (record.population.clone(), record.repeat));
            transcript(&records)
        }
    })
}

fn transcript(records: &[Record]) -> String {
    let mut text = String::new();
    for own in records.chunk_by(|a, b| a.population == b.population && a.repeat == b.repeat) {
        text += &heading(&format!(
            "{} in {} ({}), repeat {}",
            own[0].respondent, own[0].population, own[0].source.model, own[0].repeat
        ));
        let mut last_system = None;
        let mut message = |role: &str, content: &str| {
            text += &format!(
                "{}\n{}\n\n",
                style(format!("[{role}]")).dim(),
                plain(content)
            )
        };
        for record in own {
            if let Some(system) = record
                .system
                .as_ref()
                .filter(|&system| last_system.replace(system) != Some(system))
            {
                message("system", system);
            }
            message(
                &format!(
                    "user, {}{}",
                    plain(&record.step),
                    if record.attempt > 0 {
                        ", asked again"
                    } else {
                        ""
                    }
                ),
                &record.prompt,
            );
            match &record.reply {
                Some(reply) => message(
                    if record.accepted {
                        "reply"
                    } else {
                        "reply, not read"
                    },
                    &reply.text,
                ),
                None => message("failed", record.error.as_deref().unwrap_or("")),
            }
        }
    }
    text
}
