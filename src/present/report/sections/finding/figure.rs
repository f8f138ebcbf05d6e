//! The finding as a figure: each population's mean threshold, and its amplification.

use crate::conjoint::experiment::percent;
use crate::present::doubts::Doubts;
use crate::present::report::Report;
use crate::present::report::draw::{Axis, Figure, ForestPlot, ForestRow, ReferenceLine};
use crate::present::report::sections::{two_decimals, whole_per_cent};
use crate::present::scope;
use crate::present::spread::SpreadFinding;
use crate::support::stats::Interval;

/// The name under which the figure is saved.
pub(super) const NAME: &str = "finding";

/// The axis of amplifications spans at least this much, however near to 1 they all are.
const MIN_AMPLIFICATION_SPAN: f64 = 0.05;

/// One population's estimate of some quantity.
struct PopulationEstimate<'a> {
    population: &'a str,
    interval: Interval,
    doubts: Doubts<'a>,
}

/// Draws the thresholds, and beside them the amplifications that may get a verdict.
pub(super) fn draw(report: &Report, spread: Option<&SpreadFinding>) -> Figure {
    let spread = spread.filter(|spread| !spread.sound_agents().is_empty());

    let mut caption = format!(
        "Dots are means, and lines are 90% intervals. {}",
        scope::of_thresholds(report.fitted)
    );
    let mut evidence = report.estimated_from();
    if let Some(spread) = spread {
        caption += &format!(" Amplification is for {}.", spread.whom());
        evidence = report.simulated_from();
    }
    let columns = ["quantity", "population", "mean", "low", "high"];
    let mut figure = Figure::saved(NAME, &caption, &evidence, &columns);

    add_thresholds(&mut figure, report);
    if let Some(spread) = spread {
        add_amplifications(&mut figure, report, spread);
        figure.add_notes(spread.doubts().misfit_note());
    }
    figure.add_notes(Doubts::of(report.fitted).of_means().notes());
    figure
}

fn add_thresholds(figure: &mut Figure, report: &Report) {
    let mut thresholds = Vec::new();
    for fit in report.fitted {
        if let Some(interval) = scope::headline_threshold(fit) {
            thresholds.push(PopulationEstimate {
                population: &fit.record.name,
                interval,
                doubts: Doubts::of([fit]).of_means(),
            });
        }
    }
    let rows = tabulate(figure, report, "mean threshold", &thresholds);

    let plot = ForestPlot {
        title: "Mean threshold",
        rows: &rows,
        axis: &Axis::shares("share of peers needed", &ForestPlot::extent(&rows)),
        reference: None,
        format_mean: whole_per_cent,
    };
    figure.add_panel(plot.draw());
}

fn add_amplifications(figure: &mut Figure, report: &Report, spread: &SpreadFinding) {
    let cells = spread.sound_agents();
    let mut amplifications = Vec::new();
    for cell in &cells {
        amplifications.push(PopulationEstimate {
            population: &cell.population,
            interval: cell.amplification,
            doubts: spread.doubts_about(cell),
        });
    }
    let rows = tabulate(figure, report, "amplification", &amplifications);

    let plot = ForestPlot {
        title: &format!(
            "Simulated spread with {} agents",
            percent(cells[0].agent_share)
        ),
        rows: &rows,
        axis: &amplification_axis(&rows),
        reference: Some(ReferenceLine {
            value: 1.0,
            left_label: "dampens",
            right_label: "amplifies",
        }),
        format_mean: two_decimals,
    };
    figure.add_panel(plot.draw());
}

/// Makes an axis with room on both sides of 1, even if every estimate lies on one side.
fn amplification_axis(rows: &[ForestRow]) -> Axis {
    let mut extent = ForestPlot::extent(rows);
    let mut span = MIN_AMPLIFICATION_SPAN;
    for value in &extent {
        span = span.max((value - 1.0).abs());
    }
    extent.push((1.0 - span / 2.0).max(0.0));
    extent.push(1.0 + span / 2.0);
    Axis::numbers("adoption, times that without agents", &extent)
}

/// Adds `estimates` to the figure's CSV file, and returns them as rows to be drawn.
fn tabulate(
    figure: &mut Figure,
    report: &Report,
    quantity: &str,
    estimates: &[PopulationEstimate],
) -> Vec<ForestRow> {
    let mut rows = Vec::new();
    for estimate in estimates {
        let name = estimate.population;
        let Interval { mean, low, high } = estimate.interval;
        figure.add_csv_row(&[quantity, name], &[mean, low, high]);

        let label = estimate.doubts.marked(report.label(name));
        rows.push(ForestRow {
            is_faint: estimate.doubts.forbid_verdict(),
            ..ForestRow::new(&label, estimate.interval, report.colour(name))
        });
    }
    rows
}
