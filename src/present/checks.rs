//! The checks on the answers, as one table.

use crate::fitted::Fitted;
use crate::support::words::TextTable;

/// The result of each check, for each population.
pub(crate) fn table(fitted: &[Fitted]) -> TextTable {
    let mut header = vec!["population"];
    for check in &fitted[0].record.checks {
        header.push(&check.name);
    }

    let mut rows = Vec::new();
    for Fitted { record, .. } in fitted {
        let mut row = vec![record.name.clone()];
        for check in &record.checks {
            row.push(check.verdict.status.name().to_owned());
        }
        rows.push(row);
    }
    TextTable::new(&header, header.len(), rows)
}
