//! Compares two populations' choices, task by task.

use std::collections::HashMap;

use super::respondents::SideMembers;
use crate::conjoint::choices::Choice;
use crate::conjoint::experiment::Experiment;
use crate::estimate::{Posterior, Prediction, Score, predict};
use crate::fitted::Fitted;
use crate::support::seed::{Draw, Seed};
use crate::support::stats;

/// A respondent who has no counterpart is predicted by this many draws of others' coefficients.
const STAND_IN_DRAWS: usize = 200;

/// How alike the choices of some respondents are on the two sides.
#[derive(Clone, Debug)]
pub(crate) struct ChoiceAgreement {
    /// The share of each side's choices that were of the none option, if it was offered.
    pub none_share: [Option<f64>; 2],
    /// This is missing if no respondent answered the same task on both sides.
    pub agreement: Option<SameChoices>,
    /// How well the first side's fit predicts the second side's choices.
    pub first_predicts_second: Option<Score>,
    /// How well the second side's fit predicts the first side's choices.
    pub second_predicts_first: Option<Score>,
}

/// The agreement in the tasks that one respondent answered on both sides.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SameChoices {
    /// The share of those tasks with the same choice.
    pub share: f64,
    /// The share that guessing would get.
    pub chance: f64,
    pub tasks: usize,
}

/// Every choice of both sides, scored once so that any subgroup can be summed from them.
pub(super) struct ScoredChoices {
    first: SideScores,
    second: SideScores,
    /// The shared tasks of each respondent of the first side.
    shared_tasks: Vec<Vec<SharedTask>>,
}

/// One side's choices, by respondent in the order of its posterior.
struct SideScores {
    /// Whether each choice was of the none option. These are empty if it was not offered.
    chose_none: Vec<Vec<bool>>,
    /// The other side's prediction of each choice.
    predictions: Vec<Vec<Prediction>>,
}

/// A task that one respondent answered on both sides.
#[derive(Clone, Copy)]
struct SharedTask {
    is_same_choice: bool,
    /// The chance of the same choice by guessing.
    chance: f64,
}

impl ScoredChoices {
    /// Scores both sides. With `different_respondents`, a shared id does not mean a shared person.
    pub fn new(fits: [&Fitted; 2], different_respondents: bool) -> Self {
        let [first, second] = fits;
        let experiment = &first.record.experiment;
        let score = |target: &Fitted, other: &Fitted| SideScores {
            chose_none: none_choices(target, experiment),
            predictions: if different_respondents {
                predictions(&stand_ins(&other.posterior, target), target)
            } else {
                predictions(&other.posterior, target)
            },
        };

        let shared_tasks = if different_respondents {
            vec![Vec::new(); first.posterior.respondents.len()]
        } else {
            shared_tasks(first, second)
        };
        Self {
            first: score(first, second),
            second: score(second, first),
            shared_tasks,
        }
    }

    /// Sums the scores of these members of each side.
    pub fn among(&self, members: &SideMembers) -> ChoiceAgreement {
        let [first_members, second_members] = members;
        ChoiceAgreement {
            none_share: [
                stats::share(gather(&self.first.chose_none, first_members)),
                stats::share(gather(&self.second.chose_none, second_members)),
            ],
            agreement: SameChoices::of(&gather(&self.shared_tasks, first_members)),
            first_predicts_second: Score::of(&gather(&self.second.predictions, second_members)),
            second_predicts_first: Score::of(&gather(&self.first.predictions, first_members)),
        }
    }
}

impl ChoiceAgreement {
    /// How well each side's fit predicts the other side's choices.
    pub fn scores(&self) -> [Option<Score>; 2] {
        [self.first_predicts_second, self.second_predicts_first]
    }

    /// Whether each side's fit gives the other's choices a lower log density than guessing does.
    pub fn worse_than_chance(&self) -> [Option<bool>; 2] {
        self.scores()
            .map(|score| score.map(|score| score.log_density < score.chance))
    }
}

impl SameChoices {
    fn of(tasks: &[SharedTask]) -> Option<Self> {
        Some(Self {
            share: stats::share(tasks.iter().map(|task| task.is_same_choice))?,
            chance: stats::average(tasks.iter().map(|task| task.chance))?,
            tasks: tasks.len(),
        })
    }
}

/// Joins the lists of these members into one.
fn gather<T: Copy>(by_respondent: &[Vec<T>], members: &[usize]) -> Vec<T> {
    let mut gathered = Vec::new();
    for &member in members {
        gathered.extend_from_slice(&by_respondent[member]);
    }
    gathered
}

/// Lists each fitted respondent's choices, in the order of the posterior.
fn choices_by_respondent(fitted: &Fitted) -> Vec<&[Choice]> {
    let mut by_id: HashMap<&String, &[Choice]> = HashMap::new();
    for respondent in &fitted.choices.respondents {
        by_id.insert(&respondent.id, &respondent.choices);
    }
    let ids = fitted.posterior.respondents.iter();
    ids.map(|id| by_id.get(id).copied().unwrap_or_default())
        .collect()
}

fn index_by_id(fitted: &Fitted) -> HashMap<&String, usize> {
    fitted.posterior.respondents.iter().zip(0..).collect()
}

fn none_choices(fitted: &Fitted, experiment: &Experiment) -> Vec<Vec<bool>> {
    let mut by_respondent = Vec::new();
    for choices in choices_by_respondent(fitted) {
        let mut chose_none = Vec::new();
        if experiment.none.is_some() {
            for choice in choices {
                chose_none.push(experiment.is_none(&choice.task, choice.chosen.into()));
            }
        }
        by_respondent.push(chose_none);
    }
    by_respondent
}

/// Makes a posterior in which, in every draw, each respondent of `target` is a random member of
/// `population`.
fn stand_ins(population: &Posterior, target: &Fitted) -> Posterior {
    let ids = &target.posterior.respondents;
    let size = population.size;
    let candidates = population.draws.len() / size;
    let mut stream = Seed::new(0).named("stand-ins").stream();

    let mut draws = Vec::new();
    for _ in 0..STAND_IN_DRAWS * ids.len() {
        let start = stream.below(candidates) * size;
        draws.extend_from_slice(&population.draws[start..start + size]);
    }
    Posterior {
        respondents: ids.clone(),
        means: vec![0.0; ids.len() * size],
        draws,
        ..population.clone()
    }
}

/// Predicts the choices of each respondent of `target` from the one in `predictor` with that id.
fn predictions(predictor: &Posterior, target: &Fitted) -> Vec<Vec<Prediction>> {
    let target_indices = index_by_id(target);
    let mut by_respondent = vec![Vec::new(); target.posterior.respondents.len()];
    for prediction in predict(predictor, &target.measures().coding, &target.choices) {
        let id = &predictor.respondents[prediction.respondent];
        if let Some(&index) = target_indices.get(id) {
            by_respondent[index].push(prediction);
        }
    }
    by_respondent
}

/// Finds, for each respondent of `first`, the tasks that they answered in `second` too.
fn shared_tasks(first: &Fitted, second: &Fitted) -> Vec<Vec<SharedTask>> {
    let experiment = &first.record.experiment;
    let second_indices = index_by_id(second);
    let second_choices = choices_by_respondent(second);

    let mut by_respondent = Vec::new();
    for (id, choices) in first
        .posterior
        .respondents
        .iter()
        .zip(choices_by_respondent(first))
    {
        by_respondent.push(match second_indices.get(id) {
            Some(&index) => match_tasks(choices, second_choices[index], experiment),
            None => Vec::new(),
        });
    }
    by_respondent
}

/// Sets the choices of a respondent's first repeat against their choices on the other side.
fn match_tasks(choices: &[Choice], others: &[Choice], experiment: &Experiment) -> Vec<SharedTask> {
    let width = experiment.width();
    let mut shared = Vec::new();
    for choice in choices {
        if choice.repeat == choices[0].repeat
            && let Some(other) = find_same_task(choice, others, width)
        {
            shared.push(SharedTask {
                is_same_choice: chosen_profile(choice, width) == chosen_profile(other, width),
                chance: 1.0 / experiment.options(&choice.task) as f64,
            });
        }
    }
    shared
}

/// Finds the first of `others` that had the same alternatives, preferring the same task id.
fn find_same_task<'a>(choice: &Choice, others: &'a [Choice], width: usize) -> Option<&'a Choice> {
    let with_same_id = others
        .iter()
        .filter(|other| other.task.id == choice.task.id);
    with_same_id
        .chain(others)
        .find(|other| have_same_alternatives(choice, other, width))
}

/// Tells whether two choices were among the same alternatives, in any order.
fn have_same_alternatives(choice: &Choice, other: &Choice, width: usize) -> bool {
    let mut profiles = choice.task.cells.chunks(width);
    let other_profiles = other.task.cells.chunks(width);
    profiles.len() == other_profiles.len()
        && profiles.all(|profile| other_profiles.clone().any(|shown| shown == profile))
}

/// Returns the cells of the alternative that was picked, unless that was the none option.
fn chosen_profile(choice: &Choice, width: usize) -> Option<&[f64]> {
    choice.task.cells.chunks(width).nth(choice.chosen.into())
}
