//! The methods as they were run, and where everything came from.

mod provenance;
mod simulation;
mod survey;

use super::{ReportSection, SectionContent};
use crate::Result;
use crate::audit::Audit;
use crate::estimate::Prior;
use crate::present::report::page::PageBlock;
use crate::present::report::{Report, SamplePrompt};
use crate::support::words::{count, counted, listed};

pub(super) const SECTION: ReportSection = ReportSection {
    id: "methods",
    title: "Methods",
    figures: &[],
    build,
};

fn build(report: &Report) -> Result<SectionContent> {
    let mut blocks = vec![
        PageBlock::Paragraph(survey::describe(report)),
        PageBlock::Paragraph(describe_estimation(report)),
    ];
    if let Some((sweep, spread)) = report.spread {
        blocks.extend(simulation::blocks(sweep, spread));
    }
    if let Some(text) = report.audit.and_then(describe_audit) {
        blocks.push(PageBlock::Paragraph(text));
    }
    if let Some(society) = report.society {
        blocks.push(PageBlock::paragraph(&society.method));
    }

    for SamplePrompt {
        title,
        system,
        prompt,
    } in &report.samples
    {
        blocks.push(PageBlock::heading(title));
        blocks.push(PageBlock::Verbatim(format!(
            "[system]\n{system}\n\n[user]\n{prompt}"
        )));
    }

    blocks.extend(provenance::blocks(report));
    Ok(SectionContent::new(blocks))
}

fn describe_estimation(report: &Report) -> String {
    if report
        .fitted
        .iter()
        .all(|fit| fit.posterior.diagnostics.is_none())
    {
        return "Nothing was fitted here. Thresholds and importances follow from the imported \
                part-worths, and the 90% intervals of their means resample respondents."
            .to_owned();
    }

    let settings = report.estimate;
    let prior = match settings.prior {
        Prior::Choicemodelr => "ChoiceModelR's inverse-Wishart prior",
        Prior::Bayesm => "bayesm's inverse-Wishart prior",
        Prior::HalfT => "half-t priors on the spreads between respondents",
    };
    let mut text =
        format!("Choices were fitted by a hierarchical Bayes multinomial logit with {prior}");
    if !settings.covariates.is_empty() {
        text += &format!(", and with {} as covariates", listed(&settings.covariates));
    }
    text += &format!(
        ". Four chains ran until R-hat was at most 1.01 and the effective sample size at least \
         {}, or for {} iterations.",
        settings.target_ess,
        count(settings.max_iterations)
    );

    if settings.holdout_tasks > 0 {
        text += &format!(
            " Each respondent's last {} went unfitted, as a holdout.",
            counted(settings.holdout_tasks, "task")
        );
    }

    let products = report.fitted[0].measures().product_count;
    if products > 0 {
        text += &format!(
            " A threshold is the share of adopting peers at which a product's utility equals that \
             of none. Means are over respondents and {}, with thresholds clipped to run from 0 \
             to 1.",
            counted(products, "product")
        );
    }
    text + " Intervals are central and 90%."
}

/// Describes the audit's arms, if it had any.
fn describe_audit(audit: &Audit) -> Option<String> {
    let arms = audit.by_population().next()?;
    // The first arm is the study as written.
    let changes = arms[1..].iter().map(|arm| &arm.arm);
    Some(format!(
        "In an audit, {} took the survey again under each of these changes: {}. Shifts in the \
         mean threshold were tested with a Bonferroni correction.",
        counted(audit.personas, "persona"),
        listed(changes)
    ))
}
