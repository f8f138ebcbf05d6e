//! Synthetic worlds, which show that following one's neighbours need not be influence.
//!
//! People act twice. The naive analyst regresses the second act on the share of neighbours who took
//! the first. The true effect compares each person with all neighbours acting and with none.

use serde::Deserialize;

use crate::Result;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::stats::{self, Interval};
use crate::support::toml_file::TomlFile;

const REPLICATES: usize = 200;
const NEIGHBOURS: usize = 6;

/// The people in a district, who share its exposure.
const DISTRICT_SIZE: usize = 25;
const MIN_PEOPLE: usize = 4 * DISTRICT_SIZE;
const MAX_PEOPLE: usize = 100_000;

/// The people in each of the two rings of the smallest world.
const RING_SIZE: usize = 6;

/// The `[audit.worlds]` table of a study.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct SyntheticSettings {
    pub people: usize,
    /// What the one cause at work in a world adds to the chance of acting.
    pub strength: f64,
    /// The share of ties that stay within a type or a district.
    pub sorting: f64,
}

/// What an analyst would estimate in one world, beside the truth.
#[derive(Debug)]
pub(crate) struct SyntheticResult {
    pub name: String,
    /// The slope of the second act on the share of neighbours who took the first.
    pub naive: Interval,
    /// The same slope when the first act is assigned by a coin.
    pub randomised: Interval,
    pub true_effect: f64,
}

/// Why neighbours act alike. Each name reaches results, and seeds its world.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
enum Mechanism {
    #[strum(serialize = "influence only")]
    Influence,
    #[strum(serialize = "homophily only")]
    Homophily,
    #[strum(serialize = "common exposure only")]
    CommonExposure,
}

/// How it is decided who takes the first act.
#[derive(Clone, Copy)]
enum FirstAct {
    ByPropensity,
    ByCoin,
}

impl Default for SyntheticSettings {
    fn default() -> Self {
        Self {
            people: 1_000,
            strength: 0.6,
            sorting: 0.9,
        }
    }
}

impl SyntheticSettings {
    /// Checks that each setting is in range, and blames a line of `file` if not.
    pub(super) fn validate(&self, file: &TomlFile) -> Result<()> {
        file.within("audit.worlds.people", self.people, MIN_PEOPLE, MAX_PEOPLE)?;
        file.within("audit.worlds.strength", self.strength, 0.0, 1.0)?;
        file.within("audit.worlds.sorting", self.sorting, 0.0, 1.0)
    }

    /// Builds and analyses a world for each mechanism, and one small enough to check by eye.
    pub fn run(&self, seed: Seed) -> Vec<SyntheticResult> {
        let mechanisms = [
            Mechanism::Influence,
            Mechanism::Homophily,
            Mechanism::CommonExposure,
        ];
        let mut worlds = Vec::new();
        for mechanism in mechanisms {
            worlds.push(self.build(mechanism, seed));
        }
        worlds.push(SyntheticWorld::two_rings());

        worlds
            .iter()
            .filter_map(|world| world.analyse(seed))
            .collect()
    }

    /// Builds a world in which `mechanism` alone is at work.
    fn build(&self, mechanism: Mechanism, seed: Seed) -> SyntheticWorld {
        let name: &'static str = mechanism.into();
        let mut stream = seed.named(name).stream();
        // People fall into two types, or into many districts. Influence needs no groups.
        let group_size = match mechanism {
            Mechanism::Influence => None,
            Mechanism::Homophily => Some(self.people / 2),
            Mechanism::CommonExposure => Some(DISTRICT_SIZE),
        };

        let mut neighbours = Vec::with_capacity(self.people);
        let mut propensities = Vec::with_capacity(self.people);
        for person in 0..self.people {
            let mut drawn = Vec::with_capacity(NEIGHBOURS);
            while drawn.len() < NEIGHBOURS {
                let other = self.draw_neighbour(person, group_size, &mut stream);
                if other != person {
                    drawn.push(other);
                }
            }
            neighbours.push(drawn);

            // Every second group is more likely to act.
            let mut propensity = (1.0 - self.strength) / 2.0;
            if let Some(size) = group_size
                && (person / size) % 2 == 1
            {
                propensity += self.strength;
            }
            propensities.push(propensity);
        }

        let influence = if mechanism == Mechanism::Influence {
            self.strength
        } else {
            0.0
        };
        SyntheticWorld {
            name,
            neighbours,
            propensities,
            influence,
        }
    }

    /// Draws someone from the group of `person`, or else from everyone. It may be `person` itself.
    fn draw_neighbour(
        &self,
        person: usize,
        group_size: Option<usize>,
        stream: &mut Stream,
    ) -> usize {
        if let Some(size) = group_size
            && stream.chance(self.sorting)
        {
            // A last group that is short reaches back into the one before it.
            let first_member = (person / size * size).min(self.people - size);
            return first_member + stream.below(size);
        }
        stream.below(self.people)
    }
}

/// Who listens to whom, and what makes each person act.
struct SyntheticWorld {
    name: &'static str,
    neighbours: Vec<Vec<usize>>,
    /// Each person's chance of acting when no neighbour does.
    propensities: Vec<f64>,
    /// What it adds to that chance when all neighbours act.
    influence: f64,
}

impl SyntheticWorld {
    /// Builds two rings. Everyone in the first always acts, and no one in the second ever does.
    fn two_rings() -> Self {
        let mut neighbours = Vec::new();
        let mut propensities = Vec::new();
        for propensity in [1.0, 0.0] {
            let first_member = neighbours.len();
            for position in 0..RING_SIZE {
                let next = (position + 1) % RING_SIZE;
                let previous = (position + RING_SIZE - 1) % RING_SIZE;
                neighbours.push(vec![first_member + next, first_member + previous]);
                propensities.push(propensity);
            }
        }

        Self {
            name: "twelve people of two types",
            neighbours,
            propensities,
            influence: 0.0,
        }
    }

    /// Estimates the effect of neighbours both ways. There is no result if exposure to the first
    /// act never varies, as when no one takes it.
    fn analyse(&self, seed: Seed) -> Option<SyntheticResult> {
        let mut stream = seed.named("acts").named(self.name).stream();
        let naive = self.slopes(FirstAct::ByPropensity, &mut stream);
        let randomised = self.slopes(FirstAct::ByCoin, &mut stream);
        if !naive.mean.is_finite() {
            return None;
        }

        Some(SyntheticResult {
            name: self.name.to_owned(),
            naive,
            randomised,
            true_effect: self.true_effect(),
        })
    }

    /// Returns the range of the slope over the replicates in which it is defined.
    fn slopes(&self, first_act: FirstAct, stream: &mut Stream) -> Interval {
        let slopes: Vec<f64> = (0..REPLICATES)
            .filter_map(|_| self.slope(first_act, stream))
            .collect();
        Interval::of(&slopes)
    }

    /// Plays both acts, and returns the slope of the second on neighbours' first, if that varied.
    fn slope(&self, first_act: FirstAct, stream: &mut Stream) -> Option<f64> {
        let mut acted_first = Vec::with_capacity(self.propensities.len());
        for &propensity in &self.propensities {
            let chance = match first_act {
                FirstAct::ByPropensity => propensity,
                FirstAct::ByCoin => 0.5,
            };
            acted_first.push(stream.chance(chance));
        }

        let mut exposures = Vec::with_capacity(acted_first.len());
        let mut acted_second = Vec::with_capacity(acted_first.len());
        for (person, neighbours) in self.neighbours.iter().enumerate() {
            let exposure = stats::share(neighbours.iter().map(|&other| acted_first[other]))?;
            let acts = stream.chance(self.chance_of_acting(person, exposure));
            exposures.push(exposure);
            acted_second.push(f64::from(acts));
        }

        let slope = stats::covariance(&exposures, &acted_second) / stats::variance(&exposures);
        slope.is_finite().then_some(slope)
    }

    /// Returns the chance that `person` acts after a share `exposure` of their neighbours did.
    fn chance_of_acting(&self, person: usize, exposure: f64) -> f64 {
        self.propensities[person] + self.influence * exposure
    }

    fn true_effect(&self) -> f64 {
        let effects = (0..self.propensities.len())
            .map(|person| self.chance_of_acting(person, 1.0) - self.chance_of_acting(person, 0.0));
        stats::average(effects).unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn association_is_not_influence_and_a_coin_tells_them_apart() {
        let worlds = SyntheticSettings::default().run(Seed::new(1));
        let true_effects = [0.6, 0.0, 0.0, 0.0];
        assert_eq!(worlds.len(), true_effects.len());

        for (world, truth) in worlds.iter().zip(true_effects) {
            assert!((world.true_effect - truth).abs() < 1e-9, "{world:?}");
            assert!(world.naive.low > 0.4, "{world:?}");
            assert!((world.randomised.mean - truth).abs() < 0.1, "{world:?}");
        }

        let two_rings = &worlds[3];
        assert!(
            (two_rings.naive.low - 1.0).abs() < 1e-12,
            "neighbours predict the twelve perfectly"
        );
    }
}
