//! The frozen JSON of the range of results that the answers allow.

use serde::{Deserialize, Serialize};

use crate::spread::sweep::unshown::{AllowedResults, Bounds, UnshownShares};

/// The stored form of [`UnshownShares`]. Each pair is a lowest and a highest value.
#[derive(Serialize, Deserialize)]
pub(crate) struct UnshownSharesV1 {
    agent_share: f64,
    allowed: Vec<AllowedResultsV1>,
    widest_gap: [f64; 2],
}

#[derive(Serialize, Deserialize)]
struct AllowedResultsV1 {
    population: String,
    adoption: [f64; 2],
    amplification: [f64; 2],
}

fn pair(bounds: Bounds) -> [f64; 2] {
    [bounds.low, bounds.high]
}

fn bounds([low, high]: [f64; 2]) -> Bounds {
    Bounds { low, high }
}

impl From<&UnshownShares> for UnshownSharesV1 {
    fn from(unshown: &UnshownShares) -> Self {
        let mut allowed = Vec::new();
        for results in &unshown.allowed {
            allowed.push(AllowedResultsV1 {
                population: results.population.clone(),
                adoption: pair(results.adoption),
                amplification: pair(results.amplification),
            });
        }
        Self {
            agent_share: unshown.agent_share,
            allowed,
            widest_gap: pair(unshown.widest_gap),
        }
    }
}

impl From<UnshownSharesV1> for UnshownShares {
    fn from(stored: UnshownSharesV1) -> Self {
        let mut allowed = Vec::new();
        for results in stored.allowed {
            allowed.push(AllowedResults {
                population: results.population,
                adoption: bounds(results.adoption),
                amplification: bounds(results.amplification),
            });
        }
        Self {
            agent_share: stored.agent_share,
            allowed,
            widest_gap: bounds(stored.widest_gap),
        }
    }
}
