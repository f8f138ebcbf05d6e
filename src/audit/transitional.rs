//! What `study/audit.rs`, `study/findings.rs` and the presenters still call. It goes with them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::arms::ArmAnswers;
pub(crate) use super::arms::FittedArm;
pub(crate) use super::card::CardEvidence;
use super::format::{AuditSettingsV1, AuditV1, MaterialV1, ProbeV1};
use super::observed::ExposureResponse;
pub(crate) use super::scorecard::{ScorecardEvidence, scorecard};
use super::{Arm, Audit, AuditSettings, Material, Observed, ObservedResult, Probe};
use crate::conjoint::choices::Choices;
use crate::estimate::Posterior;
pub(crate) use crate::present::audit::AuditTopic;
use crate::support::seed::Seed;
use crate::survey::Answers;
use crate::survey::quality::Check;

macro_rules! serialize_as {
    ($($working:ty => $frozen:ty),*) => {$(
        impl Serialize for $working {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$frozen>::from(self).serialize(serializer)
            }
        }
    )*};
}

serialize_as!(Audit => AuditV1, AuditSettings => AuditSettingsV1<'_>, Material => MaterialV1<'_>, Probe => ProbeV1);

impl<'de> Deserialize<'de> for Audit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        AuditV1::deserialize(deserializer).map(Self::from)
    }
}

impl Arm {
    #[deprecated(note = "use `AuditAnswers::gather`")]
    pub fn read(&self, answers: Answers) -> (Choices, Vec<Check>) {
        let ArmAnswers { choices, checks } = self.interpret(answers);
        (choices, checks)
    }
}

impl FittedArm {
    #[deprecated(note = "use `audit::conclude`")]
    pub fn new(
        arm: &Arm,
        read: Option<(Choices, Vec<Check>)>,
        fit: impl Fn(&Choices) -> Posterior,
    ) -> Self {
        let answers = read.map(|(choices, checks)| ArmAnswers { choices, checks });
        Self::fit(arm, answers, &|choices| Ok(fit(choices))).expect("this fit cannot fail")
    }
}

impl Observed {
    #[deprecated(note = "use `audit::conclude`")]
    pub fn score(&self, populations: &[(&str, &dyn Fn(f64) -> f64)], seed: Seed) -> ObservedResult {
        let mut responses = Vec::new();
        for &(population, share_met) in populations {
            responses.push(ExposureResponse {
                population,
                share_met: Box::new(share_met),
            });
        }
        self.analyse(&responses, seed)
    }
}

impl Audit {
    #[deprecated(note = "use `present::audit::arm_topics`")]
    pub fn arm_parts(&self) -> Vec<AuditTopic> {
        crate::present::audit::arm_topics(self)
    }

    #[deprecated(note = "use `present::audit::card_topics`")]
    pub fn card_parts(&self) -> Vec<AuditTopic> {
        crate::present::audit::card_topics(self)
    }

    #[deprecated(note = "use `present::audit::influence_topics`")]
    pub fn influence_parts(&self) -> Vec<AuditTopic> {
        crate::present::audit::influence_topics(self)
    }

    #[deprecated(note = "use `present::audit::evidence_topics`")]
    pub fn evidence_parts(&self) -> Vec<AuditTopic> {
        crate::present::audit::evidence_topics(self)
    }

    #[deprecated(note = "use `present::audit::worlds_finding`")]
    pub fn worlds_finding(&self) -> Option<String> {
        crate::present::audit::worlds_finding(self)
    }

    #[deprecated(note = "use `present::audit::arms_finding`")]
    pub fn arms_finding(arms: &[super::ArmResult]) -> String {
        crate::present::audit::arms_finding(arms)
    }
}

impl Probe {
    #[deprecated(note = "use `present::audit::probe_title`")]
    pub fn title(&self) -> String {
        crate::present::audit::probe_title(self)
    }
}

serialize_as!(Check => crate::survey::format::CheckV1);

impl<'de> Deserialize<'de> for Check {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::survey::format::CheckV1::deserialize(deserializer).map(Self::from)
    }
}
