//! Running four chains until what is reported has converged.

use rayon::prelude::*;

use super::posterior::{ChainDiagnostics, Parameter, Posterior};
use super::sampler::{Chain, Hyperprior, Model, Rivals};
use super::{Covariates, EstimateSettings, Measures};
use crate::Result;
use crate::conjoint::choices::{Choice, Choices, Respondent};
use crate::conjoint::experiment::{Coding, Term};
use crate::support::progress::Tracker;
use crate::support::seed::{Draw, Seed};
use crate::support::stats::{self, Interval, convergence};

const CHAINS: usize = 4;
const WARM_UP: usize = 250;
const FIRST_STAGE: usize = 200;
/// Path lengths stop adapting after this many iterations.
const LAST_ADAPTATION: usize = 500;
const MAX_RHAT: f64 = 1.01;
/// Each chain's trace is thinned to stay within this length.
const TRACE_LENGTH: usize = 2_000;
/// The joint draws that are kept, unless they would hold more than `DRAW_BUDGET` numbers.
const JOINT_DRAWS: usize = 400;
const FEWEST_JOINT_DRAWS: usize = 100;
const DRAW_BUDGET: usize = 16 << 20;

/// Parts the choices into those that are fitted and each respondent's last `tasks`.
pub(crate) fn split_holdout(choices: &Choices, tasks: usize) -> (Choices, Choices) {
    let is_held = |own: &Respondent, choice: &Choice| {
        let mut ids: Vec<&str> = own.choices.iter().map(|choice| &*choice.task.id).collect();
        ids.sort_by(|a, b| crate::support::table::natural_order(a, b));
        ids.dedup();
        // Everyone keeps at least one task, and a task is held out in all its repeats.
        ids[ids.len().saturating_sub(tasks).max(1)..].contains(&&*choice.task.id)
    };
    (
        choices.filtered(|own, choice| !is_held(own, choice)),
        choices.filtered(is_held),
    )
}

/// Evenly spaced items from a stream of unknown length, in bounded memory.
struct Thinned<T> {
    items: Vec<T>,
    seen: usize,
    every: usize,
    most: usize,
}

impl<T> Thinned<T> {
    fn new(most: usize) -> Self {
        Self {
            items: Vec::new(),
            seen: 0,
            every: 1,
            most,
        }
    }

    fn offer(&mut self, item: impl FnOnce() -> T) {
        if self.seen.is_multiple_of(self.every) && self.items.len() == self.most {
            self.items = std::mem::take(&mut self.items)
                .into_iter()
                .step_by(2)
                .collect();
            self.every *= 2;
        }
        if self.seen.is_multiple_of(self.every) {
            self.items.push(item());
        }
        self.seen += 1;
    }
}

/// Everything that one fit depends on.
pub(crate) struct FitInputs<'a> {
    /// Each respondent has at least one choice.
    pub choices: &'a Choices,
    pub measures: &'a Measures,
    pub covariates: &'a Covariates,
    pub settings: &'a EstimateSettings,
    pub seed: Seed,
}

/// What a row of the trace holds: the mean threshold if there is one, the importances, then each
/// term's mean, sd and covariate effects.
struct Recorder<'a> {
    measures: &'a Measures,
    terms: Vec<Term>,
    /// The sampler sees each column multiplied by its unit, so that all have a similar range.
    units: Vec<f64>,
    effects: Vec<(String, Vec<f64>)>,
}

impl Recorder<'_> {
    fn first_importance(&self) -> usize {
        usize::from(self.measures.products > 0)
    }

    fn first_parameter(&self) -> usize {
        self.first_importance() + self.measures.coding.factors.len()
    }

    /// The quantities that must converge.
    fn watched(&self) -> std::ops::Range<usize> {
        let first = self.first_parameter();
        if self.measures.products > 0 {
            0..first
        } else {
            first..first + self.terms.len()
        }
    }

    fn row(&self, chain: &Chain, coefficients: &[f64]) -> Vec<f64> {
        let (state, units) = (&chain.state, &self.units);
        let mut row = Vec::new();
        if self.measures.products > 0 {
            row.push(stats::mean(
                &self.measures.respondent_thresholds(coefficients),
            ));
        }
        row.extend(self.measures.importances(coefficients));
        let terms_of = |weights: &[f64]| {
            let columns: Vec<f64> = units
                .iter()
                .enumerate()
                .map(|(c, unit)| unit * stats::dot(state.means.row(c), weights))
                .collect();
            self.terms.iter().map(move |term| term.of(&columns))
        };
        row.extend(terms_of(&[1.0]));
        row.extend(self.terms.iter().map(|term| {
            let cells = term
                .columns
                .clone()
                .flat_map(|a| term.columns.clone().map(move |b| (a, b)));
            cells
                .map(|(a, b)| state.covariance[(a, b)] * units[a] * units[b])
                .sum::<f64>()
                .sqrt()
        }));
        row.extend(
            self.effects
                .iter()
                .flat_map(|(_, weights)| terms_of(weights)),
        );
        row
    }

    fn parameters(&self, runs: &[Run]) -> Vec<Parameter> {
        let effects = self
            .effects
            .iter()
            .map(|(name, _)| format!("effect of {name}"));
        let kinds = ["mean".to_owned(), "sd".to_owned()]
            .into_iter()
            .chain(effects);
        let names: Vec<_> = kinds
            .flat_map(|kind| {
                self.terms
                    .iter()
                    .map(move |term| (kind.clone(), term.name.clone()))
            })
            .collect();
        let describe = |(place, (parameter, term))| {
            let draws = trace(runs, self.first_parameter() + place);
            let (
                Interval { mean, low, high },
                stats::Convergence {
                    rhat,
                    ess_bulk,
                    ess_tail,
                },
            ) = (Interval::of(&draws), convergence(&draws, CHAINS));
            Parameter {
                parameter,
                term,
                mean,
                sd: stats::sd(&draws),
                q05: low,
                q95: high,
                ess_bulk,
                ess_tail,
                rhat,
            }
        };
        names.into_par_iter().enumerate().map(describe).collect()
    }
}

/// A chain with what it has recorded.
struct Run<'m> {
    chain: Chain<'m>,
    trace: Thinned<Vec<f64>>,
    draws: Thinned<Vec<f32>>,
    sums: Vec<f64>,
}

impl Run<'_> {
    fn extend(&mut self, iterations: usize, recorder: &Recorder) {
        let mut coefficients = Vec::new();
        for _ in 0..iterations {
            self.chain.advance();
            self.chain.coefficients(&recorder.units, &mut coefficients);
            self.sums.resize(coefficients.len(), 0.0);
            self.sums
                .iter_mut()
                .zip(&coefficients)
                .for_each(|(sum, value)| *sum += value);
            self.trace
                .offer(|| recorder.row(&self.chain, &coefficients));
            self.draws
                .offer(|| coefficients.iter().map(|&value| value as f32).collect());
        }
    }
}

fn trace(runs: &[Run], quantity: usize) -> Vec<f64> {
    runs.iter()
        .flat_map(|run| &run.trace.items)
        .map(|row| row[quantity])
        .collect()
}

fn rivals(coding: &Coding, units: &[f64], respondent: &Respondent) -> Rivals {
    let passed_over = |choice: &Choice| {
        let mut rows = coding.rows(&choice.task);
        let chosen = rows.remove(choice.picked.into());
        rows.iter()
            .flat_map(|row| (0..coding.size).map(|c| (row[c] - chosen[c]) * units[c]))
            .collect()
    };
    respondent.choices.iter().map(passed_over).collect()
}

/// Fits the model. It fails only if the run is cancelled.
pub(crate) fn fit(fitting: &FitInputs, tracker: &Tracker) -> Result<Posterior> {
    let FitInputs {
        choices,
        measures,
        covariates,
        settings,
        seed,
    } = *fitting;
    let (coding, people) = (&measures.coding, &choices.respondents);
    let unit = |(factor, range): (&crate::conjoint::experiment::Factor, &f64)| {
        vec![
            if factor.levels.is_empty() {
                range.recip()
            } else {
                1.0
            };
            factor.columns.len()
        ]
    };
    let units: Vec<f64> = coding
        .factors
        .iter()
        .zip(&measures.ranges)
        .flat_map(unit)
        .collect();
    let (predictors, effects) = covariates.whitened(people.len());
    let passed_over = choices
        .all()
        .next()
        .map_or(1, |choice| coding.rows(&choice.task).len() - 1);
    let prior = Hyperprior::new(settings.prior, coding, &units);
    let model = Model::new(
        people.iter().map(|own| rivals(coding, &units, own)),
        passed_over,
        &predictors,
        prior,
    );
    let recorder = Recorder {
        measures,
        terms: coding.terms(),
        units,
        effects,
    };
    let kept = (DRAW_BUDGET / (people.len() * coding.size)).clamp(FEWEST_JOINT_DRAWS, JOINT_DRAWS)
        / CHAINS;

    let start = |number| {
        let mut chain = Chain::new(&model, seed.named("chain").numbered(number).stream());
        chain.warm_up(WARM_UP);
        Run {
            chain,
            trace: Thinned::new(TRACE_LENGTH),
            draws: Thinned::new(2 * kept),
            sums: Vec::new(),
        }
    };
    let mut runs: Vec<Run> = (0..CHAINS).into_par_iter().map(start).collect();
    let (mut iterations, mut goal) = (0, FIRST_STAGE);
    let sampling = loop {
        goal = goal.min(settings.max_iterations);
        runs.par_iter_mut()
            .for_each(|run| run.extend(goal - iterations, &recorder));
        iterations = goal;
        let checks: Vec<_> = recorder
            .watched()
            .into_par_iter()
            .map(|quantity| convergence(&trace(&runs, quantity), CHAINS))
            .collect();
        let max_rhat = checks.iter().map(|check| check.rhat).fold(0.0, f64::max);
        let min_ess = checks
            .iter()
            .map(|check| check.ess_bulk.min(check.ess_tail))
            .fold(f64::INFINITY, f64::min);
        let converged = max_rhat <= MAX_RHAT && min_ess >= settings.target_ess as f64;
        let sampling = ChainDiagnostics {
            iterations,
            max_rhat,
            min_ess,
            converged,
        };
        tracker.set_detail(format!(
            "{iterations} iterations, R-hat {max_rhat:.3}, ESS {min_ess:.0}"
        ));
        tracker.check_cancelled()?;
        if converged || iterations == settings.max_iterations {
            break sampling;
        }
        if iterations <= LAST_ADAPTATION {
            let slowest = checks
                .iter()
                .map(|check| check.ess_bulk)
                .fold(f64::INFINITY, f64::min);
            runs.iter_mut()
                .for_each(|run| run.chain.lengthen((CHAINS * iterations) as f64 / slowest));
        }
        goal = (iterations as f64 * (1.1 * settings.target_ess as f64 / min_ess).clamp(1.25, 2.0))
            as usize;
    };

    let mut draws: Vec<&[f32]> = Vec::new();
    for items in runs.iter().map(|run| &run.draws.items) {
        let count = kept.min(items.len());
        draws.extend((0..count).map(|place| &items[place * items.len() / count][..]));
    }
    seed.named("order of draws").stream().shuffle(&mut draws);
    let mean = |cell: usize| {
        runs.iter().map(|run| run.sums[cell]).sum::<f64>() / (CHAINS * iterations) as f64
    };
    Ok(Posterior {
        respondents: people.iter().map(|own| own.id.clone()).collect(),
        size: coding.size,
        means: (0..people.len() * coding.size).map(mean).collect(),
        mean_thresholds: if measures.products > 0 {
            trace(&runs, 0)
        } else {
            Vec::new()
        },
        importances: (recorder.first_importance()..recorder.first_parameter())
            .map(|quantity| trace(&runs, quantity))
            .collect(),
        parameters: recorder.parameters(&runs),
        sampling: Some(sampling),
        draws: draws.concat(),
    })
}
