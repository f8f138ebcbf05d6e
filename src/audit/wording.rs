//! An audit as titled tables, the same in the terminal and in the report.

use super::worlds::SyntheticResult;
use super::{ArmResult, Audit, PimmurCard, arms};
use crate::conjoint::experiment::percent;
use crate::support::words::{TextTable, listed, or_dash};
use crate::survey::quality::{Check, Status};

pub(crate) struct AuditTopic {
    pub title: String,
    pub lead: String,
    pub table: TextTable,
}

impl AuditTopic {
    fn new(title: impl Into<String>, lead: impl Into<String>, table: TextTable) -> Self {
        Self {
            title: title.into(),
            lead: lead.into(),
            table,
        }
    }
}

impl Audit {
    pub fn by_population(&self) -> impl Iterator<Item = &[ArmResult]> {
        self.arms.chunk_by(|a, b| a.population == b.population)
    }

    /// What the arms of one population show, in a sentence.
    pub fn arms_finding(own: &[ArmResult]) -> String {
        let with = |status| {
            own.iter().filter(move |arm| {
                arm.verdict
                    .as_ref()
                    .is_some_and(|verdict| verdict.status == status)
            })
        };
        let (failed, passed) = (with(Status::Fail).count(), with(Status::Pass).count());
        match (failed, passed) {
            (0, 0) => "No arm could be tested.".to_owned(),
            (0, _) => format!("The threshold held in all {passed} arms that could be tested."),
            _ => format!(
                "The threshold depends on how it is asked: it moved under {}.",
                listed(with(Status::Fail).map(|arm| &arm.arm))
            ),
        }
    }

    /// What the made-up worlds show, in a sentence.
    pub fn worlds_finding(&self) -> Option<String> {
        let describe = |own: &SyntheticResult| {
            format!(
                "{:.2} against {:.2} with {}",
                own.naive.mean, own.true_effect, own.name
            )
        };
        (!self.worlds.is_empty()).then(|| {
            format!(
                "In made-up worlds, the naive association with neighbours and their true effect are {}.",
                listed(self.worlds.iter().map(describe))
            )
        })
    }

    pub fn arm_parts(&self) -> Vec<AuditTopic> {
        let row = |own: &ArmResult| {
            let verdict = own.verdict.as_ref();
            let reasons = verdict
                .into_iter()
                .filter(|own| own.status == Status::NotTested)
                .map(|own| own.reason.clone());
            let checks = own.checks.iter().map(|check| {
                format!(
                    "{}, {}: {}",
                    check.name,
                    check.verdict.status.name(),
                    check.verdict.reason
                )
            });
            vec![
                own.arm.clone(),
                verdict.map_or("", |own| own.status.name()).to_owned(),
                or_dash(own.mean_threshold.map(|own| format!("{:.3}", own.mean))),
                or_dash(own.shift.map(|own| format!("{own:+.3}"))),
                or_dash(own.spread.map(|own| format!("{own:.3}"))),
                or_dash(own.amplification.map(|own| format!("{own:.2}"))),
                reasons.chain(checks).collect::<Vec<_>>().join(" "),
            ]
        };
        let header = [
            "arm",
            "result",
            "threshold",
            "shift",
            "spread",
            "amplification",
            "note",
        ];
        let part = |own: &[ArmResult]| {
            let table = TextTable::new(&header, 2, own.iter().map(row).collect()).with_remarks();
            AuditTopic::new(
                format!("Arms: {}", own[0].population),
                format!(
                    "{} Among so many arms, a 90% interval often leaves out 0 by chance, so an arm fails only past a wider margin, which keeps the chance of any false flag at {}.",
                    Self::arms_finding(own),
                    percent(arms::ERROR_RATE)
                ),
                table,
            )
        };
        self.by_population().map(part).collect()
    }

    pub fn card_parts(&self) -> Vec<AuditTopic> {
        let part = |card: &PimmurCard| {
            let row = |Check { name, verdict }: &Check| {
                vec![
                    name.clone(),
                    verdict.status.name().to_owned(),
                    verdict.reason.clone(),
                ]
            };
            let table = TextTable::new(
                &["principle", "result", "why"],
                2,
                card.principles.iter().map(row).collect(),
            );
            AuditTopic::new(
                format!(
                    "PIMMUR card: {} in the {}",
                    card.population, card.instrument
                ),
                "",
                table.with_remarks(),
            )
        };
        self.cards.iter().map(part).collect()
    }

    pub fn influence_parts(&self) -> Vec<AuditTopic> {
        let worlds = self.worlds.iter().map(|own| {
            vec![
                own.name.clone(),
                format!("{:.2}", own.naive),
                format!("{:.2}", own.randomised),
                format!("{:.2}", own.true_effect),
            ]
        });
        let effects = self.interventions.iter().map(|own| {
            vec![
                own.population.clone(),
                format!("{:.2}", own.direct),
                format!("{:.2}", own.spillover),
            ]
        });
        let parts = [
            AuditTopic::new(
                "Influence against homophily",
                "In these made-up worlds the truth is known. Acting as one's neighbours did looks alike in all of them, \
                 and only assigning the neighbours' acts by a coin recovers the true effect.",
                TextTable::new(
                    &[
                        "world",
                        "naive association",
                        "when randomised",
                        "true effect",
                    ],
                    1,
                    worlds.collect(),
                ),
            ),
            AuditTopic::new(
                "What one more seed does, in simulation",
                "Each pair of plain threshold cascades differs in one randomly placed seed. The direct effect is the rise in that node's \
                 chance of adopting; the spillover is the further adopters among the rest.",
                TextTable::new(
                    &["everyone drawn from", "direct effect", "spillover"],
                    1,
                    effects.collect(),
                ),
            ),
        ];
        parts
            .into_iter()
            .filter(|part| !part.table.rows.is_empty())
            .collect()
    }

    pub fn evidence_parts(&self) -> Vec<AuditTopic> {
        let observed = self.observed.iter().flat_map(|own| {
            let tests = [
                ("the network predicts", &own.network_predicts),
                ("thresholds beat chance", &own.thresholds_beat_chance),
            ];
            tests.map(|(test, verdict)| {
                vec![
                    own.name.clone(),
                    test.to_owned(),
                    verdict.status.name().to_owned(),
                    verdict.reason.clone(),
                ]
            })
        });
        let levels = self
            .scorecard
            .iter()
            .map(|own| match own.evidence.is_empty() {
                true => vec![
                    own.level.clone(),
                    "no evidence".to_owned(),
                    format!("It needs {}.", own.needs),
                ],
                false => vec![
                    own.level.clone(),
                    "measured".to_owned(),
                    own.evidence.join(" "),
                ],
            });
        let parts = [
            AuditTopic::new(
                "Observed diffusion",
                "Even a pass is association: homophily or common exposure could bring it.",
                TextTable::new(
                    &["data", "test", "result", "finding"],
                    3,
                    observed.collect(),
                )
                .with_remarks(),
            ),
            AuditTopic::new(
                "Scorecard",
                "Where outside data is lacking, the simulation only suggests hypotheses.",
                TextTable::new(
                    &["level", "outside data", "measurement"],
                    2,
                    levels.collect(),
                )
                .with_remarks(),
            ),
        ];
        parts
            .into_iter()
            .filter(|part| !part.table.rows.is_empty())
            .collect()
    }
}
