//! The finding in plain words, and then the reasons to doubt it.

mod figure;
mod spread;
mod thresholds;
mod warnings;

use super::{ReportSection, SectionContent};
use crate::Result;
use crate::estimate::Evidence;
use crate::present::audit::worlds_finding;
use crate::present::doubts::Doubts;
use crate::present::report::Report;
use crate::present::report::page::PageBlock;
use crate::present::scope::{self, Scope};
use crate::present::spread::SpreadFinding;
use crate::support::stats::Interval;

pub(super) const SECTION: ReportSection = ReportSection {
    id: "finding",
    title: "Finding",
    figures: &[figure::NAME],
    build,
};

fn build(report: &Report) -> Result<SectionContent> {
    let has_thresholds = scope::headline_threshold(report.baseline_fit()).is_some();
    let spread = report
        .spread
        .map(|(_, spread)| SpreadFinding::new(spread, report.fitted));

    let mut blocks = Vec::new();
    if let Some(finding) = report.audit.and_then(worlds_finding) {
        blocks.push(PageBlock::Headline(
            "Acting as one's neighbours do is no proof of influence.".to_owned(),
        ));
        blocks.push(PageBlock::Paragraph(finding));
    }

    if has_thresholds {
        blocks.extend(threshold_finding(report, spread.as_ref()));
    } else {
        blocks.extend(importance_finding(report));
    }

    if let Some(society) = &report.society {
        blocks.push(PageBlock::Paragraph(format!(
            "In the live society of {}: {}",
            report.label(&society.outcome.population),
            with_small_initial(&society.sentence())
        )));
    }

    blocks.extend(caveats(report, spread.as_ref()));
    if has_thresholds {
        blocks.push(PageBlock::Figure(figure::draw(report, spread.as_ref())));
    }
    Ok(SectionContent::new(blocks))
}

/// Leads with the spread if agents were simulated, else with the society, else with thresholds.
fn threshold_finding(report: &Report, spread: Option<&SpreadFinding>) -> Vec<PageBlock> {
    let no_conclusion = Doubts::of(report.fitted).no_conclusion();
    let thresholds = thresholds::text(report);
    let products = thresholds
        .as_ref()
        .map(|_| scope::of_products(&report.baseline_fit().record.products, report.products_file));

    let mut blocks = Vec::new();
    if let Some(spread) = spread
        && spread.alone.is_none()
    {
        blocks.push(PageBlock::Headline(spread::headline(report, spread)));
        blocks.extend(spread::paragraphs(report, spread));
        blocks.extend(joined([thresholds, products]).map(PageBlock::Paragraph));
        return blocks;
    }

    if let Some(society) = &report.society {
        blocks.push(PageBlock::Headline(society.headline()));
        blocks.extend(joined([no_conclusion, thresholds, products]).map(PageBlock::Paragraph));
    } else {
        blocks.extend(joined([no_conclusion, thresholds]).map(PageBlock::Headline));
        blocks.extend(products.map(PageBlock::Paragraph));
    }
    if let Some(spread) = spread {
        blocks.extend(spread::paragraphs(report, spread));
    }
    blocks
}

/// Leads with the baseline's most important attribute, for an experiment without thresholds.
fn importance_finding(report: &Report) -> Vec<PageBlock> {
    let no_conclusion = Doubts::of(report.fitted).no_conclusion();
    let headline = joined([no_conclusion, most_important_attribute(report)]);

    let mut blocks = Vec::from_iter(headline.map(PageBlock::Headline));
    blocks.push(PageBlock::paragraph(
        "This experiment yields no thresholds. They need a social signal, a none option and \
         listed levels.",
    ));
    blocks
}

/// Says what matters most to the baseline, unless its fit failed.
fn most_important_attribute(report: &Report) -> Option<String> {
    let baseline = report.baseline_fit();
    if Doubts::of([baseline]).forbid_verdict() {
        return None;
    }

    let importances = baseline.record.summary.importances.iter();
    let (attribute, importance) =
        importances.max_by(|(_, a), (_, b)| a.interval.mean.total_cmp(&b.interval.mean))?;
    // Only the intervals of imported part-worths resample respondents.
    let scope = Scope::new(baseline.posterior.diagnostics.is_none());
    Some(format!(
        "For {}, {attribute} matters most: its importance is {} for {}.",
        report.label(&baseline.record.name),
        share_with_interval(importance.interval),
        scope.whom([baseline])
    ))
}

/// Gathers the reasons to doubt the finding.
fn caveats(report: &Report, spread: Option<&SpreadFinding>) -> Vec<PageBlock> {
    let mut blocks = Vec::new();

    // A sentence may have a mark from either, and the spread mostly draws on more fits.
    let of_spread = spread.and_then(|spread| spread.doubts().misfit_note());
    let society = report.society.as_ref();
    let of_society = society.and_then(|society| society.doubts.misfit_note());
    blocks.extend(PageBlock::notes(of_spread.or(of_society)));

    if !report.populations_with(Evidence::Mock).is_empty() {
        blocks.push(PageBlock::note(
            "Mock answers are made up by a formula. They say nothing about any real model or \
             person.",
        ));
    }
    let few_replicates = report
        .spread
        .and_then(|(sweep, _)| sweep.settings.few_replicates());
    blocks.extend(PageBlock::notes(shortage(report).or(few_replicates)));
    blocks.extend(PageBlock::notes(scope::few_respondents(report.fitted)));
    blocks.extend(warnings::blocks(report));
    blocks
}

/// Says why the sweep is too small for a verdict, if it is.
fn shortage(report: &Report) -> Option<String> {
    let (sweep, _) = report.spread?;
    sweep.shortage()
}

/// Makes one text of those `sentences` that are there, if any is.
fn joined(sentences: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let sentences: Vec<String> = sentences.into_iter().flatten().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn with_small_initial(sentence: &str) -> String {
    let mut sentence = sentence.to_owned();
    if let Some(initial) = sentence.get_mut(..1) {
        initial.make_ascii_lowercase();
    }
    sentence
}

fn share_with_interval(share: Interval) -> String {
    format!(
        "{:.0}% (90% interval {:.0} to {:.0}%)",
        100.0 * share.mean,
        100.0 * share.low,
        100.0 * share.high
    )
}
