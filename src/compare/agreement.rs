//! Two populations' choices, task by task.

use std::collections::HashMap;

use crate::conjoint::choices::{Choice, Respondent};
use crate::estimate::{Posterior, Prediction, Score, predict};
use crate::fitted::Fitted;
use crate::support::seed::{Draw, Seed};
use crate::support::stats;

/// The draws of strangers' coefficients that predict one respondent.
const STAND_INS: usize = 200;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Matches {
    /// Of the tasks that one respondent answered on both sides, the share with the same choice.
    pub share: f64,
    pub chance: f64,
    pub tasks: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Agreement {
    pub none_share: [Option<f64>; 2],
    pub agreement: Option<Matches>,
    pub first_predicts_second: Option<Score>,
    pub second_predicts_first: Option<Score>,
}

/// Everything about choices that is summed by subgroup, by each side's respondents.
pub(super) struct Scored {
    /// Whether each choice was none.
    nones: [Vec<Vec<bool>>; 2],
    /// The other side's predictions of this side's choices.
    predictions: [Vec<Vec<Prediction>>; 2],
    /// For the first side: whether each shared task had the same choice, and the chance of that by guessing.
    matches: Vec<Vec<(bool, f64)>>,
}

/// Each fitted respondent's choices, in the posterior's order.
fn choices_of(fitted: &Fitted) -> Vec<&[Choice]> {
    let by_id: HashMap<&String, &Respondent> = fitted
        .choices
        .respondents
        .iter()
        .map(|own| (&own.id, own))
        .collect();
    fitted
        .posterior
        .respondents
        .iter()
        .map(|id| by_id.get(id).map_or(&[][..], |own| &own.choices))
        .collect()
}

/// A posterior in which each of `ids` is a random member of `population` in every draw.
fn stand_ins(population: &Posterior, ids: &[String]) -> Posterior {
    let (size, mut stream) = (population.size, Seed::new(0).named("stand-ins").stream());
    let people = population.draws.len() / size;
    let draws = (0..STAND_INS * ids.len())
        .flat_map(|_| &population.draws[stream.below(people) * size..][..size]);
    Posterior {
        respondents: ids.to_vec(),
        means: vec![0.0; ids.len() * size],
        draws: draws.copied().collect(),
        ..population.clone()
    }
}

fn predictions(predictor: &Fitted, target: &Fitted, by_strangers: bool) -> Vec<Vec<Prediction>> {
    let ids = &target.posterior.respondents;
    let strangers = by_strangers.then(|| stand_ins(&predictor.posterior, ids));
    let posterior = strangers.as_ref().unwrap_or(&predictor.posterior);
    let places: HashMap<&String, usize> = ids.iter().zip(0..).collect();
    let mut by_respondent = vec![Vec::new(); ids.len()];
    for prediction in predict(posterior, &target.measures().coding, &target.choices) {
        if let Some(&place) = places.get(&posterior.respondents[prediction.respondent]) {
            by_respondent[place].push(prediction);
        }
    }
    by_respondent
}

/// Whether `choice` matches the first of `others` that had the same alternatives, in any order.
fn matches(choice: &Choice, others: &[Choice], width: usize) -> Option<bool> {
    let picked = |own: &Choice| {
        own.task
            .cells
            .chunks(width)
            .nth(own.picked.into())
            .map(<[f64]>::to_vec)
    };
    let is_same_task = |other: &&Choice| {
        let (ours, theirs) = (
            choice.task.cells.chunks(width),
            other.task.cells.chunks(width),
        );
        ours.len() == theirs.len()
            && ours
                .into_iter()
                .all(|profile| theirs.clone().any(|own| own == profile))
    };
    let same_id = others
        .iter()
        .filter(|other| other.task.id == choice.task.id);
    same_id
        .chain(others)
        .find(is_same_task)
        .map(|other| picked(other) == picked(choice))
}

impl Scored {
    pub fn new(pair: [&Fitted; 2], by_strangers: bool) -> Self {
        let (experiment, choices) = (&pair[0].record.experiment, pair.map(choices_of));
        let seconds: HashMap<&String, &&[Choice]> = pair[1]
            .posterior
            .respondents
            .iter()
            .zip(&choices[1])
            .collect();
        let shared = |(id, own): (&String, &&[Choice])| {
            let first_sitting = own.iter().filter(|choice| choice.repeat == own[0].repeat);
            let compare = |choice: &Choice| {
                let is_same = matches(
                    choice,
                    seconds.get(id).filter(|_| !by_strangers)?,
                    experiment.width(),
                )?;
                Some((is_same, 1.0 / experiment.options(&choice.task) as f64))
            };
            first_sitting.filter_map(compare).collect()
        };
        let nones = |own: &&[Choice]| {
            let offered = own.iter().filter(|_| experiment.none.is_some());
            offered
                .map(|choice| experiment.is_none(&choice.task, choice.picked.into()))
                .collect()
        };
        Self {
            nones: choices
                .each_ref()
                .map(|all| all.iter().map(nones).collect()),
            predictions: [0, 1].map(|side| predictions(pair[1 - side], pair[side], by_strangers)),
            matches: pair[0]
                .posterior
                .respondents
                .iter()
                .zip(&choices[0])
                .map(shared)
                .collect(),
        }
    }

    pub fn among(&self, members: &[Vec<usize>; 2]) -> Agreement {
        fn gather<T: Copy>(all: &[Vec<T>], members: &[usize]) -> Vec<T> {
            members.iter().flat_map(|&who| &all[who]).copied().collect()
        }
        let [second_predicts_first, first_predicts_second] =
            [0, 1].map(|side| Score::of(&gather(&self.predictions[side], &members[side])));
        let matches = gather(&self.matches, &members[0]);
        let shares = stats::share(matches.iter().map(|own| own.0))
            .zip(stats::average(matches.iter().map(|own| own.1)));
        Agreement {
            none_share: [0, 1].map(|side| stats::share(gather(&self.nones[side], &members[side]))),
            agreement: shares.map(|(share, chance)| Matches {
                share,
                chance,
                tasks: matches.len(),
            }),
            first_predicts_second,
            second_predicts_first,
        }
    }
}
