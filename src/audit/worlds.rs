//! Worlds with a known truth, which show that following one's neighbours need not be influence.
//!
//! People act twice. The naive analyst regresses the second act on the share of neighbours who took
//! the first. The true effect compares each person with all neighbours acting and with none.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::stats::{self, Interval};
use crate::support::toml_file::TomlFile;

const REPLICATES: usize = 200;
const NEIGHBOURS: usize = 6;
/// The people in a district, who share its exposure.
const DISTRICT: usize = 25;

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct SyntheticSettings {
    pub people: usize,
    /// What the one cause at work in a world adds to the chance of acting.
    pub strength: f64,
    /// The share of ties that stay within a type or a district.
    pub sorting: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SyntheticResult {
    pub name: String,
    pub naive: Interval,
    /// The same regression when the first act is assigned by a coin.
    pub randomised: Interval,
    pub true_effect: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Influence,
    Homophily,
    CommonExposure,
}

/// Who listens to whom, and what makes each person act.
struct Town {
    neighbours: Vec<Vec<usize>>,
    /// Each person's chance of acting when no neighbour does.
    leanings: Vec<f64>,
    influence: f64,
}

impl Town {
    fn chance(&self, who: usize, share: f64) -> f64 {
        self.leanings[who] + self.influence * share
    }

    fn true_effect(&self) -> f64 {
        stats::average(
            (0..self.leanings.len()).map(|who| self.chance(who, 1.0) - self.chance(who, 0.0)),
        )
        .unwrap_or(0.0)
    }

    /// The slope of the second act on neighbours' first, if that varied.
    fn slope(&self, is_randomised: bool, stream: &mut Stream) -> Option<f64> {
        let first: Vec<bool> = self
            .leanings
            .iter()
            .map(|&own| stream.chance(if is_randomised { 0.5 } else { own }))
            .collect();
        let shares: Vec<f64> = self
            .neighbours
            .iter()
            .map(|own| stats::share(own.iter().map(|&other| first[other])))
            .collect::<Option<_>>()?;
        let second: Vec<f64> = shares
            .iter()
            .enumerate()
            .map(|(who, &share)| stream.chance(self.chance(who, share)).into())
            .collect();
        Some(stats::covariance(&shares, &second) / stats::variance(&shares))
            .filter(|slope| slope.is_finite())
    }

    /// Two rings of six. Everyone in one always acts, and no one in the other ever does.
    fn of_twelve() -> Self {
        let beside = |who: usize| [1, 5].map(|step| who / 6 * 6 + (who + step) % 6).to_vec();
        Self {
            neighbours: (0..12).map(beside).collect(),
            leanings: (0..12).map(|who| f64::from(who < 6)).collect(),
            influence: 0.0,
        }
    }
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
    pub(super) fn validate(&self, file: &TomlFile) -> Result<()> {
        file.within("audit.worlds.people", self.people, 4 * DISTRICT, 100_000)?;
        file.within("audit.worlds.strength", self.strength, 0.0, 1.0)?;
        file.within("audit.worlds.sorting", self.sorting, 0.0, 1.0)
    }

    fn town(&self, cause: Cause, stream: &mut Stream) -> Town {
        let group_size = if cause == Cause::CommonExposure {
            DISTRICT
        } else {
            self.people / 2
        };
        let is_raised = |who: usize| cause != Cause::Influence && (who / group_size) % 2 == 1;
        let mut neighbour = |who: usize| loop {
            let is_sorted = cause != Cause::Influence && stream.chance(self.sorting);
            let start = (who / group_size * group_size).min(self.people - group_size);
            let other = if is_sorted {
                start + stream.below(group_size)
            } else {
                stream.below(self.people)
            };
            if other != who {
                return other;
            }
        };
        Town {
            neighbours: (0..self.people)
                .map(|who| (0..NEIGHBOURS).map(|_| neighbour(who)).collect())
                .collect(),
            leanings: (0..self.people)
                .map(|who| (1.0 - self.strength) / 2.0 + self.strength * f64::from(is_raised(who)))
                .collect(),
            influence: if cause == Cause::Influence {
                self.strength
            } else {
                0.0
            },
        }
    }

    pub fn run(&self, seed: Seed) -> Vec<SyntheticResult> {
        let causes = [
            ("influence only", Cause::Influence),
            ("homophily only", Cause::Homophily),
            ("common exposure only", Cause::CommonExposure),
        ];
        let towns =
            causes.map(|(name, cause)| (name, self.town(cause, &mut seed.named(name).stream())));
        let measure = |(name, town): (&str, Town)| {
            let mut stream = seed.named("acts").named(name).stream();
            let mut slopes = |is_randomised| {
                Interval::of(
                    &(0..REPLICATES)
                        .filter_map(|_| town.slope(is_randomised, &mut stream))
                        .collect::<Vec<_>>(),
                )
            };
            let (naive, randomised) = (slopes(false), slopes(true));
            // Where no one takes the first act, there is no association to show.
            naive.mean.is_finite().then(|| SyntheticResult {
                name: name.to_owned(),
                naive,
                randomised,
                true_effect: town.true_effect(),
            })
        };
        towns
            .into_iter()
            .chain([("twelve people of two types", Town::of_twelve())])
            .filter_map(measure)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn association_is_not_influence_and_a_coin_tells_them_apart() {
        let worlds = SyntheticSettings::default().run(Seed::new(1));
        let truths: Vec<f64> = worlds
            .iter()
            .map(|world| (world.true_effect * 1e6).round() / 1e6)
            .collect();
        assert_eq!(truths, [0.6, 0.0, 0.0, 0.0]);
        for world in &worlds {
            assert!(world.naive.low > 0.4, "{world:?}");
            assert!(
                (world.randomised.mean - world.true_effect).abs() < 0.1,
                "{world:?}"
            );
        }
        assert!(
            (worlds[3].naive.low - 1.0).abs() < 1e-12,
            "neighbours predict the twelve perfectly"
        );
    }
}
