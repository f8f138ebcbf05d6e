//! Figures as people read them, the same in the terminal and in the report.

use crate::stats::Interval;

/// A whole number with commas between its thousands.
pub(crate) fn count(number: usize) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

pub(crate) fn per_cent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn per_cent_interval(share: Interval) -> String {
    format!("{} ({:.1} to {:.1})", per_cent(share.mean), 100.0 * share.low, 100.0 * share.high)
}
