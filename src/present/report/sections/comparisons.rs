//! Each population against the baseline: respondent by respondent, as a whole, and by subgroup.

use std::collections::HashMap;

use rayon::prelude::*;

use super::{ends, some_of};
use crate::Result;
use crate::compare::{Comparison, SMALL_GROUP};
use crate::fitted::Fitted;
use crate::present::report::draw::{Axis, Figure, Forest, Plot, Tree};
use crate::present::report::page::Choice;
use crate::present::report::{Block, Report};
use crate::support::stats::{quantile, sorted};

const MAX_COMPARED: usize = 12;
const GROUPS_DRAWN: usize = 8;
const GROUPS_LISTED: usize = 40;

/// Each respondent's threshold, averaged over products and draws.
fn mean_thresholds(fitted: &Fitted) -> Vec<f64> {
    let (measures, draws) = (fitted.measures(), fitted.posterior.joint_draws());
    let (mut means, count) = (
        vec![0.0; fitted.posterior.respondents.len()],
        draws.len() as f64,
    );
    draws.for_each(|draw| {
        means
            .iter_mut()
            .zip(measures.respondent_thresholds(draw))
            .for_each(|(mean, own)| *mean += own / count)
    });
    means
}

fn scatter(report: &Report, compared: &[(&Fitted, Comparison)]) -> Figure {
    let caption = "Each dot is a respondent's threshold in both populations, averaged over products; where the respondents \
        differ, it is a percentile. Below the diagonal, it takes fewer peers to move them than in the baseline.";
    let mut figure = Figure::new(
        "populations",
        caption,
        &report.evidence(false),
        &[
            "population",
            "respondent",
            "baseline_threshold",
            "threshold",
        ],
    );
    let baseline = &report.fitted[report.baseline];
    let theirs = mean_thresholds(baseline);
    let by_id: HashMap<&String, f64> = baseline
        .posterior
        .respondents
        .iter()
        .zip(theirs.iter().copied())
        .collect();
    for (fitted, comparison) in compared {
        let (name, ours) = (&fitted.record.name, mean_thresholds(fitted));
        let dots: Vec<(String, [f64; 2])> = if comparison.different_respondents {
            let ordered = [&theirs, &ours].map(|own| sorted(own));
            (1..100)
                .map(|rank| {
                    (
                        format!("percentile {rank}"),
                        ordered
                            .each_ref()
                            .map(|own| quantile(own, f64::from(rank) / 100.0)),
                    )
                })
                .collect()
        } else {
            fitted
                .posterior
                .respondents
                .iter()
                .zip(ours)
                .filter_map(|(id, own)| Some((id.clone(), [*by_id.get(id)?, own])))
                .collect()
        };
        let [x, y] = [&baseline.record.name, name].map(|own| {
            Axis::shares(
                &format!("threshold, {}", crate::support::error::clip(own, 18)),
                [1.0],
            )
        });
        let mut plot = Plot::new(&report.label(name), x, y);
        plot.guide([0.0, 0.0], [1.0, 1.0]);
        some_of(&dots).for_each(|(_, dot)| plot.dot(*dot, report.colour(name), 0.5));
        dots.iter()
            .for_each(|(id, dot)| figure.row(&[name, id], dot));
        figure.panel(plot.finish());
    }
    figure
}

fn subgroups(report: &Report, compared: &[(&Fitted, Comparison)]) -> Figure {
    let caption = format!(
        "The subgroups whose mean threshold differs most from the baseline's, worst first, with 90% intervals. \
         Hollow dots are groups of fewer than {SMALL_GROUP}."
    );
    let mut figure = Figure::new(
        "subgroups",
        caption,
        &report.evidence(false),
        &[
            "population",
            "subgroup",
            "respondents",
            "difference",
            "low",
            "high",
        ],
    );
    let mut forests = Vec::new();
    for (fitted, comparison) in compared.iter().filter(|(_, own)| !own.subgroups.is_empty()) {
        let (name, colour) = (&fitted.record.name, report.colour(&fitted.record.name));
        let mut trees = Vec::from_iter(
            comparison
                .mean_threshold_difference
                .map(|own| Tree::new("everyone", own, colour)),
        );
        for (group, own) in comparison
            .subgroups
            .iter()
            .filter_map(|group| Some((group, group.thresholds.as_ref()?.mean_threshold.difference)))
        {
            figure.row(
                &[name, &group.name],
                &[
                    &[group.respondents[0].min(group.respondents[1]) as f64][..],
                    &ends(own),
                ]
                .concat(),
            );
            trees.push(Tree {
                is_faint: group.small,
                ..Tree::new(&group.name, own, colour)
            });
        }
        trees.truncate(1 + GROUPS_DRAWN);
        forests.push((report.label(name), trees));
    }
    let axis = Axis::numbers(
        "difference in threshold",
        Forest::range(forests.iter().flat_map(|own| &own.1)).chain([0.0]),
    );
    for (title, trees) in &forests {
        figure.panel(
            Forest {
                title,
                trees,
                axis: axis.clone(),
                reference: Some((0.0, ["", ""])),
                write: |own| format!("{own:+.2}"),
            }
            .draw(),
        );
    }
    figure
}

pub(in crate::present::report) fn blocks(report: &Report) -> Result<Vec<Block>> {
    let baseline = &report.fitted[report.baseline];
    let others: Vec<&Fitted> = report
        .fitted
        .iter()
        .filter(|own| own.record.name != baseline.record.name)
        .take(MAX_COMPARED)
        .collect();
    let compare = |own: &&'_ Fitted| {
        Comparison::new([own, baseline], [&own.record.name, &baseline.record.name])
    };
    let comparisons: Vec<Comparison> = others.par_iter().map(compare).collect::<Result<_>>()?;
    let compared: Vec<(&Fitted, Comparison)> = others.into_iter().zip(comparisons).collect();
    let Some((_, first)) = compared.first() else {
        return Ok(Vec::new());
    };
    let mut blocks = vec![Block::Text(format!(
        "Each population is set against {}. A right average can hide a wrong group.",
        report.label(&baseline.record.name)
    ))];
    if first.thresholds.is_some() {
        blocks.extend([
            Block::Figure(scatter(report, &compared)),
            Block::Heading("Subgroups".to_owned()),
        ]);
        blocks.push(match compared.iter().any(|(_, own)| !own.subgroups.is_empty()) {
            true => Block::Figure(subgroups(report, &compared)),
            false => Block::Note(
                "No subgroups are known. Give a population that is read from a file its `demographics`."
                    .to_owned(),
            ),
        });
    }
    let in_full = |(_, own): &(&Fitted, Comparison)| {
        let mut blocks = vec![Block::Text(own.sentence.clone()), Block::Table(own.table())];
        let groups = std::iter::once(Block::Table(own.subgroup_table(GROUPS_LISTED)))
            .chain(own.footnotes().into_iter().map(Block::Note));
        blocks.extend((!own.subgroups.is_empty()).then(|| Block::Folded {
            summary: "By subgroup, worst first".to_owned(),
            blocks: groups.collect(),
        }));
        blocks
    };
    let options = compared
        .iter()
        .map(|(own, _)| report.label(&own.record.name))
        .collect();
    blocks.push(Block::Heading("In full".to_owned()));
    let choice = Choice {
        id: "compared",
        label: "Population",
        options,
        selected: 0,
    };
    blocks.push(Block::Switch {
        choice,
        rounds: None,
        options: compared.iter().map(in_full).collect(),
    });
    if report.fitted.len() > MAX_COMPARED + 1 {
        blocks.push(Block::Note(format!(
            "The first {MAX_COMPARED} populations are shown; `groundswell compare` takes any two."
        )));
    }
    Ok(blocks)
}
