//! Simulation-based calibration (Talts et al. 2018): when the truth is drawn from the prior, its
//! rank among the posterior draws must be uniform.

use rayon::prelude::*;

use super::prior::SpreadPrior;
use super::*;
use crate::support::seed::Seed;
use crate::support::stats;

pub(super) const SIZE: usize = 3;
pub(super) const PREDICTORS: usize = 2;
const RESPONDENTS: usize = 10;
const OPTIONS: usize = 3;
const WARM_UP: usize = 100;
/// The number of iterations between the draws that the truth is ranked among.
const THINNING: usize = 12;
/// The number of possible ranks, which is one more than the number of draws.
const RANKS: usize = 10;
/// The number of quantities that are ranked.
const QUANTITIES: usize = 7;
/// Chi-squared with 9 degrees of freedom passes this once in 1,000 times.
const CRITICAL_VALUE: f64 = 27.88;

pub(super) fn fixed_scale_prior() -> Hyperprior {
    let mut scale = Matrix::identity(SIZE).scaled(6.0);
    scale[(0, 1)] = -2.0;
    scale[(1, 0)] = -2.0;
    Hyperprior {
        freedom: 8.0,
        scale,
        spreads: Vec::new(),
        mean_weight: 0.5,
        mean_precision: vec![0.5; SIZE],
    }
}

pub(super) fn half_t_prior() -> Hyperprior {
    let spreads = vec![
        SpreadPrior {
            columns: 0..2,
            sd: 1.0,
        },
        SpreadPrior {
            columns: 2..3,
            sd: 1.5,
        },
    ];
    Hyperprior {
        spreads,
        mean_weight: 0.0,
        ..fixed_scale_prior()
    }
}

/// A column of ones, and a column that alternates between −1 and 1.
pub(super) fn covariates() -> Matrix {
    let mut covariates = Matrix::from_fn(RESPONDENTS, PREDICTORS, |_, _| 1.0);
    for respondent in (0..RESPONDENTS).step_by(2) {
        covariates[(respondent, 1)] = -1.0;
    }
    covariates
}

fn ranked_quantities(means: &Matrix, covariance: &Matrix, coefficient: f64) -> [f64; QUANTITIES] {
    let correlation = covariance[(0, 2)] / (covariance[(0, 0)] * covariance[(2, 2)]).sqrt();
    [
        means[(0, 0)],
        means[(2, 1)],
        means.inner(means),
        covariance[(0, 0)],
        covariance[(2, 2)],
        correlation,
        coefficient,
    ]
}

/// A population's parameters, drawn from a prior.
struct TruePopulation {
    means: Matrix,
    covariance: Matrix,
}

impl TruePopulation {
    fn draw(prior: &Hyperprior, stream: &mut Stream) -> Self {
        let mut scales = vec![1.0; SIZE];
        for spread in &prior.spreads {
            scales[spread.columns.clone()].fill(spread.sd * stream.normal().abs());
        }
        let scale = prior.scale_given(&scales);
        let covariance = conjugate::inverse_wishart(prior.freedom, &scale, stream).unwrap();

        let mut means = Matrix::from_fn(SIZE, PREDICTORS, |row, _| {
            stream.normal() / prior.mean_precision[row].sqrt()
        });
        if prior.has_tied_mean() {
            for (row, deviation) in multivariate_normal(&covariance, stream).iter().enumerate() {
                means[(row, 0)] = deviation / prior.mean_weight.sqrt();
            }
        }
        Self { means, covariance }
    }

    fn draw_coefficients(&self, covariates: &[f64], stream: &mut Stream) -> Vec<f64> {
        let mut coefficients = multivariate_normal(&self.covariance, stream);
        for (row, coefficient) in coefficients.iter_mut().enumerate() {
            *coefficient += stats::dot(self.means.row(row), covariates);
        }
        coefficients
    }
}

fn multivariate_normal(covariance: &Matrix, stream: &mut Stream) -> Vec<f64> {
    let noise = Matrix::from_fn(SIZE, 1, |_, _| stream.normal());
    covariance.cholesky().unwrap().times(&noise).cells
}

/// Draws a task and a choice in it, and returns the rows of the options that were passed over.
fn answer_task(coefficients: &[f64], stream: &mut Stream) -> Vec<f64> {
    let options = Matrix::from_fn(OPTIONS, SIZE, |_, _| stream.normal());
    let mut probabilities: Vec<f64> = (0..OPTIONS)
        .map(|option| stats::dot(options.row(option), coefficients))
        .collect();
    stats::softmax(&mut probabilities);
    let chosen = stream.weighted(&probabilities);

    let mut rows = Vec::new();
    for rival in (0..OPTIONS).filter(|&option| option != chosen) {
        for column in 0..SIZE {
            rows.push(options[(rival, column)] - options[(chosen, column)]);
        }
    }
    rows
}

/// The ranks of the true values in one simulated study. The sampler is told `assumed`.
fn ranks(prior: &Hyperprior, assumed: &Hyperprior, seed: Seed) -> [usize; QUANTITIES] {
    let stream = &mut seed.stream();
    let population = TruePopulation::draw(prior, stream);
    let covariates = covariates();

    let mut truth = [0.0; QUANTITIES];
    let mut respondents = Vec::new();
    for respondent in 0..RESPONDENTS {
        let coefficients = population.draw_coefficients(covariates.row(respondent), stream);
        if respondent == 0 {
            truth = ranked_quantities(&population.means, &population.covariance, coefficients[0]);
        }
        // Respondents differ in their number of tasks, as they do when there are gaps.
        let mut rivals = Rivals::new();
        for _ in 0..4 + respondent % 3 {
            rivals.push(answer_task(&coefficients, stream));
        }
        respondents.push(rivals);
    }

    let respondents = respondents.into_iter();
    let mut model = LogitModel::new(respondents, OPTIONS - 1, &covariates, assumed.clone());
    // The none constant's move is valid for any column, and this one's quantities are ranked.
    model.none = Some(SIZE - 1);
    let mut chain = Chain::new(&model, seed.named("chain").stream());
    for iteration in 0..WARM_UP {
        chain.warm_up(iteration, WARM_UP);
    }

    let mut ranks = [0; QUANTITIES];
    for _ in 1..RANKS {
        for _ in 0..THINNING {
            chain.advance();
        }
        let state = &chain.state;
        let first_coefficient = f64::from(state.coefficients[0].0[0]);
        let drawn = ranked_quantities(&state.means, &state.covariance, first_coefficient);
        for quantity in 0..QUANTITIES {
            if drawn[quantity] < truth[quantity] {
                ranks[quantity] += 1;
            }
        }
    }
    ranks
}

/// The largest chi-squared statistic for uniform ranks, over the ranked quantities.
fn worst_misfit(prior: &Hyperprior, assumed: &Hyperprior, studies: usize) -> f64 {
    let ranks_by_study: Vec<[usize; QUANTITIES]> = (0..studies)
        .into_par_iter()
        .map(|study| ranks(prior, assumed, Seed::new(7).numbered(study)))
        .collect();

    let expected = studies as f64 / RANKS as f64;
    let mut worst = 0.0_f64;
    for quantity in 0..QUANTITIES {
        let mut counts = [0.0; RANKS];
        for ranks in &ranks_by_study {
            counts[ranks[quantity]] += 1.0;
        }
        let squares: f64 = counts.iter().map(|count| (count - expected).powi(2)).sum();
        worst = worst.max(squares / expected);
    }
    worst
}

fn assert_calibrated(studies: usize) {
    for (name, prior) in [("half-t", half_t_prior()), ("fixed", fixed_scale_prior())] {
        let misfit = worst_misfit(&prior, &prior, studies);
        println!("{name}: largest chi-squared {misfit:.1} in {studies} studies");
        assert!(misfit < CRITICAL_VALUE);
    }
}

#[test]
fn ranks_are_uniform_under_both_kinds_of_prior() {
    assert_calibrated(500);
}

#[test]
#[ignore = "long"]
fn long_ranks_are_uniform_in_many_studies() {
    assert_calibrated(10_000);
}

#[test]
fn calibration_notices_a_wrong_prior() {
    let wrong = Hyperprior {
        freedom: 11.0,
        ..fixed_scale_prior()
    };
    assert!(worst_misfit(&fixed_scale_prior(), &wrong, 500) > CRITICAL_VALUE);
}
