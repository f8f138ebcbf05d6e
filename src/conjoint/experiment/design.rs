//! A level-balanced design for each persona.
//!
//! Each attribute's levels are dealt from a shuffled deck that holds them equally often. A profile
//! that is prohibited, or doubled in its task, is mended by swapping a level with another profile,
//! which keeps the balance. Only when no swap helps is it replaced.

use std::sync::Arc;

use super::{Experiment, Task};
use crate::support::error::suggest;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::table::{Notation, same_name};
use crate::support::toml_file::TomlFile;
use crate::{Error, Result};

const SWAP_TRIES: usize = 300;
const MAX_SEARCH_STEPS: usize = 200_000;

/// A level's place for each attribute, then for the social signal.
type Profile = Vec<usize>;

#[derive(Clone, Debug)]
pub(crate) struct Designer {
    cells: Vec<Vec<f64>>,
    /// Each rule lists (attribute, level) pairs that cannot all hold.
    prohibited: Vec<Vec<(usize, usize)>>,
    /// Enough allowed profiles to fill a task, for when a random search runs out of steps.
    spare: Vec<Profile>,
    task_ids: Vec<Arc<str>>,
    alternatives: usize,
    seed: Seed,
}

impl Designer {
    pub fn new(experiment: &Experiment, file: &TomlFile) -> Result<Self> {
        for (place, attribute) in experiment.attributes.iter().enumerate() {
            file.require(
                !attribute.levels.is_empty(),
                &format!("experiment.attributes.{place}"),
                &format!("`{}` has no levels to show", attribute.name),
                "add `levels`, such as [5, 10, 20]",
            )?;
        }
        let social = experiment.social.iter().map(|social| social.levels.clone());
        let mut designer = Self {
            cells: experiment
                .attributes
                .iter()
                .map(|attribute| attribute.cells())
                .chain(social)
                .collect(),
            prohibited: experiment.prohibitions(file)?,
            spare: Vec::new(),
            task_ids: (1..=experiment.tasks)
                .map(|task| task.to_string().into())
                .collect(),
            alternatives: experiment.alternatives,
            seed: Seed::new(experiment.seed).named("design"),
        };
        designer.spare = designer.search(designer.alternatives, &mut designer.seed.stream());
        file.require(
            designer.spare.len() == designer.alternatives,
            "experiment.alternatives",
            &format!(
                "only {} different profile(s) can be made, too few for {} alternatives",
                designer.spare.len(),
                designer.alternatives
            ),
            "add levels, prohibit fewer of them, or show fewer alternatives",
        )?;
        Ok(designer)
    }

    /// The tasks of one persona, which depend only on the experiment, its seed and the id.
    pub fn tasks(&self, persona: &str) -> Vec<Task> {
        let mut stream = self.seed.named(persona).stream();
        let slots = self.task_ids.len() * self.alternatives;
        let mut profiles = vec![Profile::with_capacity(self.cells.len()); slots];
        for levels in &self.cells {
            let mut deck: Vec<usize> = stream
                .permutation(levels.len())
                .into_iter()
                .cycle()
                .take(slots)
                .collect();
            stream.shuffle(&mut deck);
            profiles
                .iter_mut()
                .zip(deck)
                .for_each(|(profile, level)| profile.push(level));
        }
        (0..slots).for_each(|slot| self.mend(&mut profiles, slot, &mut stream));
        let cells = |task: &[Profile]| {
            let levels = task
                .iter()
                .flat_map(|profile| profile.iter().zip(&self.cells));
            let mut cells = Vec::with_capacity(task.len() * self.cells.len());
            cells.extend(levels.map(|(&level, cells)| cells[level]));
            cells.into()
        };
        (profiles.chunks(self.alternatives).zip(&self.task_ids))
            .map(|(task, id)| Task {
                id: id.clone(),
                cells: cells(task),
            })
            .collect()
    }

    fn broken_rules(&self, profile: &[usize]) -> usize {
        let holds = |&(attribute, level): &(usize, usize)| profile.get(attribute) == Some(&level);
        self.prohibited
            .iter()
            .filter(|rule| rule.iter().all(holds))
            .count()
    }

    fn rivals<'p>(
        &self,
        profiles: &'p [Profile],
        slot: usize,
    ) -> impl Iterator<Item = &'p Profile> {
        let first = slot - slot % self.alternatives;
        (first..first + self.alternatives)
            .filter(move |&other| other != slot)
            .map(|other| &profiles[other])
    }

    fn faults(&self, profiles: &[Profile], slot: usize) -> usize {
        let doubled = self
            .rivals(profiles, slot)
            .any(|rival| *rival == profiles[slot]);
        self.broken_rules(&profiles[slot]) + usize::from(doubled)
    }

    /// Makes `slot` sound, and leaves the slots before it sound.
    fn mend(&self, profiles: &mut [Profile], slot: usize, stream: &mut Stream) {
        let swap = |profiles: &mut [Profile], other: usize, attribute: usize| {
            (profiles[slot][attribute], profiles[other][attribute]) =
                (profiles[other][attribute], profiles[slot][attribute]);
        };
        for _ in 0..SWAP_TRIES {
            let before = self.faults(profiles, slot);
            if before == 0 {
                return;
            }
            let (other, attribute) = (stream.below(profiles.len()), stream.below(self.cells.len()));
            swap(profiles, other, attribute);
            if self.faults(profiles, slot) >= before || self.faults(profiles, other) > 0 {
                swap(profiles, other, attribute);
            }
        }
        let mut candidates = self
            .search(self.alternatives, stream)
            .into_iter()
            .chain(self.spare.iter().cloned());
        let fresh =
            candidates.find(|profile| self.rivals(profiles, slot).all(|rival| rival != profile));
        profiles[slot] = fresh.expect("`spare` holds more profiles than a slot has rivals");
    }

    /// Up to `wanted` different allowed profiles, by a depth-first search in random order.
    fn search(&self, wanted: usize, stream: &mut Stream) -> Vec<Profile> {
        let (mut found, mut open) = (Vec::new(), vec![Profile::new()]);
        for _ in 0..MAX_SEARCH_STEPS {
            let Some(partial) = open.pop().filter(|_| found.len() < wanted) else {
                break;
            };
            match self.cells.get(partial.len()) {
                None => found.push(partial),
                Some(levels) => open.extend(
                    (stream.permutation(levels.len()).into_iter())
                        .map(|level| [&partial[..], &[level]].concat())
                        .filter(|longer| self.broken_rules(longer) == 0),
                ),
            }
        }
        found
    }
}

impl Experiment {
    /// The prohibited sets of levels, as places in the lists of attributes and levels.
    pub(crate) fn prohibitions(&self, file: &TomlFile) -> Result<Vec<Vec<(usize, usize)>>> {
        let locate = |name: &str, value: &str| {
            let names = self.names();
            let Some(place) = names.iter().position(|own| same_name(own, name)) else {
                return Err(Error::input(format!("there is no attribute `{name}`"))
                    .remedy(suggest(name, names)));
            };
            let (cell, cells, values): (_, _, Vec<String>) =
                match (self.attributes.get(place), &self.social) {
                    (Some(attribute), _) => (
                        attribute.cell_of(value, Notation::Point),
                        attribute.cells(),
                        attribute
                            .levels
                            .iter()
                            .map(|level| level.value.clone())
                            .collect(),
                    ),
                    (None, social) => {
                        let shares: Vec<f64> = social
                            .iter()
                            .flat_map(|social| social.levels.clone())
                            .collect();
                        (
                            Notation::Point.read(value).ok(),
                            shares.clone(),
                            shares.iter().map(f64::to_string).collect(),
                        )
                    }
                };
            let level = cells.iter().position(|&own| Some(own) == cell);
            level.map(|level| (place, level)).ok_or_else(|| {
                Error::input(format!("`{name}` has no level `{value}`"))
                    .remedy(suggest(value, values))
            })
        };
        (self.prohibited.iter().enumerate())
            .map(|(place, rule)| {
                let key = format!("experiment.prohibited.{place}");
                let remedy = "name two levels, such as { price = 0, adverts = \"no\" }";
                file.require(
                    rule.len() >= 2,
                    &key,
                    "a prohibition needs two attributes or more",
                    remedy,
                )?;
                rule.iter()
                    .map(|(name, level)| {
                        locate(name, &level.value).map_err(|e| file.blame(&key, e))
                    })
                    .collect()
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::experiment;

    fn designer(extra: &str) -> Result<Designer> {
        let (experiment, file) = experiment(extra);
        Designer::new(&experiment, &file)
    }

    fn counts(tasks: &[Task], attribute: usize, levels: usize) -> Vec<usize> {
        let profiles = || tasks.iter().flat_map(|task| task.cells.chunks(3));
        (0..levels)
            .map(|level| {
                profiles()
                    .filter(|profile| profile[attribute] == level as f64)
                    .count()
            })
            .collect()
    }

    #[test]
    fn levels_stay_balanced_and_prohibited_pairs_never_show() {
        let designer = designer("prohibited = [{ colour = 'red', size = 'large' }]").unwrap();
        for persona in 0..50 {
            let tasks = designer.tasks(&persona.to_string());
            assert_eq!(
                (counts(&tasks, 0, 3), counts(&tasks, 1, 2)),
                (vec![12; 3], vec![18; 2])
            );
            for task in &tasks {
                let profiles: Vec<_> = task.cells.chunks(3).collect();
                assert!(profiles.iter().all(|profile| profile[..2] != [0.0, 1.0]));
                assert!(
                    profiles[0] != profiles[1]
                        && profiles[0] != profiles[2]
                        && profiles[1] != profiles[2]
                );
            }
        }
    }

    #[test]
    fn a_design_is_fixed_by_seed_and_persona() {
        let first = designer("").unwrap();
        assert_eq!(first.tasks("a"), designer("").unwrap().tasks("a"));
        assert_ne!(first.tasks("a"), first.tasks("b"));
        assert_ne!(first.tasks("a"), designer("seed = 1").unwrap().tasks("a"));
    }

    #[test]
    fn prohibitions_that_rule_out_balance_still_hold() {
        let rules = "prohibited = [{ colour = 'red', size = 'large' }, { colour = 'green', size = 'large' }]";
        for task in designer(rules).unwrap().tasks("a") {
            assert!(
                task.cells
                    .chunks(3)
                    .all(|profile| profile[1] == 0.0 || profile[0] == 2.0)
            );
        }
    }

    #[test]
    fn too_few_profiles_are_refused_and_the_social_level_counts() {
        let (mut experiment, file) = experiment("");
        experiment.alternatives = 18;
        assert_eq!(
            Designer::new(&experiment, &file).unwrap().tasks("a").len(),
            12
        );
        experiment.alternatives = 19;
        assert!(
            Designer::new(&experiment, &file)
                .unwrap_err()
                .to_string()
                .contains("only 18 different")
        );
    }
}
