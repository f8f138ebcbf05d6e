//! The optional axes of a sweep, which vary the model of diffusion itself.

use serde::Deserialize;
use strum::IntoStaticStr;

/// Which nodes become agents first.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Placement {
    /// Any node is as likely as any other.
    #[strum(serialize = "random")]
    Random,
    /// The nodes that influence the most others.
    #[strum(serialize = "hubs")]
    Hubs,
    /// The nodes that influence the fewest others.
    #[strum(serialize = "periphery")]
    Periphery,
    /// The nodes that are nearest to one random node.
    #[strum(serialize = "cluster")]
    Cluster,
}

/// How a node decides whether to adopt.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    /// Each node has exactly its respondent's threshold.
    #[strum(serialize = "threshold")]
    Threshold,
    /// Each node's utility gets one logistic error, as in the fitted logit.
    #[strum(serialize = "logit")]
    Logit,
}

/// One value of each optional axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scenario {
    /// The share of nodes that start as adopters.
    pub seed_share: f64,
    pub placement: Placement,
    /// What a neighbour who is known to be an agent counts for, to a person.
    pub agent_weight: f64,
    /// The chance that an agent is known to be one.
    pub disclosed_share: f64,
    /// The chance that a holdout replaces its tie to a neighbour who adopts.
    pub rewiring: f64,
    pub rule: Rule,
}

impl Scenario {
    /// The names of the axes, which are the last columns of each of a sweep's tables.
    pub const COLUMNS: [&str; 6] = [
        "seed_share",
        "placement",
        "agent_weight",
        "disclosed_share",
        "rewiring",
        "rule",
    ];

    /// Returns the text for each of [`Self::COLUMNS`].
    pub fn values(&self) -> [String; 6] {
        let placement: &str = self.placement.into();
        let rule: &str = self.rule.into();
        [
            self.seed_share.to_string(),
            placement.to_owned(),
            self.agent_weight.to_string(),
            self.disclosed_share.to_string(),
            self.rewiring.to_string(),
            rule.to_owned(),
        ]
    }
}
