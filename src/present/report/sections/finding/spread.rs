//! The simulated spread in words.

use std::cmp::Ordering;

use super::{joined, share_with_interval, shortage};
use crate::conjoint::experiment::percent;
use crate::present::report::Report;
use crate::present::report::page::PageBlock;
use crate::present::spread::SpreadFinding;
use crate::spread::sweep::SpreadCell;
use crate::support::stats::Interval;
use crate::support::words::{listed, per_cent};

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

/// Gives the verdicts that the fits allow, and says where they allow none.
pub(super) fn headline(report: &Report, finding: &SpreadFinding) -> String {
    let verdicts = if shortage(report).is_some() {
        Some("Too little was simulated to say whether agents change the spread.".to_owned())
    } else {
        verdicts(report, finding)
    };
    joined([verdicts, finding.no_conclusion()]).unwrap_or_default()
}

/// Says which populations amplify the spread, and which dampen it.
fn verdicts(report: &Report, finding: &SpreadFinding) -> Option<String> {
    let cells = finding.sound_agents();
    let mut clauses = Vec::new();
    for effect in EFFECTS {
        let mut names = Vec::new();
        for cell in &cells {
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

    let (first, others) = clauses.split_first()?;
    let mut headline = format!("In simulation, {first} the spread");
    for clause in others {
        headline += &format!("; {clause} it");
    }

    let mut marks = cells.iter().map(|cell| finding.doubts_about(cell).mark());
    let mark = marks.find(|mark| !mark.is_empty()).unwrap_or_default();
    headline += &format!(".{mark}");

    if cells
        .iter()
        .any(|cell| finding.is_open_to_unshown_shares(cell))
    {
        headline += " Shares of peers that were not shown could change that verdict.";
    }
    Some(headline)
}

/// Tells whether an interval lies wholly above or below 1. One that takes in 1 counts as equal.
fn side_of_one(amplification: Interval) -> Ordering {
    if amplification.excludes(1.0) {
        amplification.low.total_cmp(&1.0)
    } else {
        Ordering::Equal
    }
}

/// Gives the figures that rest on sound fits, and how far they depend on shares never shown.
pub(super) fn paragraphs(report: &Report, finding: &SpreadFinding) -> Vec<PageBlock> {
    let figures = match finding.alone {
        Some(cell) => Some(adoption_alone(report, finding, cell)),
        None => amplifications(report, finding),
    };
    let texts = [figures, finding.unshown_shares()].into_iter().flatten();
    texts.map(PageBlock::Paragraph).collect()
}

fn adoption_alone(report: &Report, finding: &SpreadFinding, cell: &SpreadCell) -> String {
    if let Some(no_conclusion) = finding.no_conclusion() {
        return no_conclusion;
    }
    format!(
        "Among {} alone, {}{} adopt in simulation, with {} seeding; the interval is for {}.",
        report.label(&report.baseline_fit().record.name),
        share_with_interval(cell.adoption),
        finding.baseline_doubts().mark(),
        cell.seeding,
        finding.whom()
    )
}

fn amplifications(report: &Report, finding: &SpreadFinding) -> Option<String> {
    let cells = finding.sound_agents();
    let first = cells.first()?;

    let mut factors = Vec::new();
    for cell in &cells {
        let Interval { mean, low, high } = cell.amplification;
        let kind = if factors.is_empty() {
            "90% interval "
        } else {
            ""
        };
        factors.push(format!(
            "by {mean:.2}{} for {} ({kind}{low:.2} to {high:.2})",
            finding.doubts_about(cell).mark(),
            cell.population
        ));
    }

    let adoption_without_agents = first.adoption.mean / first.amplification.mean;
    Some(format!(
        "Among {} alone, {}{} adopt in simulation, with {} seeding. Putting agents in {} of the \
         places multiplies that {}; the intervals are for {}.",
        report.baseline_fit().record.name,
        per_cent(adoption_without_agents),
        finding.baseline_doubts().mark(),
        first.seeding,
        percent(first.agent_share),
        listed(factors),
        finding.whom()
    ))
}
