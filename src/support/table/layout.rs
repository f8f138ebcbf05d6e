//! Finding a table in its file: the separator, and the header below any title rows.

use super::{Row, same_name};

/// The separator under which most lines of `sample` have the same number of cells, two or more.
pub(super) fn separator(sample: &str) -> Option<u8> {
    let agreement = |separator: u8| {
        let mut reader = super::source::csv_reader(sample.as_bytes(), separator);
        let mut widths: Vec<usize> = (reader.records().map_while(Result::ok).take(200))
            .filter(|record| !record.as_slice().trim().is_empty())
            .filter(|record| !record.as_slice().starts_with(['#', '%']))
            .map(|record| record.len())
            .collect();
        widths.sort_unstable();
        let lines = widths.len();
        (widths.chunk_by(|a, b| a == b))
            .filter(|same| same[0] > 1)
            .map(|same| (same.len(), same[0]))
            .max()
            .filter(|&(agreeing, _)| 4 * agreeing > lines)
    };
    // On a tie the later one wins: decimal commas can make a semicolon file look comma-separated.
    [b',', b'|', b';', b'\t']
        .into_iter()
        .filter_map(|separator| Some((agreement(separator)?.0, separator)))
        .max_by_key(|&(agreeing, _)| agreeing)
        .map(|(_, separator)| separator)
}

/// The place in `rows` of the header, or of the first row of a table that has none.
pub(super) fn first_row(rows: &[Row], expected: &[&str]) -> usize {
    let top = &rows[..rows.len().min(30)];
    let matches = |row: &Row| {
        row.iter()
            .filter(|cell| expected.iter().any(|name| same_name(cell, name)))
            .count()
    };
    let most = top.iter().map(matches).max().unwrap_or(0);
    if most >= 2 {
        return top.iter().position(|row| matches(row) == most).unwrap_or(0);
    }
    let mut widths: Vec<usize> = rows.iter().map(Row::width).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied().unwrap_or(0);
    // R and pandas leave the first name blank; a title leaves more than that.
    let spans_table = |row: &Row| {
        row.width() >= usual
            && row.iter().skip(1).filter(|cell| cell.is_empty()).count() * 3 < usual
    };
    top.iter()
        .position(|row| spans_table(row) || (most == 1 && matches(row) == 1 && row.width() > 1))
        .unwrap_or(0)
}

/// The cells of a line that spaces part. Quotes keep a cell with spaces whole.
pub(super) fn spaced_cells(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let text = Some(rest.trim_start()).filter(|text| !text.is_empty())?;
        let quoted = text
            .strip_prefix('"')
            .and_then(|inside| inside.split_once('"'));
        let cell;
        (cell, rest) = quoted
            .or_else(|| text.split_once(char::is_whitespace))
            .unwrap_or((text, ""));
        Some(cell)
    })
}

/// A line without the `{'weight': 2}` that networkx ends a tie with, and that ending, which is one cell.
pub(super) fn split_braces(line: &str) -> (&str, Option<&str>) {
    let start = line
        .trim_end()
        .ends_with('}')
        .then(|| line.find("{'").or(line.find("{}")))
        .flatten();
    let tie = start.and_then(|start| line[..start].strip_suffix([' ', '\t', ',', ';', '|']));
    tie.map_or((line, None), |tie| (tie, Some(&line[tie.len() + 1..])))
}
