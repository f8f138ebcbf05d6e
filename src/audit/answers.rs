//! The replies to an audit, matched to the arms that asked for them.

use super::arms::ArmAnswers;
use super::{AuditReplies, PopulationArms, Probe, format};

/// The answers of an audit, which are ready to be concluded from.
pub(crate) struct AuditAnswers {
    /// For each population, the answers to each of its arms. An arm that was not asked has none.
    pub(super) populations: Vec<Vec<Option<ArmAnswers>>>,
    pub(super) probes: Vec<Probe>,
    pub(super) hash: String,
}

impl AuditAnswers {
    /// Sorts out the `replies` to an audit's scripts. They must come in this order: the `arms` that
    /// are worth asking, the examinings, and the gradings.
    pub fn gather(arms: &[PopulationArms], replies: Vec<AuditReplies>) -> Self {
        let mut surveys = Vec::new();
        let mut probes = Vec::new();
        for reply in replies {
            match reply {
                AuditReplies::Survey(answers) => surveys.push(answers),
                AuditReplies::Probes(asked) => probes.extend(asked),
            }
        }

        let mut surveys = surveys.into_iter();
        let mut populations = Vec::new();
        for population in arms {
            let mut by_arm = Vec::new();
            for arm in &population.arms {
                if arm.is_worth_asking {
                    let answers = surveys.next().expect("an arm that is asked has a reply");
                    by_arm.push(Some(arm.interpret(answers)));
                } else {
                    by_arm.push(None);
                }
            }
            populations.push(by_arm);
        }

        Self {
            hash: format::answers_hash(&populations, &probes),
            populations,
            probes,
        }
    }

    /// Returns a hash of the answers, which tells whether a saved audit rests on the same ones.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}
