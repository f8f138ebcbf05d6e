//! How much each attribute weighs in each population's choices.

use super::{ReportSection, SectionContent, whole_per_cent};
use crate::Result;
use crate::present::doubts::Doubts;
use crate::present::report::Report;
use crate::present::report::draw::{Axis, Figure, ForestPlot, ForestRow};
use crate::present::report::page::PageBlock;
use crate::present::scope;

pub(super) const SECTION: ReportSection = ReportSection {
    id: "importances",
    title: "Importances",
    figures: &[FIGURE],
    build,
};

const FIGURE: &str = "importances";

fn build(report: &Report) -> Result<SectionContent> {
    let caption = format!(
        "Each attribute's range of utility as a share of all, averaged over respondents, with 90% \
         intervals. {}",
        scope::of_importances(report.fitted)
    );
    let mut figure = Figure::saved(
        FIGURE,
        &caption,
        &report.estimated_from(),
        &["population", "attribute", "mean", "low", "high"],
    );
    figure.add_notes(Doubts::of(report.fitted).of_means().notes());
    let factors = report.fitted[0].measures().coding.factors;
    let axis = shared_axis(report);

    for fit in report.fitted {
        let name = &fit.record.name;
        let mut rows = Vec::new();
        for factor in &factors {
            let importance = fit.record.summary.importances[&factor.name].interval;
            figure.add_csv_row(
                &[name, &factor.name],
                &[importance.mean, importance.low, importance.high],
            );
            let label = attribute_label(report, &factor.name);
            rows.push(ForestRow::new(&label, importance, report.colour(name)));
        }

        let plot = ForestPlot {
            title: &Doubts::of([fit]).of_means().marked(report.label(name)),
            rows: &rows,
            axis: &axis,
            reference: None,
            format_mean: whole_per_cent,
        };
        figure.add_panel(plot.draw());
    }
    Ok(SectionContent::new(vec![PageBlock::Figure(figure)]))
}

/// Makes one axis for all populations, so that their panels can be compared.
fn shared_axis(report: &Report) -> Axis {
    let mut highs = Vec::new();
    for fit in report.fitted {
        for importance in fit.record.summary.importances.values() {
            highs.push(importance.interval.high);
        }
    }
    Axis::shares("importance", &highs)
}

/// Returns an attribute's name, marked if it is the social signal.
fn attribute_label(report: &Report, attribute: &str) -> String {
    match &report.experiment().social {
        Some(social) if social.name == attribute => format!("{attribute} (peers)"),
        _ => attribute.to_owned(),
    }
}
