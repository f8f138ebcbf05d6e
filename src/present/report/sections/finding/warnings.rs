//! The warnings, the other failed checks and the audit's failed arms.

use std::collections::BTreeMap;

use crate::estimate::Warning;
use crate::present::audit::arms_finding;
use crate::present::report::Report;
use crate::present::report::page::{PageBlock, PopulationFinding};
use crate::present::report::sections::audit::moves_threshold;

/// Makes one block for each code, which names every population that the code concerns.
pub(super) fn blocks(report: &Report) -> Vec<PageBlock> {
    let mut gravest_first = Vec::from_iter(findings_by_code(report));
    gravest_first.sort_by_key(|(code, _)| !Warning::forbids_verdict(code));

    let mut blocks = Vec::new();
    for (code, mut findings) in gravest_first {
        // Closing sentences that all findings share are said once.
        let ending = shared_ending(&findings).to_owned();
        for finding in &mut findings {
            finding
                .message
                .truncate(finding.message.len() - ending.len());
        }
        blocks.push(PageBlock::Warning {
            code,
            findings,
            advice: ending.trim().to_owned(),
        });
    }
    blocks
}

fn findings_by_code(report: &Report) -> BTreeMap<String, Vec<PopulationFinding>> {
    let mut by_code: BTreeMap<String, Vec<PopulationFinding>> = BTreeMap::new();
    for fit in report.fitted {
        for warning in fit.summary().warnings {
            let finding = finding(report, &fit.record.name, &warning.message);
            by_code.entry(warning.code).or_default().push(finding);
        }
        for check in fit.quiet_failures() {
            let finding = finding(report, &fit.record.name, &check.verdict.reason);
            by_code.entry(check.name.clone()).or_default().push(finding);
        }
    }

    if let Some(warning) = report.product_warning {
        let finding = PopulationFinding {
            population: "the products".to_owned(),
            message: warning.message.clone(),
        };
        by_code.insert(warning.code.clone(), vec![finding]);
    }

    if let Some(audit) = report.audit {
        for arms in audit.by_population() {
            if arms.iter().any(moves_threshold) {
                let finding = finding(report, &arms[0].population, &arms_finding(arms));
                by_code.entry("audit".to_owned()).or_default().push(finding);
            }
        }
    }
    by_code
}

fn finding(report: &Report, population: &str, message: &str) -> PopulationFinding {
    PopulationFinding {
        population: report.label(population),
        message: message.to_owned(),
    }
}

/// Finds the longest run of closing sentences that all messages share, with the space before it.
/// The first sentence is never part of it.
fn shared_ending(findings: &[PopulationFinding]) -> &str {
    let first = &findings[0].message;
    for (full_stop, _) in first.match_indices(". ") {
        let ending = &first[full_stop + 1..];
        if findings
            .iter()
            .all(|finding| finding.message.ends_with(ending))
        {
            return ending;
        }
    }
    ""
}
