//! The finding as a figure: each population's mean threshold, and its amplification.

use super::PopulationEstimate;
use crate::conjoint::experiment::percent;
use crate::present::report::Report;
use crate::present::report::draw::{Axis, Figure, ForestPlot, ForestRow, ReferenceLine};
use crate::present::report::sections::{two_decimals, whole_per_cent};
use crate::spread::sweep::SpreadCell;
use crate::support::stats::Interval;

/// The name under which the figure is saved.
pub(super) const NAME: &str = "finding";

/// The axis of amplifications spans at least this much, however near to 1 they all are.
const MIN_AMPLIFICATION_SPAN: f64 = 0.05;

/// Draws the thresholds, and beside them the amplifications if agents were simulated.
pub(super) fn draw(
    report: &Report,
    thresholds: &[PopulationEstimate],
    agent_cells: &[&SpreadCell],
) -> Figure {
    let evidence = if agent_cells.is_empty() {
        report.estimated_from()
    } else {
        report.simulated_from()
    };
    let mut figure = Figure::saved(
        NAME,
        "Dots are means, and lines are 90% intervals.",
        &evidence,
        &["quantity", "population", "mean", "low", "high"],
    );

    add_thresholds(&mut figure, report, thresholds);
    if !agent_cells.is_empty() {
        add_amplifications(&mut figure, report, agent_cells);
    }
    figure
}

fn add_thresholds(figure: &mut Figure, report: &Report, thresholds: &[PopulationEstimate]) {
    let rows = tabulate(figure, report, "mean threshold", thresholds);
    let plot = ForestPlot {
        title: "Mean threshold",
        rows: &rows,
        axis: &Axis::shares("share of peers needed", &ForestPlot::extent(&rows)),
        reference: None,
        format_mean: whole_per_cent,
    };
    figure.add_panel(plot.draw());
}

fn add_amplifications(figure: &mut Figure, report: &Report, cells: &[&SpreadCell]) {
    let mut amplifications = Vec::new();
    for cell in cells {
        amplifications.push(PopulationEstimate {
            population: &cell.population,
            interval: cell.amplification,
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
        rows.push(ForestRow::new(
            &report.label(name),
            estimate.interval,
            report.colour(name),
        ));
    }
    rows
}
