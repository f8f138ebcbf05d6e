//! How two populations differ.

use crate::compare::{Comparison, DriftGate};
use crate::fitted::Fitted;
use crate::present::Text;

const SUBGROUPS_SHOWN: usize = 10;

/// The comparison of two `fits`, its `gate` if there is one, and then the warnings of each fit.
pub(crate) fn describe(
    comparison: &Comparison,
    gate: Option<&DriftGate>,
    fits: [&Fitted; 2],
) -> Text {
    let mut text = Text::default();
    text.paragraph(&comparison.sentence);
    if let Some(gate) = gate {
        text.blank_line();
        text.paragraph(&gate.sentence);
    }

    text.blank_line();
    text.table(comparison.table());
    text.blank_line();
    for footnote in comparison.footnotes() {
        text.paragraph(footnote);
    }
    for finding in comparison.further_findings() {
        text.blank_line();
        text.paragraph(finding);
    }

    let subgroups = comparison.subgroups.len();
    if subgroups > 0 {
        let shown = subgroups.min(SUBGROUPS_SHOWN);
        text.heading(format!(
            "Subgroups, {} ({shown} of {subgroups}; --json has them all)",
            comparison.subgroup_order()
        ));
        if let Some(sentence) = comparison.subgroup_sentence() {
            text.paragraph(sentence);
            text.blank_line();
        }
        text.table(comparison.subgroup_table(shown));
        text.blank_line();
        for footnote in comparison.subgroup_footnotes() {
            text.paragraph(footnote);
        }
    }

    let [first, second] = fits;
    text.warnings(&comparison.first.name, &first.summary().warnings);
    text.warnings(&comparison.second.name, &second.summary().warnings);
    text
}
