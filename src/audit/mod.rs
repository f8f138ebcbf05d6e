//! Is a threshold a property of the model, or of how we asked?

mod arms;
mod card;
pub(crate) mod format;
mod observed;
mod probes;
mod scorecard;
mod seeding;
mod settings;
mod wording;
mod worlds;

pub(crate) use arms::{Arm, ArmResult, FittedArm};
pub(crate) use card::{CardEvidence, PimmurCard};
pub(crate) use observed::Observed;
pub(crate) use probes::{JudgePanel, Material, Probe};
pub(crate) use scorecard::{ScorecardEvidence, scorecard};
pub(crate) use seeding::Intervention;
use serde::{Deserialize, Serialize};
pub(crate) use settings::AuditSettings;
pub(crate) use wording::AuditTopic;

/// What an audit found, as `audit.json` holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Audit {
    pub format: u64,
    /// A hash of the study's settings and estimates, and one of the audit's own answers.
    pub stamp: String,
    pub answers_hash: String,
    /// The arms of each audited population, the control first.
    pub arms: Vec<ArmResult>,
    /// The share of agents at which the arms' amplification is simulated, and among whom.
    pub agent_share: f64,
    pub baseline: String,
    /// The size of the subsample.
    pub personas: usize,
    /// An answer that two arms share is counted for both.
    pub cost_usd: Option<f64>,
    pub cards: Vec<PimmurCard>,
    pub probes: Vec<Probe>,
    pub worlds: Vec<worlds::SyntheticResult>,
    pub interventions: Vec<Intervention>,
    pub observed: Vec<observed::ObservedResult>,
    pub scorecard: Vec<scorecard::ValidityLevel>,
}
