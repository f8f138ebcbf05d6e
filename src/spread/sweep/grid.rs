//! The `[diffusion]` table, and the scenarios that its optional axes span.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::spread::diffusion::Seeding;
use crate::spread::network::NetworkSource;
use crate::support::table::CsvFile;
use crate::support::toml_file::{TextOr, TomlFile, one_or_many};

const MAX_CASCADES: f64 = 1e9;
const MAX_UNIT_CASCADES: f64 = 1e7;
const MAX_SCENARIOS: f64 = 1e3;
/// Cells times networks times replicates, which are held in memory for the intervals.
const MAX_SAMPLES: f64 = 2e7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ThresholdKind {
    /// One joint posterior draw for each replicate.
    Draws,
    /// Each respondent's posterior means.
    Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Placement {
    Random,
    Hubs,
    Periphery,
    Cluster,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    Threshold,
    /// Each node's utility gets one logistic error, as in the fitted logit.
    Logit,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct DiffusionSettings {
    pub baseline: Option<String>,
    #[serde(skip_serializing)]
    pub networks: Vec<TextOr<NetworkSource>>,
    #[serde(skip_serializing)]
    pub products: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub agent_shares: Vec<f64>,
    #[serde(deserialize_with = "one_or_many")]
    pub seeding: Vec<Seeding>,
    pub thresholds: ThresholdKind,
    pub replicates: usize,
    #[serde(deserialize_with = "one_or_many")]
    seed_share: Vec<f64>,
    #[serde(deserialize_with = "one_or_many")]
    placement: Vec<Placement>,
    #[serde(deserialize_with = "one_or_many")]
    agent_weight: Vec<f64>,
    #[serde(deserialize_with = "one_or_many")]
    disclosed_share: Vec<f64>,
    #[serde(deserialize_with = "one_or_many")]
    rewiring: Vec<f64>,
    #[serde(deserialize_with = "one_or_many")]
    rule: Vec<Rule>,
}

impl Default for DiffusionSettings {
    fn default() -> Self {
        Self {
            baseline: None,
            networks: Vec::new(),
            products: None,
            agent_shares: vec![0.0, 0.2, 0.4, 0.6, 0.8, 1.0],
            seeding: vec![Seeding::Random],
            thresholds: ThresholdKind::Draws,
            replicates: 20,
            seed_share: vec![0.01],
            placement: vec![Placement::Random],
            agent_weight: vec![1.0],
            disclosed_share: vec![1.0],
            rewiring: vec![0.0],
            rule: vec![Rule::Threshold],
        }
    }
}

/// One value of each optional axis.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scenario {
    pub seed_share: f64,
    pub placement: Placement,
    /// What a neighbour who is known to be an agent counts for, to a person.
    pub agent_weight: f64,
    pub disclosed_share: f64,
    pub rewiring: f64,
    pub rule: Rule,
}

impl Scenario {
    pub const COLUMNS: [&str; 6] = [
        "seed_share",
        "placement",
        "agent_weight",
        "disclosed_share",
        "rewiring",
        "rule",
    ];

    pub fn values(&self) -> [String; 6] {
        let word = |name: String| name.to_lowercase();
        let [seed_share, agent_weight, disclosed, rewiring] = [
            self.seed_share,
            self.agent_weight,
            self.disclosed_share,
            self.rewiring,
        ]
        .map(|number| number.to_string());
        [
            seed_share,
            word(format!("{:?}", self.placement)),
            agent_weight,
            disclosed,
            rewiring,
            word(format!("{:?}", self.rule)),
        ]
    }

    /// Creates a file whose columns are `own`, and then the scenario's.
    pub(super) fn file(path: &std::path::Path, own: &[&str]) -> Result<CsvFile> {
        CsvFile::create(path, own.iter().chain(&Self::COLUMNS))
    }
}

fn distinct<T: PartialEq>(file: &TomlFile, name: &str, values: &[T]) -> Result<()> {
    let is_sound = (1..=101).contains(&values.len())
        && values
            .iter()
            .enumerate()
            .all(|(place, value)| !values[..place].contains(value));
    let cause = format!("`{name}` is empty, too long or lists a value twice");
    file.require(
        is_sound,
        &format!("diffusion.{name}"),
        &cause,
        "list from 1 to 101 different values",
    )
}

impl DiffusionSettings {
    pub fn validate(&self, file: &TomlFile) -> Result<()> {
        let remedy =
            "add, say, networks = [\"ties.csv\"] or [{ generator = \"clustered\", nodes = 500 }]";
        file.require(
            !self.networks.is_empty(),
            "diffusion.networks",
            "there is no network to spread on",
            remedy,
        )?;
        for (place, source) in self.networks.iter().enumerate() {
            source
                .0
                .validate(file, &format!("diffusion.networks.{place}"))?;
        }
        file.within("diffusion.replicates", self.replicates, 1, 1_000_000)?;
        for (name, values, low) in [
            ("agent_shares", &self.agent_shares, 0.0),
            ("seed_share", &self.seed_share, 1e-9),
            ("agent_weight", &self.agent_weight, 0.0),
            ("disclosed_share", &self.disclosed_share, 0.0),
            ("rewiring", &self.rewiring, 0.0),
        ] {
            values.iter().try_for_each(|&value| {
                file.within(&format!("diffusion.{name}"), value, low, 1.0)
            })?;
            distinct(file, name, values)?;
        }
        distinct(file, "seeding", &self.seeding)?;
        distinct(file, "placement", &self.placement)?;
        distinct(file, "rule", &self.rule)
    }

    /// The number of cascades, unless the grid is past a limit.
    pub fn size(
        &self,
        file: &TomlFile,
        populations: usize,
        networks: usize,
        products: usize,
    ) -> Result<usize> {
        let product =
            |lengths: &[usize]| lengths.iter().map(|&length| length as f64).product::<f64>();
        let scenarios = product(&self.axes());
        let cells = product(&[populations, self.agent_shares.len(), self.seeding.len()]);
        let (unit, units) = (
            cells * products as f64,
            product(&[networks, self.replicates]),
        );
        for (count, limit, what) in [
            (
                scenarios,
                MAX_SCENARIOS,
                "combinations of the optional axes",
            ),
            (scenarios * units * unit, MAX_CASCADES, "cascades"),
            (
                unit,
                MAX_UNIT_CASCADES,
                "cascades on each network and replicate",
            ),
            (
                cells * units,
                MAX_SAMPLES,
                "cells times networks times replicates",
            ),
        ] {
            let cause = format!("this grid has {count} {what}, past the limit of {limit}");
            file.require(
                count <= limit,
                "diffusion",
                &cause,
                "use fewer replicates, products, networks or values",
            )?;
        }
        Ok((scenarios * units * unit) as usize)
    }

    fn axes(&self) -> [usize; 6] {
        [
            self.seed_share.len(),
            self.placement.len(),
            self.agent_weight.len(),
            self.disclosed_share.len(),
            self.rewiring.len(),
            self.rule.len(),
        ]
    }

    /// Every combination, starting with the first value of each axis.
    pub fn scenarios(&self) -> Vec<Scenario> {
        let axes = self.axes();
        let scenario = |number: usize| {
            let place =
                |axis: usize| number / axes[axis + 1..].iter().product::<usize>() % axes[axis];
            Scenario {
                seed_share: self.seed_share[place(0)],
                placement: self.placement[place(1)],
                agent_weight: self.agent_weight[place(2)],
                disclosed_share: self.disclosed_share[place(3)],
                rewiring: self.rewiring[place(4)],
                rule: self.rule[place(5)],
            }
        };
        (0..axes.iter().product()).map(scenario).collect()
    }
}
