//! Each population's thresholds, and what weighs in its choices.

use super::ends;
use crate::present::report::draw::{Axis, Figure, Forest, Plot, Tree};
use crate::present::report::{Block, Report};
use crate::support::words::{TextTable, per_cent_interval};

/// Where the masses at 0 and 1 stand, apart from the bins between them.
const AT_ONCE: [f64; 2] = [-0.2, -0.1];
const NEVER: [f64; 2] = [1.1, 1.2];

/// Bins as wide as the two masses' bars, so that areas can be compared.
fn tenths(bins: &[f64]) -> impl Iterator<Item = f64> {
    bins.chunks(bins.len() / 10).map(|own| own.iter().sum())
}

pub(in crate::present::report) fn distributions(report: &Report) -> Vec<Block> {
    let all: Vec<_> = report
        .fitted
        .iter()
        .filter_map(|own| Some((&own.record, own.record.summary.thresholds.as_ref()?)))
        .collect();
    if all.is_empty() {
        return Vec::new();
    }
    let caption = "Thresholds over respondents and products, from the joint posterior draws. The solid bars are those who \
        adopt at first exposure (a threshold of 0 or less) and those who never do (above 1).";
    let mut figure = Figure::new(
        "thresholds",
        caption,
        &report.evidence(false),
        &["population", "bin", "from", "to", "share"],
    );
    let tallest = all
        .iter()
        .flat_map(|(_, own)| tenths(&own.bins).chain([own.first_exposure.mean, own.never.mean]))
        .fold(0.0, f64::max);
    let mut rows = Vec::new();
    for (note, own) in all {
        let (name, colour) = (&note.name, report.colour(&note.name));
        let ticks = [
            (-0.15, "at once"),
            (0.25, "25%"),
            (0.5, "50%"),
            (0.75, "75%"),
            (1.15, "never"),
        ];
        let x = Axis::named("threshold: share of peers needed", [-0.23, 1.23], &ticks);
        let mut plot = Plot::new(
            &report.label(name),
            x,
            Axis::shares("share of cases", [(1.04 * tallest).min(1.0)]),
        );
        for (span, bin, share, edges) in [
            (AT_ONCE, "at once", own.first_exposure.mean, [f64::NAN, 0.0]),
            (NEVER, "never", own.never.mean, [1.0, f64::NAN]),
        ] {
            plot.bar(span, [0.0, share], colour, 1.0);
            plot.label_above(
                [(span[0] + span[1]) / 2.0, share],
                &format!("{:.0}%", 100.0 * share),
            );
            figure.row(&[name, bin], &[edges[0], edges[1], share]);
        }
        for (place, share) in tenths(&own.bins).enumerate() {
            let span = [place, place + 1].map(|edge| edge as f64 / 10.0);
            plot.bar(span, [0.0, share], colour, 0.55);
            figure.row(&[name, "between"], &[span[0], span[1], share]);
        }
        figure.panel(plot.finish());
        let mean = note
            .summary
            .mean_threshold
            .map(|own| own.interval.to_string())
            .unwrap_or_default();
        let shares = [own.first_exposure, own.never, own.put_off_by_peers].map(per_cent_interval);
        rows.push(
            [report.label(name), mean, format!("{:.2}", own.spread.mean)]
                .into_iter()
                .chain(shares)
                .collect(),
        );
    }
    let header = [
        "population",
        "mean threshold",
        "sd between respondents",
        "adopt at first exposure",
        "never adopt",
        "put off by peers",
    ];
    vec![
        Block::Text("A threshold is the share of someone's peers who must have adopted a product before it beats having none.".to_owned()),
        Block::Figure(figure),
        Block::Table(TextTable::new(&header, 1, rows)),
    ]
}

pub(in crate::present::report) fn importances(report: &Report) -> Vec<Block> {
    let caption = "Each attribute's range of utility as a share of all, averaged over respondents, with 90% intervals.";
    let mut figure = Figure::new(
        "importances",
        caption,
        &report.evidence(false),
        &["population", "attribute", "mean", "low", "high"],
    );
    let (factors, social) = (
        report.fitted[0].measures().coding.factors,
        report.fitted[0].record.experiment.social.as_ref(),
    );
    let range = report
        .fitted
        .iter()
        .flat_map(|own| own.record.summary.importances.values())
        .map(|own| own.interval.high);
    let axis = Axis::shares("importance", range);
    for note in report.fitted.iter().map(|own| &own.record) {
        let mut trees = Vec::new();
        for name in factors.iter().map(|factor| &factor.name) {
            let (own, is_social) = (
                note.summary.importances[name].interval,
                social.is_some_and(|own| own.name == *name),
            );
            figure.row(&[&note.name, name], &ends(own));
            trees.push(Tree::new(
                &if is_social {
                    format!("{name} (peers)")
                } else {
                    name.clone()
                },
                own,
                report.colour(&note.name),
            ));
        }
        let write = |share: f64| format!("{:.0}%", 100.0 * share);
        figure.panel(
            Forest {
                title: &report.label(&note.name),
                trees: &trees,
                axis: axis.clone(),
                reference: None,
                write,
            }
            .draw(),
        );
    }
    vec![Block::Figure(figure)]
}
