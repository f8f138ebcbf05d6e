//! A level-balanced design for each persona.
//!
//! Each attribute's levels are dealt from a shuffled deck that holds them equally often. A profile
//! that is prohibited, or doubled in its task, is repaired by swapping a level with another
//! profile, which keeps the balance. Only when no swap helps is it replaced.
//!
//! The draws made here decide the prompts, and so the answers that a journal holds. Any change to
//! their number or order would make users buy those answers again.

use std::sync::Arc;

use super::prohibition::Prohibition;
use super::{Experiment, Task};
use crate::Result;
use crate::support::seed::{Draw, Seed, Stream};
use crate::support::toml_file::TomlFile;

const MAX_SWAPS: usize = 300;
const MAX_SEARCH_STEPS: usize = 200_000;

/// The index of a level for each attribute, then for the social signal.
type Profile = Vec<usize>;

/// Draws each persona's tasks.
#[derive(Clone, Debug)]
pub(crate) struct Designer {
    /// The cell of each level, for each attribute and then the social signal.
    listed_cells: Vec<Vec<f64>>,
    prohibitions: Vec<Prohibition>,
    /// Enough allowed profiles to fill a task, for when a random search runs out of steps.
    spare_profiles: Vec<Profile>,
    task_ids: Vec<Arc<str>>,
    alternatives: usize,
    seed: Seed,
}

impl Designer {
    /// Fails if the experiment's levels cannot fill a task with different, allowed profiles.
    pub fn new(experiment: &Experiment, file: &TomlFile) -> Result<Self> {
        for (index, attribute) in experiment.attributes.iter().enumerate() {
            file.require(
                !attribute.levels.is_empty(),
                &format!("experiment.attributes.{index}"),
                &format!("`{}` has no levels to show", attribute.name),
                "add `levels`, such as [5, 10, 20]",
            )?;
        }

        let task_ids = (1..=experiment.tasks).map(|number| Arc::from(number.to_string()));
        let mut designer = Self {
            listed_cells: experiment.listed_cells(),
            prohibitions: experiment.prohibitions(file)?,
            spare_profiles: Vec::new(),
            task_ids: task_ids.collect(),
            alternatives: experiment.alternatives,
            seed: Seed::new(experiment.seed).named("design"),
        };
        designer.spare_profiles = designer.search(&mut designer.seed.stream());

        let found = designer.spare_profiles.len();
        let needed = experiment.alternatives;
        file.require(
            found == needed,
            "experiment.alternatives",
            &format!(
                "only {found} different profile(s) can be made, too few for {needed} alternatives"
            ),
            "add levels, prohibit fewer of them, or show fewer alternatives",
        )?;
        Ok(designer)
    }

    /// Returns the tasks of one persona, which depend only on the experiment, its seed and the id.
    pub fn tasks(&self, persona_id: &str) -> Vec<Task> {
        let mut stream = self.seed.named(persona_id).stream();
        let mut profiles = self.deal(&mut stream);
        for slot in 0..profiles.len() {
            self.repair(&mut profiles, slot, &mut stream);
        }

        let mut tasks = Vec::with_capacity(self.task_ids.len());
        for (id, alternatives) in self.task_ids.iter().zip(profiles.chunks(self.alternatives)) {
            tasks.push(Task {
                id: Arc::clone(id),
                cells: self.cells_of(alternatives),
            });
        }
        tasks
    }

    /// Deals a profile for each slot, which is one alternative of one task.
    fn deal(&self, stream: &mut Stream) -> Vec<Profile> {
        let slots = self.task_ids.len() * self.alternatives;
        let mut profiles = vec![Profile::new(); slots];
        for cells in &self.listed_cells {
            // When the levels do not divide the slots evenly, this picks those that get one more.
            let levels = stream.permutation(cells.len());
            let mut deck: Vec<usize> = (0..slots).map(|slot| levels[slot % levels.len()]).collect();
            stream.shuffle(&mut deck);

            for (profile, level) in profiles.iter_mut().zip(deck) {
                profile.push(level);
            }
        }
        profiles
    }

    fn cells_of(&self, profiles: &[Profile]) -> Box<[f64]> {
        let mut cells = Vec::with_capacity(profiles.len() * self.listed_cells.len());
        for profile in profiles {
            for (&level, listed) in profile.iter().zip(&self.listed_cells) {
                cells.push(listed[level]);
            }
        }
        cells.into_boxed_slice()
    }

    /// Rids `slot` of violations, and brings none into the slots before it.
    fn repair(&self, profiles: &mut [Profile], slot: usize, stream: &mut Stream) {
        for _ in 0..MAX_SWAPS {
            let before = self.violations(profiles, slot);
            if before == 0 {
                return;
            }

            let other = stream.below(profiles.len());
            let attribute = stream.below(self.listed_cells.len());
            swap_levels(profiles, slot, other, attribute);

            let has_helped =
                self.violations(profiles, slot) < before && self.violations(profiles, other) == 0;
            if !has_helped {
                swap_levels(profiles, slot, other, attribute);
            }
        }

        let mut candidates = self.search(stream);
        candidates.extend_from_slice(&self.spare_profiles);
        profiles[slot] = candidates
            .into_iter()
            .find(|candidate| !self.is_elsewhere_in_task(profiles, slot, candidate))
            .expect("there are more spare profiles than other slots in a task");
    }

    /// Counts the prohibitions that the profile in `slot` breaks, and one more if it is doubled.
    fn violations(&self, profiles: &[Profile], slot: usize) -> usize {
        let profile = &profiles[slot];
        let mut count = self.broken_prohibitions(profile);
        if self.is_elsewhere_in_task(profiles, slot, profile) {
            count += 1;
        }
        count
    }

    fn broken_prohibitions(&self, profile: &[usize]) -> usize {
        let rules = self.prohibitions.iter();
        rules.filter(|rule| rule.forbids(profile)).count()
    }

    /// Returns whether another slot of the same task as `slot` holds `profile`.
    fn is_elsewhere_in_task(&self, profiles: &[Profile], slot: usize, profile: &[usize]) -> bool {
        let first = slot - slot % self.alternatives;
        (first..first + self.alternatives).any(|other| other != slot && profiles[other] == profile)
    }

    /// Finds up to a task's worth of different, allowed profiles, by a depth-first search in random
    /// order.
    fn search(&self, stream: &mut Stream) -> Vec<Profile> {
        let mut found = Vec::new();
        let mut stack = vec![Profile::new()];
        for _ in 0..MAX_SEARCH_STEPS {
            if found.len() == self.alternatives {
                break;
            }
            let Some(partial) = stack.pop() else {
                break;
            };
            let Some(next_cells) = self.listed_cells.get(partial.len()) else {
                found.push(partial);
                continue;
            };

            for level in stream.permutation(next_cells.len()) {
                let longer = [partial.as_slice(), &[level]].concat();
                if self.broken_prohibitions(&longer) == 0 {
                    stack.push(longer);
                }
            }
        }
        found
    }
}

/// Swaps the levels that two slots have of one attribute.
fn swap_levels(profiles: &mut [Profile], slot: usize, other: usize, attribute: usize) {
    let level = profiles[slot][attribute];
    profiles[slot][attribute] = profiles[other][attribute];
    profiles[other][attribute] = level;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::experiment;

    const WIDTH: usize = 3;
    const COLOUR: usize = 0;
    const SIZE: usize = 1;

    const RED: f64 = 0.0;
    const GREEN: f64 = 1.0;
    const BLUE: f64 = 2.0;
    const SMALL: f64 = 0.0;
    const LARGE: f64 = 1.0;

    fn designer(extra: &str) -> Designer {
        let (experiment, file) = experiment(extra);
        Designer::new(&experiment, &file).unwrap()
    }

    fn times_shown(tasks: &[Task], attribute: usize, cell: f64) -> usize {
        let profiles = tasks.iter().flat_map(|task| task.cells.chunks(WIDTH));
        profiles
            .filter(|profile| profile[attribute] == cell)
            .count()
    }

    #[test]
    fn levels_stay_balanced_and_prohibited_pairs_never_show() {
        let designer = designer("prohibited = [{ colour = 'red', size = 'large' }]");
        for persona in 0..50 {
            let tasks = designer.tasks(&persona.to_string());
            for colour in [RED, GREEN, BLUE] {
                assert_eq!(times_shown(&tasks, COLOUR, colour), 12);
            }
            for size in [SMALL, LARGE] {
                assert_eq!(times_shown(&tasks, SIZE, size), 18);
            }

            for task in &tasks {
                let profiles: Vec<&[f64]> = task.cells.chunks(WIDTH).collect();
                for profile in &profiles {
                    assert_ne!(profile[..2], [RED, LARGE]);
                }
                assert_ne!(profiles[0], profiles[1]);
                assert_ne!(profiles[0], profiles[2]);
                assert_ne!(profiles[1], profiles[2]);
            }
        }
    }

    #[test]
    fn a_design_is_fixed_by_seed_and_persona() {
        let tasks = designer("").tasks("a");
        assert_eq!(tasks, designer("").tasks("a"));
        assert_ne!(tasks, designer("").tasks("b"));
        assert_ne!(tasks, designer("seed = 1").tasks("a"));
    }

    #[test]
    fn prohibitions_that_rule_out_balance_still_hold() {
        let designer = designer(
            "prohibited = [{ colour = 'red', size = 'large' }, \
             { colour = 'green', size = 'large' }]",
        );
        for task in designer.tasks("a") {
            for profile in task.cells.chunks(WIDTH) {
                assert!(profile[SIZE] == SMALL || profile[COLOUR] == BLUE);
            }
        }
    }

    #[test]
    fn too_few_profiles_are_refused_and_the_social_level_counts() {
        let (mut experiment, file) = experiment("");

        experiment.alternatives = 18;
        let designer = Designer::new(&experiment, &file).unwrap();
        assert_eq!(designer.tasks("a").len(), 12);

        experiment.alternatives = 19;
        let error = Designer::new(&experiment, &file).unwrap_err().to_string();
        assert!(error.contains("only 18 different"), "{error}");
    }
}
