//! The results of each stage, as a command prints them when it is done.

use std::path::Path;

use crate::audit::Audit;
use crate::conjoint::experiment::percent;
use crate::estimate::Evidence;
use crate::fitted::{FitRecord, Fitted};
use crate::present::{self, Text};
use crate::society::SocietyOutcome;
use crate::spread::sweep::{Spread, SpreadCell};
use crate::support::stats::Interval;
use crate::support::words::{TextTable, count, or_dash, per_cent, per_cent_interval};

/// Each population's headline figures.
pub(crate) fn estimates(text: &mut Text, study_name: &str, fitted: &[Fitted]) {
    let header = [
        "population",
        "answers",
        "n",
        "mean threshold",
        "social importance",
        "none",
        "gaps",
        "R-hat",
    ];
    let rows = fitted.iter().map(|fit| estimate_row(&fit.record)).collect();
    text.heading(format!("{study_name}: estimates, with 90% intervals"));
    text.table(TextTable::new(&header, 2, rows));

    for Fitted { record, .. } in fitted {
        if let Some(score) = record.summary.holdout {
            text.line(format!(
                "{}: held-out hit rate {:.3}, log density {:.3}",
                record.name, score.hit_rate, score.log_density
            ));
        }
    }
}

fn estimate_row(record: &FitRecord) -> Vec<String> {
    let summary = &record.summary;
    let threshold = summary.mean_threshold.map(|estimate| estimate.interval);
    let importance = summary.social_importance.map(|estimate| estimate.interval);
    vec![
        record.name.clone(),
        summary.evidence.name().to_owned(),
        count(summary.respondents),
        or_dash(threshold.as_ref().map(Interval::to_string)),
        or_dash(importance.map(per_cent_interval)),
        or_dash(summary.none_share.map(|share| per_cent(share.observed))),
        count(summary.gaps),
        or_dash(summary.max_rhat.map(|rhat| format!("{rhat:.3}"))),
    ]
}

/// Each population's headline cell of the sweep.
pub(crate) fn spread(text: &mut Text, spread: &Spread, fitted: &[Fitted]) {
    let headlines = fitted
        .iter()
        .filter_map(|fit| spread.headline(&fit.record.name));
    let cells: Vec<&SpreadCell> = headlines.collect();
    let Some(first) = cells.first() else {
        return;
    };

    // A lone population has nothing to be set against.
    if fitted.len() == 1 {
        let adoption = per_cent_interval(first.adoption);
        text.blank_line();
        text.line(format!(
            "Simulated adoption, with {} seeding: {adoption}",
            first.seeding
        ));
        return;
    }

    text.heading(format!(
        "Simulated spread with {} agents among {} ({} seeding; {} cascades)",
        percent(first.agent_share),
        spread.baseline,
        first.seeding,
        count(spread.cascades)
    ));
    let mut rows = Vec::new();
    for cell in cells {
        rows.push(vec![
            cell.population.clone(),
            per_cent_interval(cell.adoption),
            format!("{:.2}", cell.amplification),
            or_dash(cell.people_amplification.map(|ratio| format!("{ratio:.2}"))),
        ]);
    }
    let header = [
        "agents",
        "adoption",
        "amplification",
        "amplification among people",
    ];
    text.table(TextTable::new(&header, 1, rows));
}

/// The checks on the answers, with the reason for each failure that no warning gives.
pub(crate) fn checks(text: &mut Text, fitted: &[Fitted]) {
    text.heading("Checks on the answers");
    text.table(present::checks::table(fitted));
    for fit in fitted {
        for check in fit.quiet_failures() {
            text.paragraph(format!(
                "{}, {}: {}",
                fit.record.name, check.name, check.verdict.reason
            ));
        }
    }
}

pub(crate) fn audit(text: &mut Text, audit: &Audit) {
    for topic in present::audit::topics(audit) {
        text.heading(topic.title);
        if !topic.lead.is_empty() {
            text.paragraph(topic.lead);
        }
        text.table(topic.table);
    }
}

pub(crate) fn society(text: &mut Text, outcome: &SocietyOutcome) {
    text.heading(format!("Live society of {}", outcome.population));
    text.paragraph(present::society::sentence(outcome));
    text.table(present::society::table(outcome));
}

/// Every warning, and the mark of mock answers.
pub(crate) fn caveats(text: &mut Text, fitted: &[Fitted]) {
    for fit in fitted {
        text.warnings(&fit.record.name, &fit.summary().warnings);
    }

    text.blank_line();
    let is_mock = |fit: &Fitted| fit.record.summary.evidence == Evidence::Mock;
    if fitted.iter().any(is_mock) {
        text.line(
            "Mock answers are made up by a formula: they say nothing about any real model or \
             person.",
        );
    }
}

/// Where to read on.
pub(crate) fn whereabouts(text: &mut Text, folder: &Path, report_page: Option<&Path>) {
    text.line(format!("Results are in {}", folder.display()));
    if let Some(page) = report_page {
        text.line(format!("Open {}", page.display()));
    }
}
