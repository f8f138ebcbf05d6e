//! Finding a table in its file: the separator, and the header below any title rows.

use super::Row;

/// A line that starts with one of these is a comment.
const COMMENT_MARKS: [char; 2] = ['#', '%'];
/// Of two that fit equally well the later wins, because decimal commas can make a semicolon file
/// look comma-separated.
const SEPARATORS: [u8; 4] = *b",|;\t";
/// A separator is judged by this many lines.
const SEPARATOR_SAMPLE_LINES: usize = 200;
const CSV_BUFFER_BYTES: usize = 1 << 10;
/// The header is sought among this many rows.
const MAX_TITLE_ROWS: usize = 30;

/// Finds the separator under which most lines of `sample` have the same number of cells.
pub(super) fn separator(sample: &str) -> Option<u8> {
    let mut best = None;
    let mut most_agreeing = 0;
    for separator in SEPARATORS {
        if let Some(agreeing) = agreeing_lines(sample, separator)
            && agreeing >= most_agreeing
        {
            best = Some(separator);
            most_agreeing = agreeing;
        }
    }
    best
}

/// Counts the lines that `separator` splits into the commonest number of cells, two or more, if
/// they are over a quarter of all lines.
fn agreeing_lines(sample: &str, separator: u8) -> Option<usize> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .buffer_capacity(CSV_BUFFER_BYTES)
        .from_reader(sample.as_bytes());

    let mut widths = Vec::new();
    for record in reader.records().take(SEPARATOR_SAMPLE_LINES) {
        let Ok(record) = record else { break };
        let text = record.as_slice();
        if !text.trim().is_empty() && !text.starts_with(COMMENT_MARKS) {
            widths.push(record.len());
        }
    }
    widths.sort_unstable();

    let mut agreeing = 0;
    for equals in widths.chunk_by(|a, b| a == b) {
        if equals[0] > 1 {
            agreeing = agreeing.max(equals.len());
        }
    }
    (4 * agreeing > widths.len()).then_some(agreeing)
}

/// Counts the comments at the top of `rows`.
pub(super) fn count_comments(rows: &[Row], expected: &[&str]) -> usize {
    rows.iter()
        .take_while(|row| is_comment(row, expected))
        .count()
}

/// Whether `row` is a comment. A header may start with a comment's mark too, but goes on with
/// `expected` names.
fn is_comment(row: &Row, expected: &[&str]) -> bool {
    row.get(0).starts_with(COMMENT_MARKS)
        && !row.iter().skip(1).any(|cell| expected.contains(&cell))
}

/// Counts the titles in `rows`, which stand above the header, or above the first row of a table
/// that has none.
pub(super) fn count_titles(rows: &[Row], expected: &[&str]) -> usize {
    let top = &rows[..rows.len().min(MAX_TITLE_ROWS)];
    let matches: Vec<usize> = top.iter().map(|row| row.count_names(expected)).collect();

    // A title may hold one expected name by chance, but hardly two.
    let most = matches.iter().copied().max().unwrap_or(0);
    if most >= 2 {
        return matches.iter().position(|&count| count == most).unwrap_or(0);
    }

    let table_width = median_width(rows);
    for (index, row) in top.iter().enumerate() {
        if spans_table(row, table_width) || (matches[index] == 1 && row.width() > 1) {
            return index;
        }
    }
    0
}

fn median_width(rows: &[Row]) -> usize {
    let mut widths: Vec<usize> = rows.iter().map(Row::width).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

/// Whether `row` is as wide as the table, with under a third of its cells blank.
fn spans_table(row: &Row, table_width: usize) -> bool {
    // R and pandas leave the first name blank; a title leaves more than that.
    let blanks = row.iter().skip(1).filter(|cell| cell.is_empty()).count();
    row.width() >= table_width && 3 * blanks < table_width
}
