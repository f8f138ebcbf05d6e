//! The terminal: output, notes, tables, the question about money, and Ctrl-C.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use console::{Alignment, measure_text_width, pad_str, style};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::support::error::clip;
use crate::support::words::TextTable;
use crate::{Error, Result, Warning};

/// Writes to stdout. A closed pipe is no failure: the reader has seen enough.
pub(super) fn say(text: &str) -> Result<()> {
    match io::stdout()
        .write_all(text.as_bytes())
        .and_then(|()| io::stdout().flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn note(line: &str) {
    super::progress::without_bars(|| drop(writeln!(io::stderr(), "{line}")));
}

/// Text from a user or a model, with nothing in it that a terminal would act on.
pub(super) fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

fn terminal_width() -> Option<usize> {
    console::Term::stdout()
        .size_checked()
        .map(|(_, columns)| columns.into())
}

/// Breaks `text` into lines of a readable length, each after `indent`.
pub(super) fn wrapped(text: &str, indent: &str) -> String {
    let width = terminal_width().map_or(100, |columns| columns.clamp(40, 100));
    let mut lines = vec![indent.to_owned()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line == indent => line.push_str(word),
            Some(line) if measure_text_width(line) + 1 + measure_text_width(word) < width => {
                line.extend([" ", word])
            }
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

/// Aligned columns under a bold header; the first `text_columns` go left and the rest right.
pub(super) fn table(header: &[&str], text_columns: usize, rows: &[Vec<String>]) -> String {
    listing(&TextTable::new(header, text_columns, rows.to_vec()))
}

/// Parts the columns into runs that fit `room`, each starting with the first column.
fn runs_that_fit(widths: &[usize], room: usize) -> Vec<Vec<usize>> {
    let mut runs = vec![vec![0]];
    for (column, width) in widths.iter().enumerate().skip(1) {
        let fits = |run: &&mut Vec<usize>| {
            run.len() == 1 || run.iter().map(|&own| widths[own] + 2).sum::<usize>() + width <= room
        };
        match runs.last_mut().filter(fits) {
            Some(run) => run.push(column),
            None => runs.push(vec![0, column]),
        }
    }
    runs
}

/// A table that is too wide for the terminal goes on below. Remarks stand under their rows.
pub(super) fn listing(
    TextTable {
        header,
        text_columns,
        rows,
        has_remarks,
    }: &TextTable,
) -> String {
    let columns = header.len() - usize::from(*has_remarks);
    let cell = |row: &Vec<String>, column: usize| clip(&row[column], 70);
    let all = || std::iter::once(header).chain(rows);
    let widths: Vec<usize> = (0..columns)
        .map(|column| {
            all()
                .map(|row| measure_text_width(&cell(row, column)))
                .max()
                .unwrap_or(0)
        })
        .collect();
    let (runs, mut text) = (
        runs_that_fit(&widths, terminal_width().unwrap_or(usize::MAX)),
        String::new(),
    );
    for (number, run) in runs.iter().enumerate() {
        for (place, row) in all().enumerate() {
            let side = |column| {
                if column < *text_columns {
                    Alignment::Left
                } else {
                    Alignment::Right
                }
            };
            let cells: Vec<String> = run
                .iter()
                .map(|&column| {
                    pad_str(&cell(row, column), widths[column], side(column), None).into_owned()
                })
                .collect();
            let line = cells.join("  ").trim_end().to_owned();
            match place {
                0 => {
                    _ = writeln!(
                        text,
                        "{}{}",
                        if number > 0 { "\n" } else { "" },
                        style(line).bold()
                    )
                }
                _ if number == 0 || run[1..].iter().any(|&column| !row[column].is_empty()) => {
                    _ = writeln!(text, "{line}")
                }
                _ => {}
            }
            if let Some(remark) = row
                .get(columns)
                .filter(|own| number == 0 && place > 0 && !own.is_empty())
            {
                text += &style(wrapped(&plain(remark), "    ")).dim().to_string();
            }
        }
    }
    text
}

pub(super) fn heading(text: &str) -> String {
    format!("\n{}\n", style(plain(text)).bold().cyan())
}

pub(super) fn paragraph(text: &str) -> String {
    wrapped(&plain(text), "")
}

pub(super) fn warning(population: &str, Warning { code, message }: &Warning) -> String {
    format!(
        "\n{} {}\n{}",
        style(format!("{code}:")).yellow().bold(),
        plain(population),
        wrapped(&plain(message), "  ")
    )
}

/// Asks whether to spend the money. Without a terminal there is no one to agree.
pub(super) fn confirm(cost: &str) -> bool {
    if !io::stdin().is_terminal() {
        return false;
    }
    let mut answer = String::new();
    let asked = write!(io::stderr(), "Make these calls ({cost})? [y/N] ")
        .and_then(|()| io::stdin().read_line(&mut answer));
    asked.is_ok() && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
}

/// Prints this crate's events as plain notes. Other crates' events could hold a key, and are dropped.
struct Notes(Level);

impl<S: Subscriber> Layer<S> for Notes {
    fn enabled(&self, metadata: &tracing::Metadata<'_>, _: Context<'_, S>) -> bool {
        metadata.target().starts_with("groundswell") && *metadata.level() <= self.0
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(
            &mut |_: &tracing::field::Field, value: &dyn std::fmt::Debug| {
                _ = write!(message, "{value:?}")
            },
        );
        note(&match *event.metadata().level() {
            Level::WARN => format!(
                "{} {}",
                style("warning:").for_stderr().yellow().bold(),
                plain(&message)
            ),
            _ => style(plain(&message)).for_stderr().dim().to_string(),
        });
    }
}

pub(super) fn start_logging(quiet: bool, verbose: bool) {
    let level = if quiet {
        Level::WARN
    } else if verbose {
        Level::DEBUG
    } else {
        Level::INFO
    };
    let _ =
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Notes(level)));
}

pub(super) static CANCEL: std::sync::LazyLock<crate::Cancel> =
    std::sync::LazyLock::new(crate::Cancel::new);

/// The first Ctrl-C lets calls in flight reach the journal. A second, or one at any other time, exits at once.
pub(super) fn watch_for_interrupts() {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()
    else {
        return;
    };
    std::thread::spawn(move || {
        let mut is_stopping = false;
        while runtime.block_on(interrupted()).is_ok() {
            let was_stopping = std::mem::replace(&mut is_stopping, true);
            CANCEL.cancel();
            if was_stopping || !CANCEL.is_calling() {
                note("interrupted: run the same command again to resume");
                std::process::exit(1);
            }
            note("stopping: waiting for the calls in flight (Ctrl-C again abandons them)");
        }
    });
}

#[cfg(unix)]
async fn interrupted() -> io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! { result = tokio::signal::ctrl_c() => result, _ = terminate.recv() => Ok(()) }
}

#[cfg(not(unix))]
async fn interrupted() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wide_table_goes_on_below_under_its_first_column() {
        assert_eq!(
            super::runs_that_fit(&[10, 30, 30, 90, 5], 74),
            [vec![0, 1, 2], vec![0, 3], vec![0, 4]]
        );
    }
}
