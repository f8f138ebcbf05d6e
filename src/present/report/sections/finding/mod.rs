//! The finding in plain words, and then the reasons to doubt it.

mod figure;
mod warnings;

use std::cmp::Ordering;

use super::{ReportSection, SectionContent};
use crate::Result;
use crate::conjoint::experiment::percent;
use crate::estimate::Evidence;
use crate::present::audit::worlds_finding;
use crate::present::report::Report;
use crate::present::report::page::PageBlock;
use crate::present::society;
use crate::spread::sweep::SpreadCell;
use crate::support::stats::Interval;
use crate::support::words::{listed, per_cent};

pub(super) const SECTION: ReportSection = ReportSection {
    id: "finding",
    title: "Finding",
    figures: &[figure::NAME],
    build,
};

/// One population's estimate of some quantity.
struct PopulationEstimate<'a> {
    population: &'a str,
    interval: Interval,
}

/// The verbs for agents whose amplification lies on one side of 1.
struct EffectWording {
    side: Ordering,
    singular: &'static str,
    plural: &'static str,
}

/// The effects that agents can have, in the order in which the headline names them.
const EFFECTS: [EffectWording; 3] = [
    EffectWording {
        side: Ordering::Greater,
        singular: "amplifies",
        plural: "amplify",
    },
    EffectWording {
        side: Ordering::Less,
        singular: "dampens",
        plural: "dampen",
    },
    EffectWording {
        side: Ordering::Equal,
        singular: "makes no clear difference to",
        plural: "make no clear difference to",
    },
];

fn build(report: &Report) -> Result<SectionContent> {
    let thresholds = mean_thresholds(report);
    let mut agent_cells = headline_cells(report);
    // The baseline has a cell only if it is the lone population, and so was mixed into itself.
    let baseline = &report.baseline_fit().record.name;
    let baseline_cell = agent_cells.pop_if(|cell| cell.population == *baseline);

    let mut blocks = Vec::new();
    if let Some(finding) = report.audit.and_then(worlds_finding) {
        blocks.push(PageBlock::Headline(
            "Acting as one's neighbours do is no proof of influence.".to_owned(),
        ));
        blocks.push(PageBlock::Paragraph(finding));
    }

    if let Some(baseline_threshold) = thresholds.get(report.baseline) {
        let text = thresholds_text(report, baseline_threshold, &thresholds);
        blocks.extend(threshold_finding(report, text, &agent_cells));
        if let Some(cell) = baseline_cell {
            blocks.push(PageBlock::Paragraph(format!(
                "In simulation, {} adopt, with {} seeding.",
                share_with_interval(cell.adoption),
                cell.seeding
            )));
        }
    } else {
        blocks.extend(importance_finding(report));
    }

    if let Some(outcome) = report.society {
        blocks.push(PageBlock::Paragraph(format!(
            "In the live society of {}: {}",
            report.label(&outcome.population),
            society::sentence(outcome).replacen("The", "the", 1)
        )));
    }

    blocks.extend(caveats(report));
    if !thresholds.is_empty() {
        let figure = figure::draw(report, &thresholds, &agent_cells);
        blocks.push(PageBlock::Figure(figure));
    }
    Ok(SectionContent::new(blocks))
}

fn mean_thresholds<'a>(report: &Report<'a>) -> Vec<PopulationEstimate<'a>> {
    let mut thresholds = Vec::new();
    for fit in report.fitted {
        if let Some(estimate) = fit.record.summary.mean_threshold {
            thresholds.push(PopulationEstimate {
                population: &fit.record.name,
                interval: estimate.interval,
            });
        }
    }
    thresholds
}

/// Finds the one cell of the sweep that stands for each population.
fn headline_cells<'a>(report: &Report<'a>) -> Vec<&'a SpreadCell> {
    let Some((_, spread)) = report.spread else {
        return Vec::new();
    };
    report
        .fitted
        .iter()
        .filter_map(|fit| spread.headline(&fit.record.name))
        .collect()
}

/// Leads with the spread if agents were simulated, else with the society, else with thresholds.
fn threshold_finding(
    report: &Report,
    thresholds_text: String,
    agent_cells: &[&SpreadCell],
) -> Vec<PageBlock> {
    if !agent_cells.is_empty() {
        vec![
            PageBlock::Headline(spread_headline(report, agent_cells)),
            PageBlock::Paragraph(spread_text(report, agent_cells)),
            PageBlock::Paragraph(thresholds_text),
        ]
    } else if let Some(outcome) = report.society {
        vec![
            PageBlock::Headline(society::headline(outcome)),
            PageBlock::Paragraph(thresholds_text),
        ]
    } else {
        vec![PageBlock::Headline(thresholds_text)]
    }
}

/// Leads with the baseline's most important attribute, for an experiment without thresholds.
fn importance_finding(report: &Report) -> Vec<PageBlock> {
    let baseline = &report.baseline_fit().record;
    let most_important = baseline
        .summary
        .importances
        .iter()
        .max_by(|(_, a), (_, b)| a.interval.mean.total_cmp(&b.interval.mean));
    let Some((attribute, importance)) = most_important else {
        return Vec::new();
    };

    vec![
        PageBlock::Headline(format!(
            "For {}, {attribute} matters most: its importance is {}.",
            report.label(&baseline.name),
            share_with_interval(importance.interval)
        )),
        PageBlock::paragraph(
            "This experiment yields no thresholds. They need a social signal, a none option and \
             listed levels.",
        ),
    ]
}

fn thresholds_text(
    report: &Report,
    baseline: &PopulationEstimate,
    thresholds: &[PopulationEstimate],
) -> String {
    let mut text = format!(
        "It takes {} of peers, on average, to move {}.",
        share_with_interval(baseline.interval),
        report.label(baseline.population)
    );

    let mut others = Vec::new();
    for threshold in thresholds {
        if threshold.population != baseline.population {
            others.push(format!(
                "{:.0}% for {} ({:.0} to {:.0}%)",
                100.0 * threshold.interval.mean,
                threshold.population,
                100.0 * threshold.interval.low,
                100.0 * threshold.interval.high
            ));
        }
    }
    if !others.is_empty() {
        text += &format!(" It takes {}.", listed(others));
    }
    text
}

/// Says which populations amplify the spread, and which dampen it.
fn spread_headline(report: &Report, cells: &[&SpreadCell]) -> String {
    if shortage(report).is_some() {
        return "Too little was simulated to say whether agents change the spread.".to_owned();
    }

    let mut clauses = Vec::new();
    for effect in EFFECTS {
        let mut names = Vec::new();
        for cell in cells {
            if side_of_one(cell.amplification) == effect.side {
                names.push(report.label(&cell.population));
            }
        }
        let verb = match names.len() {
            0 => continue,
            1 => effect.singular,
            _ => effect.plural,
        };
        clauses.push(format!("{} {verb}", listed(names)));
    }

    let mut headline = format!("In simulation, {} the spread", clauses[0]);
    for clause in &clauses[1..] {
        headline += &format!("; {clause} it");
    }
    headline + "."
}

/// Tells whether an interval lies wholly above or below 1. One that takes in 1 counts as equal.
fn side_of_one(amplification: Interval) -> Ordering {
    if amplification.excludes(1.0) {
        amplification.low.total_cmp(&1.0)
    } else {
        Ordering::Equal
    }
}

fn spread_text(report: &Report, cells: &[&SpreadCell]) -> String {
    let mut factors = Vec::new();
    for cell in cells {
        let Interval { mean, low, high } = cell.amplification;
        let kind = if factors.is_empty() {
            "90% interval "
        } else {
            ""
        };
        factors.push(format!(
            "by {mean:.2} for {} ({kind}{low:.2} to {high:.2})",
            cell.population
        ));
    }

    let first = cells[0];
    let adoption_without_agents = first.adoption.mean / first.amplification.mean;
    format!(
        "Among {} alone, {} adopt in simulation, with {} seeding. Putting agents in {} of the \
         places multiplies that {}.",
        report.baseline_fit().record.name,
        per_cent(adoption_without_agents),
        first.seeding,
        percent(first.agent_share),
        listed(factors)
    )
}

/// Gathers the reasons to doubt the finding.
fn caveats(report: &Report) -> Vec<PageBlock> {
    let mut blocks = Vec::new();
    if !report.populations_with(Evidence::Mock).is_empty() {
        blocks.push(PageBlock::note(
            "Mock answers are made up by a formula. They say nothing about any real model or \
             person.",
        ));
    }
    if let Some(shortage) = shortage(report) {
        blocks.push(PageBlock::Note(shortage));
    }
    blocks.extend(warnings::blocks(report));
    blocks
}

/// Says why the sweep is too small for a verdict, if it is.
fn shortage(report: &Report) -> Option<String> {
    let (sweep, _) = report.spread?;
    sweep.shortage()
}

fn share_with_interval(share: Interval) -> String {
    format!(
        "{:.0}% (90% interval {:.0} to {:.0}%)",
        100.0 * share.mean,
        100.0 * share.low,
        100.0 * share.high
    )
}
