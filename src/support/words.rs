//! Figures as people read them, the same in the terminal and in the report.

use crate::support::stats::Interval;

/// A whole number with commas between its thousands.
pub(crate) fn count(number: usize) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

/// "1 task" or "1,200 tasks".
pub(crate) fn counted(number: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 { "" } else { "s" }
    )
}

pub(crate) fn per_cent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn per_cent_interval(share: Interval) -> String {
    format!(
        "{} ({:.1} to {:.1})",
        per_cent(share.mean),
        100.0 * share.low,
        100.0 * share.high
    )
}

pub(crate) fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "-".to_owned())
}

/// "a", "a and b", or "a, b and c".
pub(crate) fn listed<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let mut items: Vec<String> = items
        .into_iter()
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A table of text, for the terminal or the report.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct TextTable {
    pub header: Vec<String>,
    /// How many of the first columns hold words; the rest hold figures.
    pub text_columns: usize,
    pub rows: Vec<Vec<String>>,
    /// Whether the last column holds sentences.
    pub has_remarks: bool,
}

impl TextTable {
    pub fn new(header: &[&str], text_columns: usize, rows: Vec<Vec<String>>) -> Self {
        Self {
            header: header.iter().map(|&name| name.to_owned()).collect(),
            text_columns,
            rows,
            has_remarks: false,
        }
    }

    pub fn with_remarks(self) -> Self {
        Self {
            has_remarks: true,
            ..self
        }
    }
}
