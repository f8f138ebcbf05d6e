//! The diagnostics of each fit, and the checks on the answers behind it.

use super::{ReportSection, SectionContent};
use crate::Result;
use crate::present;
use crate::present::report::Report;
use crate::present::report::page::PageBlock;
use crate::support::words::{TextTable, count, or_dash, per_cent};
use crate::survey::quality::Status;

pub(super) const SECTION: ReportSection = ReportSection {
    id: "checks",
    title: "Checks",
    figures: &[],
    build,
};

fn build(report: &Report) -> Result<SectionContent> {
    let mut failures = Vec::new();
    let mut others = Vec::new();
    for fit in report.fitted {
        for check in &fit.record.checks {
            let row = vec![
                report.label(&fit.record.name),
                check.name.clone(),
                check.verdict.status.name().to_owned(),
                check.verdict.reason.clone(),
            ];
            if check.verdict.status == Status::Fail {
                failures.push(row);
            } else {
                others.push(row);
            }
        }
    }

    let mut blocks = vec![
        PageBlock::heading("The fit"),
        PageBlock::table(diagnostics_table(report)),
        PageBlock::heading("The answers"),
        PageBlock::paragraph(
            "Each of these checks flags sound answers at most one time in a hundred.",
        ),
        PageBlock::table(present::checks::table(report.fitted)),
    ];
    if !failures.is_empty() {
        blocks.push(PageBlock::table(findings_table(failures)));
    }
    blocks.push(PageBlock::folded(
        "What the checks that did not fail found",
        vec![PageBlock::table(findings_table(others))],
    ));
    Ok(SectionContent::new(blocks))
}

fn findings_table(rows: Vec<Vec<String>>) -> TextTable {
    TextTable::new(&["population", "check", "result", "finding"], 3, rows).with_remarks()
}

fn diagnostics_table(report: &Report) -> TextTable {
    let header = [
        "population",
        "respondents",
        "choices",
        "gaps",
        // This hyphen does not break across lines.
        "R\u{2011}hat",
        "ESS",
        "iterations",
        "none: seen, predicted",
        "cross-validated log density",
        "held out: hits, log density",
    ];

    let mut rows = Vec::new();
    for fit in report.fitted {
        let summary = &fit.record.summary;
        let none_share = summary.none_share.map(|share| {
            format!(
                "{}, {}",
                per_cent(share.observed),
                per_cent(share.predicted)
            )
        });
        let holdout = summary
            .holdout
            .map(|score| format!("{}, {:.3}", per_cent(score.hit_rate), score.log_density));
        rows.push(vec![
            report.label(&fit.record.name),
            count(summary.respondents),
            count(summary.choices),
            count(summary.gaps),
            or_dash(summary.max_rhat.map(three_decimals)),
            or_dash(summary.min_ess.map(|ess| count(ess as usize))),
            or_dash(summary.iterations.map(count)),
            or_dash(none_share),
            or_dash(summary.cross_validated_log_density.map(three_decimals)),
            or_dash(holdout),
        ]);
    }
    TextTable::new(&header, 1, rows)
}

fn three_decimals(value: f64) -> String {
    format!("{value:.3}")
}
