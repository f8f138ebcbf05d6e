//! The methods as they were run, and where everything came from.

mod estimation;
mod provenance;
mod simulation;
mod survey;

use super::{ReportSection, SectionContent};
use crate::Result;
use crate::audit::Audit;
use crate::present::report::page::PageBlock;
use crate::present::report::{Report, SamplePrompt};
use crate::support::words::{counted, listed};

pub(super) const SECTION: ReportSection = ReportSection {
    id: "methods",
    title: "Methods",
    figures: &[],
    build,
};

fn build(report: &Report) -> Result<SectionContent> {
    let mut blocks = vec![
        PageBlock::Paragraph(survey::describe(report)),
        PageBlock::Paragraph(estimation::describe(report)),
    ];
    if let Some((sweep, spread)) = report.spread {
        blocks.extend(simulation::blocks(sweep, spread));
    }
    if let Some(text) = report.audit.and_then(describe_audit) {
        blocks.push(PageBlock::Paragraph(text));
    }
    if let Some(society) = &report.society {
        blocks.push(PageBlock::paragraph(&society.outcome.method));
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
