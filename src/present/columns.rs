//! A table as aligned columns of text.

use console::{Alignment, measure_text_width, pad_str};

use super::text::Screen;
use crate::support::error::clip;
use crate::support::words::TextTable;

const GAP: &str = "  ";
const MAX_CELL_CHARS: usize = 70;

/// A table that is too wide for the screen goes on below. Remarks stand under their rows.
pub(super) fn render(table: &TextTable, screen: Screen) -> String {
    let widths = column_widths(table);
    let groups = groups_that_fit(&widths, screen.columns.unwrap_or(usize::MAX));

    let mut text = String::new();
    for (number, group) in groups.iter().enumerate() {
        let is_first_group = number == 0;
        if !is_first_group {
            text.push('\n');
        }
        let header = aligned_row(table, &table.header, group, &widths);
        text += &format!("{}\n", screen.style().bold().apply_to(header));

        for row in &table.rows {
            let has_cells = group[1..].iter().any(|&column| !row[column].is_empty());
            if is_first_group || has_cells {
                text += &aligned_row(table, row, group, &widths);
                text.push('\n');
            }

            if is_first_group
                && let Some(remark) = row.get(widths.len())
                && !remark.is_empty()
            {
                let remark = screen.wrap(remark, "    ");
                text += &screen.style().dim().apply_to(remark).to_string();
            }
        }
    }
    text
}

/// The width of each column but the remarks.
fn column_widths(table: &TextTable) -> Vec<usize> {
    let mut widths = vec![0; table.header.len()];
    if table.has_remarks {
        widths.pop();
    }

    for row in std::iter::once(&table.header).chain(&table.rows) {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = measure_text_width(&clip(cell, MAX_CELL_CHARS)).max(*width);
        }
    }
    widths
}

fn aligned_row(table: &TextTable, row: &[String], columns: &[usize], widths: &[usize]) -> String {
    let mut cells = Vec::new();
    for &column in columns {
        let alignment = if column < table.text_columns {
            Alignment::Left
        } else {
            Alignment::Right
        };
        let cell = clip(&row[column], MAX_CELL_CHARS);
        cells.push(pad_str(&cell, widths[column], alignment, None).into_owned());
    }
    cells.join(GAP).trim_end().to_owned()
}

/// Splits the columns into groups that fit `room`. Each starts with the first column.
fn groups_that_fit(widths: &[usize], room: usize) -> Vec<Vec<usize>> {
    let mut groups = Vec::new();
    let mut group = vec![0];
    let mut group_width = widths[0];

    for (column, width) in widths.iter().enumerate().skip(1) {
        if group.len() > 1 && group_width + GAP.len() + width > room {
            groups.push(group);
            group = vec![0];
            group_width = widths[0];
        }
        group.push(column);
        group_width += GAP.len() + width;
    }

    groups.push(group);
    groups
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wide_table_goes_on_below_under_its_first_column() {
        assert_eq!(
            super::groups_that_fit(&[10, 30, 30, 90, 5], 74),
            [vec![0, 1, 2], vec![0, 3], vec![0, 4]]
        );
    }
}
