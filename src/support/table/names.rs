//! Comparing names, ids and cells as people would.

use std::cmp::Ordering;

/// What spreadsheets and statistics programs write for a missing value.
const MISSING_MARKS: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "."];

/// Whether two names or levels are the same but for letter case and the gaps between words.
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    significant_chars(a).eq(significant_chars(b))
}

fn significant_chars(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|&c| !c.is_whitespace() && c != '_')
        .flat_map(char::to_lowercase)
}

/// Whether `cell` is the [`same_name`] as any of `names`.
pub(crate) fn is_one_of(cell: &str, names: &[&str]) -> bool {
    names.iter().any(|name| same_name(cell, name))
}

/// Whether a cell says that there is no value.
pub(crate) fn is_missing(cell: &str) -> bool {
    MISSING_MARKS
        .iter()
        .any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// Orders ids as people do, with `2` before `10`, so that the order of rows never matters.
pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    segments(a).cmp(segments(b)).then_with(|| a.cmp(b))
}

/// A run of digits or of other bytes in an id. The derived order is the natural one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum IdSegment<'a> {
    /// The digits have no leading zeros, so the longer number is the larger.
    Number {
        length: usize,
        digits: &'a [u8],
    },
    Other(&'a [u8]),
}

impl<'a> IdSegment<'a> {
    fn new(run: &'a [u8]) -> Self {
        if !run[0].is_ascii_digit() {
            return Self::Other(run);
        }
        let zeros = run.iter().take_while(|&&digit| digit == b'0').count();
        let digits = &run[zeros..];
        Self::Number {
            length: digits.len(),
            digits,
        }
    }
}

fn segments(id: &str) -> impl Iterator<Item = IdSegment<'_>> {
    id.as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
        .map(IdSegment::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_sort_as_people_expect() {
        let mut ids = ["p10", "10", "p2", "2", "02"];
        ids.sort_by(|a, b| natural_order(a, b));
        assert_eq!(ids, ["02", "2", "10", "p2", "p10"]);
    }
}
