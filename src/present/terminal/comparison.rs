//! How two populations differ.

use crate::compare::Comparison;
use crate::fitted::Fitted;
use crate::present::Text;

const SUBGROUPS_SHOWN: usize = 10;

/// The comparison of `first` with `second`, and then the warnings of each.
pub(crate) fn describe(comparison: &Comparison, first: &Fitted, second: &Fitted) -> Text {
    let mut text = Text::default();
    text.paragraph(&comparison.sentence);
    text.blank_line();
    text.table(comparison.table());

    let subgroups = comparison.subgroups.len();
    if subgroups > 0 {
        let shown = subgroups.min(SUBGROUPS_SHOWN);
        text.heading(format!(
            "Subgroups, worst first ({shown} of {subgroups}; --json has them all)"
        ));
        text.table(comparison.subgroup_table(shown));
    }

    text.blank_line();
    for footnote in comparison.footnotes() {
        text.paragraph(footnote);
    }
    text.warnings(&comparison.first.name, &first.summary().warnings);
    text.warnings(&comparison.second.name, &second.summary().warnings);
    text
}
