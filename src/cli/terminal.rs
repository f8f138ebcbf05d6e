//! The terminal: output, notes, tables, the question about money, and Ctrl-C.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use console::{Alignment, measure_text_width, pad_str, style};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::error::clip;
use crate::progress::Progress;
use crate::words::Listing;
use crate::{Error, Result, Warning};

/// Writes to stdout. A closed pipe is no failure: the reader has seen enough.
pub(super) fn say(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::failure(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn note(line: &str) {
    Progress::aside(|| drop(writeln!(io::stderr(), "{line}")));
}

/// Text from a user or a model, with nothing in it that a terminal would act on.
pub(super) fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Breaks `text` into lines of a readable length, each after `indent`.
pub(super) fn wrapped(text: &str, indent: &str) -> String {
    let width = console::Term::stdout()
        .size_checked()
        .map_or(100, |(_, columns)| usize::from(columns).clamp(40, 100));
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
    let header: Vec<String> = header.iter().map(|name| clip(name, 60)).collect();
    let rows: Vec<Vec<String>> = std::iter::once(header)
        .chain(rows.iter().map(|row| row.iter().map(|cell| clip(cell, 70)).collect()))
        .collect();
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let mut text = String::new();
    for (place, row) in rows.iter().enumerate() {
        let side = |column| if column < text_columns { Alignment::Left } else { Alignment::Right };
        let cells: Vec<_> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| pad_str(cell, widths[column], side(column), None))
            .collect();
        let line = cells.join("  ");
        let _ = writeln!(
            text,
            "{}",
            if place == 0 { style(line.trim_end()).bold() } else { style(line.trim_end()) }
        );
    }
    text
}

pub(super) fn heading(text: &str) -> String {
    format!("\n{}\n", style(plain(text)).bold().cyan())
}

pub(super) fn paragraph(text: &str) -> String {
    wrapped(&plain(text), "")
}

/// A table whose remarks, which are too long for a column, stand under their rows.
pub(super) fn listing(Listing { header, text_columns, rows, has_remarks }: &Listing) -> String {
    let columns = header.len() - usize::from(*has_remarks);
    let header: Vec<&str> = header[..columns].iter().map(String::as_str).collect();
    let aligned =
        table(&header, *text_columns, &rows.iter().map(|row| row[..columns].to_vec()).collect::<Vec<_>>());
    let remarks =
        std::iter::once(None).chain(rows.iter().map(|row| row.get(columns).filter(|own| !own.is_empty())));
    let dimmed = |remark: &String| style(wrapped(&plain(remark), "    ")).dim().to_string();
    aligned
        .lines()
        .zip(remarks)
        .map(|(line, remark)| format!("{line}\n{}", remark.map(dimmed).unwrap_or_default()))
        .collect()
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
pub(super) fn confirm() -> bool {
    if !io::stdin().is_terminal() {
        return false;
    }
    let mut answer = String::new();
    let asked =
        write!(io::stderr(), "Make these calls? [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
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
        event.record(&mut |_: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            _ = write!(message, "{value:?}")
        });
        note(&match *event.metadata().level() {
            Level::WARN => format!("{} {}", style("warning:").for_stderr().yellow().bold(), plain(&message)),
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
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Notes(level)));
}

/// The first Ctrl-C lets calls in flight reach the journal. A second, or one at any other time, exits at once.
pub(super) fn watch_for_interrupts() {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else { return };
    std::thread::spawn(move || {
        while runtime.block_on(interrupted()).is_ok() {
            if !crate::caller::interrupt() {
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
