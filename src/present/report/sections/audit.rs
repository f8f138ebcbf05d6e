//! What the audit found.

use super::{ends, two_places};
use crate::audit::{ArmResult, Audit, AuditTopic};
use crate::conjoint::experiment::percent;
use crate::present::report::draw::{Axis, Figure, Forest, Tree};
use crate::present::report::{Block, Report};
use crate::survey::quality::Status;

fn arms(report: &Report, audit: &Audit) -> Figure {
    let caption = format!(
        "The same study with one thing changed, on a subsample, with 90% intervals. A star and a solid dot mark an arm that moves the \
         threshold by more than chance. Amplification is simulated with {} agents among {}.",
        percent(audit.agent_share),
        audit.baseline
    );
    let mut figure = Figure::new(
        "arms",
        caption,
        &report.evidence(true),
        &["population", "arm", "quantity", "mean", "low", "high"],
    );

    for own in audit.by_population() {
        let name = &own[0].population;
        for (place, quantity) in ["mean threshold", "amplification"].into_iter().enumerate() {
            let estimate = |arm: &ArmResult| [arm.mean_threshold, arm.amplification][place];
            let tree = |arm: &ArmResult| {
                let has_moved = arm
                    .verdict
                    .as_ref()
                    .is_some_and(|own| own.status == Status::Fail);
                figure.row(
                    &[name, &arm.arm, quantity],
                    &estimate(arm).map_or([f64::NAN; 3], ends),
                );
                let label = format!("{}{}", arm.arm, if has_moved { " *" } else { "" });
                Tree {
                    label,
                    estimate: estimate(arm),
                    colour: report.colour(name),
                    is_faint: !has_moved,
                }
            };
            let trees: Vec<Tree> = own.iter().map(tree).collect();
            let (axis, reference) = (
                Axis::numbers(quantity, Forest::range(&trees)),
                estimate(&own[0]).map(|own| (own.mean, ["", "as written"])),
            );
            figure.panel(
                Forest {
                    title: &format!("{}: {quantity}", report.label(name)),
                    trees: &trees,
                    axis,
                    reference,
                    write: two_places,
                }
                .draw(),
            );
        }
    }
    figure
}

fn show(parts: Vec<AuditTopic>) -> impl Iterator<Item = Block> {
    parts
        .into_iter()
        .flat_map(|AuditTopic { title, lead, table }| {
            [
                Some(Block::Heading(title)),
                (!lead.is_empty()).then_some(Block::Text(lead)),
                Some(Block::Table(table)),
            ]
            .into_iter()
            .flatten()
        })
}

fn transcripts(audit: &Audit) -> Block {
    let probes = audit.probes.iter().map(|probe| Block::Folded {
        summary: probe.title(),
        blocks: vec![
            Block::Verbatim(probe.prompt.clone()),
            Block::Verbatim(
                probe
                    .reply
                    .clone()
                    .unwrap_or_else(|| "(No reply could be read.)".to_owned()),
            ),
        ],
    });
    let note = "These judgements are model-labelled. Judges agree with people only modestly, so take them as advice.";
    Block::Folded {
        summary: "The judges' votes and transcripts".to_owned(),
        blocks: std::iter::once(Block::Note(note.to_owned()))
            .chain(probes)
            .collect(),
    }
}

pub(in crate::present::report) fn blocks(report: &Report) -> Vec<Block> {
    let Some(audit) = report.audit else {
        return Vec::new();
    };
    let mut blocks = vec![Block::Text(
        "Is the threshold a property of the model, or of how it was asked?".to_owned(),
    )];
    blocks.extend(
        audit
            .arms
            .iter()
            .any(|own| own.mean_threshold.is_some())
            .then(|| Block::Figure(arms(report, audit))),
    );
    blocks.extend(show(audit.arm_parts()).chain(show(audit.card_parts())));
    blocks.extend((!audit.probes.is_empty()).then(|| transcripts(audit)));
    blocks.extend(show(audit.influence_parts()).chain(show(audit.evidence_parts())));
    blocks
}
