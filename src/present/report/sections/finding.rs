//! The finding in plain words, and then the reasons to doubt it.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::{ends, two_places};
use crate::audit::{ArmResult, Audit};
use crate::conjoint::experiment::percent;
use crate::estimate::Evidence;
use crate::present::report::draw::{Axis, Figure, Forest, Tree};
use crate::present::report::{Block, Report};
use crate::spread::sweep::SpreadCell;
use crate::support::stats::Interval;
use crate::support::words::{listed, per_cent};
use crate::survey::quality::Status;

fn with_interval(own: Interval) -> String {
    format!(
        "{:.0}% (90% interval {:.0} to {:.0}%)",
        100.0 * own.mean,
        100.0 * own.low,
        100.0 * own.high
    )
}

fn shortage(report: &Report) -> Option<String> {
    report.spread?.0.shortage()
}

/// Which populations amplify the spread, and which dampen it.
fn spread_headline(report: &Report, cells: &[&SpreadCell]) -> String {
    if shortage(report).is_some() {
        return "Too little was simulated to say whether agents change the spread.".to_owned();
    }
    let kinds = [
        (Ordering::Greater, ["amplifies", "amplify"]),
        (Ordering::Less, ["dampens", "dampen"]),
        (
            Ordering::Equal,
            [
                "makes no clear difference to",
                "make no clear difference to",
            ],
        ),
    ];
    let side = |own: Interval| {
        if own.excludes(1.0) {
            own.low.total_cmp(&1.0)
        } else {
            Ordering::Equal
        }
    };
    let clause = |(kind, verbs): (Ordering, [&str; 2])| {
        let names: Vec<String> = cells
            .iter()
            .filter(|own| side(own.amplification) == kind)
            .map(|own| report.label(&own.population))
            .collect();
        (!names.is_empty())
            .then(|| format!("{} {}", listed(&names), verbs[usize::from(names.len() > 1)]))
    };
    let clauses: Vec<String> = kinds.into_iter().filter_map(clause).collect();
    let later: String = clauses[1..]
        .iter()
        .map(|own| format!("; {own} it"))
        .collect();
    format!("In simulation, {} the spread{later}.", clauses[0])
}

fn spread_text(report: &Report, cells: &[&SpreadCell]) -> String {
    let describe = |own: &&SpreadCell| {
        let Interval { mean, low, high } = own.amplification;
        let kind = if own.population == cells[0].population {
            "90% interval "
        } else {
            ""
        };
        format!(
            "by {mean:.2} for {} ({kind}{low:.2} to {high:.2})",
            own.population
        )
    };
    let first = cells[0];
    format!(
        "Among {} alone, {} adopt in simulation, with {} seeding. Putting agents in {} of the places multiplies that {}.",
        report.fitted[report.baseline].record.name,
        per_cent(first.adoption.mean / first.amplification.mean),
        first.seeding,
        percent(first.agent_share),
        listed(cells.iter().map(describe))
    )
}

fn figure(report: &Report, thresholds: &[(&str, Interval)], cells: &[&SpreadCell]) -> Figure {
    let caption = "Dots are means, and lines are 90% intervals.";
    let mut figure = Figure::new(
        "finding",
        caption,
        &report.evidence(!cells.is_empty()),
        &["quantity", "population", "mean", "low", "high"],
    );
    let trees =
        |figure: &mut Figure, quantity: &str, estimates: &[(&str, Interval)]| -> Vec<Tree> {
            estimates
                .iter()
                .for_each(|(name, own)| figure.row(&[quantity, name], &ends(*own)));
            estimates
                .iter()
                .map(|(name, own)| Tree::new(&report.label(name), *own, report.colour(name)))
                .collect()
        };
    let own = trees(&mut figure, "mean threshold", thresholds);
    let axis = Axis::shares("share of peers needed", Forest::range(&own));
    let write = |share: f64| format!("{:.0}%", 100.0 * share);
    figure.panel(
        Forest {
            title: "Mean threshold",
            trees: &own,
            axis,
            reference: None,
            write,
        }
        .draw(),
    );
    if let Some(first) = cells.first() {
        let own = trees(
            &mut figure,
            "amplification",
            &cells
                .iter()
                .map(|own| (&*own.population, own.amplification))
                .collect::<Vec<_>>(),
        );
        let reach = Forest::range(&own)
            .map(|value| (value - 1.0).abs())
            .fold(0.05, f64::max);
        let axis = Axis::numbers(
            "adoption, times that without agents",
            Forest::range(&own).chain([(1.0 - reach / 2.0).max(0.0), 1.0 + reach / 2.0]),
        );
        let title = format!(
            "Simulated spread with {} agents",
            percent(first.agent_share)
        );
        figure.panel(
            Forest {
                title: &title,
                trees: &own,
                axis,
                reference: Some((1.0, ["dampens", "amplifies"])),
                write: two_places,
            }
            .draw(),
        );
    }
    figure
}

/// The warnings, the other failed checks and the audit's failed arms, with one block for each code.
fn warnings(report: &Report) -> Vec<Block> {
    let mut by_code: BTreeMap<String, Vec<(String, String)>> = BTreeMap::new();
    let mut add = |population: &str, code: &str, message: &str| {
        by_code
            .entry(code.to_owned())
            .or_default()
            .push((report.label(population), message.to_owned()));
    };
    for own in report.fitted {
        own.summary()
            .warnings
            .iter()
            .for_each(|warning| add(&own.record.name, &warning.code, &warning.message));
        own.quiet_failures()
            .for_each(|check| add(&own.record.name, &check.name, &check.verdict.reason));
    }
    let has_failure = |arms: &&[ArmResult]| {
        arms.iter()
            .flat_map(|arm| &arm.verdict)
            .any(|own| own.status == Status::Fail)
    };
    for arms in report
        .audit
        .into_iter()
        .flat_map(Audit::by_population)
        .filter(has_failure)
    {
        add(&arms[0].population, "audit", &Audit::arms_finding(arms));
    }
    let block = |(code, mut findings): (String, Vec<(String, String)>)| {
        // Closing sentences that all share are said once.
        let first = findings[0].1.clone();
        let mut endings = first.match_indices(". ").map(|(at, _)| &first[at + 1..]);
        let advice = endings
            .find(|ending| findings.iter().all(|own| own.1.ends_with(ending)))
            .unwrap_or("");
        findings
            .iter_mut()
            .for_each(|own| own.1.truncate(own.1.len() - advice.len()));
        Block::Warning {
            code,
            findings,
            advice: advice.trim().to_owned(),
        }
    };
    by_code.into_iter().map(block).collect()
}

pub(in crate::present::report) fn blocks(report: &Report) -> Vec<Block> {
    let thresholds: Vec<(&str, Interval)> = report
        .fitted
        .iter()
        .filter_map(|own| {
            Some((
                &*own.record.name,
                own.record.summary.mean_threshold?.interval,
            ))
        })
        .collect();
    let headlines = report.spread.iter().flat_map(|(_, spread)| {
        report
            .fitted
            .iter()
            .filter_map(|own| spread.headline(&own.record.name))
    });
    let (mut cells, baseline): (Vec<&SpreadCell>, _) =
        (headlines.collect(), &report.fitted[report.baseline]);
    let alone = cells.pop_if(|own| own.population == baseline.record.name);
    let mut blocks = Vec::new();
    if let Some(&(name, own)) = thresholds.get(report.baseline) {
        let mut text = format!(
            "It takes {} of peers, on average, to move {}.",
            with_interval(own),
            report.label(name)
        );
        let others = thresholds.iter().filter(|other| other.0 != name);
        let others: Vec<String> = others
            .map(|(name, own)| {
                format!(
                    "{:.0}% for {name} ({:.0} to {:.0}%)",
                    100.0 * own.mean,
                    100.0 * own.low,
                    100.0 * own.high
                )
            })
            .collect();
        if !others.is_empty() {
            text += &format!(" It takes {}.", listed(others));
        }
        match cells.is_empty() {
            true => match report.society {
                Some(society) => {
                    blocks.extend([Block::Headline(society.headline()), Block::Text(text)])
                }
                None => blocks.push(Block::Headline(text)),
            },
            false => blocks.extend([
                Block::Headline(spread_headline(report, &cells)),
                Block::Text(spread_text(report, &cells)),
                Block::Text(text),
            ]),
        }
        blocks.extend(alone.map(|own| {
            Block::Text(format!(
                "In simulation, {} adopt, with {} seeding.",
                with_interval(own.adoption),
                own.seeding
            ))
        }));
    } else if let Some((name, own)) = baseline
        .record
        .summary
        .importances
        .iter()
        .max_by(|a, b| a.1.interval.mean.total_cmp(&b.1.interval.mean))
    {
        let label = report.label(&baseline.record.name);
        blocks.push(Block::Headline(format!(
            "For {label}, {name} matters most: its importance is {}.",
            with_interval(own.interval)
        )));
        blocks.push(Block::Text("This experiment yields no thresholds. They need a social signal, a none option and listed levels.".to_owned()));
    }
    if let Some(worlds) = report.audit.and_then(Audit::worlds_finding) {
        blocks.splice(
            0..0,
            [
                Block::Headline(
                    "Acting as one's neighbours do is no proof of influence.".to_owned(),
                ),
                Block::Text(worlds),
            ],
        );
    }
    blocks.extend(report.society.map(|own| {
        Block::Text(format!(
            "In the live society of {}: {}",
            report.label(&own.population),
            own.sentence().replacen("The", "the", 1)
        ))
    }));
    if report
        .fitted
        .iter()
        .any(|own| own.record.summary.evidence == Evidence::Mock)
    {
        blocks.push(Block::Note(
            "Mock answers are made up by a formula. They say nothing about any real model or person."
                .to_owned(),
        ));
    }
    blocks.extend(shortage(report).map(Block::Note));
    blocks.extend(warnings(report));
    blocks.extend(
        (!thresholds.is_empty()).then(|| Block::Figure(figure(report, &thresholds, &cells))),
    );
    blocks
}
